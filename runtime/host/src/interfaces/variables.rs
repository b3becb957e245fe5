//! `spin:variables`.

use wasmtime::component::{Accessor, HasSelf};

use super::bindings::spin::variables::variables::{self, Error};
use crate::instance::Host;

impl variables::Host for Host {}

impl<T> variables::HostWithStore<T> for HasSelf<Host> {
    /// Every variable of Whorl's manifest defaults to empty.
    async fn get(
        store: &Accessor<T, Self>,
        name: String,
    ) -> wasmtime::Result<Result<String, Error>> {
        Ok(Ok(store.with(|mut store| {
            store
                .get()
                .services
                .variables
                .get(&name)
                .cloned()
                .unwrap_or_default()
        })))
    }
}
