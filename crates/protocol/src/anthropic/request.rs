//! The body of a streamed `POST /v1/messages`.

use serde_json::{Value, json};

use crate::neutral::Request;

/// The later version refuses a temperature on every model.
pub const VERSION: &str = "2023-06-01";

pub fn encode(request: &Request, model: &str) -> Value {
    crate::neutral::without_nulls(json!({
        "model": model,
        "max_tokens": request.max_tokens,
        "system": request.system,
        "messages": [{"role": "user", "content": request.user}],
        "temperature": request.temperature,
        "stop_sequences": (!request.stop.is_empty()).then_some(&request.stop),
        "stream": true,
    }))
}
