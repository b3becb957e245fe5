-- Earlier rows have no route, and count as no eval's.
ALTER TABLE usage ADD COLUMN route TEXT;

ALTER TABLE usage ADD COLUMN is_eval INTEGER NOT NULL DEFAULT 0;

ALTER TABLE reservations ADD COLUMN route TEXT;

ALTER TABLE reservations ADD COLUMN is_eval INTEGER NOT NULL DEFAULT 0;

-- The requests or answers of one account, while a quota holds it.
CREATE TABLE quotas (
  name TEXT PRIMARY KEY,
  used INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX quotas_by_expiry ON quotas (expires_at);
