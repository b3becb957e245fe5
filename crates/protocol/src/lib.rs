//! The wire formats of model APIs, and the neutral model between them.
//!
//! Each dialect has the same four modules: it reads and writes requests, and reads and writes
//! replies. A call between two dialects goes through [`neutral`]. A call within one keeps its JSON.

#![warn(missing_docs)]

pub mod allow_list;
pub mod batches;
mod chat;
pub mod embeddings;
pub mod errand;
pub mod excerpt;
pub mod failure;
pub mod grounded;
mod json;
mod messages;
pub mod moderation;
pub mod neutral;
pub mod own_fields;
pub mod prepare;
pub mod prompted;
pub mod relay;
pub mod rerank;
mod responses;
pub mod scoring;
pub mod sse;
pub mod texts;
pub mod thinking;
pub mod tool_names;

pub use chat::carried;
pub use responses::state as response_state;
use serde::{Deserialize, Serialize};
use whorl_types::calls::Protocol;

/// An API for conversations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// OpenAI's chat completions, and the servers that imitate them.
    Chat,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Messages,
}

impl Dialect {
    /// That of a client's call, if it is a conversation in a vendor's form.
    pub fn of(protocol: Protocol) -> Option<Self> {
        match protocol {
            Protocol::Chat => Some(Self::Chat),
            Protocol::Responses => Some(Self::Responses),
            Protocol::Messages | Protocol::CountTokens => Some(Self::Messages),
            _ => None,
        }
    }

    /// The field that holds the conversation.
    fn turns_field(self) -> &'static str {
        if self == Self::Responses {
            "input"
        } else {
            "messages"
        }
    }
}

/// Why a request is refused before any call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub String);

impl From<Refusal> for whorl_types::Error {
    fn from(refusal: Refusal) -> Self {
        Self::InvalidRequest(refusal.0)
    }
}

type Result<T, E = Refusal> = std::result::Result<T, E>;

macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Refusal(format!($($message)*))) };
}
pub(crate) use refuse;
