//! Readies a new connection, and migrates the database. Its format version is `user_version`.

use whorl_types::Error;

use crate::Result;
use crate::sql::{Row, Sql};

/// Migration `n` takes the database from version `n - 1` to `n`. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];

/// SQLite does not wait for the lock that a change of journal mode needs.
const WAL_TRIES: usize = 200;

pub fn prepare(sql: &dyn Sql) -> Result<()> {
    sql.run("PRAGMA foreign_keys = ON", &[])?;
    // With the write-ahead log, a commit then survives a killed process without waiting for the disk.
    sql.run("PRAGMA synchronous = NORMAL", &[])?;
    if pending(sql)?.is_empty() {
        return Ok(());
    }
    let use_wal = || sql.run("PRAGMA journal_mode = WAL", &[]);
    (1..WAL_TRIES).fold(use_wal(), |result, _| result.or_else(|_| use_wal()))?;
    sql.transaction(|| {
        // Asked again under the lock: another instance may have migrated meanwhile.
        for migration in pending(sql)? {
            migration.replace('\r', "").split(";\n\n").try_for_each(|statement| sql.run(statement, &[]))?;
        }
        sql.run(&format!("PRAGMA user_version = {}", MIGRATIONS.len()), &[])
    })
}

fn pending(sql: &dyn Sql) -> Result<&'static [&'static str]> {
    let version: u32 = sql.one("PRAGMA user_version", &[], Row::take)?;
    MIGRATIONS.get(version as usize..).ok_or_else(|| {
        let known = MIGRATIONS.len();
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
        assert!(matches!(prepare(&connection), Err(Error::Storage(message)) if message.contains("format 99")));
    }
}
