//! From a chat request to the neutral model.

use serde_json::Value;

use super::carried;
use crate::json::{Content, Fields};
use crate::neutral::{Format, Media, MediaKind, Part, Request, Role, Source, Tool, ToolChoice};
use crate::{Result, refuse};

impl Request {
    /// From the body of a chat completion.
    pub fn from_chat(body: Value) -> Result<Self> {
        read(Fields::new(String::new(), body)?, &mut Vec::new())
    }
}

const HINTS: &[&str] = &[
    "metadata",
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
    "prediction",
    "verbosity",
];

pub fn read(mut body: Fields, left_out: &mut Vec<String>) -> Result<Request> {
    let mut request = Request {
        tools: body
            .objects("tools")?
            .into_iter()
            .map(|tool| nested_tool(tool, left_out))
            .collect::<Result<_>>()?,
        tool_choice: tool_choice(&mut body, Some("function"))?,
        parallel_tool_calls: body.optional("parallel_tool_calls")?,
        format: format(body.object("response_format")?, Some("json_schema"))?,
        max_tokens: [
            body.optional("max_completion_tokens")?,
            body.optional("max_tokens")?,
        ]
        .into_iter()
        .flatten()
        .min(),
        temperature: body.optional("temperature")?,
        top_p: body.optional("top_p")?,
        stop: if body.is_text("stop") {
            vec![body.required("stop")?]
        } else {
            body.optional("stop")?.unwrap_or_default()
        },
        effort: body.optional("reasoning_effort")?,
        messages: Vec::new(),
        ..shared(&mut body)?
    };
    for fields in body.objects("messages")? {
        let (role, parts) = message(fields, left_out)?;
        request.add(role, parts);
    }
    for name in ["frequency_penalty", "presence_penalty", "top_logprobs"] {
        body.default_only(name, 0);
    }
    body.default_only("n", 1);
    body.default_only("logprobs", false);
    body.default_only("logit_bias", serde_json::Map::new());
    body.default_only("modalities", vec!["text"]);
    body.hints(HINTS, left_out);
    body.finish().map(|()| request)
}

/// The fields that chat and Responses have in common.
pub fn shared(body: &mut Fields) -> Result<Request> {
    body.echoed(&["model", "stream_options"]);
    body.default_only("store", false);
    body.default_only("service_tier", "auto");
    body.default_only("service_tier", "default");
    Ok(Request {
        service_tier: body.optional("service_tier")?,
        user: body
            .optional("safety_identifier")?
            .or(body.optional("user")?),
        stream: body.optional("stream")?.unwrap_or(false),
        ..Request::default()
    })
}

fn message(mut message: Fields, left_out: &mut Vec<String>) -> Result<(Role, Vec<Part>)> {
    let role: String = message.required("role")?;
    let mut content = match message.content("content")? {
        Content::Text(text) => vec![Part::Text(text)],
        Content::Parts(parts) => parts
            .into_iter()
            .map(|fields| part(fields, left_out))
            .collect::<Result<_>>()?,
    };
    message.hints(&["name", "cache_control"], left_out);
    let read = match role.as_str() {
        "system" | "developer" => (Role::System, content),
        "user" => (Role::User, content),
        "tool" => (
            Role::User,
            vec![Part::ToolResult {
                id: message.required("tool_call_id")?,
                content,
                is_error: false,
            }],
        ),
        "assistant" => {
            content.extend(message.optional("refusal")?.map(Part::Refusal));
            let calls = message
                .objects("tool_calls")?
                .into_iter()
                .map(tool_call)
                .collect::<Result<_>>()?;
            let details: Vec<Value> = message.optional(carried::FIELD)?.unwrap_or_default();
            message.echoed(&[
                "annotations",
                "parsed",
                "reasoning",
                "reasoning_content",
                "extra_content",
            ]);
            (
                Role::Assistant,
                carried::interleave(&details, content, calls),
            )
        }
        other => return Err(message.untranslatable(other)),
    };
    message.finish().map(|()| read)
}

fn part(mut part: Fields, left_out: &mut Vec<String>) -> Result<Part> {
    let kind = part.kind()?;
    part.hints(&["cache_control", "prompt_cache_breakpoint"], left_out);
    let read = match kind.as_str() {
        "text" => Part::Text(part.required("text")?),
        "refusal" => Part::Refusal(part.required("refusal")?),
        "image_url" | "input_audio" | "file" => Part::Media(media(&kind, part.object(&kind)?)?),
        other => return Err(part.untranslatable(other)),
    };
    part.finish().map(|()| read)
}

fn media(kind: &str, mut fields: Fields) -> Result<Media> {
    let (kind, source) = match kind {
        "image_url" => (
            MediaKind::image(fields.optional("detail")?),
            Source::from_url(fields.required("url")?),
        ),
        "file" => (
            MediaKind::Pdf {
                name: fields.optional("filename")?,
            },
            Source::from_file_data(fields.required("file_data")?),
        ),
        _ => {
            let media_type = format!("audio/{}", fields.required::<String>("format")?);
            (
                MediaKind::Audio,
                Source::Base64 {
                    media_type,
                    data: fields.required("data")?,
                },
            )
        }
    };
    fields.finish().map(|()| Media { kind, source })
}

fn tool_call(mut call: Fields) -> Result<Part> {
    let mut function = call.object("function")?;
    let arguments = function.optional("arguments")?.unwrap_or_default();
    let read = Part::ToolCall {
        id: call.required("id")?,
        name: function.required("name")?,
        arguments,
    };
    function.echoed(&["parsed_arguments"]);
    call.echoed(&["type", "index", "extra_content"]);
    function.finish().and(call.finish()).map(|()| read)
}

fn nested_tool(mut tool: Fields, left_out: &mut Vec<String>) -> Result<Tool> {
    require_function(&mut tool)?;
    let read = function(tool.object("function")?)?;
    tool.hints(&["cache_control"], left_out);
    tool.finish().map(|()| read)
}

pub fn require_function(fields: &mut Fields) -> Result<()> {
    let kind = fields.kind()?;
    if kind == "function" {
        Ok(())
    } else {
        Err(fields.untranslatable(&kind))
    }
}

pub fn function(mut function: Fields) -> Result<Tool> {
    let tool = Tool {
        name: function.required("name")?,
        description: function.optional("description")?,
        schema: function.optional("parameters")?,
        strict: function.optional("strict")?.unwrap_or(false),
    };
    function.finish().map(|()| tool)
}

/// Chat nests the details under `nest`, and Responses puts them beside `type`.
pub fn tool_choice(body: &mut Fields, nest: Option<&str>) -> Result<Option<ToolChoice>> {
    if body.is_text("tool_choice") {
        return body.optional("tool_choice");
    }
    let mut choice = body.object("tool_choice")?;
    if choice.is_empty() {
        return Ok(None);
    }
    require_function(&mut choice)?;
    Ok(Some(ToolChoice::Named(
        unnest(choice, nest)?.required("name")?,
    )))
}

pub fn format(mut format: Fields, nest: Option<&str>) -> Result<Option<Format>> {
    match format.optional::<String>("type")?.as_deref() {
        None | Some("text") => format.finish().map(|()| None),
        Some("json_object") => format.finish().map(|()| Some(Format::Json)),
        Some("json_schema") => {
            let mut details = unnest(format, nest)?;
            let read = Format::Schema {
                name: details.optional("name")?.unwrap_or_else(|| "output".into()),
                description: details.optional("description")?,
                schema: details.required("schema")?,
                strict: details.optional("strict")?.unwrap_or(false),
            };
            details.finish().map(|()| Some(read))
        }
        Some(_) => refuse!(
            "`{}` must be `text`, `json_object` or `json_schema`",
            format.path_of("type")
        ),
    }
}

fn unnest(mut outer: Fields, nest: Option<&str>) -> Result<Fields> {
    let Some(nest) = nest else { return Ok(outer) };
    let inner = outer.object(nest)?;
    outer.finish().map(|()| inner)
}
