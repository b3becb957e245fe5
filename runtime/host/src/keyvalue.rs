//! `wasi:keyvalue`, in the file and table that Spin keeps its default store in.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Context;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use wasmtime::component::Resource;

use crate::LABEL;
use crate::bindings::wasi::keyvalue::atomics;
use crate::bindings::wasi::keyvalue::store::{self, Error};
use crate::instance::Host;

/// Makes the key-value file, in write-ahead mode. The mode stays with the file, and saves Spin
/// most of the disk syncs that each increment otherwise costs.
pub fn prepare_key_value_file(state_dir: &Path) -> anyhow::Result<()> {
    Bucket::open(state_dir).map(drop)
}

#[derive(Clone)]
pub struct Bucket(Arc<Mutex<Connection>>);

impl Bucket {
    pub(crate) const FILE: &str = "sqlite_key_value.db";

    pub(crate) fn open(state_dir: &Path) -> anyhow::Result<Self> {
        let path = state_dir.join(Self::FILE);
        let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS spin_key_value (
                store TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (store, key))";
        let opened =
            Connection::open(&path).and_then(|connection| connection.execute_batch(setup).map(|()| connection));
        Ok(Self(Arc::new(Mutex::new(opened.with_context(|| format!("cannot open {}", path.display()))?))))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        let result = work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
        result.map_err(|error| Error::Other(error.to_string()))
    }
}

/// Spin stores a counter as eight little-endian bytes.
fn counter(connection: &Connection, key: &str) -> rusqlite::Result<Option<i64>> {
    let mut select = connection.prepare_cached("SELECT value FROM spin_key_value WHERE store = ? AND key = ?")?;
    select.query_row((LABEL, key), |row| row.get(0).map(i64::from_le_bytes)).optional()
}

impl store::Host for Host {
    fn open(&mut self, label: String) -> wasmtime::Result<Result<Resource<Bucket>, Error>> {
        Ok(if label == LABEL { Ok(self.table.push(self.shared.bucket.clone())?) } else { Err(Error::AccessDenied) })
    }
}

impl store::HostBucket for Host {
    fn exists(&mut self, bucket: Resource<Bucket>, key: String) -> wasmtime::Result<Result<bool, Error>> {
        Ok(self.table.get(&bucket)?.with(|connection| Ok(counter(connection, &key)?.is_some())))
    }

    fn drop(&mut self, bucket: Resource<Bucket>) -> wasmtime::Result<()> {
        self.table.delete(bucket)?;
        Ok(())
    }
}

impl atomics::Host for Host {
    fn increment(&mut self, bucket: Resource<Bucket>, key: String, delta: i64) -> wasmtime::Result<Result<i64, Error>> {
        Ok(self.table.get(&bucket)?.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let sum = counter(&transaction, &key)?.unwrap_or(0).saturating_add(delta);
            transaction
                .prepare_cached(
                    "INSERT INTO spin_key_value VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
                )?
                .execute((LABEL, &key, sum.to_le_bytes()))?;
            transaction.commit().map(|()| sum)
        }))
    }
}
