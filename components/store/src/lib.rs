//! Counters, records and postings, over the host's stores.

// The portable build's tests are those of the whole one.
#![cfg(not(all(test, feature = "portable")))]
#![cfg_attr(feature = "portable", expect(dead_code, unused_imports, reason = "what only the embedded stores need"))]

mod alerts;
mod authority;
mod backends;
mod cache;
mod circuits;
mod database;
mod erasure;
mod exports;
mod fence;
mod gates;
mod host;
mod ledger;
mod library;
mod metrics;
mod records;
mod redis;
mod reports;
mod schema;
mod sql;
#[cfg(test)]
mod testing;
mod users;

mod bindings {
    whorl_types::bindings!("whorl:store/store", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/index@0.1.0": index,
    });
}

pub struct Store;

#[cfg(target_arch = "wasm32")]
bindings::export!(Store with_types_in bindings);

type Result<T, E = whorl_types::Error> = std::result::Result<T, E>;
