//! From the neutral model to a Messages request.

use serde_json::{Value, json};
use whorl_types::settings::{Feature, Model};

use crate::json::{Json, NO_TRANSLATION, compact, non_empty};
use crate::neutral::{
    Format, Media, MediaKind, Part, Request, Role, Seal, Source, Tool, ToolChoice,
};
use crate::{Dialect, Result, refuse};

const SMALLEST_THINKING_BUDGET: u64 = 1024;

pub fn write(mut request: Request, model: &Model, left_out: &mut Vec<String>) -> Result<Value> {
    if request.service_tier.is_some() {
        refuse!("`service_tier` {NO_TRANSLATION}");
    }
    if request
        .temperature
        .is_some_and(|temperature| temperature > 1.0)
    {
        refuse!("this model's provider takes a `temperature` of at most 1");
    }
    let format = match request.format.take() {
        Some(Format::Json) => {
            refuse!("this model's provider has no JSON mode without a schema: give a `json_schema`")
        }
        Some(Format::Schema { schema, strict, .. }) => {
            let schema = if strict {
                crate::prepare::strict::for_anthropic(schema)?
            } else {
                schema
            };
            Some(json!({"type": "json_schema", "schema": schema}))
        }
        None => None,
    };
    let (thinking, effort) = thinking(&request, model)?;
    let output_config = Some(compact(json!({"format": format, "effort": effort})))
        .filter(|config| *config != json!({}));
    let tool_choice = tool_choice(&request);
    let forces_call = matches!(
        request.tool_choice,
        Some(ToolChoice::Required | ToolChoice::Named(_))
    );
    if forces_call
        && thinking
            .as_ref()
            .is_some_and(|thinking| thinking.kind() == "enabled")
    {
        refuse!(
            "model `{}` cannot both reason and be forced to call a tool",
            model.name
        );
    }
    check_last_turn(&request)?;

    // Few models take a system message inside the conversation, so all of them go to its start.
    let (mut system, mut turns) = (Vec::new(), Request::default());
    for message in request.messages {
        match message.role {
            Role::System => system.extend(blocks(message.parts, left_out)?),
            role => turns.add(
                role,
                message
                    .parts
                    .into_iter()
                    .filter(|part| !is_blank(part))
                    .collect(),
            ),
        }
    }
    let mut messages = Vec::new();
    for mut turn in turns.messages {
        turn.parts
            .sort_by_key(|part| !matches!(part, Part::ToolResult { .. }));
        messages.extend(
            non_empty(blocks(turn.parts, left_out)?)
                .map(|content| json!({"role": turn.role.name(), "content": content})),
        );
    }
    Ok(compact(json!({
        "system": non_empty(system),
        "messages": messages,
        "tools": non_empty(request.tools.into_iter().map(tool).collect()),
        "tool_choice": tool_choice,
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "stop_sequences": non_empty(request.stop),
        "thinking": thinking,
        "output_config": output_config,
        "metadata": request.user.map(|user| json!({"user_id": user})),
        "stream": request.stream.then_some(true),
    })))
}

fn check_last_turn(request: &Request) -> Result<()> {
    let Some(last) = request
        .messages
        .iter()
        .rfind(|message| message.role != Role::System)
    else {
        return Ok(());
    };
    match (last.role, last.parts.last()) {
        // Left out, it would turn the assistant's turn before it into a prefill.
        (Role::User, _) if last.parts.iter().all(is_blank) => {
            refuse!("the user's last message is empty")
        }
        (Role::Assistant, Some(part @ Part::Text(text)))
            if !is_blank(part) && text.ends_with(char::is_whitespace) =>
        {
            refuse!(
                "this model's provider cannot go on from an assistant's message that ends in white space"
            )
        }
        _ => Ok(()),
    }
}

/// The `thinking` field, and the effort to name beside it.
fn thinking<'a>(request: &'a Request, model: &Model) -> Result<(Option<Value>, Option<&'a str>)> {
    let effort = match request.effort.as_deref() {
        None => return Ok((None, None)),
        Some("none") => return Ok((Some(json!({"type": "disabled"})), None)),
        Some("minimal") => "low",
        Some(effort) => effort,
    };
    if model.has(Feature::AdaptiveThinking) {
        return Ok((
            Some(json!({"type": "adaptive", "display": "summarized"})),
            Some(effort),
        ));
    }
    let max_tokens = request
        .max_tokens
        .unwrap_or(u64::MAX)
        .min(model.max_output_tokens.into());
    if max_tokens <= SMALLEST_THINKING_BUDGET {
        refuse!(
            "model `{}` can reason only with an output limit above {SMALLEST_THINKING_BUDGET} tokens",
            model.name
        );
    }
    let budget = match effort {
        "low" => max_tokens / 4,
        "medium" => max_tokens / 2,
        _ => max_tokens * 3 / 4,
    };
    Ok((
        Some(json!({"type": "enabled", "budget_tokens": budget.max(SMALLEST_THINKING_BUDGET)})),
        None,
    ))
}

fn tool(tool: Tool) -> Value {
    let schema = tool
        .schema
        .filter(|schema| *schema != json!({}))
        .unwrap_or_else(|| json!({"type": "object", "properties": {}}));
    compact(json!({
        "name": tool.name,
        "description": tool.description,
        "input_schema": schema,
        "strict": tool.strict.then_some(true),
    }))
}

fn tool_choice(request: &Request) -> Option<Value> {
    let serial = request.parallel_tool_calls == Some(false) && !request.tools.is_empty();
    let mut choice = match &request.tool_choice {
        Some(ToolChoice::None) => return Some(json!({"type": "none"})),
        Some(ToolChoice::Required) => json!({"type": "any"}),
        Some(ToolChoice::Named(name)) => json!({"type": "tool", "name": name}),
        None if !serial => return None,
        Some(ToolChoice::Auto) | None => json!({"type": "auto"}),
    };
    if serial {
        choice.set("disable_parallel_tool_use", true);
    }
    Some(choice)
}

/// Anthropic refuses a text block that holds only white space.
fn is_blank(part: &Part) -> bool {
    matches!(part, Part::Text(text) | Part::Refusal(text) if text.trim().is_empty())
}

fn blocks(parts: Vec<Part>, left_out: &mut Vec<String>) -> Result<Vec<Value>> {
    let mut written = Vec::new();
    for part in parts.into_iter().filter(|part| !is_blank(part)) {
        written.extend(match part {
            Part::Text(text) | Part::Refusal(text) => Some(json!({"type": "text", "text": text})),
            Part::Media(media) => Some(write_media(media, left_out)?),
            Part::Reasoning { seal, .. } => {
                Seal::data_for(seal.as_ref(), Dialect::Messages).cloned()
            }
            Part::ToolCall {
                id,
                name,
                arguments,
            } => {
                let Some(input) = input(&arguments) else {
                    refuse!("the arguments of tool call `{id:.100}` are not a JSON object")
                };
                Some(json!({"type": "tool_use", "id": id, "name": name, "input": input}))
            }
            Part::ToolResult {
                id,
                content,
                is_error,
            } => Some(compact(json!({
                "type": "tool_result",
                "tool_use_id": id,
                "content": non_empty(blocks(content, left_out)?),
                "is_error": is_error.then_some(true),
            }))),
        });
    }
    Ok(written)
}

pub fn input(arguments: &str) -> Option<Value> {
    if arguments.trim().is_empty() {
        Some(json!({}))
    } else {
        serde_json::from_str(arguments)
            .ok()
            .filter(Value::is_object)
    }
}

fn write_media(Media { kind, source }: Media, left_out: &mut Vec<String>) -> Result<Value> {
    let source = match source {
        Source::Url(url) => json!({"type": "url", "url": url}),
        Source::Base64 { media_type, data } => {
            json!({"type": "base64", "media_type": media_type, "data": data})
        }
    };
    Ok(match kind {
        MediaKind::Image { detail } => {
            left_out.extend(detail.map(|_| "detail".to_owned()));
            json!({"type": "image", "source": source})
        }
        MediaKind::Pdf { name } => {
            compact(json!({"type": "document", "source": source, "title": name}))
        }
        MediaKind::Audio => refuse!("this model's provider takes no audio"),
    })
}
