//! The WIT types that Whorl's components share, generated once from `wit/types`.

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
mod money;
mod names;
mod record;
mod report;
pub mod sources;
mod usage;

mod bindings {
    wit_bindgen::generate!({
        path: "../../wit/types",
        world: "shared",
        generate_unused_types: true,
        additional_derives: [PartialEq],
    });
}

pub use api_error::ApiError;
pub use bindings::whorl::types::leases;
pub use bindings::whorl::types::{
    access, answers, billing, calls, common, documents, guardrails, index, questions, records, routing, settings,
    telemetry,
};
pub use caller::LONGEST_USER;
pub use common::Error;
pub use limits::{Limit, Limits};
pub use money::{InvalidAmount, Usd};

/// The result of a call between components, or between the libraries behind them.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The built-in model that quotes the evidence.
pub const EXTRACTIVE: &str = "extractive";

pub const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// The usual constant of reciprocal rank fusion.
pub const RRF_K: u32 = 60;

pub fn rfc3339(instant: common::Instant) -> String {
    jiff::Timestamp::from_millisecond(instant).unwrap_or_default().to_string()
}

impl settings::Settings {
    /// A server that this tenant's agents may call. One that they may not is as unknown as any other name.
    pub fn tool_server(&self, name: &str, tenant: Option<&str>) -> Result<&settings::ToolServer, Error> {
        let is_open = |server: &&settings::ToolServer| {
            server.tenants.as_ref().zip(tenant).is_none_or(|(allowed, tenant)| allowed.iter().any(|it| it == tenant))
        };
        let found = self.tools.iter().find(|server| server.name == name).filter(is_open);
        found.ok_or_else(|| {
            Error::InvalidRequest(format!("the operator has declared no tool `{name:.100}` for this tenant"))
        })
    }

    /// Every URL that Whorl may call.
    pub fn endpoints(&self) -> impl Iterator<Item = &String> {
        let providers = self.models.iter().map(|model| &model.provider.endpoint);
        providers.chain(self.tools.iter().map(|tool| &tool.url)).chain(self.webhook.iter().map(|it| &it.url))
    }

    /// The model of this name or alias, if it is on the operator's list.
    pub fn model(&self, name: &str) -> Result<&settings::Model, Error> {
        let real = self.aliases.iter().find(|(alias, _)| alias == name).map_or(name, |(_, real)| real);
        let listed = self.models.iter().find(|model| model.name == real);
        listed.ok_or_else(|| Error::UnknownModel(name.to_owned()))
    }
}

impl settings::Model {
    pub fn has(&self, feature: settings::Feature) -> bool {
        !self.lacks.contains(&feature)
    }
}

impl questions::FinishReason {
    /// As OpenAI's chat API names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stop => "stop",
            Self::Length => "length",
            Self::ToolCalls => "tool_calls",
            Self::ContentFilter => "content_filter",
        }
    }
}

impl calls::CacheHit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Semantic => "semantic",
        }
    }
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
