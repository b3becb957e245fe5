-- Times are milliseconds since the Unix epoch, and money is picodollars.
-- A blank line after the semicolon ends a statement: the host runs one at a time.

CREATE TABLE tenants (
  id TEXT PRIMARY KEY,
  settings TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE keys (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  hash BLOB NOT NULL,
  name TEXT,
  project TEXT,
  created_at INTEGER NOT NULL,
  expires_at INTEGER
) STRICT, WITHOUT ROWID;

CREATE INDEX keys_by_tenant ON keys (tenant, id);

CREATE TABLE traces (
  tenant TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  body TEXT NOT NULL,
  UNIQUE (tenant, id)
) STRICT;

-- Usage names an end user only by a pseudonym, and deleting the row here unlinks it.
CREATE TABLE end_users (
  tenant TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  name TEXT NOT NULL,
  pseudonym TEXT NOT NULL UNIQUE,
  PRIMARY KEY (tenant, name)
) STRICT, WITHOUT ROWID;

-- A provider call that has not been settled. `counters` has four bits for each of tenant, project
-- and user, set where a counter holds the call: day's tokens, day's cost, month's tokens, month's cost.
CREATE TABLE reservations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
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
  deadline INTEGER NOT NULL
) STRICT;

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
  tokens INTEGER AS (input_tokens + cache_read_tokens + cache_write_tokens + output_tokens),
  cost INTEGER,
  estimated INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  -- Absent if the operator had released it.
  reservation INTEGER
) STRICT;

CREATE INDEX usage_by_day ON usage (day, tenant);

-- Sums for each tenant, project and user. `uncounted` is the part that a counter does not hold.
CREATE TABLE usage_days (
  tenant TEXT NOT NULL,
  account TEXT NOT NULL,
  day TEXT NOT NULL,
  tokens INTEGER NOT NULL,
  cost INTEGER NOT NULL,
  uncounted_day_tokens INTEGER NOT NULL,
  uncounted_day_cost INTEGER NOT NULL,
  uncounted_month_tokens INTEGER NOT NULL,
  uncounted_month_cost INTEGER NOT NULL,
  PRIMARY KEY (tenant, account, day)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER settle AFTER INSERT ON usage BEGIN
  DELETE FROM reservations WHERE id = new.reservation;
  INSERT INTO usage_days
  SELECT new.tenant, account, new.day, new.tokens, cost,
         iif(bits & 1, 0, new.tokens), iif(bits & 2, 0, cost), iif(bits & 4, 0, new.tokens), iif(bits & 8, 0, cost)
  FROM (SELECT coalesce(new.cost, 0) AS cost),
       (SELECT 'tenant' AS account, new.counters AS bits
        UNION ALL SELECT 'project/' || new.project, new.counters >> 4
        UNION ALL SELECT 'user/' || new.pseudonym, new.counters >> 8)
  WHERE account IS NOT NULL
  ON CONFLICT DO UPDATE SET
    tokens = tokens + excluded.tokens,
    cost = cost + excluded.cost,
    uncounted_day_tokens = uncounted_day_tokens + excluded.uncounted_day_tokens,
    uncounted_day_cost = uncounted_day_cost + excluded.uncounted_day_cost,
    uncounted_month_tokens = uncounted_month_tokens + excluded.uncounted_month_tokens,
    uncounted_month_cost = uncounted_month_cost + excluded.uncounted_month_cost;
END;

-- Only a provider that has failed, or asked for a rest, has a row.
CREATE TABLE circuits (
  provider TEXT PRIMARY KEY,
  failures INTEGER NOT NULL,
  open_until INTEGER NOT NULL,
  rest_until INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The values of a tenant's pool lie end to end on an endless tape, so the oldest are a range of it.
CREATE TABLE cache (
  tenant TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
  key TEXT NOT NULL,
  pool TEXT NOT NULL,
  tape_start INTEGER NOT NULL,
  size INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  scope TEXT,
  question TEXT,
  vector BLOB,
  value BLOB NOT NULL,
  UNIQUE (tenant, key)
) STRICT;

CREATE INDEX cache_by_age ON cache (tenant, pool, tape_start);

CREATE INDEX cache_by_scope ON cache (tenant, scope, tape_start) WHERE scope IS NOT NULL;

CREATE INDEX cache_by_expiry ON cache (expires_at);

CREATE TABLE namespaces (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  tenant TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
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
