-- `sources` is a JSON array of the documents and end users that a record rests on.
-- `size` is what it counts toward its owner's storage limit. The sheet `sizes` of `tallies` holds each owner's sum.
ALTER TABLE records ADD COLUMN sources TEXT, ADD COLUMN size BIGINT NOT NULL DEFAULT 0;

CREATE TABLE dependencies (
  source TEXT COLLATE "C" NOT NULL,
  path TEXT COLLATE "C" NOT NULL,
  PRIMARY KEY (source, path)
);

CREATE FUNCTION index_record() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  growth BIGINT := coalesce(new.size, 0) - coalesce(old.size, 0);
BEGIN
  IF new.sources IS DISTINCT FROM old.sources THEN
    DELETE FROM dependencies WHERE path = old.path AND source IN (SELECT json_array_elements_text(old.sources::JSON));
    INSERT INTO dependencies SELECT json_array_elements_text(new.sources::JSON), new.path;
  END IF;
  IF growth <> 0 THEN
    INSERT INTO tallies VALUES ('sizes', split_part(coalesce(new.path, old.path), '/', 1), growth)
    ON CONFLICT (sheet, name) DO UPDATE SET value = tallies.value + growth;
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER index_record AFTER INSERT OR UPDATE OR DELETE ON records FOR EACH ROW EXECUTE FUNCTION index_record();

-- A volatile function, so that it reads what was committed while its caller waited for a lock.
CREATE FUNCTION is_fenced_off(marks TEXT, first_expiry BIGINT) RETURNS BOOLEAN LANGUAGE plpgsql AS $$ BEGIN
  RETURN EXISTS (SELECT FROM records WHERE path = ANY (ARRAY(SELECT json_array_elements_text(marks::JSON)))
                 AND expires_at + 0 >= first_expiry);
END $$;

-- Its locks last until the write commits. An erasure waits for the first, and the owner's next write for the second.
CREATE FUNCTION admits_record(written TEXT, new_size BIGINT, marks TEXT, first_expiry BIGINT, room BIGINT)
RETURNS BOOLEAN LANGUAGE plpgsql AS $$ BEGIN
  PERFORM pg_advisory_xact_lock_shared(hashtext('whorl marks'));
  IF is_fenced_off(marks, first_expiry) THEN RETURN FALSE; END IF;
  IF room IS NULL THEN RETURN TRUE; END IF;
  PERFORM pg_advisory_xact_lock(hashtext('whorl sizes'), hashtext(split_part(written, '/', 1)));
  RETURN new_size - coalesce((SELECT size FROM records WHERE path = written COLLATE "C"), 0) <= greatest(0,
    room - coalesce((SELECT value FROM tallies WHERE sheet = 'sizes' AND name = split_part(written, '/', 1) COLLATE "default"), 0));
END $$;

UPDATE records SET size = length(path) + length(value) WHERE path NOT LIKE '/%' AND split_part(path, '/', 2)
  IN ('prompts', 'prompt-versions', 'labels', 'trials', 'agents', 'workflows', 'runs', 'run-steps', 'evals', 'eval-parts');

-- Format 1 did not say what a record rests on. One that may quote a document goes with any of its tenant's.
-- An eval's attempt may, unless its plan's target is a bare model.
UPDATE records SET sources = json_build_array(split_part(path, '/', 1) || '/unrecorded')::TEXT
WHERE path NOT LIKE '/%' AND (split_part(path, '/', 2) IN ('trace-texts', 'replays', 'runs', 'run-steps')
  OR split_part(path, '/', 2) = 'eval-parts' AND split_part(path, '/', 4) <> '' AND NOT EXISTS (
    SELECT FROM records AS run WHERE run.path = regexp_replace(records.path, '/[^/]*$', '')
    AND substring(encode(run.value, 'escape') FROM '"target":[{]"kind":"([a-z]+)"') IN ('chat', 'prompt')
  ));

-- Nor did it say whom a cached reply was for.
DELETE FROM records WHERE path NOT LIKE '/%' AND split_part(path, '/', 2) IN ('cache', 'meanings');

-- Ids keep within a second of the clock in microseconds, so a database that is restored never gives one out again.
CREATE OR REPLACE FUNCTION next_usage_id() RETURNS BIGINT LANGUAGE plpgsql AS $$
DECLARE
  clock BIGINT := extract(EPOCH FROM clock_timestamp()) * 1000000;
BEGIN
  IF (SELECT last_value FROM usage_ids) < clock - 1000000 THEN
    PERFORM pg_advisory_xact_lock(hashtext('whorl usage'));
    PERFORM setval('usage_ids', greatest(last_value, clock)) FROM usage_ids;
  ELSE
    PERFORM pg_advisory_xact_lock_shared(hashtext('whorl usage'));
  END IF;
  RETURN nextval('usage_ids');
END $$;

-- How many versions have been replaced, so that a search can tell that it ran beside a replacement.
ALTER TABLE namespaces ADD COLUMN replaced_count BIGINT NOT NULL DEFAULT 0;

CREATE INDEX documents_sealed ON documents (id) WHERE is_sealed = 1;

-- What each tenant's namespaces count toward its storage limit. An empty one counts too.
CREATE VIEW holdings AS
SELECT tenant, sum(CASE WHEN document_count = 0 THEN 256 ELSE bytes END)::BIGINT AS bytes, sum(document_count)::BIGINT AS documents
FROM namespaces GROUP BY tenant;

-- One writer for each tenant, so that versions are numbered in turn and its room is never passed.
CREATE FUNCTION lock_documents(tenant TEXT) RETURNS BIGINT LANGUAGE sql AS $$
  SELECT 1::BIGINT FROM pg_advisory_xact_lock(hashtext('whorl documents'), hashtext(tenant));
$$;

DROP VIEW incoming;

-- Writing rows here stores documents, all or none, in one statement on either database.
-- `facets` is JSON: [[key, number]]. So is `chunks`: [[start, end, term count, terms, vector, text in hex]].
-- `replaces` is the latest version that the writer has seen. `marks` and `first_expiry` are its fence.
CREATE VIEW incoming AS SELECT
  NULL::BIGINT AS namespace, NULL::TEXT AS name, NULL::BIGINT AS is_restricted, NULL::BYTEA AS digest,
  NULL::BIGINT AS stored_at, NULL::BIGINT AS is_sealed, NULL::TEXT AS owner, NULL::BIGINT AS is_scoped,
  NULL::BIGINT AS expires_at, NULL::BIGINT AS bytes, NULL::BIGINT AS chunk_count, NULL::BIGINT AS term_count,
  NULL::BYTEA AS head, NULL::BYTEA AS text, NULL::TEXT AS facets, NULL::TEXT AS stamp, NULL::TEXT AS chunks,
  NULL::BIGINT AS most_bytes, NULL::BIGINT AS most_documents, NULL::TEXT AS tenant, NULL::BIGINT AS replaces,
  NULL::TEXT AS marks, NULL::BIGINT AS first_expiry;

CREATE OR REPLACE FUNCTION store_document() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  stored BIGINT;
BEGIN
  PERFORM lock_documents(new.tenant);
  PERFORM FROM documents WHERE namespace = new.namespace AND name = new.name AND is_latest = 1 AND digest = new.digest;
  IF FOUND THEN RETURN NULL; END IF;
  IF is_fenced_off(new.marks, new.first_expiry) THEN RAISE 'fenced off'; END IF;
  PERFORM FROM namespaces WHERE id = new.namespace FOR KEY SHARE;
  IF NOT FOUND OR EXISTS (
    SELECT FROM documents WHERE namespace = new.namespace AND name = new.name AND is_latest = 1
      AND id IS DISTINCT FROM new.replaces AND (is_restricted = 1 OR is_sealed <> new.is_sealed)
  ) THEN RAISE 'changed meanwhile'; END IF;
  UPDATE documents SET is_latest = 0 WHERE namespace = new.namespace AND name = new.name AND is_latest = 1 RETURNING id INTO stored;
  UPDATE namespaces SET replaced_count = replaced_count + 1 WHERE id = new.namespace AND stored IS NOT NULL;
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
  PERFORM FROM holdings WHERE tenant = new.tenant AND (bytes > new.most_bytes OR documents > new.most_documents
    AND (SELECT max(version) FROM documents WHERE namespace = new.namespace AND name = new.name) = 1);
  IF FOUND THEN RAISE 'no room'; END IF;
  RETURN new;
END $$;

CREATE TRIGGER store_document INSTEAD OF INSERT ON incoming FOR EACH ROW EXECUTE FUNCTION store_document();

-- Deletes each document of which one of `latest` is still the latest version, and the versions `older` alone.
-- It reads under the lock, so it never leaves a version that was stored beside it without those before.
CREATE FUNCTION delete_documents(tenant TEXT, latest BIGINT[], older BIGINT[]) RETURNS SETOF BIGINT LANGUAGE plpgsql AS $$ BEGIN
  PERFORM lock_documents(tenant);
  DELETE FROM documents WHERE id = ANY (older) AND is_latest = 0;
  RETURN QUERY DELETE FROM documents
  WHERE (namespace, name) IN (SELECT namespace, name FROM documents WHERE id = ANY (latest) AND is_latest = 1)
  RETURNING is_latest;
END $$;
