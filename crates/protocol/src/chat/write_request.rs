//! From the neutral model to a chat request.

use serde_json::{Value, json};
use whorl_types::settings::{Model, ProviderKind};

use crate::json::{Json, compact, non_empty};
use crate::neutral::{
    Format, Media, MediaKind, Message, Part, Request, Role, Seal, Source, Tool, ToolChoice,
};
use crate::{Dialect, Result, refuse};

const MOST_STOPS: usize = 4;

pub fn write(request: Request, model: &Model) -> Result<Value> {
    if request.stop.len() > MOST_STOPS && model.provider.kind == ProviderKind::Openai {
        refuse!("this model's provider takes at most {MOST_STOPS} stop sequences");
    }
    let mut messages = Vec::new();
    for message in request.messages {
        write_message(message, &mut messages)?;
    }
    let tools = request
        .tools
        .into_iter()
        .map(|tool| json!({"type": "function", "function": function(tool, None)}));
    let format = request.format.map(|format| match format {
        Format::Json => json!({"type": "json_object"}),
        Format::Schema { name, description, schema, strict } => {
            let details =
                compact(json!({"name": name, "description": description, "schema": schema, "strict": strict}));
            json!({"type": "json_schema", "json_schema": details})
        }
    });
    Ok(compact(json!({
        "messages": messages,
        "tools": non_empty(tools.collect()),
        "tool_choice": request.tool_choice.map(|choice| match choice {
            ToolChoice::Named(name) => json!({"type": "function", "function": {"name": name}}),
            plain => json!(plain),
        }),
        "parallel_tool_calls": request.parallel_tool_calls,
        "response_format": format,
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "stop": non_empty(request.stop),
        "reasoning_effort": request.effort,
        "service_tier": request.service_tier,
        "user": request.user,
        "stream": request.stream.then_some(true),
    })))
}

/// `lax` is what `strict` is set to for a tool that is not strict.
pub fn function(tool: Tool, lax: Option<bool>) -> Value {
    let strict = tool.strict.then_some(true).or(lax);
    compact(
        json!({"name": tool.name, "description": tool.description, "parameters": tool.schema, "strict": strict}),
    )
}

/// OpenAI's APIs have no flag for a tool that failed, so the result says it.
pub fn marked(mut content: Vec<Part>, is_error: bool) -> Vec<Part> {
    if is_error {
        content.insert(0, Part::Text("The tool failed.".into()));
    }
    content
}

/// The parts as one string if all are text, which is the only form that every server takes.
pub fn plain(parts: &[Part]) -> Option<String> {
    let texts = parts.iter().map(|part| {
        if let Part::Text(text) | Part::Refusal(text) = part {
            Some(text.as_str())
        } else {
            None
        }
    });
    Some(texts.collect::<Option<Vec<_>>>()?.join("\n\n"))
}

fn write_message(Message { role, parts }: Message, messages: &mut Vec<Value>) -> Result<()> {
    let (mut content, mut calls, mut reasoning) = (Vec::new(), Vec::new(), Vec::new());
    for part in parts {
        match part {
            Part::ToolResult {
                id,
                content,
                is_error,
            } => {
                messages.push(
                    json!({"role": "tool", "tool_call_id": id, "content": write_content(marked(content, is_error))?}),
                );
            }
            Part::ToolCall {
                id,
                name,
                arguments,
            } => calls.push(tool_call(&id, &name, &arguments)),
            Part::Reasoning { text, seal } => reasoning.push((text, seal)),
            other => content.push(other),
        }
    }
    if content.is_empty() && calls.is_empty() {
        return Ok(());
    }
    let content = if content.is_empty() {
        Value::Null
    } else {
        write_content(content)?
    };
    let mut message = json!({"role": role.name(), "content": content});
    if let Some(calls) = non_empty(calls) {
        message.set("tool_calls", calls);
    }
    for (text, seal) in reasoning {
        if let Some(data) =
            Seal::data_for(seal.as_ref(), Dialect::Chat).filter(|_| role == Role::Assistant)
        {
            replay(&mut message, &text, data);
        }
    }
    messages.push(message);
    Ok(())
}

pub fn tool_call(id: &str, name: &str, arguments: &str) -> Value {
    json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
}

/// Puts back what `read_reply` sealed.
fn replay(message: &mut Value, text: &str, seal: &Value) {
    if seal.has("reasoning_content") {
        match message.get_mut("reasoning_content") {
            Some(Value::String(so_far)) => so_far.push_str(text),
            _ => message.set("reasoning_content", text),
        }
    }
    for field in ["reasoning_details", "extra_content"]
        .into_iter()
        .filter(|field| seal.has(field))
    {
        message.set(field, seal.at(field).clone());
    }
    for (call, extra) in message
        .list_mut("tool_calls")
        .iter_mut()
        .zip(seal.list("calls"))
        .filter(|(_, extra)| !extra.is_null())
    {
        call.set("extra_content", extra.clone());
    }
}

fn write_content(parts: Vec<Part>) -> Result<Value> {
    if let Some(text) = plain(&parts) {
        return Ok(text.into());
    }
    let write = |part| match part {
        Part::Text(text) | Part::Refusal(text) => Ok(json!({"type": "text", "text": text})),
        Part::Media(media) => write_media(media),
        _ => refuse!("a tool's result can hold only text and media"),
    };
    parts.into_iter().map(write).collect()
}

fn write_media(Media { kind, source }: Media) -> Result<Value> {
    Ok(match (kind, source) {
        (MediaKind::Image { detail }, source) => {
            json!({"type": "image_url", "image_url": compact(json!({"url": source.into_url(), "detail": detail}))})
        }
        (MediaKind::Audio, Source::Base64 { media_type, data }) => {
            json!({
                "type": "input_audio",
                "input_audio": {"data": data, "format": media_type.trim_start_matches("audio/")},
            })
        }
        (MediaKind::Pdf { name }, source @ Source::Base64 { .. }) => {
            json!({
                "type": "file",
                "file": {"filename": name.as_deref().unwrap_or("document.pdf"), "file_data": source.into_url()},
            })
        }
        (_, Source::Url(_)) => {
            refuse!("this model's provider takes a PDF only as base64, not by URL")
        }
    })
}
