//! A client of the Model Context Protocol, over streamable HTTP, in its revisions from 2025-03-26
//! to 2025-11-25.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use whorl_protocol::sse;
use whorl_types::routing::Offer;

use super::link::Link;
use crate::transport::{Method, Response};

pub const SESSION: &str = "mcp-session-id";
const REVISION: &str = "2025-11-25";
const LARGEST_REPLY: usize = 8 << 20;
const MOST_PAGES: usize = 100;
const MOST_TOOLS: usize = 1000;

/// Returns the headers that every later request must have.
pub async fn initialize(link: &Link) -> Result<Vec<(String, String)>, String> {
    let client = json!({"name": "whorl", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"protocolVersion": REVISION, "capabilities": {}, "clientInfo": client});
    let (result, reply) = request(link, "initialize", hello).await?;
    let revision =
        text(&result, "protocolVersion").ok_or("it names no revision of the protocol")?;
    let session = reply.header(SESSION).map(|id| (SESSION.to_owned(), id));
    Ok(session
        .into_iter()
        .chain([("mcp-protocol-version".into(), revision.to_owned())])
        .collect())
}

pub async fn list(link: &Link) -> Result<Vec<Offer>, String> {
    post(
        link,
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    )
    .await?;
    let (mut offers, mut seen, mut parameters) = (Vec::new(), BTreeSet::new(), json!({}));
    while seen.len() < MOST_PAGES && offers.len() <= MOST_TOOLS {
        let (page, _) = request(link, "tools/list", parameters).await?;
        for tool in page
            .get("tools")
            .and_then(Value::as_array)
            .ok_or("it gave no list of tools")?
        {
            offers.push(Offer {
                name: text(tool, "name")
                    .ok_or("one of its tools has no name")?
                    .to_owned(),
                description: text(tool, "description").map(str::to_owned),
                parameters: tool
                    .get("inputSchema")
                    .unwrap_or(&json!({"type": "object"}))
                    .to_string(),
            });
        }
        let Some(cursor) = text(&page, "nextCursor").filter(|cursor| !cursor.is_empty()) else {
            return Ok(offers);
        };
        if !seen.insert(cursor.to_owned()) {
            return Err("it returns the same cursor again, so its list would never end".into());
        }
        parameters = json!({"cursor": cursor});
    }
    Err(format!(
        "it has more than {MOST_PAGES} pages or {MOST_TOOLS} tools"
    ))
}

pub async fn call(
    link: &Link,
    tool: &str,
    arguments: Map<String, Value>,
) -> Result<String, String> {
    let (result, _) = request(
        link,
        "tools/call",
        json!({"name": tool, "arguments": arguments}),
    )
    .await?;
    let part = |part: &Value| {
        let shown = text(part, "text")
            .or_else(|| text(part.get("resource")?, "text"))
            .or(text(part, "uri"));
        shown.map_or_else(
            || format!("[{} left out]", text(part, "type").unwrap_or("content")),
            str::to_owned,
        )
    };
    let parts: Vec<_> = result
        .get("content")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .map(part)
        .collect();
    let structured = result.get("structuredContent").filter(|_| parts.is_empty());
    let output = structured.map_or_else(|| parts.join("\n"), Value::to_string);
    if result.get("isError") == Some(&Value::Bool(true)) {
        Err(output)
    } else {
        Ok(output)
    }
}

async fn post(link: &Link, message: Value) -> Result<Box<dyn Response>, String> {
    let accept = (
        "accept".to_owned(),
        "application/json, text/event-stream".to_owned(),
    );
    let link = Link {
        headers: [link.headers.as_slice(), &[accept]].concat(),
        ..*link
    };
    let reply = link.send(Method::POST, "", message.to_string()).await?;
    if reply.is_success() {
        Ok(reply)
    } else {
        Err(format!("it answered {}", reply.status()))
    }
}

async fn request(
    link: &Link,
    method: &str,
    parameters: Value,
) -> Result<(Value, Box<dyn Response>), String> {
    let id = hex::encode(link.gateway.system.random_bytes(8));
    let mut reply = post(
        link,
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters}),
    )
    .await?;
    let mut response = response(&mut reply, &id).await?;
    match response.get_mut("result") {
        Some(result) => Ok((result.take(), reply)),
        None => Err(response
            .get("error")
            .and_then(|error| text(error, "message"))
            .unwrap_or("it failed")
            .to_owned()),
    }
}

/// In a stream, notifications may come before it, and the stream may stay open after it.
async fn response(reply: &mut Box<dyn Response>, id: &str) -> Result<Value, String> {
    let too_large = || format!("its answer is larger than {} MiB", LARGEST_REPLY >> 20);
    let read = |json: &[u8]| {
        serde_json::from_slice(json)
            .ok()
            .filter(|it| text(it, "id") == Some(id))
    };
    if !reply
        .header("content-type")
        .is_some_and(|kind| kind.starts_with("text/event-stream"))
    {
        let body = reply.read_up_to(LARGEST_REPLY).await;
        if body.len() > LARGEST_REPLY {
            return Err(too_large());
        }
        return read(&body).ok_or("it does not speak MCP".into());
    }
    let (mut events, mut received) = (sse::Reader::default(), 0);
    while let Some(bytes) = reply.next().await {
        received += bytes.len();
        let mut bytes = Some(bytes.as_slice())
            .filter(|_| received <= LARGEST_REPLY)
            .ok_or_else(too_large)?;
        while let Some(frame) = events.next(&mut bytes).map_err(|_| too_large())? {
            if let Some(response) = read(frame.data.as_bytes()) {
                return Ok(response);
            }
        }
    }
    Err("its stream ended without an answer".into())
}

fn text<'a>(object: &'a Value, field: &str) -> Option<&'a str> {
    object.get(field)?.as_str()
}
