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

CREATE TABLE namespaces (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  tenant TEXT NOT NULL,
  name TEXT NOT NULL,
  chunk_count INTEGER NOT NULL DEFAULT 0,
  term_count INTEGER NOT NULL DEFAULT 0,
  UNIQUE (tenant, name)
) STRICT;

-- One row for each version. The text comes last, so that reading the rest never pages through it.
CREATE TABLE documents (
  id INTEGER PRIMARY KEY,
  namespace INTEGER NOT NULL REFERENCES namespaces ON DELETE CASCADE,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  digest BLOB NOT NULL,
  stored_at INTEGER NOT NULL,
  title TEXT,
  url TEXT,
  tags TEXT NOT NULL,
  metadata TEXT,
  text TEXT NOT NULL,
  UNIQUE (namespace, name, version)
) STRICT;

-- Only the latest version of a document has chunks. An id is never used twice.
CREATE TABLE chunks (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  namespace INTEGER NOT NULL,
  document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
  term_count INTEGER NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  byte_start INTEGER NOT NULL,
  byte_end INTEGER NOT NULL
) STRICT;

CREATE INDEX chunks_by_document ON chunks (document);

-- FTS5 only keeps and merges the postings. Each term carries its namespace, and `memory` ranks.
CREATE VIRTUAL TABLE chunk_terms USING fts5(terms, tokenize = ascii, content = '', contentless_delete = 1);

CREATE VIRTUAL TABLE occurrences USING fts5vocab(chunk_terms, instance);

CREATE TRIGGER count_chunk AFTER INSERT ON chunks BEGIN
  UPDATE namespaces SET chunk_count = chunk_count + 1, term_count = term_count + new.term_count
  WHERE id = new.namespace;
END;

CREATE TRIGGER forget_chunk AFTER DELETE ON chunks BEGIN
  UPDATE namespaces SET chunk_count = chunk_count - 1, term_count = term_count - old.term_count
  WHERE id = old.namespace;
  DELETE FROM chunk_terms WHERE rowid = old.id;
END;
