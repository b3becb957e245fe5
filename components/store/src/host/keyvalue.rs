//! Spin's key-value store, opened on first use, since a tenant without caps needs none.

use std::sync::OnceLock;

use whorl_types::Error;

use super::LABEL;
use crate::Result;
use crate::bindings::wasi::keyvalue::atomics;
use crate::bindings::wasi::keyvalue::store::{self, Bucket};
use crate::ledger::counters::Increment;

pub struct KeyValue;

impl KeyValue {
    pub fn check() -> Result<()> {
        bucket()?.exists("whorl").map(drop).map_err(failure)
    }
}

impl Increment for KeyValue {
    fn add(&self, key: &str, delta: i64) -> Result<i64> {
        atomics::increment(bucket()?, key, delta).map_err(failure)
    }
}

fn bucket() -> Result<&'static Bucket> {
    static OPEN: OnceLock<Bucket> = OnceLock::new();
    if let Some(bucket) = OPEN.get() {
        return Ok(bucket);
    }
    let bucket = store::open(LABEL).map_err(failure)?;
    Ok(OPEN.get_or_init(|| bucket))
}

fn failure(error: store::Error) -> Error {
    Error::Storage(match error {
        store::Error::Other(message) => format!("key-value store: {message}"),
        _ => format!("the host gives no access to the key-value store `{LABEL}`"),
    })
}
