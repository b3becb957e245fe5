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
