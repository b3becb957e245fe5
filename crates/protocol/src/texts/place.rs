//! What stands at each place in a request or a reply.
//!
//! A place is known by the way to it from the root, and never by its key alone: `name` is an
//! identifier in a tool, and a parameter in that tool's schema. A field that is not listed here is
//! text, with all that it holds.

use serde_json::{Map, Value};

use crate::carried;

/// What a text is to the conversation.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Anything but reasoning.
    Plain,
    /// A model's reasoning, which its provider may have signed.
    Reasoning,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Request,
    /// A whole reply, or an event of a stream.
    Reply,
    Choice,
    /// A message, a block of content or an item of Responses. Adjacent ones may hold one text
    /// between them.
    Item,
    /// A part or a piece in the neutral protocol.
    Part,
    /// A tool call in chat or in the neutral protocol, or a tool's result in the latter.
    Call,
    /// One of chat's `reasoning_details`.
    ReasoningDetail,
    /// The reasoning of a neutral part.
    SealedReasoning,
    Tool,
    /// The form that an answer must have.
    Format,
    Schema,
    /// Schemas under names of the app's own.
    NamedSchemas,
    /// The `type` in a schema.
    SchemaType,
    /// What says where an image, a sound or a file is, or holds it. As a string, it is a URL.
    Media,
    /// Base64 of a file that may be text.
    File,
    /// Base64 of an image, a sound or a PDF.
    Binary,
    /// An id, a signature or a choice, or settings that are made of those.
    Identifier,
    /// JSON of the app's own, in which any key or number may be personal.
    Data,
    /// No model reads it, and no model has written it.
    Opaque,
    Text,
}

use Place::*;

/// An object at a place.
pub struct Object {
    place: Place,
    kind: Kind,
    /// Its `type`.
    tag: String,
    is_message: bool,
    has_binary_type: bool,
}

impl Object {
    /// `outer` is the kind of text that the object stands in.
    pub fn new(fields: &Map<String, Value>, place: Place, outer: Kind) -> Self {
        let text = |name| fields.get(name).and_then(Value::as_str);
        let tag = text("type").unwrap_or_default().to_owned();
        let is_reasoning = place == Item
            && matches!(
                tag.as_str(),
                "reasoning" | "summary_text" | "reasoning_text"
            );
        Self {
            place,
            kind: if is_reasoning { Kind::Reasoning } else { outer },
            tag,
            is_message: fields.contains_key("role"),
            has_binary_type: text("media_type").is_some_and(is_binary),
        }
    }

    /// The place of one of its fields, and the kind of any text there.
    pub fn field(&self, name: &str) -> (Place, Kind) {
        let is_reasoning = match self.place {
            Item => ["thinking", "reasoning", "reasoning_content", carried::FIELD].contains(&name),
            Reply | Part => name == "Reasoning",
            _ => false,
        };
        (
            self.place_of(name),
            if is_reasoning {
                Kind::Reasoning
            } else {
                self.kind
            },
        )
    }

    fn place_of(&self, name: &str) -> Place {
        match self.place {
            Request => in_request(name),
            Reply => in_reply(name),
            Item => self.in_item(name),
            Schema => in_schema(name),
            Media => self.in_media(name),
            Choice => match name {
                "message" | "delta" => Item,
                "finish_reason" | "native_finish_reason" | "content_filter_results" => Identifier,
                _ => Text,
            },
            Part => match name {
                "Media" => Media,
                "Reasoning" => SealedReasoning,
                "ToolCall" | "ToolResult" => Call,
                _ => Text,
            },
            Call => match name {
                "id" | "type" | "name" | "extra_content" => Identifier,
                "function" | "custom" => Call,
                "arguments" | "input" => Data,
                "content" => Part,
                _ => Text,
            },
            ReasoningDetail => match name {
                "type" | "id" | "format" | "signature" | "data" => Identifier,
                _ => Text,
            },
            SealedReasoning if name == "seal" => Opaque,
            Tool => match name {
                "type"
                | "name"
                | "cache_control"
                | "allowed_callers"
                | "search_context_size"
                | "execution" => Identifier,
                "function" | "custom" | "tools" => Tool,
                "parameters" | "input_schema" | "output_schema" | "schema" => Schema,
                "input_examples" => Data,
                "format" => Format,
                _ => Text,
            },
            Format => match name {
                "type" | "name" | "verbosity" | "effort" | "syntax" => Identifier,
                "format" | "json_schema" | "grammar" | "Schema" => Format,
                "schema" => Schema,
                _ => Text,
            },
            NamedSchemas => Schema,
            Identifier if name != "instructions" => Identifier,
            _ => Text,
        }
    }

    fn in_item(&self, name: &str) -> Place {
        let names_a_tool = !self.is_message
            && ["tool_use", "_call", "_call_output"]
                .iter()
                .any(|it| self.tag.ends_with(it));
        match name {
            "type" | "role" | "status" | "phase" | "stop_reason" | "id" | "call_id"
            | "tool_call_id" | "tool_use_id" | "file_id" | "tool_name" | "detail" | "signature"
            | "encrypted_content" | "encrypted_index" | "extra_content" | "cache_control"
            | "caller" | "thought_signature" | "channel" => Identifier,
            "name" | "namespace" if names_a_tool => Identifier,
            "data" if self.tag == "redacted_thinking" => Identifier,
            "content" | "output" | "summary" | "thinking" | "citations" | "citation"
            | "annotations" | "images" => Item,
            "action" if names_a_tool => Item,
            "parts" => Part,
            "tool_calls" | "function_call" => Call,
            carried::FIELD => ReasoningDetail,
            "input" | "arguments" => Data,
            "tools" => Tool,
            "source" | "image_url" | "video_url" | "audio_url" | "file_url" | "input_audio"
            | "audio" | "file" => Media,
            "file_data" => File,
            "result" if self.tag == "image_generation_call" => Binary,
            _ => Text,
        }
    }

    fn in_media(&self, name: &str) -> Place {
        match name {
            "type" | "id" | "file_id" | "media_type" | "format" | "detail" => Identifier,
            "url" | "Url" | "source" | "Base64" | "kind" | "Image" => Media,
            "content" => Item,
            "data" if self.tag == "text" => Text,
            "data" if self.has_binary_type => Binary,
            "data" | "file_data" => File,
            _ => Text,
        }
    }
}

fn in_request(name: &str) -> Place {
    match name {
        "model" | "logit_bias" => Opaque,
        "messages" | "input" | "system" | "instructions" | "prediction" => Item,
        "tools" | "functions" => Tool,
        "response_format" | "text" | "format" | "output_config" | "output_format" => Format,
        "metadata" => Data,
        "tool_choice"
        | "function_call"
        | "thinking"
        | "reasoning"
        | "reasoning_effort"
        | "effort"
        | "verbosity"
        | "service_tier"
        | "speed"
        | "encoding_format"
        | "truncation"
        | "include"
        | "modalities"
        | "stream_options"
        | "cache_control"
        | "context_management"
        | "prompt_cache_retention" => Identifier,
        _ => Text,
    }
}

fn in_reply(name: &str) -> Place {
    match name {
        "model" | "usage" | "whorl" => Opaque,
        "id"
        | "object"
        | "type"
        | "role"
        | "status"
        | "stop_reason"
        | "service_tier"
        | "system_fingerprint"
        | "obfuscation"
        | "item_id"
        | "name"
        | "prompt_filter_results"
        | "provider"
        | "x_groq"
        | "Finish" => Identifier,
        "message" | "response" => Reply,
        "choices" => Choice,
        "content" | "output" | "content_block" | "delta" | "item" | "part" | "annotation" => Item,
        "Parts" => Part,
        "Call" | "Arguments" => Call,
        "partial_image_b64" => Binary,
        _ => Text,
    }
}

fn in_schema(name: &str) -> Place {
    match name {
        "type" => SchemaType,
        "$schema" | "format" => Identifier,
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            NamedSchemas
        }
        "items"
        | "prefixItems"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "allOf"
        | "anyOf"
        | "oneOf"
        | "not"
        | "if"
        | "then"
        | "else" => Schema,
        "enum" | "const" | "default" | "examples" | "example" => Data,
        _ => Text,
    }
}

impl Place {
    /// Whether a string here is what the protocol has at this place, and so no text.
    pub fn is_syntax(self, string: &str) -> bool {
        match self {
            Opaque => true,
            Identifier | Format => is_identifier(string),
            // The neutral protocol's one kind of media that has no fields.
            Media => string == "Audio",
            SchemaType => [
                "object", "array", "string", "number", "integer", "boolean", "null",
            ]
            .contains(&string),
            _ => false,
        }
    }

    /// Whether an object here is the app's own. One without a `type` or a `role` is no item,
    /// whatever its place.
    pub fn holds_data(self, fields: &Map<String, Value>) -> bool {
        let is_item = || {
            fields
                .keys()
                .any(|name| ITEM_FIELDS.contains(&name.as_str()))
        };
        !fields.is_empty() && (self == Data || self == Item && !is_item())
    }
}

/// Each item has one of these, also where it is only a stream's delta.
const ITEM_FIELDS: [&str; 12] = [
    "type",
    "role",
    "content",
    "refusal",
    "reasoning",
    "reasoning_content",
    carried::FIELD,
    "tool_calls",
    "function_call",
    "extra_content",
    "images",
    "stop_reason",
];

/// Ids, names, media types and base64 have this form. Prose, an address and a bare number do not.
pub fn is_identifier(string: &str) -> bool {
    string
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-.:/+=#$|".contains(&byte))
        && string.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub fn is_binary(media_type: &str) -> bool {
    ["image/", "audio/", "video/", "application/pdf"]
        .iter()
        .any(|start| media_type.starts_with(start))
}
