-- Times are milliseconds since the Unix epoch, and money is picodollars.

-- Each value has a path, and may have an alias as a second order.
CREATE TABLE records (
  path TEXT COLLATE "C" PRIMARY KEY,
  alias TEXT COLLATE "C",
  expires_at BIGINT,
  value BYTEA NOT NULL
);

CREATE INDEX records_by_alias ON records (alias) WHERE alias IS NOT NULL;

CREATE INDEX records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE tallies (
  sheet TEXT NOT NULL,
  name TEXT NOT NULL,
  value BIGINT NOT NULL,
  PRIMARY KEY (sheet, name)
);

-- `full_at` is in microseconds.
CREATE TABLE buckets (
  gate TEXT PRIMARY KEY,
  full_at BIGINT NOT NULL
);

CREATE TABLE slots (
  gate TEXT NOT NULL,
  holder TEXT NOT NULL,
  lapses_at BIGINT NOT NULL,
  PRIMARY KEY (gate, holder)
);

-- A provider call that has not been settled. `counters` has four bits for each of tenant, project
-- and user, set where a counter holds the call: day's tokens, day's cost, month's tokens, month's cost.
CREATE TABLE reservations (
  id TEXT COLLATE "C" NOT NULL,
  tenant TEXT NOT NULL,
  project TEXT,
  key_id TEXT,
  pseudonym TEXT,
  trace_id TEXT NOT NULL,
  model TEXT NOT NULL,
  provider TEXT NOT NULL,
  prompt TEXT,
  at BIGINT NOT NULL,
  day TEXT COLLATE "C" NOT NULL,
  counters BIGINT NOT NULL,
  tokens BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  deadline BIGINT NOT NULL,
  PRIMARY KEY (tenant, id)
);

CREATE SEQUENCE usage_ids;

-- Rows commit out of order. A writer holds this lock from its id to its commit,
-- so a reader that gets it knows that no row below the horizon is still to come.
CREATE FUNCTION next_usage_id() RETURNS BIGINT LANGUAGE sql AS $$
  SELECT pg_advisory_xact_lock_shared(hashtext('whorl usage'));
  SELECT nextval('usage_ids');
$$;

CREATE FUNCTION usage_horizon() RETURNS BIGINT LANGUAGE sql AS $$
  SELECT pg_advisory_xact_lock(hashtext('whorl usage'));
  SELECT nextval('usage_ids');
$$;

-- One immutable row for each provider call. Rows outlive their tenant.
CREATE TABLE usage (
  id BIGINT PRIMARY KEY DEFAULT next_usage_id(),
  tenant TEXT NOT NULL,
  project TEXT,
  key_id TEXT,
  pseudonym TEXT,
  trace_id TEXT NOT NULL,
  model TEXT NOT NULL,
  provider TEXT NOT NULL,
  prompt TEXT,
  at BIGINT NOT NULL,
  day TEXT COLLATE "C" NOT NULL,
  counters BIGINT NOT NULL,
  input_tokens BIGINT NOT NULL,
  cache_read_tokens BIGINT NOT NULL,
  cache_write_tokens BIGINT NOT NULL,
  output_tokens BIGINT NOT NULL,
  cost BIGINT,
  estimated BIGINT NOT NULL,
  outcome TEXT NOT NULL,
  -- The id of its reservation, so that settling again adds no second row.
  attempt TEXT NOT NULL UNIQUE,
  -- Absent if the operator had released it.
  reservation TEXT
);

CREATE INDEX usage_by_day ON usage (day, tenant);

-- The sums of each tenant, project and user in each day and month. `uncounted` is the part that no counter holds.
CREATE TABLE accounts (
  name TEXT PRIMARY KEY,
  tokens BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  uncounted_tokens BIGINT NOT NULL,
  uncounted_cost BIGINT NOT NULL
);

CREATE FUNCTION settle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM reservations WHERE tenant = new.tenant AND id = new.reservation;
  IF NOT FOUND THEN new.reservation := NULL; END IF;
  -- In one order, so that two calls cannot deadlock.
  INSERT INTO accounts
  SELECT new.tenant || '/' || owner || '/' || period, tokens, cost,
         tokens * (1 - (new.counters >> (level + span) & 1)), cost * (1 - (new.counters >> (level + span + 1) & 1))
  FROM (SELECT new.input_tokens + new.cache_read_tokens + new.cache_write_tokens + new.output_tokens AS tokens,
               coalesce(new.cost, 0) AS cost) AS used,
       (SELECT 'tenant' AS owner, 0 AS level
        UNION ALL SELECT 'project/' || new.project, 4
        UNION ALL SELECT 'user/' || new.pseudonym, 8) AS owners,
       (SELECT new.day AS period, 0 AS span UNION ALL SELECT substr(new.day, 1, 7), 2) AS periods
  WHERE owner IS NOT NULL ORDER BY 1
  ON CONFLICT (name) DO UPDATE SET
    tokens = accounts.tokens + excluded.tokens,
    cost = accounts.cost + excluded.cost,
    uncounted_tokens = accounts.uncounted_tokens + excluded.uncounted_tokens,
    uncounted_cost = accounts.uncounted_cost + excluded.uncounted_cost;
  RETURN new;
END $$;

CREATE TRIGGER settle BEFORE INSERT ON usage FOR EACH ROW EXECUTE FUNCTION settle();

-- The counts are of the latest versions, but for bytes and sealed_count.
CREATE TABLE namespaces (
  id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  tenant TEXT NOT NULL,
  name TEXT COLLATE "C" NOT NULL,
  language TEXT NOT NULL,
  document_count BIGINT NOT NULL DEFAULT 0,
  restricted_count BIGINT NOT NULL DEFAULT 0,
  chunk_count BIGINT NOT NULL DEFAULT 0,
  term_count BIGINT NOT NULL DEFAULT 0,
  sealed_count BIGINT NOT NULL DEFAULT 0,
  bytes BIGINT NOT NULL DEFAULT 0,
  UNIQUE (tenant, name)
);

-- One row for each version. A restricted one has an owner, a scope or an expiry.
CREATE TABLE documents (
  id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  namespace BIGINT NOT NULL REFERENCES namespaces ON DELETE CASCADE,
  name TEXT COLLATE "C" NOT NULL,
  version BIGINT NOT NULL,
  is_latest BIGINT NOT NULL,
  is_restricted BIGINT NOT NULL,
  digest BYTEA NOT NULL,
  stored_at BIGINT NOT NULL,
  is_sealed BIGINT NOT NULL,
  owner TEXT,
  is_scoped BIGINT NOT NULL,
  expires_at BIGINT,
  bytes BIGINT NOT NULL,
  chunk_count BIGINT NOT NULL,
  term_count BIGINT NOT NULL,
  UNIQUE (namespace, name, version)
);

CREATE INDEX documents_restricted ON documents (namespace, owner) WHERE is_restricted = 1;

CREATE INDEX documents_by_expiry ON documents (expires_at) WHERE expires_at IS NOT NULL AND is_latest = 1;

-- Apart from the rest, so that a filter never pages through text.
CREATE TABLE contents (
  document BIGINT PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
  head BYTEA NOT NULL,
  text BYTEA NOT NULL
);

CREATE TABLE facets (
  namespace BIGINT NOT NULL,
  key TEXT COLLATE "C" NOT NULL,
  number FLOAT8 NOT NULL,
  document BIGINT NOT NULL REFERENCES documents ON DELETE CASCADE,
  PRIMARY KEY (namespace, key, number, document)
);

CREATE INDEX facets_by_document ON facets (document);

-- Only the latest version of a document has chunks. The stamp is empty where there is no vector.
-- A vector is a plain array, so that pgvector is needed only once there is one to search.
CREATE TABLE chunks (
  id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  namespace BIGINT NOT NULL,
  document BIGINT NOT NULL REFERENCES documents ON DELETE CASCADE,
  span_start BIGINT NOT NULL,
  span_end BIGINT NOT NULL,
  term_count BIGINT NOT NULL,
  stamp TEXT COLLATE "C" NOT NULL,
  vector REAL[] NOT NULL,
  text BYTEA NOT NULL
) WITH (toast_tuple_target = 8160);

CREATE INDEX chunks_by_document ON chunks (document, span_start);

CREATE INDEX chunks_by_stamp ON chunks (namespace, stamp);

CREATE TABLE chunk_terms (
  chunk BIGINT PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
  term_count BIGINT NOT NULL,
  terms TEXT[] COLLATE "C" NOT NULL
) WITH (toast_tuple_target = 8160);

-- Each term of a query reads all that is pending.
CREATE INDEX occurrences ON chunk_terms USING gin (terms) WITH (gin_pending_list_limit = 256);

CREATE FUNCTION count_document() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE namespaces SET
    document_count = document_count - old.is_latest,
    restricted_count = restricted_count - old.is_latest * old.is_restricted,
    chunk_count = chunk_count - old.is_latest * old.chunk_count,
    term_count = term_count - old.is_latest * old.term_count,
    sealed_count = sealed_count - old.is_sealed,
    bytes = bytes - old.bytes
  WHERE id = old.namespace;
  UPDATE namespaces SET
    document_count = document_count + new.is_latest,
    restricted_count = restricted_count + new.is_latest * new.is_restricted,
    chunk_count = chunk_count + new.is_latest * new.chunk_count,
    term_count = term_count + new.is_latest * new.term_count,
    sealed_count = sealed_count + new.is_sealed,
    bytes = bytes + new.bytes
  WHERE id = new.namespace;
  RETURN NULL;
END $$;

CREATE TRIGGER count_document AFTER INSERT OR UPDATE OR DELETE ON documents
FOR EACH ROW EXECUTE FUNCTION count_document();

-- Writing rows here stores documents, all or none, in one statement on either database.
-- `facets` is JSON: [[key, number]]. So is `chunks`: [[start, end, term count, terms, vector, text in hex]].
CREATE VIEW incoming AS SELECT
  NULL::BIGINT AS namespace, NULL::TEXT AS name, NULL::BIGINT AS is_restricted, NULL::BYTEA AS digest,
  NULL::BIGINT AS stored_at, NULL::BIGINT AS is_sealed, NULL::TEXT AS owner, NULL::BIGINT AS is_scoped,
  NULL::BIGINT AS expires_at, NULL::BIGINT AS bytes, NULL::BIGINT AS chunk_count, NULL::BIGINT AS term_count,
  NULL::BYTEA AS head, NULL::BYTEA AS text, NULL::TEXT AS facets, NULL::TEXT AS stamp, NULL::TEXT AS chunks,
  NULL::BIGINT AS most_bytes, NULL::BIGINT AS most_documents;

CREATE FUNCTION store_document() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  stored BIGINT;
BEGIN
  -- One writer for each tenant, so that versions are numbered in turn and its room is never passed.
  PERFORM pg_advisory_xact_lock(hashtext('whorl documents'), hashtext(tenant)) FROM namespaces WHERE id = new.namespace;
  PERFORM FROM documents WHERE namespace = new.namespace AND name = new.name AND is_latest = 1 AND digest = new.digest;
  IF FOUND THEN RETURN NULL; END IF;
  UPDATE documents SET is_latest = 0 WHERE namespace = new.namespace AND name = new.name AND is_latest = 1 RETURNING id INTO stored;
  DELETE FROM chunks WHERE document = stored;
  INSERT INTO documents (namespace, name, version, is_latest, is_restricted, digest, stored_at, is_sealed, owner,
                         is_scoped, expires_at, bytes, chunk_count, term_count)
  VALUES (new.namespace, new.name, (SELECT coalesce(max(version), 0) + 1 FROM documents WHERE namespace = new.namespace AND name = new.name),
          1, new.is_restricted, new.digest, new.stored_at, new.is_sealed, new.owner,
          new.is_scoped, new.expires_at, new.bytes, new.chunk_count, new.term_count)
  RETURNING id INTO stored;
  INSERT INTO contents VALUES (stored, new.head, new.text);
  INSERT INTO facets SELECT new.namespace, value ->> 0, (value ->> 1)::FLOAT8, stored FROM json_array_elements(new.facets::JSON);
  WITH given AS (SELECT value FROM jsonb_array_elements(new.chunks::JSONB)), added AS (
    INSERT INTO chunks (namespace, document, span_start, span_end, term_count, stamp, vector, text)
    SELECT new.namespace, stored, (value -> 0)::BIGINT, (value -> 1)::BIGINT, (value -> 2)::BIGINT, new.stamp,
           (value ->> 4)::REAL[], decode(value ->> 5, 'hex')
    FROM given RETURNING id, span_start, term_count
  )
  INSERT INTO chunk_terms SELECT id, term_count, string_to_array(value ->> 3, ' ')
  FROM added JOIN given ON span_start = (value -> 0)::BIGINT;
  PERFORM FROM namespaces WHERE tenant = (SELECT tenant FROM namespaces WHERE id = new.namespace)
    HAVING sum(bytes) > new.most_bytes OR sum(document_count) > new.most_documents
       AND (SELECT max(version) FROM documents WHERE namespace = new.namespace AND name = new.name) = 1;
  IF FOUND THEN RAISE 'no room'; END IF;
  RETURN new;
END $$;

CREATE TRIGGER store_document INSTEAD OF INSERT ON incoming FOR EACH ROW EXECUTE FUNCTION store_document();

-- Keeps to the listed chunks, or leaves them out. The literals let the planner match a namespace's own HNSW index.
CREATE FUNCTION nearest(namespace BIGINT, stamp TEXT, query REAL[], most BIGINT, is_kept BOOLEAN, listed BIGINT[], is_exact BOOLEAN)
RETURNS TABLE (chunk BIGINT, similarity FLOAT8) LANGUAGE plpgsql SET jit = off AS $$ BEGIN
  IF NOT is_exact THEN
    PERFORM set_config('hnsw.iterative_scan', 'relaxed_order', TRUE), set_config('enable_sort', 'off', TRUE),
            set_config('hnsw.ef_search', least(2 * most, 1000)::TEXT, TRUE);
  END IF;
  RETURN QUERY EXECUTE format(
    'SELECT id, -(vector::vector <#> $1::vector) FROM chunks WHERE namespace = %s AND stamp = %L AND id %s ($2)
     ORDER BY vector::%4$s <#> $1::%4$s LIMIT $3',
    namespace, stamp, CASE WHEN is_kept THEN '= ANY' ELSE '<> ALL' END,
    CASE WHEN is_exact THEN 'vector' ELSE 'halfvec(' || cardinality(query) || ')' END
  ) USING query, listed, most;
END $$;
