//! The body of a streamed `POST /chat/completions`.

use serde_json::{Value, json};
use whorl_types::settings::ProviderKind;

use crate::neutral::Request;

pub fn encode(request: &Request, model: &str, kind: ProviderKind) -> Value {
    // OpenAI's reasoning models refuse the old name, and Ollama ignores the new one.
    let limit = if kind == ProviderKind::Openai { "max_completion_tokens" } else { "max_tokens" };
    crate::neutral::without_nulls(json!({
        "model": model,
        "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}],
        limit: request.max_tokens,
        "temperature": request.temperature,
        "stop": (!request.stop.is_empty()).then_some(&request.stop),
        "stream": true,
        "stream_options": {"include_usage": true},
    }))
}
