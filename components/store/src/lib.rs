//! Counters, records and postings, over the host's key-value store and SQLite.

mod cache;

mod circuits;
mod counters;
mod exports;
mod host;
mod ledger;
mod library;
mod reports;
mod schema;
mod sql;
mod tenants;
#[cfg(test)]
mod testing;
mod traces;
mod users;

mod bindings {
    whorl_types::bindings!("whorl:store/store", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/accounts@0.1.0": accounts,
        "whorl:types/documents@0.1.0": documents,
    });
}

pub struct Store;

#[cfg(target_arch = "wasm32")]
bindings::export!(Store with_types_in bindings);

type Result<T, E = whorl_types::Error> = std::result::Result<T, E>;
