//! Statements on one SQLite connection.

use whorl_types::Result;

use crate::row::{Row, Value, unexpected};

/// A SQLite connection. It is synchronous, so requests that share it cannot interleave in a
/// transaction.
pub trait Sqlite {
    /// Runs one statement, and returns its rows.
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>>;
}

impl dyn Sqlite + '_ {
    pub(crate) fn run(&self, statement: &str, parameters: &[Value]) -> Result<()> {
        self.execute(statement, parameters).map(drop)
    }

    pub(crate) fn all<T>(
        &self,
        statement: &str,
        parameters: &[Value],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.execute(statement, parameters)?
            .into_iter()
            .map(|values| read(&mut values.into()))
            .collect()
    }

    pub(crate) fn first<T>(
        &self,
        statement: &str,
        parameters: &[Value],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(statement, parameters, read)?.into_iter().next())
    }

    /// For a statement that always returns a row, such as an aggregate.
    pub(crate) fn one<T>(
        &self,
        statement: &str,
        parameters: &[Value],
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<T> {
        self.first(statement, parameters, read)?
            .ok_or_else(unexpected)
    }

    /// Takes the write lock at the start: a reader that asks for it later fails without waiting.
    pub(crate) fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.run("BEGIN IMMEDIATE", &[])?;
        let result = work().and_then(|value| self.run("COMMIT", &[]).map(|()| value));
        if result.is_err() {
            // Fails only when SQLite has rolled back by itself.
            _ = self.run("ROLLBACK", &[]);
        }
        result
    }
}
