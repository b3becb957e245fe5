//! JSON-RPC over streamable HTTP.

use std::fmt;

use serde_json::{Value, json};
use whorl_protocol::sse;

use crate::tools::link::Link;
use crate::transport::{Method, Response, SendError};

const LARGEST_REPLY: usize = 8 << 20;
const LARGEST_REFUSAL: usize = 8 << 10;

/// Why a request has no result.
pub enum Failure {
    /// It did not reach the server.
    Unreachable(SendError),
    /// The server turned it away with this status, perhaps with a reason.
    Refused(u16, Option<String>),
    /// The server answered with an error.
    Error(String),
    /// It may have had its effect, and no answer can be read.
    Unanswered(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreachable(error) => error.fmt(f),
            Self::Refused(status, None) => write!(f, "it answered {status}"),
            Self::Refused(status, Some(why)) => write!(f, "it answered {status}: {why}"),
            Self::Error(why) | Self::Unanswered(why) => f.write_str(why),
        }
    }
}

impl From<&str> for Failure {
    fn from(why: &str) -> Self {
        Self::Unanswered(why.to_owned())
    }
}

pub async fn post(link: &Link, message: Value) -> Result<Box<dyn Response>, Failure> {
    let accept = (
        "accept".into(),
        "application/json, text/event-stream".into(),
    );
    let link = link.with_headers([accept]);
    let mut reply = match link.send(Method::POST, "", message.to_string()).await {
        Ok(reply) => reply,
        Err(error @ SendError::Dropped) => return Err(Failure::Unanswered(error.to_string())),
        Err(error) => return Err(Failure::Unreachable(error)),
    };
    if reply.is_success() {
        return Ok(reply);
    }
    let body = serde_json::from_slice(&reply.read_up_to(LARGEST_REFUSAL).await);
    let why = error_message(&body.unwrap_or_default());
    Err(Failure::Refused(reply.status(), why))
}

/// Returns the result, and the reply for the sake of its headers.
pub async fn request(
    link: &Link,
    method: &str,
    parameters: Value,
) -> Result<(Value, Box<dyn Response>), Failure> {
    let id = hex::encode(link.gateway.system.random_bytes(8));
    let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters});
    let mut reply = post(link, message).await?;
    let mut response = response(&mut reply, &id)
        .await
        .map_err(Failure::Unanswered)?;
    match response.get_mut("result") {
        Some(result) => Ok((result.take(), reply)),
        None => Err(Failure::Error(
            error_message(&response).unwrap_or("it failed".into()),
        )),
    }
}

fn error_message(response: &Value) -> Option<String> {
    text(response.get("error")?, "message").map(str::to_owned)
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

pub fn text<'a>(object: &'a Value, field: &str) -> Option<&'a str> {
    object.get(field)?.as_str()
}
