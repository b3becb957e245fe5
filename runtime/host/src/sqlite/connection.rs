//! A guest's connection, which decides where each of its statements runs.

use std::path::Path;
use std::sync::Arc;

use rusqlite::types::Value;
use tokio::task::block_in_place;

use super::settings::Settings;
use super::statement::{self, Kind, Result, Rows};
use super::writer::{WriteLock, Writer};

pub struct Connection {
    /// Comes before `lock`, so that a guest that dies is rolled back before the next one writes.
    own: rusqlite::Connection,
    /// Held from a write on `own` until its transaction ends.
    lock: Option<WriteLock>,
    /// Those of `own`, unless a pragma has run since they were read.
    settings: Option<Settings>,
    writer: Arc<Writer>,
}

impl Connection {
    pub(super) fn open(path: &Path, writer: Arc<Writer>) -> Result<Self> {
        Ok(Self {
            own: statement::open(path)?,
            lock: None,
            settings: None,
            writer,
        })
    }

    /// Runs one statement. Outside a transaction, what it wrote is committed when it returns.
    pub async fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<Rows> {
        tracing::trace!(
            "statement: {}",
            Vec::from_iter(sql.split_whitespace()).join(" ")
        );
        let kind = Kind::of(sql);
        if kind == Kind::Pragma {
            return self.pragma(sql, parameters).await;
        }

        let writes = kind == Kind::Change || !self.own.prepare_cached(sql)?.readonly();
        if writes && kind != Kind::Other && self.own.is_autocommit() {
            let settings = self.settings()?;
            return self.writer.write(settings, sql, parameters).await;
        }

        if writes && self.lock.is_none() {
            self.lock = Some(self.writer.lock().await);
        }
        let rows = statement::run(&self.own, sql, parameters);
        if self.own.is_autocommit() && self.lock.take().is_some() {
            tracing::trace!("commit: a guest's own transaction");
        }
        rows
    }

    /// A pragma may act while it is prepared, so none is kept.
    async fn pragma(&mut self, sql: &str, parameters: &[Value]) -> Result<Rows> {
        self.settings = None;
        let writes = !self.own.prepare(sql)?.readonly();

        let rows = if writes && self.lock.is_none() {
            // It may be a checkpoint, which waits for the disk.
            let _checkpointing = self.writer.checkpointing.lock().await;
            let _lock = self.writer.lock().await;
            block_in_place(|| statement::rows(&mut self.own.prepare(sql)?, parameters))
        } else {
            statement::rows(&mut self.own.prepare(sql)?, parameters)
        };
        statement::stop_checkpointing(&self.own).and(rows)
    }

    fn settings(&mut self) -> Result<Settings> {
        match self.settings {
            Some(settings) => Ok(settings),
            None => Ok(*self.settings.insert(Settings::of(&self.own)?)),
        }
    }
}
