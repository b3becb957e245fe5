//! An upstream for load: it reads each request whole, answers at once, and keeps only a count.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};

use crate::{provider, scripts};

pub const CHAT: &str = "/v1/chat/completions";
pub const SENTENCE: &str = "Refunds take thirty days to arrive. ";
pub const USAGE: (u64, u64) = (300, 8);
pub const TOKENS_A_CALL: u64 = USAGE.0 + USAGE.1;

pub fn chat(kilobytes: usize, stream: bool) -> Value {
    let text = SENTENCE.repeat(kilobytes * 1000 / SENTENCE.len());
    json!({"model": "small", "max_tokens": 64, "messages": [{"role": "user", "content": text}], "stream": stream})
}

pub struct Upstream {
    /// Without a path.
    pub url: String,
    calls: Arc<AtomicU64>,
}

impl Upstream {
    pub async fn start() -> Self {
        let answer = "Refunds take thirty days [S1].";
        let whole = json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "small",
            "choices": [{"index": 0, "message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": USAGE.0, "completion_tokens": USAGE.1, "total_tokens": TOKENS_A_CALL},
        });
        let replies = [
            ("application/json", Bytes::from(whole.to_string())),
            (
                "text/event-stream",
                Bytes::from(scripts::openai(&[answer], USAGE).concat()),
            ),
        ];
        let calls = Arc::new(AtomicU64::new(0));
        let count = Arc::clone(&calls);
        let url = provider::serve(move |request| {
            let (replies, count) = (replies.clone(), Arc::clone(&count));
            async move {
                let body = request.into_body().collect().await?.to_bytes();
                let text = String::from_utf8_lossy(&body);
                let is_stream =
                    text.contains("\"stream\":true") || text.contains("\"stream\": true");
                let (kind, reply) = replies[usize::from(is_stream)].clone();
                count.fetch_add(1, Ordering::Relaxed);
                let body = Full::new(reply)
                    .map_err(|never| match never {})
                    .boxed_unsync();
                Ok(http::Response::builder()
                    .header("content-type", kind)
                    .body(body)
                    .unwrap())
            }
        });
        Self {
            url: url.await,
            calls,
        }
    }

    pub fn calls(&self) -> u64 {
        self.calls.load(Ordering::Relaxed)
    }

    /// With a cap and a rate limit that are checked on each call, and never reached.
    pub fn config(&self) -> String {
        format!(
            r#"providers.instant = {{ kind = "openai_compat", endpoint = "{}/v1" }}
               models.small = {{ provider = "instant", price = {{ input = 1 }} }}
               limits = {{ daily_tokens = 1_000_000_000_000, requests_per_minute = 1_000_000 }}"#,
            self.url
        )
    }
}
