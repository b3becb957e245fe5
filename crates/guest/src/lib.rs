//! Time, randomness and streams, as a component gets them from its host.

#![warn(missing_docs)]

mod stop;
pub mod streams;
mod wasi;

pub use stop::StopRelay;
pub use wasi::WASI;

use std::sync::OnceLock;

/// What `load` gave the first time that it succeeded in this instance.
pub async fn once<T, E>(
    cell: &'static OnceLock<T>,
    load: impl Future<Output = Result<T, E>>,
) -> Result<&'static T, E> {
    match cell.get() {
        Some(loaded) => Ok(loaded),
        None => load.await.map(|loaded| cell.get_or_init(|| loaded)),
    }
}
