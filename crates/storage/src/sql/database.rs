//! Statements that SQLite and Postgres both take. Each stands alone: there are no transactions
//! here.

use whorl_types::Result;

use crate::postgres::Postgres;
use crate::row::{Row, Value};
use crate::sqlite::{SORT_IN_MEMORY, SYNC_LAZILY, Sqlite, WAIT_FOR_LOCKS};

/// One of the two databases.
#[derive(Clone, Copy)]
pub enum Database<'a> {
    /// The embedded one.
    Sqlite(&'a dyn Sqlite),
    /// A server.
    Postgres(&'a Postgres),
}

impl Database<'_> {
    pub(crate) async fn all<T>(
        &self,
        statement: &str,
        parameters: &[Value],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let rows = match self {
            Self::Sqlite(sql) => sql.execute(statement, parameters)?,
            Self::Postgres(postgres) => postgres.execute(statement, parameters).await?,
        };
        rows.into_iter()
            .map(|values| read(&mut values.into()))
            .collect()
    }

    pub(crate) async fn first<T>(
        &self,
        statement: &str,
        parameters: &[Value],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self
            .all(statement, parameters, read)
            .await?
            .into_iter()
            .next())
    }

    /// How many rows the statement returns.
    pub(crate) async fn count(&self, statement: &str, parameters: &[Value]) -> Result<usize> {
        Ok(self.all(statement, parameters, |_| Ok(())).await?.len())
    }

    /// SQLite's log holds earlier copies of pages until it is overwritten, which takes long in a
    /// quiet app. Emptying it holds up all writers, so it does not wait out a long reader such as a
    /// backup.
    pub(crate) fn empty_log(&self) {
        if let Self::Sqlite(sql) = self {
            for pragma in [
                "PRAGMA busy_timeout = 100",
                "PRAGMA wal_checkpoint(TRUNCATE)",
                WAIT_FOR_LOCKS,
            ] {
                _ = sql.run(pragma, &[]);
            }
        }
    }

    /// Makes all that is committed outlast a power cut. Postgres does so by itself.
    ///
    /// SQLite syncs its whole log on a commit in this mode, so one is made.
    pub(crate) fn sync(&self) -> Result<()> {
        let Self::Sqlite(sql) = self else {
            return Ok(());
        };
        sql.run("PRAGMA synchronous = FULL", &[])?;
        let commit = "INSERT INTO tallies VALUES ('node', 'syncs', 1) ON CONFLICT DO UPDATE SET value = value + 1";
        let committed = sql.run(commit, &[]);
        sql.run(SYNC_LAZILY, &[]).and(committed)
    }

    /// As `all`, for a statement that sorts more rows than memory should hold.
    pub(crate) async fn all_sorted_on_disk<T>(
        &self,
        statement: &str,
        parameters: &[Value],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Self::Sqlite(sql) = self else {
            return self.all(statement, parameters, read).await;
        };
        sql.run("PRAGMA temp_store = FILE", &[])?;
        let rows = self.all(statement, parameters, read).await;
        sql.run(SORT_IN_MEMORY, &[]).and(rows)
    }

    pub(crate) async fn run(&self, statement: &str, parameters: &[Value]) -> Result<()> {
        self.count(statement, parameters).await.map(drop)
    }
}
