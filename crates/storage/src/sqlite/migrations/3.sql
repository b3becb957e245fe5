-- A version that is not simply stored has work `pending`, and no reader sees its chunks:
--   staged    it is being written, perhaps in several transactions. Its `version` is negative.
--   replaced  it stays readable as an earlier version, and its chunks are still to be purged.
--   deleted   all of it is still to be purged. Its `version` is negative, which frees the number.
ALTER TABLE documents ADD COLUMN pending TEXT;

CREATE INDEX documents_pending ON documents (namespace, pending, id) WHERE pending IS NOT NULL;

CREATE INDEX documents_scoped ON documents (namespace, is_scoped)
WHERE is_scoped = 1 AND is_latest = 1;

CREATE INDEX documents_expiring ON documents (namespace, expires_at)
WHERE expires_at IS NOT NULL AND is_latest = 1;

DROP INDEX facets_by_document;

-- So that one document can be asked for one facet.
CREATE INDEX facets_by_document ON facets (document, key, number);

-- A namespace that is deleted gives up its name at once, and keeps it here until it is purged.
ALTER TABLE namespaces ADD COLUMN former_name TEXT;

CREATE INDEX namespaces_deleted ON namespaces (tenant, id) WHERE former_name IS NOT NULL;

DROP TRIGGER count_document;

DROP TRIGGER retire_document;

DROP TRIGGER forget_document;

DROP TRIGGER count_replacement;

-- A row is inserted as staged and is removed as deleted, so only an update changes a count.
CREATE TRIGGER count_document AFTER UPDATE OF version, is_latest ON documents BEGIN
  UPDATE namespaces SET
    document_count = document_count + new.is_latest - old.is_latest,
    restricted_count = restricted_count + (new.is_latest - old.is_latest) * old.is_restricted,
    chunk_count = chunk_count + (new.is_latest - old.is_latest) * old.chunk_count,
    term_count = term_count + (new.is_latest - old.is_latest) * old.term_count,
    sealed_count = sealed_count + ((new.version > 0) - (old.version > 0)) * old.is_sealed,
    bytes = bytes + ((new.version > 0) - (old.version > 0)) * old.bytes,
    replaced_count = replaced_count + (new.pending IS 'replaced')
  WHERE id = old.namespace;
END;

DROP VIEW incoming;

DROP VIEW holdings;

-- What each tenant's namespaces count toward its storage limit. An empty one counts too.
CREATE TABLE holdings (
  tenant TEXT PRIMARY KEY,
  bytes INTEGER NOT NULL,
  documents INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

INSERT INTO holdings
SELECT tenant, sum(iif(document_count = 0, 256, bytes)), sum(document_count)
FROM namespaces GROUP BY tenant;

CREATE TRIGGER add_namespace AFTER INSERT ON namespaces BEGIN
  INSERT INTO holdings VALUES (new.tenant, 256, 0) ON CONFLICT DO UPDATE SET bytes = bytes + 256;
END;

CREATE TRIGGER change_namespace AFTER UPDATE ON namespaces WHEN old.former_name IS NULL BEGIN
  UPDATE holdings SET
    bytes = bytes - iif(old.document_count = 0, 256, old.bytes)
                  + (new.former_name IS NULL) * iif(new.document_count = 0, 256, new.bytes),
    documents = documents - old.document_count + (new.former_name IS NULL) * new.document_count
  WHERE tenant = old.tenant;
END;

CREATE TRIGGER forget_namespace AFTER DELETE ON namespaces BEGIN
  UPDATE holdings SET
    bytes = bytes - iif(old.document_count = 0, 256, old.bytes),
    documents = documents - old.document_count
  WHERE tenant = old.tenant AND old.former_name IS NULL;
  DELETE FROM holdings WHERE tenant = old.tenant AND bytes = 0;
END;

-- Documents are stored by writing rows to three views, which takes one statement on either
-- database. `stage` is the negative `version` by which a writer finds what it has staged.
--
-- This view adds chunks to a staged version.
-- `chunks` is JSON: [[start, end, term count, terms, vector, text in hex]].
CREATE VIEW incoming_chunks AS SELECT
  NULL AS tenant, NULL AS namespace, NULL AS name, NULL AS stage, NULL AS stamp, NULL AS chunks;

CREATE TRIGGER store_chunks INSTEAD OF INSERT ON incoming_chunks BEGIN
  SELECT raise(ABORT, 'changed meanwhile') WHERE NOT EXISTS (
    SELECT 1 FROM documents
    WHERE namespace = new.namespace AND name = new.name AND version = new.stage
  );
  INSERT INTO chunks
  SELECT NULL, new.namespace, documents.id, value ->> 0, value ->> 1, value ->> 2, new.stamp,
         unhex(value ->> 4), unhex(value ->> 5)
  FROM documents CROSS JOIN json_each(new.chunks)
  WHERE namespace = new.namespace AND name = new.name AND version = new.stage;
  INSERT INTO chunk_terms (rowid, terms)
  SELECT chunks.id * 65536 + chunks.term_count, value ->> 3
  FROM documents CROSS JOIN json_each(new.chunks) CROSS JOIN chunks
  WHERE documents.namespace = new.namespace AND name = new.name AND version = new.stage
    AND document = documents.id AND span_start = value ->> 0;
END;

-- This view makes a staged version the latest. `replaces` is the latest that the writer has seen.
-- `marks` and `first_expiry` are its fence.
CREATE VIEW publishing AS SELECT
  NULL AS tenant, NULL AS namespace, NULL AS name, NULL AS stage, NULL AS replaces, NULL AS marks,
  NULL AS first_expiry, NULL AS most_bytes, NULL AS most_documents;

CREATE TRIGGER publish_document INSTEAD OF INSERT ON publishing BEGIN
  SELECT raise(ABORT, 'fenced off') FROM json_each(new.marks) AS wanted CROSS JOIN records AS mark
  WHERE mark.path = wanted.value AND mark.expires_at >= new.first_expiry;
  SELECT raise(ABORT, 'changed meanwhile') WHERE NOT EXISTS (
    SELECT 1 FROM documents AS staged CROSS JOIN namespaces
    WHERE staged.namespace = new.namespace AND staged.name = new.name AND staged.version = new.stage
      AND namespaces.id = new.namespace AND former_name IS NULL AND NOT EXISTS (
        SELECT 1 FROM documents AS latest
        WHERE latest.namespace = new.namespace AND latest.name = new.name AND latest.is_latest = 1
          AND latest.id IS NOT new.replaces
          AND (latest.is_restricted = 1 OR latest.is_sealed <> staged.is_sealed
               OR latest.digest = staged.digest)
      )
  );
  UPDATE documents SET is_latest = 0, pending = 'replaced'
  WHERE namespace = new.namespace AND name = new.name AND is_latest = 1;
  UPDATE documents SET is_latest = 1, pending = NULL, version = 1 + max(0, (
    SELECT max(version) FROM documents WHERE namespace = new.namespace AND name = new.name
  ))
  WHERE namespace = new.namespace AND name = new.name AND version = new.stage;
  SELECT raise(ABORT, 'no room') FROM holdings
  WHERE tenant = new.tenant AND (bytes > new.most_bytes OR documents > new.most_documents
    AND (SELECT max(version) FROM documents
         WHERE namespace = new.namespace AND name = new.name) = 1);
END;

-- This view stages a version, unless the latest is the same. If it is given the `chunks`, it also
-- adds those and publishes it. `facets` is JSON: [[key, number]].
CREATE VIEW incoming AS SELECT
  NULL AS tenant, NULL AS namespace, NULL AS name, NULL AS stage, NULL AS replaces, NULL AS marks,
  NULL AS first_expiry, NULL AS most_bytes, NULL AS most_documents, NULL AS is_restricted,
  NULL AS digest, NULL AS stored_at, NULL AS is_sealed, NULL AS owner, NULL AS is_scoped,
  NULL AS expires_at, NULL AS bytes, NULL AS chunk_count, NULL AS term_count, NULL AS head,
  NULL AS text, NULL AS facets, NULL AS stamp, NULL AS chunks;

CREATE TRIGGER store_document INSTEAD OF INSERT ON incoming WHEN NOT EXISTS (
  SELECT 1 FROM documents
  WHERE namespace = new.namespace AND name = new.name AND is_latest = 1 AND digest = new.digest
) BEGIN
  SELECT raise(ABORT, 'fenced off') FROM json_each(new.marks) AS wanted CROSS JOIN records AS mark
  WHERE mark.path = wanted.value AND mark.expires_at >= new.first_expiry;
  SELECT raise(ABORT, 'changed meanwhile')
  WHERE NOT EXISTS (SELECT 1 FROM namespaces WHERE id = new.namespace AND former_name IS NULL);
  INSERT INTO documents (namespace, name, version, is_latest, pending, is_restricted, digest,
                         stored_at, is_sealed, owner, is_scoped, expires_at, bytes, chunk_count,
                         term_count)
  VALUES (new.namespace, new.name, new.stage, 0, 'staged', new.is_restricted, new.digest,
          new.stored_at, new.is_sealed, new.owner, new.is_scoped, new.expires_at, new.bytes,
          new.chunk_count, new.term_count);
  INSERT INTO contents VALUES (last_insert_rowid(), new.head, new.text);
  -- Facets have no rowid, so the last one stays the document's.
  INSERT INTO facets
  SELECT new.namespace, value ->> 0, value ->> 1, last_insert_rowid() FROM json_each(new.facets);
  INSERT INTO incoming_chunks
  SELECT new.tenant, new.namespace, new.name, new.stage, new.stamp, new.chunks
  WHERE new.chunks IS NOT NULL;
  INSERT INTO publishing
  SELECT new.tenant, new.namespace, new.name, new.stage, new.replaces, new.marks, new.first_expiry,
         new.most_bytes, new.most_documents
  WHERE new.chunks IS NOT NULL;
END;
