-- A version that is not simply stored has work `pending`, and no reader sees its chunks:
--   staged    it is being written, perhaps in several transactions. Its `version` is negative.
--   replaced  it stays readable as an earlier version, and its chunks are still to be purged.
--   deleted   all of it is still to be purged. Its `version` is negative, which frees the number.
ALTER TABLE documents ADD COLUMN pending TEXT COLLATE "C";

CREATE INDEX documents_pending ON documents (namespace, pending, id) WHERE pending IS NOT NULL;

CREATE INDEX documents_scoped ON documents (namespace, is_scoped)
WHERE is_scoped = 1 AND is_latest = 1;

CREATE INDEX documents_expiring ON documents (namespace, expires_at)
WHERE expires_at IS NOT NULL AND is_latest = 1;

DROP INDEX facets_by_document;

-- So that one document can be asked for one facet.
CREATE INDEX facets_by_document ON facets (document, key, number);

-- A namespace that is deleted gives up its name at once, and keeps it here until it is purged.
ALTER TABLE namespaces ADD COLUMN former_name TEXT COLLATE "C";

CREATE INDEX namespaces_deleted ON namespaces (tenant, id) WHERE former_name IS NOT NULL;

DROP TRIGGER count_document ON documents;

-- A row is inserted as staged and is removed as deleted, so only an update changes a count.
CREATE OR REPLACE FUNCTION count_document() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  as_latest BIGINT := new.is_latest - old.is_latest;
  as_stored BIGINT := (new.version > 0)::INT - (old.version > 0)::INT;
BEGIN
  UPDATE namespaces SET
    document_count = document_count + as_latest,
    restricted_count = restricted_count + as_latest * old.is_restricted,
    chunk_count = chunk_count + as_latest * old.chunk_count,
    term_count = term_count + as_latest * old.term_count,
    sealed_count = sealed_count + as_stored * old.is_sealed,
    bytes = bytes + as_stored * old.bytes,
    replaced_count = replaced_count + (new.pending IS NOT DISTINCT FROM 'replaced')::INT
  WHERE id = old.namespace;
  RETURN NULL;
END $$;

CREATE TRIGGER count_document AFTER UPDATE OF version, is_latest ON documents
FOR EACH ROW EXECUTE FUNCTION count_document();

DROP VIEW holdings;

-- What each tenant's namespaces count toward its storage limit. An empty one counts too.
CREATE TABLE holdings (
  tenant TEXT PRIMARY KEY,
  bytes BIGINT NOT NULL,
  documents BIGINT NOT NULL
);

INSERT INTO holdings
SELECT tenant, sum(CASE WHEN document_count = 0 THEN 256 ELSE bytes END), sum(document_count)
FROM namespaces GROUP BY tenant;

CREATE FUNCTION count_namespace() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  more_bytes BIGINT := 0;
  more_documents BIGINT := 0;
BEGIN
  IF TG_OP <> 'DELETE' AND new.former_name IS NULL THEN
    more_bytes := CASE WHEN new.document_count = 0 THEN 256 ELSE new.bytes END;
    more_documents := new.document_count;
  END IF;
  IF TG_OP <> 'INSERT' AND old.former_name IS NULL THEN
    more_bytes := more_bytes - CASE WHEN old.document_count = 0 THEN 256 ELSE old.bytes END;
    more_documents := more_documents - old.document_count;
  END IF;
  IF more_bytes <> 0 OR more_documents <> 0 THEN
    INSERT INTO holdings VALUES (coalesce(new.tenant, old.tenant), more_bytes, more_documents)
    ON CONFLICT (tenant) DO UPDATE
    SET bytes = holdings.bytes + more_bytes, documents = holdings.documents + more_documents;
  END IF;
  IF TG_OP = 'DELETE' THEN
    DELETE FROM holdings WHERE tenant = old.tenant AND bytes = 0;
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER count_namespace AFTER INSERT OR UPDATE OR DELETE ON namespaces
FOR EACH ROW EXECUTE FUNCTION count_namespace();

-- Documents are stored by writing rows to three views, which takes one statement on either
-- database. `stage` is the negative `version` by which a writer finds what it has staged.
--
-- A connection keeps the plans of a function, and one that was made while a table was small would
-- go on reading all of it. So these functions forbid that.
--
-- This view adds chunks to a staged version.
-- `chunks` is JSON: [[start, end, term count, terms, vector, text in hex]].
CREATE VIEW incoming_chunks AS SELECT
  NULL::TEXT AS tenant, NULL::BIGINT AS namespace, NULL::TEXT AS name, NULL::BIGINT AS stage,
  NULL::TEXT AS stamp, NULL::TEXT AS chunks;

CREATE FUNCTION store_chunks() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  staged BIGINT;
BEGIN
  PERFORM lock_documents(new.tenant);
  SELECT id INTO staged FROM documents
  WHERE namespace = new.namespace AND name = new.name AND version = new.stage;
  IF NOT FOUND THEN RAISE 'changed meanwhile'; END IF;
  WITH given AS (SELECT value FROM jsonb_array_elements(new.chunks::JSONB)), added AS (
    INSERT INTO chunks (namespace, document, span_start, span_end, term_count, stamp, vector, text)
    SELECT new.namespace, staged, (value -> 0)::BIGINT, (value -> 1)::BIGINT, (value -> 2)::BIGINT,
           new.stamp, (value ->> 4)::REAL[], decode(value ->> 5, 'hex')
    FROM given RETURNING id, span_start, term_count
  )
  INSERT INTO chunk_terms SELECT id, term_count, string_to_array(value ->> 3, ' ')
  FROM added JOIN given ON span_start = (value -> 0)::BIGINT;
  RETURN new;
END $$;

CREATE TRIGGER store_chunks INSTEAD OF INSERT ON incoming_chunks
FOR EACH ROW EXECUTE FUNCTION store_chunks();

-- This view makes a staged version the latest. `replaces` is the latest that the writer has seen.
-- `marks` and `first_expiry` are its fence.
CREATE VIEW publishing AS SELECT
  NULL::TEXT AS tenant, NULL::BIGINT AS namespace, NULL::TEXT AS name, NULL::BIGINT AS stage,
  NULL::BIGINT AS replaces, NULL::TEXT AS marks, NULL::BIGINT AS first_expiry,
  NULL::BIGINT AS most_bytes, NULL::BIGINT AS most_documents;

CREATE FUNCTION publish_document() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  staged RECORD;
  latest RECORD;
BEGIN
  PERFORM lock_documents(new.tenant);
  IF is_fenced_off(new.marks, new.first_expiry) THEN RAISE 'fenced off'; END IF;
  PERFORM FROM namespaces WHERE id = new.namespace AND former_name IS NULL;
  IF NOT FOUND THEN RAISE 'changed meanwhile'; END IF;
  SELECT id, is_sealed, digest INTO staged FROM documents
  WHERE namespace = new.namespace AND name = new.name AND version = new.stage;
  IF NOT FOUND THEN RAISE 'changed meanwhile'; END IF;
  SELECT id, version, is_restricted, is_sealed, digest INTO latest FROM documents
  WHERE namespace = new.namespace AND name = new.name AND is_latest = 1;
  IF latest.id IS DISTINCT FROM new.replaces AND (
    latest.is_restricted = 1 OR latest.is_sealed <> staged.is_sealed
    OR latest.digest = staged.digest
  ) THEN RAISE 'changed meanwhile'; END IF;
  UPDATE documents SET is_latest = 0, pending = 'replaced' WHERE id = latest.id;
  UPDATE documents SET is_latest = 1, pending = NULL, version = coalesce(latest.version, 0) + 1
  WHERE id = staged.id;
  PERFORM FROM holdings WHERE tenant = new.tenant
    AND (bytes > new.most_bytes OR documents > new.most_documents AND latest.id IS NULL);
  IF FOUND THEN RAISE 'no room'; END IF;
  RETURN new;
END $$;

CREATE TRIGGER publish_document INSTEAD OF INSERT ON publishing
FOR EACH ROW EXECUTE FUNCTION publish_document();

DROP VIEW incoming;

-- This view stages a version, unless the latest is the same. If it is given the `chunks`, it also
-- adds those and publishes it. `facets` is JSON: [[key, number]].
CREATE VIEW incoming AS SELECT
  NULL::TEXT AS tenant, NULL::BIGINT AS namespace, NULL::TEXT AS name, NULL::BIGINT AS stage,
  NULL::BIGINT AS replaces, NULL::TEXT AS marks, NULL::BIGINT AS first_expiry,
  NULL::BIGINT AS most_bytes, NULL::BIGINT AS most_documents, NULL::BIGINT AS is_restricted,
  NULL::BYTEA AS digest, NULL::BIGINT AS stored_at, NULL::BIGINT AS is_sealed, NULL::TEXT AS owner,
  NULL::BIGINT AS is_scoped, NULL::BIGINT AS expires_at, NULL::BIGINT AS bytes,
  NULL::BIGINT AS chunk_count, NULL::BIGINT AS term_count, NULL::BYTEA AS head, NULL::BYTEA AS text,
  NULL::TEXT AS facets, NULL::TEXT AS stamp, NULL::TEXT AS chunks;

CREATE OR REPLACE FUNCTION store_document() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off AS $$
DECLARE
  staged BIGINT;
BEGIN
  PERFORM lock_documents(new.tenant);
  PERFORM FROM documents
  WHERE namespace = new.namespace AND name = new.name AND is_latest = 1 AND digest = new.digest;
  IF FOUND THEN RETURN NULL; END IF;
  IF is_fenced_off(new.marks, new.first_expiry) THEN RAISE 'fenced off'; END IF;
  PERFORM FROM namespaces WHERE id = new.namespace AND former_name IS NULL FOR KEY SHARE;
  IF NOT FOUND THEN RAISE 'changed meanwhile'; END IF;
  INSERT INTO documents (namespace, name, version, is_latest, pending, is_restricted, digest,
                         stored_at, is_sealed, owner, is_scoped, expires_at, bytes, chunk_count,
                         term_count)
  VALUES (new.namespace, new.name, new.stage, 0, 'staged', new.is_restricted, new.digest,
          new.stored_at, new.is_sealed, new.owner, new.is_scoped, new.expires_at, new.bytes,
          new.chunk_count, new.term_count)
  RETURNING id INTO staged;
  INSERT INTO contents VALUES (staged, new.head, new.text);
  INSERT INTO facets SELECT new.namespace, value ->> 0, (value ->> 1)::FLOAT8, staged
  FROM json_array_elements(new.facets::JSON);
  IF new.chunks IS NOT NULL THEN
    INSERT INTO incoming_chunks
    VALUES (new.tenant, new.namespace, new.name, new.stage, new.stamp, new.chunks);
    INSERT INTO publishing
    VALUES (new.tenant, new.namespace, new.name, new.stage, new.replaces, new.marks,
            new.first_expiry, new.most_bytes, new.most_documents);
  END IF;
  RETURN new;
END $$;

CREATE TRIGGER store_document INSTEAD OF INSERT ON incoming
FOR EACH ROW EXECUTE FUNCTION store_document();

DROP FUNCTION delete_documents;

-- Hides each document of which one of `latest` is still the latest version, and the versions
-- `older` alone. It reads under the lock, so it never leaves a version that was stored beside it
-- without those before. Returns how many documents it has hidden.
CREATE FUNCTION hide_documents(tenant TEXT, latest BIGINT[], older BIGINT[]) RETURNS BIGINT
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  whole BIGINT[];
BEGIN
  PERFORM lock_documents(tenant);
  whole := ARRAY(SELECT id FROM documents WHERE id = ANY (latest) AND +is_latest = 1);
  UPDATE documents
  SET pending = 'deleted', version = -id, is_latest = 0, is_restricted = 0, owner = NULL
  WHERE id = ANY (ARRAY(
    SELECT id FROM documents WHERE id = ANY (older) AND is_latest = 0
    UNION ALL
    SELECT unnest(ARRAY(SELECT id FROM documents
                        WHERE namespace = given.namespace AND name = given.name AND version > 0))
    FROM documents AS given WHERE given.id = ANY (whole)
  ));
  RETURN cardinality(whole);
END $$;

-- Hides a namespace, unless it holds a scoped document with none of the facets in the JSON array
-- `scopes`. Returns 1 if it is gone.
CREATE FUNCTION hide_namespace(tenant TEXT, target BIGINT, scopes TEXT) RETURNS BIGINT
LANGUAGE plpgsql AS $$ BEGIN
  PERFORM lock_documents(tenant);
  IF scopes IS NOT NULL AND EXISTS (
    SELECT FROM documents
    WHERE namespace = target AND is_scoped = 1 AND is_latest = 1 AND NOT EXISTS (
      SELECT FROM facets WHERE document = documents.id
        AND key = ANY (ARRAY(SELECT json_array_elements_text(scopes::JSON)))
    )
  ) THEN RETURN 0; END IF;
  UPDATE namespaces SET former_name = name, name = '/' || id
  WHERE id = target AND former_name IS NULL;
  RETURN 1;
END $$;
