//! Readies a new connection, and migrates its database.

use whorl_types::Error;

use crate::Result;
use crate::sql::{Row, Sql, Value, unexpected};

/// Migration `n` takes a database from format `n - 1` to `n`. A released one never changes.
const SQLITE: &[&str] = &[include_str!("migrations/sqlite/1.sql"), include_str!("migrations/sqlite/2.sql")];
const POSTGRES: &[&str] = &[include_str!("migrations/postgres/1.sql"), include_str!("migrations/postgres/2.sql")];

/// A migration that earlier releases can live with says here which is the oldest. Without that, none can.
const OLDEST_READER: &str = "SELECT value FROM tallies WHERE sheet = 'format' AND name = 'oldest_reader'";
/// SQLite does not wait for the lock that a change of journal mode needs, so each new try first waits as a writer.
const WAL_TRIES: usize = 200;
/// Waiting writers are not served in turn, so in a burst one can lose for longer than the host's 5 s.
pub const WAIT_FOR_LOCKS: &str = "PRAGMA busy_timeout = 20000";
pub const SORT_IN_MEMORY: &str = "PRAGMA temp_store = MEMORY";
/// With the write-ahead log, a commit then survives a killed process without waiting for the disk.
pub const SYNC_LAZILY: &str = "PRAGMA synchronous = NORMAL";

/// The format's version is `user_version`.
pub fn prepare_sqlite(sql: &dyn Sql) -> Result<()> {
    sql.run(WAIT_FOR_LOCKS, &[])?;
    sql.run("PRAGMA foreign_keys = ON", &[])?;
    sql.run("PRAGMA secure_delete = ON", &[])?;
    sql.run(SORT_IN_MEMORY, &[])?;
    // Each checkpoint waits twice for the disk, and a call writes a dozen pages.
    sql.run("PRAGMA wal_autocheckpoint = 4000", &[])?;
    sql.run(SYNC_LAZILY, &[])?;
    let oldest_reader = || sql.one(OLDEST_READER, &[], Row::take).ok();
    let pending = || after(SQLITE, sql.one("PRAGMA user_version", &[], Row::take)?, oldest_reader);
    if pending()?.is_empty() {
        return Ok(());
    }
    let use_wal = || sql.run("PRAGMA journal_mode = WAL", &[]);
    (1..WAL_TRIES)
        .fold(use_wal(), |result, _| result.or_else(|_| sql.transaction(|| Ok(())).and_then(|()| use_wal())))?;
    sql.transaction(|| {
        // Asked again under the lock: another instance may have migrated meanwhile.
        for migration in pending()? {
            migration.replace('\r', "").split(";\n\n").try_for_each(|statement| sql.run(statement, &[]))?;
        }
        let reached: usize = sql.one("PRAGMA user_version", &[], Row::take::<u32>)? as usize;
        sql.run(&format!("PRAGMA user_version = {}", reached.max(SQLITE.len())), &[])
    })
}

/// The table `whorl_migrations` lists those that have run. Each is one statement, and so all or nothing.
pub async fn prepare_postgres(run: impl AsyncFn(&str) -> Result<Vec<Vec<Value>>>) -> Result<()> {
    // Any failure but a missing table comes again below.
    let version: u32 = match run("SELECT coalesce(max(version), 0) FROM whorl_migrations").await {
        Ok(rows) => Row::from(rows.into_iter().next().ok_or_else(unexpected)?).take()?,
        Err(_) => 0,
    };
    let oldest_reader = if version as usize > POSTGRES.len() { run(OLDEST_READER).await?.pop() } else { None };
    let oldest_reader = || Row::from(oldest_reader?).take().ok();
    for (migration, version) in after(POSTGRES, version, oldest_reader)?.iter().zip(version + 1..) {
        run(&format!(
            "DO $migration$ BEGIN
               PERFORM pg_advisory_xact_lock(hashtext('whorl migrations'));
               CREATE TABLE IF NOT EXISTS whorl_migrations (version BIGINT PRIMARY KEY);
               INSERT INTO whorl_migrations VALUES ({version}) ON CONFLICT DO NOTHING;
               IF FOUND THEN\n{migration}\nEND IF;
             END $migration$"
        ))
        .await?;
    }
    Ok(())
}

fn after(
    migrations: &'static [&'static str],
    version: u32,
    oldest_reader: impl FnOnce() -> Option<u32>,
) -> Result<&'static [&'static str]> {
    let still_readable =
        || oldest_reader().filter(|oldest| *oldest as usize <= migrations.len()).map(|_| [].as_slice());
    migrations.get(version as usize..).or_else(still_readable).ok_or_else(|| {
        let known = migrations.len();
        Error::Storage(format!("the database has format {version}, and this Whorl knows only {known}: upgrade Whorl"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::database;

    #[test]
    fn a_database_from_a_later_release_is_left_alone() {
        let connection = database();
        connection.execute_batch("PRAGMA user_version = 99").unwrap();
        assert!(matches!(prepare_sqlite(&connection), Err(Error::Storage(message)) if message.contains("format 99")));
    }
}
