//! `wasi:keyvalue`. There is one bucket, so its handles stand for nothing.

use wasmtime::Result;
use wasmtime::component::Resource;

use super::bindings::wasi::keyvalue::atomics;
use super::bindings::wasi::keyvalue::store::{self, Bucket, Error};
use crate::app::LABEL;
use crate::instance::Host;

impl store::Host for Host {
    fn open(&mut self, label: String) -> Result<Result<Resource<Bucket>, Error>> {
        Ok(if label == LABEL {
            Ok(Resource::new_own(0))
        } else {
            Err(Error::AccessDenied)
        })
    }
}

impl store::HostBucket for Host {
    fn exists(&mut self, _: Resource<Bucket>, key: String) -> Result<Result<bool, Error>> {
        Ok(self.services.counters.exists(&key).map_err(failure))
    }

    fn drop(&mut self, _: Resource<Bucket>) -> Result<()> {
        Ok(())
    }
}

impl atomics::Host for Host {
    fn increment(
        &mut self,
        _: Resource<Bucket>,
        key: String,
        delta: i64,
    ) -> Result<Result<i64, Error>> {
        Ok(self
            .services
            .counters
            .increment(&key, delta)
            .map_err(failure))
    }
}

fn failure(error: anyhow::Error) -> Error {
    Error::Other(error.to_string())
}
