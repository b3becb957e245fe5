//! The pragmas of a guest's connection that must also hold where its writes are run.

use rusqlite::{Connection, Result};

const NAMES: [&str; 6] = [
    "synchronous",
    "busy_timeout",
    "foreign_keys",
    "recursive_triggers",
    "secure_delete",
    "temp_store",
];

/// The value of `synchronous` from which each commit waits for the disk.
const FULL: i64 = 2;

/// A value for each of [`NAMES`].
#[derive(Clone, Copy, PartialEq)]
pub struct Settings([i64; NAMES.len()]);

impl Settings {
    pub fn of(connection: &Connection) -> Result<Self> {
        let mut values = [0; NAMES.len()];
        for (name, value) in NAMES.into_iter().zip(&mut values) {
            *value = connection.pragma_query_value(None, name, |row| row.get(0))?;
        }
        Ok(Self(values))
    }

    /// Sets only those that differ, since some discard the connection's prepared statements.
    pub fn apply(self, connection: &Connection) -> Result<()> {
        let present = Self::of(connection)?;
        for ((name, wanted), present) in NAMES.into_iter().zip(self.0).zip(present.0) {
            if wanted != present {
                connection.pragma_update(None, name, wanted)?;
            }
        }
        Ok(())
    }

    pub fn commits_wait_for_disk(self) -> bool {
        let [synchronous, ..] = self.0;
        synchronous >= FULL
    }
}
