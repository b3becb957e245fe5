//! What is asked of a model.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Seal;
use crate::Dialect;
use crate::json::Json;

/// What a model is asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The conversation so far, system messages included.
    pub messages: Vec<Message>,
    /// The tools that the model may call.
    pub tools: Vec<Tool>,
    /// Absent for the provider's default.
    pub tool_choice: Option<ToolChoice>,
    /// Whether the model may call several tools in one turn.
    pub parallel_tool_calls: Option<bool>,
    /// Absent for free text.
    pub format: Option<Format>,
    /// The output limit.
    pub max_tokens: Option<u64>,
    /// Whether that limit is Whorl's own, which may be lowered to fit a budget.
    #[serde(default)]
    pub is_limit_open: bool,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// The share of probability that is sampled from.
    pub top_p: Option<f64>,
    /// Texts at which the model stops.
    pub stop: Vec<String>,
    /// `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`.
    pub effort: Option<String>,
    /// The provider's class of service, which may change the price.
    pub service_tier: Option<String>,
    /// The app's name for its end user.
    pub user: Option<String>,
    /// Whether the reply comes as events.
    pub stream: bool,
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say, in order.
    pub parts: Vec<Part>,
}

/// Tool results are parts of a user's message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The app, giving instructions.
    #[serde(alias = "developer")]
    System,
    /// The user, and the results of tools.
    User,
    /// The model.
    Assistant,
}

/// One piece of a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    /// Plain text.
    Text(String),
    /// The model's reason for not answering.
    Refusal(String),
    /// An image, a recording or a PDF.
    Media(Media),
    /// The model's reasoning in an earlier turn.
    Reasoning {
        /// As far as the provider has shown it.
        text: String,
        /// What the provider needs to take it back.
        seal: Option<Seal>,
    },
    /// The model calls a tool.
    ToolCall {
        /// Pairs the call with its result.
        id: String,
        /// The tool's name.
        name: String,
        /// JSON text, as the model wrote it.
        arguments: String,
    },
    /// What a tool has returned.
    ToolResult {
        /// That of the call.
        id: String,
        /// Text and media.
        content: Vec<Part>,
        /// Whether the tool has failed.
        is_error: bool,
    },
}

/// Something that a model reads besides text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Media {
    /// What it is.
    pub kind: MediaKind,
    /// Where its bytes are.
    pub source: Source,
}

/// The kinds of media, each with what vendors say of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MediaKind {
    /// A picture.
    Image {
        /// OpenAI's `detail`, which sets its cost.
        detail: Option<String>,
    },
    /// A recording.
    Audio,
    /// A document.
    Pdf {
        /// The file's name.
        name: Option<String>,
    },
}

/// Where the bytes of a medium are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// At a URL, which the provider fetches.
    Url(String),
    /// In the request.
    Base64 {
        /// Such as `image/png`.
        media_type: String,
        /// The bytes, as base64.
        data: String,
    },
}

/// A function that the model may call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    /// What the model calls it by.
    pub name: String,
    /// Tells the model when to call it.
    pub description: Option<String>,
    /// The JSON Schema of its arguments.
    pub schema: Option<Value>,
    /// Whether the provider must hold the arguments to the schema.
    pub strict: bool,
}

/// Whether the model must call a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolChoice {
    /// As it sees fit.
    Auto,
    /// It must not.
    None,
    /// It must call some tool.
    #[serde(alias = "any")]
    Required,
    /// It must call this one.
    Named(String),
}

/// The form that the answer must have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Format {
    /// Any JSON object.
    Json,
    /// JSON that fits a schema.
    Schema {
        /// OpenAI requires one.
        name: String,
        /// Tells the model what it is for.
        description: Option<String>,
        /// The JSON Schema.
        schema: Value,
        /// Whether the provider must hold the answer to it.
        strict: bool,
    },
}

impl Request {
    /// Adds parts to the last message if it has this role, since some APIs need turns to alternate.
    pub fn add(&mut self, role: Role, parts: Vec<Part>) {
        match self.messages.last_mut() {
            Some(last) if last.role == role => last.parts.extend(parts),
            _ if parts.is_empty() => {}
            _ => self.messages.push(Message { role, parts }),
        }
    }

    /// The body of a call in the neutral protocol.
    pub fn into_body(self, model: &str) -> Vec<u8> {
        let mut body = serde_json::to_value(self).unwrap_or_default();
        body.set("model", model);
        body.to_string().into_bytes()
    }

    pub(crate) fn has_reasoning_foreign_to(&self, dialect: Dialect) -> bool {
        let mut parts = self.messages.iter().flat_map(|message| &message.parts);
        parts.any(|part| matches!(part, Part::Reasoning { seal: Some(seal), .. } if seal.origin != dialect))
    }
}

impl Role {
    /// Its name in a request.
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
        }
    }
}

impl MediaKind {
    /// `auto` is the same as naming no detail.
    pub fn image(detail: Option<String>) -> Self {
        Self::Image {
            detail: detail.filter(|detail| detail != "auto"),
        }
    }
}

impl Source {
    /// Reads a URL, which may be a `data:` URL.
    pub fn from_url(url: String) -> Self {
        match url
            .strip_prefix("data:")
            .and_then(|rest| rest.split_once(";base64,"))
        {
            Some((media_type, data)) => Self::Base64 {
                media_type: media_type.to_owned(),
                data: data.to_owned(),
            },
            None => Self::Url(url),
        }
    }

    /// OpenAI takes a PDF as a data URL or as bare base64.
    pub fn from_file_data(data: String) -> Self {
        match Self::from_url(data) {
            Self::Url(data) => Self::Base64 {
                media_type: "application/pdf".into(),
                data,
            },
            inline => inline,
        }
    }

    /// The URL, or the bytes as a `data:` URL.
    pub fn into_url(self) -> String {
        match self {
            Self::Url(url) => url,
            Self::Base64 { media_type, data } => format!("data:{media_type};base64,{data}"),
        }
    }
}
