//! A request that is ready for its provider.

use serde_json::Value;

use super::demand::Demand;
use super::limit::OpenLimit;
use crate::Dialect;
use crate::json::Json;
use crate::relay::KnownCalls;

/// What is called on the provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// A conversation.
    Talk(Dialect),
    /// Vectors for texts.
    Embeddings {
        /// How many texts.
        inputs: usize,
        /// Whether the client wants the vectors as base64.
        base64: bool,
    },
    /// Anthropic's count of a prompt's tokens, which is free.
    CountTokens,
    /// Scores texts, at this path.
    Scoring(&'static str),
}

impl Api {
    /// Below the provider's base URL.
    pub fn path(self) -> &'static str {
        match self {
            Self::Talk(Dialect::Chat) => "/chat/completions",
            Self::Talk(Dialect::Responses) => "/responses",
            Self::Talk(Dialect::Messages) => "/v1/messages",
            Self::Embeddings { .. } => "/embeddings",
            Self::CountTokens => "/v1/messages/count_tokens",
            Self::Scoring(path) => path,
        }
    }
}

/// How the client wants its reply.
#[derive(Clone, Debug, Default)]
pub struct Client {
    /// Absent for Whorl's own components, and where there is no conversation.
    pub dialect: Option<Dialect>,
    /// Whether it wants events.
    pub stream: bool,
    pub(crate) include_usage: bool,
    pub(crate) echo: Value,
    pub(crate) calls: KnownCalls,
    /// The model's name in a reply for which the provider gave none.
    pub(crate) upstream: String,
}

/// A request as its provider is sent it, with all that is needed to relay the reply.
#[derive(Debug)]
pub struct Prepared {
    /// What is called.
    pub api: Api,
    /// The provider's JSON.
    pub body: Value,
    /// How the reply is to be written.
    pub client: Client,
    /// What it can cost.
    pub demand: Demand,
    /// Its output limit, unless the client has named that.
    pub open_limit: Option<OpenLimit>,
    /// What was changed or left out, in words for the client.
    pub warnings: Vec<String>,
    /// The client speaks the provider's dialect, so its version and beta headers apply.
    pub passes_through: bool,
}

impl Prepared {
    /// For a call that is no conversation.
    pub(super) fn bare(api: Api, (body, demand): (Value, Demand)) -> Self {
        Self {
            api,
            body,
            client: Client::default(),
            demand,
            open_limit: None,
            warnings: Vec::new(),
            passes_through: true,
        }
    }

    /// What it would demand with an open limit of this many tokens.
    pub fn demand_with_limit(&self, tokens: u64) -> Demand {
        let saved = self
            .open_limit
            .map_or(0, |it| it.tokens.saturating_sub(tokens) * it.choices);
        Demand {
            output_bound: self.demand.output_bound.saturating_sub(saved),
            ..self.demand.clone()
        }
    }

    /// Lowers the output limit, if it is open.
    pub fn lower_limit(&mut self, tokens: u64) {
        self.demand = self.demand_with_limit(tokens);
        if let Some(limit) = &mut self.open_limit {
            limit.tokens = tokens.min(limit.tokens);
            self.body.set(limit.field, limit.tokens);
        }
    }

    /// Asks for numbers in place of base64, which some compatible servers refuse. False if it did
    /// not ask for base64.
    pub fn ask_for_floats(&mut self) -> bool {
        let asked_for_base64 = matches!(self.api, Api::Embeddings { .. })
            && self.body.at("encoding_format") == "base64";
        if asked_for_base64 {
            self.body.set("encoding_format", "float");
        }
        asked_for_base64
    }

    /// Names OpenAI's ordinary service, where the account's default would otherwise decide.
    pub fn ask_for_default_tier(&mut self) {
        if self
            .demand
            .open_tier
            .take_if(|field| *field == "service_tier")
            .is_some()
        {
            self.body.set("service_tier", "default");
        }
    }
}
