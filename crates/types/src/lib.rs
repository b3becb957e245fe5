//! The WIT types that Whorl's components share, generated once from `wit/types`.

#![warn(missing_docs)]

pub mod answer_json;
mod api_error;
mod caller;
mod caps;
mod defaults;
mod error;
mod grant;
mod guardrail;
pub mod guardrail_json;
pub mod ids;
mod limits;
mod lookup;
mod money;
mod names;
mod record;
mod report;
pub mod sources;
mod usage;
mod wording;

#[expect(
    missing_docs,
    reason = "the WIT files document a field where its name does not say all"
)]
mod bindings {
    wit_bindgen::generate!({
        path: "../../wit/types",
        world: "shared",
        generate_unused_types: true,
        additional_derives: [PartialEq],
    });
}

pub use api_error::{ApiError, BUDGET_EXCEEDED};
pub use bindings::whorl::types::{
    access, answers, assistant, billing, calls, common, documents, facts, guardrails, index,
    inference, leases, questions, records, routing, settings, telemetry,
};
pub use caller::LONGEST_USER;
pub use common::Error;
pub use limits::{Limit, Limits};
pub use lookup::Embedder;
pub use money::{InvalidAmount, Usd};
pub use wording::in_plain_words;

/// The result of a call between components, or between the libraries behind them.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The built-in model that quotes the evidence.
pub const EXTRACTIVE: &str = "extractive";

/// The built-in model that embeds.
pub const BUILT_IN_EMBEDDER: &str = "all-MiniLM-L6-v2";

/// A day of 24 hours.
pub const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// What a tenant's key begins with.
pub const KEY_PREFIX: &str = "whk_";

/// In bytes.
pub const LONGEST_FACT: usize = 1000;

/// How many facts one request may store.
pub const MOST_FACTS_AT_ONCE: usize = 100;

/// The usual constant of reciprocal rank fusion.
pub const RRF_K: u32 = 60;

/// A time as the API shows it.
pub fn rfc3339(instant: common::Instant) -> String {
    jiff::Timestamp::from_millisecond(instant)
        .unwrap_or_default()
        .to_string()
}

/// Generates a component's bindings for one world in `wit/`, reusing the types of this crate.
///
/// The caller lists the `whorl:types` interfaces that its world uses, but for `guardrails`, which
/// every world has through `common`.
#[macro_export]
macro_rules! bindings {
    ($world:tt, { $($interface:tt: $module:ident),* $(,)? } $(, { $($item:tt: $type:path),* $(,)? })?) => {
        wit_bindgen::generate!({
            // A package must come after those that it uses.
            path: [
                "../../wit/host/variables.wit",
                "../../wit/host/sqlite.wit",
                "../../wit/host/keyvalue.wit",
                "../../wit/host/redis.wit",
                "../../wit/host/postgres.wit",
                "../../wit/types",
                "../../wit/inference.wit",
                "../../wit/vault.wit",
                "../../wit/store",
                "../../wit/gateway.wit",
                "../../wit/moderation.wit",
                "../../wit/memory.wit",
                "../../wit/generate.wit",
                "../../wit/agents.wit",
                "../../wit/eval.wit",
                "../../wit/api.wit",
            ],
            world: $world,
            with: {
                "whorl:types/guardrails@0.1.0": whorl_types::guardrails,
                $($interface: whorl_types::$module,)*
                $($($item: $type,)*)?
            },
            additional_derives: [PartialEq],
            additional_derives_ignore: ["reply", "started", "answer", "run", "forwarded"],
            generate_all,
        });
    };
}

/// Whether a holder of the scopes `own` may see what was made with `needed`. `None` is every scope.
pub fn has_all_scopes(own: Option<&[String]>, needed: Option<&[String]>) -> bool {
    match (own, needed) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(own), Some(needed)) => needed.iter().all(|scope| own.contains(scope)),
    }
}
