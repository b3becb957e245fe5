//! Spacing out the writes of a long job, so that those of other requests come between them.

use std::time::Duration;

use whorl_ports::{Stopwatch, System};
use whorl_types::Result;
use whorl_types::common::Instant;

use crate::row::{Row, params};
use crate::sql::Database;
use crate::sqlite::Sqlite;

/// A job pauses once its writes have taken this long. So a small one never does.
const TURN: Duration = Duration::from_millis(4);

/// SQLite does not queue writers. One that waits sleeps between its tries, each time for up to this
/// much longer than it has waited so far, and never for more than [`LONGEST_SLEEP`]. So a pause
/// that exceeds the turn before it by this much holds one of those tries.
const MARGIN: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

/// No turn is booked further ahead, so that a clock which steps back stops no job.
const LONGEST_QUEUE: Duration = Duration::from_secs(2);

/// Books the next `?2` ms that are free from `?1` on, and returns their end. The time up to `?3`
/// was booked by the same job, which has done with it.
const BOOK: &str = "
    INSERT INTO tallies VALUES ('node', 'booked_until', ?1 + ?2) ON CONFLICT DO UPDATE
    SET value = ?2 + CASE WHEN value = ?3 THEN ?1 ELSE min(max(value, ?1), ?1 + ?4) END
    RETURNING value";

/// The writes of one long job.
///
/// In SQLite, all such jobs book their turns on one timeline in the database. Else the turns of one
/// would fill the pauses of another. Together they hold the write lock for about half the time.
pub struct Pacer {
    pub database: Database<'static>,
    pub system: &'static dyn System,
    /// How long the writes since the last pause have taken.
    busy: Duration,
    booked_until: Instant,
}

impl Pacer {
    pub fn new(database: Database<'static>, system: &'static dyn System) -> Self {
        Self { database, system, busy: Duration::ZERO, booked_until: 0 }
    }

    /// Does one short write, after a pause if one is due.
    pub async fn write<T>(&mut self, write: impl Future<Output = Result<T>>) -> Result<T> {
        // Postgres locks rows, and the instance is free while it waits for an answer.
        if let Database::Sqlite(sql) = self.database
            && self.busy >= TURN
        {
            let pause = self.book_next_turn(sql)?;
            self.system.sleep(pause).await;
        }

        let clock = Stopwatch::start(self.system);
        let result = write.await;
        self.busy += clock.elapsed();
        result
    }

    /// Returns the time until that turn.
    fn book_next_turn(&mut self, sql: &dyn Sqlite) -> Result<Duration> {
        let ms = |duration: Duration| duration.as_millis() as i64;
        let turn = std::mem::take(&mut self.busy).min(LONGEST_SLEEP);
        let pause = turn + MARGIN;
        let (now, length) = (self.system.now(), ms(turn + pause));

        let parameters = params![(now + ms(pause)), length, self.booked_until, ms(LONGEST_QUEUE)];
        self.booked_until = sql.one(BOOK, parameters, Row::take)?;
        Ok(Duration::from_millis((self.booked_until - length).abs_diff(now)).max(pause))
    }
}
