-- Times are milliseconds since the Unix epoch, and money is picodollars.
-- A blank line after the semicolon ends a statement: the host runs one at a time.

-- Each value has a path, and may have an alias as a second order.
CREATE TABLE records (
  path TEXT PRIMARY KEY,
  alias TEXT,
  expires_at INTEGER,
  value BLOB NOT NULL
) STRICT;

CREATE INDEX records_by_alias ON records (alias) WHERE alias IS NOT NULL;

CREATE INDEX records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE tallies (
  sheet TEXT NOT NULL,
  name TEXT NOT NULL,
  value INTEGER NOT NULL,
  PRIMARY KEY (sheet, name)
) STRICT, WITHOUT ROWID;

-- `full_at` is in microseconds.
CREATE TABLE buckets (
  gate TEXT PRIMARY KEY,
  full_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE slots (
  gate TEXT NOT NULL,
  holder TEXT NOT NULL,
  lapses_at INTEGER NOT NULL,
  PRIMARY KEY (gate, holder)
) STRICT, WITHOUT ROWID;

-- A provider call that has not been settled. `counters` has four bits for each of tenant, project
-- and user, set where a counter holds the call: day's tokens, day's cost, month's tokens, month's cost.
CREATE TABLE reservations (
  id TEXT NOT NULL,
  tenant TEXT NOT NULL,
  project TEXT,
  key_id TEXT,
  pseudonym TEXT,
  trace_id TEXT NOT NULL,
  model TEXT NOT NULL,
  provider TEXT NOT NULL,
  prompt TEXT,
  at INTEGER NOT NULL,
  day TEXT NOT NULL,
  counters INTEGER NOT NULL,
  tokens INTEGER NOT NULL,
  cost INTEGER NOT NULL,
  deadline INTEGER NOT NULL,
  PRIMARY KEY (tenant, id)
) STRICT, WITHOUT ROWID;

-- One immutable row for each provider call. Rows outlive their tenant.
CREATE TABLE usage (
  id INTEGER PRIMARY KEY,
  tenant TEXT NOT NULL,
  project TEXT,
  key_id TEXT,
  pseudonym TEXT,
  trace_id TEXT NOT NULL,
  model TEXT NOT NULL,
  provider TEXT NOT NULL,
  prompt TEXT,
  at INTEGER NOT NULL,
  day TEXT NOT NULL,
  counters INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  cache_read_tokens INTEGER NOT NULL,
  cache_write_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  cost INTEGER,
  estimated INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  -- The id of its reservation, so that settling again adds no second row.
  attempt TEXT NOT NULL UNIQUE,
  -- Absent if the operator had released it.
  reservation TEXT
) STRICT;

CREATE INDEX usage_by_day ON usage (day, tenant);

-- The sums of each tenant, project and user in each day and month. `uncounted` is the part that no counter holds.
CREATE TABLE accounts (
  name TEXT PRIMARY KEY,
  tokens INTEGER NOT NULL,
  cost INTEGER NOT NULL,
  uncounted_tokens INTEGER NOT NULL,
  uncounted_cost INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TRIGGER settle AFTER INSERT ON usage BEGIN
  DELETE FROM reservations WHERE tenant = new.tenant AND id = new.reservation;
  INSERT INTO accounts
  SELECT new.tenant || '/' || owner || '/' || period, tokens, cost,
         tokens * (1 - (new.counters >> (level + span) & 1)), cost * (1 - (new.counters >> (level + span + 1) & 1))
  FROM (SELECT new.input_tokens + new.cache_read_tokens + new.cache_write_tokens + new.output_tokens AS tokens,
               coalesce(new.cost, 0) AS cost) AS used,
       (SELECT 'tenant' AS owner, 0 AS level
        UNION ALL SELECT 'project/' || new.project, 4
        UNION ALL SELECT 'user/' || new.pseudonym, 8) AS owners,
       (SELECT new.day AS period, 0 AS span UNION ALL SELECT substr(new.day, 1, 7), 2) AS periods
  WHERE owner IS NOT NULL
  ON CONFLICT (name) DO UPDATE SET
    tokens = accounts.tokens + excluded.tokens,
    cost = accounts.cost + excluded.cost,
    uncounted_tokens = accounts.uncounted_tokens + excluded.uncounted_tokens,
    uncounted_cost = accounts.uncounted_cost + excluded.uncounted_cost;
END;

-- The counts are of the latest versions, but for bytes and sealed_count.
CREATE TABLE namespaces (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  tenant TEXT NOT NULL,
  name TEXT NOT NULL,
  language TEXT NOT NULL,
  document_count INTEGER NOT NULL DEFAULT 0,
  restricted_count INTEGER NOT NULL DEFAULT 0,
  chunk_count INTEGER NOT NULL DEFAULT 0,
  term_count INTEGER NOT NULL DEFAULT 0,
  sealed_count INTEGER NOT NULL DEFAULT 0,
  bytes INTEGER NOT NULL DEFAULT 0,
  UNIQUE (tenant, name)
) STRICT;

-- One row for each version. A restricted one has an owner, a scope or an expiry.
CREATE TABLE documents (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  namespace INTEGER NOT NULL REFERENCES namespaces ON DELETE CASCADE,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  is_latest INTEGER NOT NULL,
  is_restricted INTEGER NOT NULL,
  digest BLOB NOT NULL,
  stored_at INTEGER NOT NULL,
  is_sealed INTEGER NOT NULL,
  owner TEXT,
  is_scoped INTEGER NOT NULL,
  expires_at INTEGER,
  bytes INTEGER NOT NULL,
  chunk_count INTEGER NOT NULL,
  term_count INTEGER NOT NULL,
  UNIQUE (namespace, name, version)
) STRICT;

CREATE INDEX documents_restricted ON documents (namespace, owner) WHERE is_restricted = 1;

CREATE INDEX documents_by_expiry ON documents (expires_at) WHERE expires_at IS NOT NULL AND is_latest = 1;

-- Apart from the rest, so that a filter never pages through text.
CREATE TABLE contents (
  document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
  head BLOB NOT NULL,
  text BLOB NOT NULL
) STRICT;

CREATE TABLE facets (
  namespace INTEGER NOT NULL,
  key TEXT NOT NULL,
  number REAL NOT NULL,
  document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
  PRIMARY KEY (namespace, key, number, document)
) STRICT, WITHOUT ROWID;

CREATE INDEX facets_by_document ON facets (document);

-- Only the latest version of a document has chunks. The stamp is empty where there is no vector.
CREATE TABLE chunks (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  namespace INTEGER NOT NULL,
  document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
  span_start INTEGER NOT NULL,
  span_end INTEGER NOT NULL,
  term_count INTEGER NOT NULL,
  stamp TEXT NOT NULL,
  vector BLOB NOT NULL,
  text BLOB NOT NULL
) STRICT;

CREATE INDEX chunks_by_document ON chunks (document, span_start);

CREATE INDEX chunks_by_stamp ON chunks (namespace, stamp);

-- FTS5 only keeps and merges the postings. A rowid is the chunk's id times 65536, plus its term count.
CREATE VIRTUAL TABLE chunk_terms USING fts5(terms, tokenize = ascii, content = '', contentless_delete = 1);

CREATE VIRTUAL TABLE occurrences USING fts5vocab(chunk_terms, instance);

-- The codes of a namespace's vectors from one chunk id up to the next block's. A change empties the stamp.
CREATE TABLE blocks (
  namespace INTEGER NOT NULL REFERENCES namespaces ON DELETE CASCADE,
  first_id INTEGER NOT NULL,
  stamp TEXT NOT NULL DEFAULT '',
  codes BLOB NOT NULL DEFAULT x'',
  PRIMARY KEY (namespace, first_id)
) STRICT;

CREATE TRIGGER first_block AFTER INSERT ON namespaces BEGIN
  INSERT INTO blocks (namespace, first_id) VALUES (new.id, 0);
END;

CREATE TRIGGER add_chunk AFTER INSERT ON chunks WHEN new.stamp <> '' BEGIN
  UPDATE blocks SET stamp = '', codes = x'' WHERE namespace = new.namespace AND stamp <> ''
    AND first_id = (SELECT max(first_id) FROM blocks WHERE namespace = new.namespace AND first_id <= new.id);
END;

CREATE TRIGGER embed_chunk AFTER UPDATE ON chunks BEGIN
  UPDATE blocks SET stamp = '', codes = x'' WHERE namespace = new.namespace AND stamp <> ''
    AND first_id = (SELECT max(first_id) FROM blocks WHERE namespace = new.namespace AND first_id <= new.id);
END;

CREATE TRIGGER forget_chunk AFTER DELETE ON chunks BEGIN
  UPDATE blocks SET stamp = '', codes = x'' WHERE namespace = old.namespace AND stamp <> ''
    AND first_id = (SELECT max(first_id) FROM blocks WHERE namespace = old.namespace AND first_id <= old.id);
  DELETE FROM chunk_terms WHERE rowid = old.id * 65536 + old.term_count;
END;

CREATE TRIGGER count_document AFTER INSERT ON documents BEGIN
  UPDATE namespaces SET
    document_count = document_count + new.is_latest,
    restricted_count = restricted_count + new.is_latest * new.is_restricted,
    chunk_count = chunk_count + new.is_latest * new.chunk_count,
    term_count = term_count + new.is_latest * new.term_count,
    sealed_count = sealed_count + new.is_sealed,
    bytes = bytes + new.bytes
  WHERE id = new.namespace;
END;

CREATE TRIGGER retire_document AFTER UPDATE OF is_latest ON documents BEGIN
  DELETE FROM chunks WHERE document = old.id;
  UPDATE namespaces SET
    document_count = document_count - old.is_latest,
    restricted_count = restricted_count - old.is_latest * old.is_restricted,
    chunk_count = chunk_count - old.is_latest * old.chunk_count,
    term_count = term_count - old.is_latest * old.term_count
  WHERE id = old.namespace;
END;

CREATE TRIGGER forget_document AFTER DELETE ON documents BEGIN
  UPDATE namespaces SET
    document_count = document_count - old.is_latest,
    restricted_count = restricted_count - old.is_latest * old.is_restricted,
    chunk_count = chunk_count - old.is_latest * old.chunk_count,
    term_count = term_count - old.is_latest * old.term_count,
    sealed_count = sealed_count - old.is_sealed,
    bytes = bytes - old.bytes
  WHERE id = old.namespace;
END;

-- Writing rows here stores documents, all or none, in one statement on either database.
-- `facets` is JSON: [[key, number]]. So is `chunks`: [[start, end, term count, terms, vector, text in hex]].
CREATE VIEW incoming AS SELECT
  NULL AS namespace, NULL AS name, NULL AS is_restricted, NULL AS digest, NULL AS stored_at, NULL AS is_sealed,
  NULL AS owner, NULL AS is_scoped, NULL AS expires_at, NULL AS bytes, NULL AS chunk_count, NULL AS term_count,
  NULL AS head, NULL AS text, NULL AS facets, NULL AS stamp, NULL AS chunks, NULL AS most_bytes,
  NULL AS most_documents;

CREATE TRIGGER store_document INSTEAD OF INSERT ON incoming
WHEN NOT EXISTS (SELECT 1 FROM documents WHERE namespace = new.namespace AND name = new.name AND is_latest = 1 AND digest = new.digest)
BEGIN
  UPDATE documents SET is_latest = 0 WHERE namespace = new.namespace AND name = new.name AND is_latest = 1;
  INSERT INTO documents (namespace, name, version, is_latest, is_restricted, digest, stored_at, is_sealed, owner,
                         is_scoped, expires_at, bytes, chunk_count, term_count)
  VALUES (new.namespace, new.name, (SELECT coalesce(max(version), 0) + 1 FROM documents WHERE namespace = new.namespace AND name = new.name),
          1, new.is_restricted, new.digest, new.stored_at, new.is_sealed, new.owner,
          new.is_scoped, new.expires_at, new.bytes, new.chunk_count, new.term_count);
  INSERT INTO contents VALUES (last_insert_rowid(), new.head, new.text);
  -- Facets have no rowid, so the last one stays the document's.
  INSERT INTO facets SELECT new.namespace, value ->> 0, value ->> 1, last_insert_rowid() FROM json_each(new.facets);
  INSERT INTO chunks
  SELECT NULL, new.namespace, (SELECT id FROM documents WHERE namespace = new.namespace AND name = new.name ORDER BY version DESC LIMIT 1),
         value ->> 0, value ->> 1, value ->> 2, new.stamp, unhex(value ->> 4), unhex(value ->> 5)
  FROM json_each(new.chunks);
  INSERT INTO chunk_terms (rowid, terms)
  SELECT chunks.id * 65536 + term_count, value ->> 3 FROM json_each(new.chunks) CROSS JOIN chunks
  WHERE document = (SELECT id FROM documents WHERE namespace = new.namespace AND name = new.name ORDER BY version DESC LIMIT 1)
    AND span_start = value ->> 0;
  SELECT raise(ABORT, 'no room')
  FROM (SELECT sum(bytes) AS used, sum(document_count) AS held FROM namespaces
        WHERE tenant = (SELECT tenant FROM namespaces WHERE id = new.namespace))
  WHERE used > new.most_bytes OR held > new.most_documents
    AND (SELECT max(version) FROM documents WHERE namespace = new.namespace AND name = new.name) = 1;
END;
