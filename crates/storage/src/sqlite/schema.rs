//! Readies a new connection, and migrates its database.

use whorl_types::Result;

use super::connection::Sqlite;
use crate::format::{OLDEST_READER, pending};
use crate::row::Row;

const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
    include_str!("migrations/5.sql"),
];

/// SQLite does not wait for the lock that a change of journal mode needs, so each new try first
/// waits as a writer.
const WAL_TRIES: usize = 200;
/// Waiting writers are not served in turn, so in a burst one can lose for longer than the host's 5
/// s.
pub const WAIT_FOR_LOCKS: &str = "PRAGMA busy_timeout = 20000";
pub const SORT_IN_MEMORY: &str = "PRAGMA temp_store = MEMORY";
/// With the write-ahead log, a commit then survives a killed process without waiting for the disk.
pub const SYNC_LAZILY: &str = "PRAGMA synchronous = NORMAL";

/// Readies a new connection, and migrates its database, whose format is its `user_version`.
pub fn prepare_sqlite(sql: &dyn Sqlite) -> Result<()> {
    sql.run(WAIT_FOR_LOCKS, &[])?;
    sql.run("PRAGMA foreign_keys = ON", &[])?;
    sql.run("PRAGMA secure_delete = ON", &[])?;
    sql.run(SORT_IN_MEMORY, &[])?;
    // Each checkpoint waits twice for the disk, and a call writes a dozen pages.
    sql.run("PRAGMA wal_autocheckpoint = 4000", &[])?;
    sql.run(SYNC_LAZILY, &[])?;
    let oldest_reader = || sql.one(OLDEST_READER, &[], Row::take).ok();
    let pending = || {
        pending(
            MIGRATIONS,
            sql.one("PRAGMA user_version", &[], Row::take)?,
            oldest_reader,
        )
    };
    if pending()?.is_empty() {
        return Ok(());
    }
    let use_wal = || sql.run("PRAGMA journal_mode = WAL", &[]);
    (1..WAL_TRIES).fold(use_wal(), |result, _| {
        result.or_else(|_| sql.transaction(|| Ok(())).and_then(|()| use_wal()))
    })?;
    sql.transaction(|| {
        // Asked again under the lock: another instance may have migrated meanwhile.
        for migration in pending()? {
            migration
                .replace('\r', "")
                .split(";\n\n")
                .try_for_each(|statement| sql.run(statement, &[]))?;
        }
        let reached: usize = sql.one("PRAGMA user_version", &[], Row::take::<u32>)? as usize;
        sql.run(
            &format!("PRAGMA user_version = {}", reached.max(MIGRATIONS.len())),
            &[],
        )
    })
}

#[cfg(test)]
mod tests {
    use whorl_types::Error;

    use super::*;
    use crate::testing::database;

    #[test]
    fn a_database_from_a_later_release_is_left_alone() {
        let connection = database();
        connection
            .execute_batch("PRAGMA user_version = 99")
            .unwrap();
        assert!(
            matches!(prepare_sqlite(&connection), Err(Error::Storage(message)) if message.contains("format 99"))
        );
    }
}
