//! An error in the form that each protocol's SDKs expect.

use serde_json::{Value, json};
use whorl_protocol::sse::Frame;
use whorl_types::calls::Protocol;

use crate::error::ApiError;
use crate::reply::Reply;
use crate::request::Request;
use crate::view;

pub fn reply(request: &Request, error: ApiError) -> Reply {
    let body = if request.speaks_anthropic() {
        view::joined(anthropic(&error), json!({"request_id": request.trace_id}))
    } else {
        json!({"error": error.object()})
    };
    let mut reply = Reply {
        status: error.status,
        ..Reply::ok(&body)
    };
    reply.headers.extend(error.headers);
    reply
}

/// The last event of a stream that fails after `sent` others.
pub fn event(protocol: Protocol, error: &ApiError, sent: u32) -> String {
    let nested = json!({"error": error.object()});
    let frame = match protocol {
        Protocol::Messages => Frame::typed(&anthropic(error)),
        // The API's own event is flat, and OpenAI's SDKs raise only on a nested error. This is
        // both.
        Protocol::Responses => {
            let flat = json!({
                "type": "error",
                "code": error.code,
                "message": error.message,
                "param": null,
                "sequence_number": sent,
            });
            Frame::typed(&view::joined(flat, nested))
        }
        _ => Frame::data(nested.to_string()),
    };
    frame.to_string()
}

fn anthropic(error: &ApiError) -> Value {
    let kind = match error.status {
        413 => "request_too_large",
        429 => "rate_limit_error",
        504 => "timeout_error",
        _ => error.kind(),
    };
    json!({"type": "error", "error": view::joined(error.object(), json!({"type": kind}))})
}
