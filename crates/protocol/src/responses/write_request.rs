//! From the neutral model to a Responses request.

use serde_json::{Value, json};

use crate::chat::write_request::{function, marked, plain};
use crate::json::{Json, NO_TRANSLATION, compact, non_empty};
use crate::neutral::{
    Format, Media, MediaKind, Message, Part, Request, Role, Seal, Source, ToolChoice,
};
use crate::{Dialect, Result, refuse};

pub fn write(request: Request) -> Result<Value> {
    if !request.stop.is_empty() {
        refuse!("a `stop` sequence {NO_TRANSLATION}");
    }
    let mut input = Vec::new();
    for message in request.messages {
        write_items(message, &mut input)?;
    }
    // Unless it is told otherwise, this API makes a tool strict.
    let tools = request.tools.into_iter().map(|tool| {
        let mut tool = function(tool, Some(false));
        tool.set("type", "function");
        tool
    });
    let format = request.format.map(|format| match format {
        Format::Json => json!({"type": "json_object"}),
        Format::Schema {
            name,
            description,
            schema,
            strict,
        } => compact(json!({
            "type": "json_schema",
            "name": name,
            "description": description,
            "schema": schema,
            "strict": strict,
        })),
    });
    Ok(compact(json!({
        "input": input,
        "tools": non_empty(tools.collect()),
        "tool_choice": request.tool_choice.map(|choice| match choice {
            ToolChoice::Named(name) => json!({"type": "function", "name": name}),
            plain => json!(plain),
        }),
        "parallel_tool_calls": request.parallel_tool_calls,
        "text": format.map(|format| json!({"format": format})),
        "max_output_tokens": request.max_tokens,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "reasoning": request.effort.map(|effort| json!({"effort": effort, "summary": "auto"})),
        "service_tier": request.service_tier,
        "safety_identifier": request.user,
        "stream": request.stream.then_some(true),
    })))
}

fn write_items(Message { role, parts }: Message, input: &mut Vec<Value>) -> Result<()> {
    let mut pending = Vec::new();
    for part in parts {
        let item = match part {
            Part::ToolCall {
                id,
                name,
                arguments,
            } => Some(
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}),
            ),
            Part::ToolResult {
                id,
                content: parts,
                is_error,
            } => Some(
                json!({"type": "function_call_output", "call_id": id, "output": content(marked(parts, is_error))?}),
            ),
            Part::Reasoning { seal, .. } => {
                Seal::data_for(seal.as_ref(), Dialect::Responses).cloned()
            }
            other => {
                pending.push(other);
                continue;
            }
        };
        input.extend(
            message(role, std::mem::take(&mut pending))?
                .into_iter()
                .chain(item),
        );
    }
    input.extend(message(role, pending)?);
    Ok(())
}

fn message(role: Role, parts: Vec<Part>) -> Result<Option<Value>> {
    non_empty(parts)
        .map(|parts| Ok(json!({"role": role.name(), "content": content(parts)?})))
        .transpose()
}

fn content(parts: Vec<Part>) -> Result<Value> {
    if let Some(text) = plain(&parts) {
        return Ok(text.into());
    }
    let write = |part| match part {
        Part::Text(text) | Part::Refusal(text) => Ok(json!({"type": "input_text", "text": text})),
        Part::Media(media) => write_media(media),
        _ => refuse!("a tool's result can hold only text and media"),
    };
    parts.into_iter().map(write).collect()
}

fn write_media(Media { kind, source }: Media) -> Result<Value> {
    Ok(match (kind, source) {
        (MediaKind::Image { detail }, source) => {
            json!({
                "type": "input_image",
                "image_url": source.into_url(),
                "detail": detail.as_deref().unwrap_or("auto"),
            })
        }
        (MediaKind::Pdf { .. }, Source::Url(url)) => json!({"type": "input_file", "file_url": url}),
        (MediaKind::Pdf { name }, source) => {
            json!({
                "type": "input_file",
                "filename": name.as_deref().unwrap_or("document.pdf"),
                "file_data": source.into_url(),
            })
        }
        (MediaKind::Audio, _) => {
            refuse!("this model's provider takes no audio through its Responses API")
        }
    })
}
