//! Statements of several requests: equal reads run once, and writes share a transaction.

use whorl_ports::System;
use whorl_types::Result;

use super::queue::Queue;
use crate::row::Value;
use crate::sqlite::Sqlite;

type Rows = Vec<Vec<Value>>;

#[derive(PartialEq)]
struct Statement {
    text: String,
    parameters: Vec<Value>,
}

/// The statements that an instance's requests have asked for.
#[derive(Default)]
pub struct CoalescedStatements {
    reads: Queue<Statement, Rows>,
    writes: Queue<Statement, Rows>,
}

impl CoalescedStatements {
    /// Runs one statement that stands alone. What it wrote is committed when it returns.
    pub async fn execute(
        &self,
        sql: &dyn Sqlite,
        text: &str,
        parameters: &[Value],
        system: &dyn System,
    ) -> Result<Rows> {
        let statement = Statement {
            text: text.to_owned(),
            parameters: parameters.to_vec(),
        };
        if text.starts_with("SELECT") {
            let read = |reads: &_| read_all(sql, reads);
            self.reads.submit(statement, system, read).await
        } else {
            let write = |writes: &_| write_all(sql, writes);
            self.writes.submit(statement, system, write).await
        }
    }
}

impl Statement {
    fn run(&self, sql: &dyn Sqlite) -> Result<Rows> {
        sql.execute(&self.text, &self.parameters)
    }
}

fn read_all(sql: &dyn Sqlite, reads: &[Statement]) -> Vec<Result<Rows>> {
    let mut results: Vec<Result<Rows>> = Vec::new();
    for read in reads {
        let earlier = reads.iter().zip(&results).find(|(other, _)| *other == read);
        results.push(match earlier {
            Some((_, result)) => result.clone(),
            None => read.run(sql),
        });
    }
    results
}

fn write_all(sql: &dyn Sqlite, writes: &[Statement]) -> Vec<Result<Rows>> {
    let run_each = || writes.iter().map(|write| write.run(sql));
    if writes.len() > 1
        && let Ok(results) = sql.transaction(|| run_each().collect::<Result<Vec<_>>>())
    {
        return results.into_iter().map(Ok).collect();
    }
    // A group that failed was rolled back, and one request's fault must not fail the others.
    run_each().collect()
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use futures::future::join_all;
    use whorl_testing::Simulated;

    use super::*;

    /// A database with a table of distinct numbers, and the first word of each statement it ran.
    struct Logged(rusqlite::Connection, RefCell<Vec<String>>);

    impl Logged {
        fn new() -> Self {
            let connection = rusqlite::Connection::open_in_memory().unwrap();
            let schema = "CREATE TABLE numbers (n INTEGER PRIMARY KEY)";
            connection.execute_batch(schema).unwrap();
            Self(connection, RefCell::default())
        }

        /// The first number that each statement returns, or nothing if it fails.
        fn run_together(&self, statements: &[(&str, i64)]) -> Vec<Option<Value>> {
            let (system, coalesced) = (Simulated::new(0), CoalescedStatements::default());
            system.run(join_all(statements.iter().map(async |(text, n)| {
                let parameters = [Value::Integer(*n)];
                let rows = coalesced.execute(self, text, &parameters, system).await;
                rows.ok().map(|rows| rows[0][0].clone())
            })))
        }
    }

    impl Sqlite for Logged {
        fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Rows> {
            let first_word = statement.split(' ').next().unwrap();
            self.1.borrow_mut().push(first_word.into());
            Sqlite::execute(&self.0, statement, parameters)
        }
    }

    const INSERT: &str = "INSERT INTO numbers VALUES (?1) RETURNING n";
    const COUNT: &str = "SELECT count(*) FROM numbers WHERE n >= ?1";

    fn number(n: i64) -> Option<Value> {
        Some(Value::Integer(n))
    }

    #[test]
    fn writes_share_a_commit_and_equal_reads_run_once() {
        let database = Logged::new();
        let written = database.run_together(&[(INSERT, 1), (INSERT, 2), (INSERT, 3)]);
        assert_eq!(written, [1, 2, 3].map(number));
        let counted = database.run_together(&[(COUNT, 1), (COUNT, 3), (COUNT, 1)]);
        assert_eq!(counted, [3, 1, 3].map(number));
        assert_eq!(
            database.1.take().join(" "),
            "BEGIN INSERT INSERT INSERT COMMIT SELECT SELECT"
        );
    }

    #[test]
    fn a_write_that_fails_fails_alone_and_the_others_are_made_once() {
        let database = Logged::new();
        let written = database.run_together(&[(INSERT, 1), (INSERT, 1), (INSERT, 2)]);
        assert_eq!(written, [number(1), None, number(2)]);
        assert_eq!(database.run_together(&[(COUNT, 0)]), [number(2)]);
    }
}
