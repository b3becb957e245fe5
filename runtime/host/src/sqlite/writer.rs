//! The write lock, and the connection on which the guests' writes share their commits.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use rusqlite::types::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::task::{block_in_place, yield_now};

use super::settings::Settings;
use super::statement::{self, Result, Rows};

/// A write that takes longer has many pages to commit, which it should not leave to another guest.
const LONG_WRITE: Duration = Duration::from_millis(5);
const CACHE_KIB: i64 = 8 << 10;

/// How a shared transaction has ended, once it has.
type Outcome = Arc<OnceLock<Result<()>>>;

/// Serves writers in the order of their coming. SQLite's own lock has them sleep and try again.
pub struct Writer {
    path: PathBuf,
    /// Opened on the first write.
    group: Arc<Mutex<Option<Group>>>,
    /// Held for a checkpoint, and taken before the write lock. SQLite would refuse a second one.
    pub checkpointing: Mutex<()>,
    was_used: AtomicBool,
}

/// The right to write on another connection.
pub struct WriteLock {
    _group: OwnedMutexGuard<Option<Group>>,
}

impl Writer {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            group: Arc::default(),
            checkpointing: Mutex::new(()),
            was_used: AtomicBool::new(false),
        }
    }

    /// Runs one statement as if it were a transaction of its own.
    ///
    /// It never waits for company. It only lets the tasks that are ready add their writes first, so
    /// the groups grow with the load.
    pub async fn write(&self, settings: Settings, sql: &str, parameters: &[Value]) -> Result<Rows> {
        let (rows, outcome) = {
            let mut group = self.group.lock().await;
            self.was_used.store(true, Ordering::Relaxed);
            let group = match &mut *group {
                Some(group) => group,
                None => group.insert(Group::new(statement::open(&self.path)?)?),
            };
            group.add(settings, sql, parameters)?
        };

        yield_now().await;
        loop {
            match outcome.get() {
                Some(outcome) => return outcome.clone().and(rows),
                None => self.commit(&outcome).await,
            }
        }
    }

    /// Commits the transaction that has this outcome, unless someone else gets there first.
    async fn commit(&self, outcome: &Outcome) {
        if let Some(group) = &mut *self.group.lock().await
            && outcome.get().is_none()
        {
            group.commit();
        }
    }

    /// Commits what is pending, and keeps all other writers out.
    pub async fn lock(&self) -> WriteLock {
        let group = Arc::clone(&self.group).lock_owned().await;
        self.was_used.store(true, Ordering::Relaxed);
        WriteLock::new(group)
    }

    /// As `lock`, for a thread outside the runtime that adds nothing to the log.
    pub fn blocking_lock(&self) -> WriteLock {
        WriteLock::new(Arc::clone(&self.group).blocking_lock_owned())
    }

    /// Whether anyone has begun to write since this was last asked.
    pub fn take_was_used(&self) -> bool {
        self.was_used.swap(false, Ordering::Relaxed)
    }
}

impl WriteLock {
    fn new(mut group: OwnedMutexGuard<Option<Group>>) -> Self {
        if let Some(group) = &mut *group {
            group.commit();
        }
        Self { _group: group }
    }
}

/// The shared connection, and the transaction that may be open on it.
struct Group {
    connection: Connection,
    /// Those that the connection is known to have.
    settings: Option<Settings>,
    open: Option<Outcome>,
}

impl Group {
    fn new(connection: Connection) -> Result<Self> {
        // While no other connection writes, its cache stays valid from one commit to the next.
        connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
        Ok(Self {
            connection,
            settings: None,
            open: None,
        })
    }

    /// Runs the statement in the open transaction. Its result, even an error, may rest on the
    /// writes before it, and so holds only if the outcome is good.
    fn add(
        &mut self,
        settings: Settings,
        sql: &str,
        parameters: &[Value],
    ) -> Result<(Result<Rows>, Outcome)> {
        let outcome = self.begin(settings)?;
        let began = Instant::now();
        let rows = statement::run(&self.connection, sql, parameters);

        match &rows {
            // Some errors, such as a full disk, roll back the whole transaction.
            Err(error) if self.connection.is_autocommit() => self.end(Err(error.clone())),
            _ if settings.commits_wait_for_disk() => block_in_place(|| self.commit()),
            _ if began.elapsed() >= LONG_WRITE => self.commit(),
            _ => {}
        }
        Ok((rows, outcome))
    }

    /// Makes sure that a transaction with these settings is open.
    fn begin(&mut self, settings: Settings) -> Result<Outcome> {
        if self.settings != Some(settings) {
            self.commit();
            self.settings = None;
            settings.apply(&self.connection)?;
            self.settings = Some(settings);
        }
        if self.open.is_none() {
            statement::run(&self.connection, "BEGIN IMMEDIATE", &[])?;
        }
        Ok(Arc::clone(self.open.get_or_insert_default()))
    }

    fn commit(&mut self) {
        if self.open.is_none() {
            return;
        }

        tracing::trace!("commit: a group");
        let committed = statement::run(&self.connection, "COMMIT", &[]);
        if !self.connection.is_autocommit() {
            _ = statement::run(&self.connection, "ROLLBACK", &[]);
        }
        self.end(committed.map(drop));
    }

    fn end(&mut self, result: Result<()>) {
        if let Some(outcome) = self.open.take() {
            outcome.get_or_init(|| result);
        }
    }
}
