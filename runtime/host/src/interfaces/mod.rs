//! What an instance may import: WASI, and the parts of Spin's interfaces that Whorl calls.

mod bindings;
mod keyvalue;
mod postgres;
mod redis;
mod sqlite;
mod variables;

use wasmtime::Engine;
use wasmtime::component::{HasSelf, Linker};

use crate::instance::Host;

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    // Rust's standard library imports WASI 0.2, and spin-sdk imports 0.3.
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi::p3::add_to_linker(&mut linker)?;
    wasmtime_wasi_http::p3::add_to_linker(&mut linker)?;
    bindings::Platform::add_to_linker::<_, HasSelf<Host>>(&mut linker, |host| host)?;
    Ok(linker)
}
