//! The tool calls of earlier turns, which another provider may have written under other rules.
//!
//! What becomes of a call depends only on those before it, so a conversation's prefix stays the
//! same from turn to turn.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use whorl_types::settings::{Model, ProviderKind};

use crate::Dialect;
use crate::json::Json;
use crate::messages::write_request::input;

pub const BROKEN_ARGUMENTS: &str =
    "an earlier tool call's arguments were no JSON object, and were sent inside one";

/// Stands for arguments that were cut off or malformed, and still shows the model what it wrote.
pub fn wrapped(arguments: &str) -> Value {
    json!({"invalid_json": arguments})
}

/// A place in a conversation that holds the id of a tool call.
enum Mention<'a> {
    Call(&'a mut Value),
    Result(&'a mut Value),
}

/// In their order. `dialect` is absent for the neutral model.
fn mentions(dialect: Option<Dialect>, body: &mut Value) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    for turn in body.list_mut(dialect.map_or("messages", Dialect::turns_field)) {
        match dialect {
            Some(Dialect::Chat) if turn.at("role") == "tool" => {
                found.extend(turn.get_mut("tool_call_id").map(Mention::Result));
            }
            Some(Dialect::Chat) => {
                let calls = turn.list_mut("tool_calls").iter_mut();
                found.extend(calls.filter_map(|call| call.get_mut("id").map(Mention::Call)));
            }
            Some(Dialect::Responses) => found.extend(match turn.kind() {
                "function_call" => turn.get_mut("call_id").map(Mention::Call),
                "function_call_output" => turn.get_mut("call_id").map(Mention::Result),
                _ => None,
            }),
            Some(Dialect::Messages) => {
                let blocks = turn.list_mut("content").iter_mut();
                found.extend(blocks.filter_map(|block| match block.kind() {
                    "tool_use" => block.get_mut("id").map(Mention::Call),
                    "tool_result" => block.get_mut("tool_use_id").map(Mention::Result),
                    _ => None,
                }));
            }
            None => {
                let parts = turn.list_mut("parts").iter_mut();
                found.extend(
                    parts.filter_map(|it| it.pointer_mut("/ToolCall/id").map(Mention::Call)),
                );
            }
        }
    }
    found
}

/// The ids of the calls that a client's conversation holds.
pub fn ids(dialect: Option<Dialect>, body: &mut Value) -> BTreeSet<String> {
    let id = |mention| match mention {
        Mention::Call(Value::String(id)) => Some(id.clone()),
        Mention::Call(_) | Mention::Result(_) => None,
    };
    mentions(dialect, body).into_iter().filter_map(id).collect()
}

/// The ids that a provider takes.
#[derive(Clone, Copy, PartialEq)]
enum IdRule {
    /// Letters, digits, `_` and `-`, each id once.
    Anthropic,
    /// Nine letters and digits.
    Mistral,
    /// Up to so many characters.
    Openai(usize),
}

impl IdRule {
    /// Absent for a server that takes back whatever it is given.
    fn of(dialect: Dialect, model: &Model) -> Option<Self> {
        match (dialect, model.provider.vendor.as_str()) {
            (Dialect::Messages, _) => Some(Self::Anthropic),
            (Dialect::Responses, _) => Some(Self::Openai(64)),
            (Dialect::Chat, "mistral") => Some(Self::Mistral),
            (Dialect::Chat, "openai" | "azure") => Some(Self::Openai(40)),
            (Dialect::Chat, _) => None,
        }
    }

    fn takes(self, id: &str) -> bool {
        let mut bytes = id.bytes();
        match self {
            Self::Anthropic => {
                !id.is_empty() && bytes.all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
            }
            Self::Mistral => id.len() == 9 && bytes.all(|b| b.is_ascii_alphanumeric()),
            Self::Openai(longest) => (1..=longest).contains(&id.len()),
        }
    }

    /// An id for the conversation's call with this number.
    fn make(self, id: &str, number: usize) -> String {
        let digest = hex::encode(Sha256::digest(format!("{number}/{id}")));
        match self {
            Self::Mistral => format!("{digest:.9}"),
            Self::Anthropic | Self::Openai(_) => format!("call_{digest:.24}"),
        }
    }
}

/// Fits the earlier calls in a provider's request to its rules.
pub fn fit(dialect: Dialect, body: &mut Value, model: &Model, warnings: &mut Vec<String>) {
    if let Some(rule) = IdRule::of(dialect, model) {
        fit_ids(rule, mentions(Some(dialect), body));
    }
    // OpenAI takes any text as arguments. The servers that imitate it parse them.
    if model.provider.kind == ProviderKind::OpenaiCompat && mend_arguments(body) {
        warnings.push(BROKEN_ARGUMENTS.into());
    }
}

/// A result belongs to the first call of its id that has none yet.
fn fit_ids(rule: IdRule, mentions: Vec<Mention>) {
    let mut taken = BTreeSet::new();
    let mut unanswered = BTreeMap::<String, VecDeque<String>>::new();
    for mention in mentions {
        match mention {
            Mention::Call(Value::String(id)) => {
                let own = id.clone();
                if !rule.takes(id) || taken.contains(id) {
                    *id = rule.make(id, taken.len());
                }
                taken.insert(id.clone());
                unanswered.entry(own).or_default().push_back(id.clone());
            }
            Mention::Result(Value::String(id)) => {
                if let Some(sent) = unanswered.get_mut(id).and_then(VecDeque::pop_front) {
                    *id = sent;
                }
            }
            Mention::Call(_) | Mention::Result(_) => {}
        }
    }
}

/// True if any in this chat request were broken.
fn mend_arguments(body: &mut Value) -> bool {
    let calls = body
        .list_mut("messages")
        .iter_mut()
        .flat_map(|message| message.list_mut("tool_calls"));
    let mut has_wrapped = false;
    for arguments in calls.filter_map(|call| call.pointer_mut("/function/arguments")) {
        let Value::String(text) = arguments else {
            continue;
        };
        if text.trim().is_empty() {
            *text = "{}".into();
        } else if input(text).is_none() {
            *text = wrapped(text).to_string();
            has_wrapped = true;
        }
    }
    has_wrapped
}
