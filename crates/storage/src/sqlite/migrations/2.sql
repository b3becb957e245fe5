-- `sources` is a JSON array of the documents and end users that a record rests on.
ALTER TABLE records ADD COLUMN sources TEXT;

-- What it counts toward its owner's storage limit. The sheet `sizes` of `tallies` holds each owner's sum.
ALTER TABLE records ADD COLUMN size INTEGER NOT NULL DEFAULT 0;

CREATE TABLE dependencies (
  source TEXT NOT NULL,
  path TEXT NOT NULL,
  PRIMARY KEY (source, path)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER add_record AFTER INSERT ON records WHEN new.sources IS NOT NULL OR new.size > 0 BEGIN
  INSERT INTO dependencies SELECT listed.value, new.path FROM json_each(new.sources) AS listed;
  INSERT INTO tallies SELECT 'sizes', substr(new.path, 1, instr(new.path, '/') - 1), new.size WHERE new.size > 0
  ON CONFLICT DO UPDATE SET value = value + excluded.value;
END;

CREATE TRIGGER change_record AFTER UPDATE ON records WHEN new.sources IS NOT old.sources OR new.size <> old.size BEGIN
  DELETE FROM dependencies WHERE path = old.path AND source IN (SELECT value FROM json_each(old.sources));
  INSERT INTO dependencies SELECT listed.value, new.path FROM json_each(new.sources) AS listed;
  INSERT INTO tallies SELECT 'sizes', substr(new.path, 1, instr(new.path, '/') - 1), new.size - old.size WHERE new.size <> old.size
  ON CONFLICT DO UPDATE SET value = value + excluded.value;
END;

CREATE TRIGGER forget_record AFTER DELETE ON records WHEN old.sources IS NOT NULL OR old.size > 0 BEGIN
  DELETE FROM dependencies WHERE path = old.path AND source IN (SELECT value FROM json_each(old.sources));
  UPDATE tallies SET value = value - old.size WHERE sheet = 'sizes' AND name = substr(old.path, 1, instr(old.path, '/') - 1);
END;

CREATE TEMP VIEW tenants_records AS
SELECT path, owner, substr(rest, 1, instr(rest, '/') - 1) AS kind, substr(rest, instr(rest, '/') + 1) AS key
FROM (SELECT path, substr(path, 1, instr(path, '/') - 1) AS owner, substr(path, instr(path, '/') + 1) AS rest FROM records)
WHERE owner <> '';

UPDATE records SET size = length(path) + length(value) WHERE path IN (
  SELECT path FROM tenants_records
  WHERE kind IN ('prompts', 'prompt-versions', 'labels', 'trials', 'agents', 'workflows', 'runs', 'run-steps', 'evals', 'eval-parts')
);

-- Format 1 did not say what a record rests on. One that may quote a document goes with any of its tenant's.
-- An eval's attempt may, unless its plan's target is a bare model.
UPDATE records SET sources = json_array(substr(path, 1, instr(path, '/')) || 'unrecorded') WHERE path IN (
  SELECT path FROM tenants_records
  WHERE kind IN ('trace-texts', 'replays', 'runs', 'run-steps') OR kind = 'eval-parts' AND instr(key, '/') > 0 AND NOT EXISTS (
    SELECT 1 FROM records AS run WHERE run.path = owner || '/eval-parts/' || substr(key, 1, instr(key, '/') - 1)
    AND CAST(run.value AS TEXT) ->> '$.suite.target.kind' IN ('chat', 'prompt')
  )
);

-- Nor did it say whom a cached reply was for.
DELETE FROM records WHERE path IN (SELECT path FROM tenants_records WHERE kind IN ('cache', 'meanings'));

DROP VIEW tenants_records;

-- How many versions have been replaced, so that a search can tell that it ran beside a replacement.
ALTER TABLE namespaces ADD COLUMN replaced_count INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER count_replacement AFTER UPDATE OF is_latest ON documents BEGIN
  UPDATE namespaces SET replaced_count = replaced_count + 1 WHERE id = old.namespace;
END;

CREATE INDEX documents_sealed ON documents (id) WHERE is_sealed = 1;

-- What each tenant's namespaces count toward its storage limit. An empty one counts too.
CREATE VIEW holdings AS
SELECT tenant, sum(CASE WHEN document_count = 0 THEN 256 ELSE bytes END) AS bytes, sum(document_count) AS documents
FROM namespaces GROUP BY tenant;

DROP VIEW incoming;

-- Writing rows here stores documents, all or none, in one statement on either database.
-- `facets` is JSON: [[key, number]]. So is `chunks`: [[start, end, term count, terms, vector, text in hex]].
-- `replaces` is the latest version that the writer has seen. `marks` and `first_expiry` are its fence.
CREATE VIEW incoming AS SELECT
  NULL AS namespace, NULL AS name, NULL AS is_restricted, NULL AS digest, NULL AS stored_at, NULL AS is_sealed,
  NULL AS owner, NULL AS is_scoped, NULL AS expires_at, NULL AS bytes, NULL AS chunk_count, NULL AS term_count,
  NULL AS head, NULL AS text, NULL AS facets, NULL AS stamp, NULL AS chunks, NULL AS most_bytes,
  NULL AS most_documents, NULL AS tenant, NULL AS replaces, NULL AS marks, NULL AS first_expiry;

CREATE TRIGGER store_document INSTEAD OF INSERT ON incoming
WHEN NOT EXISTS (SELECT 1 FROM documents WHERE namespace = new.namespace AND name = new.name AND is_latest = 1 AND digest = new.digest)
BEGIN
  SELECT raise(ABORT, 'fenced off') FROM json_each(new.marks) AS wanted CROSS JOIN records AS mark
  WHERE mark.path = wanted.value AND mark.expires_at >= new.first_expiry;
  SELECT raise(ABORT, 'changed meanwhile')
  WHERE NOT EXISTS (SELECT 1 FROM namespaces WHERE id = new.namespace)
     OR EXISTS (SELECT 1 FROM documents WHERE namespace = new.namespace AND name = new.name AND is_latest = 1
                AND id IS NOT new.replaces AND (is_restricted = 1 OR is_sealed <> new.is_sealed));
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
  SELECT raise(ABORT, 'no room') FROM holdings
  WHERE tenant = new.tenant AND (bytes > new.most_bytes OR documents > new.most_documents
    AND (SELECT max(version) FROM documents WHERE namespace = new.namespace AND name = new.name) = 1);
END;
