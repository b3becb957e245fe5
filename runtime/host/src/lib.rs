//! A small Wasmtime host that runs Whorl where Spin is not installed.
//!
//! It offers what Spin offers Whorl and no more: variables, outbound HTTP behind an allow-list,
//! SQLite and counters in Spin's own files, and the operator's Redis and Postgres. It holds no product logic.
//! Where Spin runs the app, the same listener stands in front of it.

mod instance;
mod keyvalue;
mod listener;
mod outbound;
mod postgres;
mod proxy;
mod redis;
mod server;
mod signals;
mod sqlite;
mod transfer;
mod variables;

mod bindings {
    wasmtime::component::bindgen!({
        path: [
            "../../wit/host/variables.wit",
            "../../wit/host/sqlite.wit",
            "../../wit/host/keyvalue.wit",
            "../../wit/host/redis.wit",
            "../../wit/host/postgres.wit",
            "../../wit/host/world.wit",
        ],
        world: "whorl:host/platform",
        imports: { default: trappable },
        with: {
            "spin:sqlite/sqlite.connection": crate::sqlite::Connection,
            "spin:redis/redis.connection": crate::redis::Connection,
            "spin:postgres/postgres.connection": crate::postgres::Connection,
            "wasi:keyvalue/store.bucket": crate::keyvalue::Bucket,
        },
    });
}

use std::collections::HashMap;
use std::path::PathBuf;

pub use keyvalue::prepare_key_value_file;
pub use listener::Listener;
pub use proxy::proxy;
pub use server::serve;
pub use transfer::{back_up, copy_to_postgres};

/// An app, and all that it may reach.
pub struct App {
    pub wasm: Vec<u8>,
    pub variables: HashMap<String, String>,
    pub allowed_origins: Vec<url::Origin>,
    /// Holds the same two database files as Spin's state directory.
    pub state_dir: PathBuf,
}

/// The only store and database label that Whorl's manifest grants.
const LABEL: &str = "default";
