//! From a Responses request to the neutral model.

use super::{ENCRYPTED_REASONING, namespaces};
use crate::chat::read_request::{format, function, require_function, shared, tool_choice};
use crate::json::{Content, Fields, Json};
use crate::neutral::{Media, MediaKind, Part, Request, Role, Seal, Source, Tool};
use crate::{Dialect, Result, refuse};

const HINTS: &[&str] = &[
    "metadata",
    "client_metadata",
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
];

pub fn read(mut body: Fields, left_out: &mut Vec<String>) -> Result<Request> {
    if body.raw("conversation").is_some() {
        refuse!(
            "`conversation` is refused: use `previous_response_id`, or send the whole conversation"
        );
    }
    let (mut text, mut reasoning) = (body.object("text")?, body.object("reasoning")?);
    body.echoed(&["store"]);
    let mut request = Request {
        tools: body
            .objects("tools")?
            .into_iter()
            .map(tools)
            .collect::<Result<Vec<_>>>()?
            .concat(),
        tool_choice: tool_choice(&mut body, None)?,
        parallel_tool_calls: body.optional("parallel_tool_calls")?,
        format: format(text.object("format")?, None)?,
        max_tokens: body.optional("max_output_tokens")?,
        temperature: body.optional("temperature")?,
        top_p: body.optional("top_p")?,
        effort: reasoning.optional("effort")?,
        ..shared(&mut body)?
    };
    request.add(
        Role::System,
        body.optional("instructions")?
            .map(Part::Text)
            .into_iter()
            .collect(),
    );
    match body.content("input")? {
        Content::Text(text) => request.add(Role::User, vec![Part::Text(text)]),
        Content::Parts(items) => {
            for fields in items {
                let (role, parts) = item(fields, left_out)?;
                request.add(role, parts);
            }
        }
    }
    text.hints(&["verbosity"], left_out);
    // Whatever reasoning a provider shows is returned as the summary, and can always be replayed.
    reasoning.echoed(&["summary"]);
    body.default_only("include", vec![ENCRYPTED_REASONING]);
    body.default_only("include", Vec::<String>::new());
    body.default_only("truncation", "disabled");
    body.default_only("background", false);
    body.default_only("top_logprobs", 0);
    body.hints(HINTS, left_out);
    text.finish()
        .and(reasoning.finish())
        .and(body.finish())
        .map(|()| request)
}

/// A function, or the functions of a namespace.
fn tools(mut entry: Fields) -> Result<Vec<Tool>> {
    match entry.kind()?.as_str() {
        "function" => return Ok(vec![function(entry)?]),
        "namespace" => {}
        other => return Err(entry.untranslatable(other)),
    }
    let (namespace, mut about): (String, Option<String>) =
        (entry.required("name")?, entry.optional("description")?);
    // Only the first member tells of its namespace: on each, a long description would multiply.
    let member = |mut fields| {
        let tool = require_function(&mut fields).and_then(|()| function(fields))?;
        let description = about
            .take()
            .into_iter()
            .chain(tool.description)
            .reduce(|about, own| format!("{about}\n\n{own}"));
        Ok(Tool {
            name: namespaces::flatten(Some(&namespace), &tool.name),
            description,
            ..tool
        })
    };
    let members = entry.objects("tools")?.into_iter().map(member).collect();
    entry.finish().and(members)
}

fn item(mut item: Fields, left_out: &mut Vec<String>) -> Result<(Role, Vec<Part>)> {
    let read = match item.optional::<String>("type")?.as_deref() {
        None | Some("message") => (
            item.required("role")?,
            content(&mut item, "content", left_out)?,
        ),
        Some("function_call") => {
            let name = namespaces::flatten(
                item.optional::<String>("namespace")?.as_deref(),
                &item.required::<String>("name")?,
            );
            let call = Part::ToolCall {
                id: item.required("call_id")?,
                name,
                arguments: item.required("arguments")?,
            };
            (Role::Assistant, vec![call])
        }
        Some("function_call_output") => {
            let content = content(&mut item, "output", left_out)?;
            (
                Role::User,
                vec![Part::ToolResult {
                    id: item.required("call_id")?,
                    content,
                    is_error: false,
                }],
            )
        }
        Some("reasoning") => {
            let mut whole = item.rest();
            whole.set("type", "reasoning");
            let text = whole
                .list("summary")
                .iter()
                .filter_map(|part| part.text("text"))
                .collect();
            let seal = Seal::of_block(Dialect::Responses, whole.text("encrypted_content"), &whole);
            return Ok((Role::Assistant, vec![Part::Reasoning { text, seal }]));
        }
        // What the search found is in the message that follows it.
        Some(kind @ "web_search_call") => {
            left_out.push(format!("an earlier `{kind}`"));
            return Ok((Role::Assistant, Vec::new()));
        }
        Some(other) => return Err(item.untranslatable(other)),
    };
    item.echoed(&["id", "status", "phase", "parsed_arguments"]);
    item.finish().map(|()| read)
}

fn content(holder: &mut Fields, name: &str, left_out: &mut Vec<String>) -> Result<Vec<Part>> {
    match holder.content(name)? {
        Content::Text(text) => Ok(vec![Part::Text(text)]),
        Content::Parts(parts) => parts
            .into_iter()
            .map(|fields| part(fields, left_out))
            .collect(),
    }
}

fn part(mut part: Fields, left_out: &mut Vec<String>) -> Result<Part> {
    let read = match part.kind()?.as_str() {
        "input_text" | "output_text" => Part::Text(part.required("text")?),
        "refusal" => Part::Refusal(part.required("refusal")?),
        "input_image" => {
            let kind = MediaKind::image(part.optional("detail")?);
            Part::Media(Media {
                kind,
                source: Source::from_url(part.required("image_url")?),
            })
        }
        "input_file" => {
            let source = match part.optional("file_url")? {
                Some(url) => Source::Url(url),
                None => Source::from_file_data(part.required("file_data")?),
            };
            Part::Media(Media {
                kind: MediaKind::Pdf {
                    name: part.optional("filename")?,
                },
                source,
            })
        }
        other => return Err(part.untranslatable(other)),
    };
    part.echoed(&["annotations", "logprobs", "parsed"]);
    part.hints(&["prompt_cache_breakpoint"], left_out);
    part.finish().map(|()| read)
}
