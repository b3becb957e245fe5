//! Statements that SQLite and Postgres both take. Each stands alone: there are no transactions here.

use crate::Result;
use crate::host::postgres::Postgres;
use crate::schema::{SORT_IN_MEMORY, SYNC_LAZILY, WAIT_FOR_LOCKS};
use crate::sql::{Row, Sql, Value};

#[derive(Clone, Copy)]
pub enum Database<'a> {
    Sqlite(&'a dyn Sql),
    Postgres(&'a Postgres),
}

impl Database<'_> {
    pub async fn all<T>(
        &self,
        statement: &str,
        parameters: &[Value],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let rows = match self {
            Self::Sqlite(sql) => sql.execute(statement, parameters)?,
            Self::Postgres(postgres) => postgres.execute(statement, parameters).await?,
        };
        rows.into_iter().map(|values| read(&mut values.into())).collect()
    }

    pub async fn first<T>(
        &self,
        statement: &str,
        parameters: &[Value],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(statement, parameters, read).await?.into_iter().next())
    }

    /// How many rows the statement returns.
    pub async fn count(&self, statement: &str, parameters: &[Value]) -> Result<usize> {
        Ok(self.all(statement, parameters, |_| Ok(())).await?.len())
    }

    /// SQLite's log holds earlier copies of pages until it is overwritten, which takes long in a quiet app.
    /// Emptying it holds up all writers, so it does not wait out a long reader such as a backup.
    pub fn empty_log(&self) {
        if let Self::Sqlite(sql) = self {
            for pragma in ["PRAGMA busy_timeout = 100", "PRAGMA wal_checkpoint(TRUNCATE)", WAIT_FOR_LOCKS] {
                _ = sql.run(pragma, &[]);
            }
        }
    }

    /// Makes all that is committed outlast a power cut. Postgres does so by itself.
    ///
    /// SQLite syncs its whole log on a commit in this mode, so one is made.
    pub fn sync(&self) -> Result<()> {
        let Self::Sqlite(sql) = self else { return Ok(()) };
        sql.run("PRAGMA synchronous = FULL", &[])?;
        let commit = "INSERT INTO tallies VALUES ('node', 'syncs', 1) ON CONFLICT DO UPDATE SET value = value + 1";
        let committed = sql.run(commit, &[]);
        sql.run(SYNC_LAZILY, &[]).and(committed)
    }

    /// As `all`, for a statement that sorts more rows than memory should hold.
    pub async fn all_sorted_on_disk<T>(
        &self,
        statement: &str,
        parameters: &[Value],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Self::Sqlite(sql) = self else { return self.all(statement, parameters, read).await };
        sql.run("PRAGMA temp_store = FILE", &[])?;
        let rows = self.all(statement, parameters, read).await;
        sql.run(SORT_IN_MEMORY, &[]).and(rows)
    }

    pub async fn run(&self, statement: &str, parameters: &[Value]) -> Result<()> {
        self.count(statement, parameters).await.map(drop)
    }
}
