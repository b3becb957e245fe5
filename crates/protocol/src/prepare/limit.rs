//! The limit on a reply's tokens, which every call to a provider has.

use serde_json::Value;
use whorl_types::settings::{Model, ProviderKind};

use crate::json::Json;
use crate::{Dialect, Result, refuse};

const FIELDS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/// A lower limit leaves no room for an answer.
const LEAST_TOKENS: u64 = 256;

/// An output limit that the caller has left to Whorl.
#[derive(Clone, Copy, Debug)]
pub struct OpenLimit {
    pub(super) field: &'static str,
    /// For each choice.
    pub tokens: u64,
    /// The lowest that it may be made.
    pub least: u64,
    /// How many choices have it.
    pub choices: u64,
}

impl OpenLimit {
    /// That of a provider's request, once it has been [`set`].
    pub(super) fn of(body: &Value) -> Option<Self> {
        let (field, tokens) = FIELDS
            .into_iter()
            .find_map(|field| Some((field, body.count(field)?)))?;
        // Anthropic wants room for an answer after all the thinking that it may do.
        let thinking = body.at("thinking").count("budget_tokens").unwrap_or(0);
        Some(Self {
            field,
            tokens,
            least: thinking.saturating_add(LEAST_TOKENS).min(tokens),
            choices: body.count("n").unwrap_or(1),
        })
    }
}

/// Whether a client's request names a limit of its own.
pub fn is_named(client: Option<Dialect>, body: &Value) -> bool {
    let is_whorls = client.is_none() && body.at("is_limit_open") == true;
    !is_whorls && FIELDS.iter().any(|field| body.has(field))
}

/// Writes the limit under the name that the provider knows, and returns it.
pub fn set(
    dialect: Dialect,
    body: &mut Value,
    model: &Model,
    warnings: &mut Vec<String>,
) -> Result<u64> {
    let field = match dialect {
        Dialect::Responses => "max_output_tokens",
        // OpenAI's reasoning models refuse the old name, and Ollama ignores the new one.
        Dialect::Chat
            if model.provider.kind == ProviderKind::Openai
                || model.provider.api_version.is_some() =>
        {
            "max_completion_tokens"
        }
        Dialect::Chat | Dialect::Messages => "max_tokens",
    };
    let mut asked = None;
    for name in FIELDS {
        // Anthropic takes 0, to warm its cache. To some local servers, 0 and -1 mean no limit.
        let given = match body.at(name).as_u64() {
            Some(given) if given > 0 || dialect == Dialect::Messages => Some(given),
            _ if body.has(name) => refuse!("`{name}` must be a whole number of at least 1"),
            _ => None,
        };
        asked = asked.into_iter().chain(given).min();
        if name != field {
            body.unset(name);
        }
    }
    let most = u64::from(model.max_output_tokens);
    if let Some(asked) = asked.filter(|asked| *asked > most) {
        warnings.push(format!(
            "max_tokens was lowered from {asked} to {most}, the max_output_tokens of `{}`",
            model.name
        ));
        if body
            .at("thinking")
            .count("budget_tokens")
            .is_some_and(|budget| budget >= most)
        {
            refuse!(
                "`thinking.budget_tokens` must be below {most}, the max_output_tokens of model `{}`",
                model.name
            );
        }
    }
    let limit = asked.unwrap_or(most).min(most);
    body.set(field, limit);
    Ok(limit)
}
