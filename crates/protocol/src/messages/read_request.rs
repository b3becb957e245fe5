//! From a Messages request to the neutral model.

use serde_json::Value;
use whorl_types::settings::{Feature, Model};

use crate::json::{Content, Fields, Json};
use crate::neutral::{
    Format, Media, MediaKind, Part, Request, Role, Seal, Source, Tool, ToolChoice,
};
use crate::{Dialect, Result};

pub fn read(mut body: Fields, model: &Model, left_out: &mut Vec<String>) -> Result<Request> {
    let mut request = Request {
        tools: body
            .objects("tools")?
            .into_iter()
            .map(|fields| tool(fields, left_out))
            .collect::<Result<_>>()?,
        max_tokens: body.optional("max_tokens")?,
        temperature: body.optional("temperature")?,
        top_p: body.optional("top_p")?,
        stop: body.optional("stop_sequences")?.unwrap_or_default(),
        user: body.object("metadata")?.optional("user_id")?,
        stream: body.optional("stream")?.unwrap_or(false),
        ..Request::default()
    };
    tool_choice(body.object("tool_choice")?, &mut request)?;
    output(
        body.object("output_config")?,
        body.object("thinking")?,
        model,
        &mut request,
    )?;
    request.add(Role::System, content(&mut body, "system", left_out)?);
    for mut message in body.objects("messages")? {
        request.add(
            message.required("role")?,
            content(&mut message, "content", left_out)?,
        );
        message.finish()?;
    }
    body.echoed(&["model"]);
    body.default_only("service_tier", "auto");
    body.default_only("service_tier", "standard_only");
    body.default_only("speed", "standard");
    body.hints(
        &["cache_control", "context_management", "diagnostics"],
        left_out,
    );
    body.finish().map(|()| request)
}

fn tool(mut tool: Fields, left_out: &mut Vec<String>) -> Result<Tool> {
    if let Some(kind) = tool
        .optional::<String>("type")?
        .filter(|kind| kind != "custom")
    {
        return Err(tool.untranslatable(&kind));
    }
    let read = Tool {
        name: tool.required("name")?,
        description: tool.optional("description")?,
        schema: tool.optional("input_schema")?,
        strict: tool.optional("strict")?.unwrap_or(false),
    };
    tool.hints(
        &[
            "cache_control",
            "defer_loading",
            "eager_input_streaming",
            "input_examples",
        ],
        left_out,
    );
    tool.finish().map(|()| read)
}

fn tool_choice(mut choice: Fields, request: &mut Request) -> Result<()> {
    request.parallel_tool_calls = choice
        .optional("disable_parallel_tool_use")?
        .map(|disabled: bool| !disabled);
    request.tool_choice = match choice.optional::<String>("type")?.as_deref() {
        None => None,
        Some("auto") => Some(ToolChoice::Auto),
        Some("none") => Some(ToolChoice::None),
        Some("any") => Some(ToolChoice::Required),
        Some("tool") => Some(ToolChoice::Named(choice.required("name")?)),
        Some(other) => return Err(choice.untranslatable(other)),
    };
    choice.finish()
}

/// Adaptive thinking with no effort named is left to the other provider's default.
fn output(
    mut config: Fields,
    mut thinking: Fields,
    model: &Model,
    request: &mut Request,
) -> Result<()> {
    let by_budget = thinking
        .optional("budget_tokens")?
        .map(|budget: u64| match budget {
            ..4096 => "low",
            4096..16_384 => "medium",
            _ => "high",
        });
    // A model that samples does not reason, and would refuse any effort.
    let is_off = thinking.optional::<String>("type")?.as_deref() == Some("disabled")
        && !model.has(Feature::Sampling);
    let named = config.optional("effort")?.or(by_budget.map(str::to_owned));
    request.effort = if is_off { Some("none".into()) } else { named };
    thinking.echoed(&["display", "block_binding"]);

    let mut format = config.object("format")?;
    format.default_only("type", "json_schema");
    // Anthropic always enforces the schema.
    request.format = format.optional("schema")?.map(|schema| Format::Schema {
        name: "output".into(),
        description: None,
        schema,
        strict: true,
    });
    format.finish().and(config.finish()).and(thinking.finish())
}

fn content(holder: &mut Fields, name: &str, left_out: &mut Vec<String>) -> Result<Vec<Part>> {
    match holder.content(name)? {
        Content::Text(text) => Ok(vec![Part::Text(text)]),
        Content::Parts(blocks) => blocks
            .into_iter()
            .map(|fields| block(fields, left_out))
            .collect(),
    }
}

fn block(mut block: Fields, left_out: &mut Vec<String>) -> Result<Part> {
    let kind = block.kind()?;
    block.hints(&["cache_control"], left_out);
    let part = match kind.as_str() {
        "text" => {
            block.echoed(&["citations", "parsed_output"]);
            Part::Text(block.required("text")?)
        }
        "image" => source(block.object("source")?, MediaKind::Image { detail: None })?,
        "document" => {
            block.default_only("citations", serde_json::json!({"enabled": false}));
            source(
                block.object("source")?,
                MediaKind::Pdf {
                    name: block.optional("title")?,
                },
            )?
        }
        "tool_use" => {
            block.echoed(&["caller"]);
            let arguments = block.required::<Value>("input")?.to_string();
            Part::ToolCall {
                id: block.required("id")?,
                name: block.required("name")?,
                arguments,
            }
        }
        "tool_result" => Part::ToolResult {
            id: block.required("tool_use_id")?,
            content: content(&mut block, "content", left_out)?,
            is_error: block.optional("is_error")?.unwrap_or(false),
        },
        "thinking" | "redacted_thinking" => {
            let mut whole = block.rest();
            whole.set("type", kind);
            let seal = Seal::of_block(Dialect::Messages, whole.text("signature"), &whole);
            return Ok(Part::Reasoning {
                text: whole.text("thinking").unwrap_or_default().to_owned(),
                seal,
            });
        }
        other => return Err(block.untranslatable(other)),
    };
    block.finish().map(|()| part)
}

fn source(mut fields: Fields, kind: MediaKind) -> Result<Part> {
    let source = match fields.kind()?.as_str() {
        "base64" => Source::Base64 {
            media_type: fields.required("media_type")?,
            data: fields.required("data")?,
        },
        "url" => Source::Url(fields.required("url")?),
        "text" => return fields.required("data").map(Part::Text),
        other => return Err(fields.untranslatable(other)),
    };
    fields
        .finish()
        .map(|()| Part::Media(Media { kind, source }))
}
