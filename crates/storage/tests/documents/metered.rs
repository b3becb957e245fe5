//! SQLite on a simulated clock, which each step of a statement moves.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use whorl_ports::System;
use whorl_storage::{Sqlite, Value, testing};
use whorl_testing::Simulated;
use whorl_types::{Error, Result};

/// About what one step of SQLite's machine takes in a write, with its share of the commit.
pub const STEP: Duration = Duration::from_nanos(200);

pub struct Metered {
    pub connection: rusqlite::Connection,
    system: &'static Simulated,
    steps: Arc<AtomicU32>,
    /// When each write transaction began and ended.
    pub writes: RefCell<Vec<Range<Duration>>>,
    /// How many more statements run before the process is taken to have died.
    pub lifetime: Cell<u32>,
    /// Some words, and what another request writes just before the next statement that holds them.
    pub race: RefCell<Option<(&'static str, &'static str)>>,
}

impl Metered {
    pub fn new(system: &'static Simulated) -> Self {
        let (mut connection, steps) = (testing::database(), Arc::new(AtomicU32::new(0)));
        let counter = Arc::clone(&steps);
        let count = move || {
            counter.fetch_add(10, Ordering::Relaxed);
            false
        };
        connection.progress_handler(10, Some(count)).unwrap();
        Self {
            connection,
            system,
            steps,
            writes: RefCell::default(),
            lifetime: u32::MAX.into(),
            race: RefCell::default(),
        }
    }

    pub fn steps(&self) -> u32 {
        self.steps.load(Ordering::Relaxed)
    }
}

impl Sqlite for Metered {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        let Some(lifetime) = self.lifetime.get().checked_sub(1) else {
            _ = self.connection.execute_batch("ROLLBACK");
            return Err(Error::Storage("the process has died".into()));
        };
        self.lifetime.set(lifetime);
        if let Some((_, write)) = self
            .race
            .borrow_mut()
            .take_if(|(words, _)| statement.contains(*words))
        {
            self.connection.execute_batch(write).unwrap();
        }

        let (start, steps, changes) = (
            self.system.monotonic(),
            self.steps(),
            self.connection.total_changes(),
        );
        let was_in_transaction = !self.connection.is_autocommit();
        let rows = Sqlite::execute(&self.connection, statement, parameters);
        self.system.advance(STEP * (self.steps() - steps));

        let (end, mut writes) = (self.system.monotonic(), self.writes.borrow_mut());
        if was_in_transaction {
            writes.last_mut().unwrap().end = end;
        } else if !self.connection.is_autocommit() || self.connection.total_changes() > changes {
            writes.push(start..end);
        }
        rows
    }
}
