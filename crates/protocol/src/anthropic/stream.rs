//! The events of a streamed message.

use serde::Deserialize;
use serde_json::Value;
use whorl_types::common::Tokens;

use crate::failure::Failure;
use crate::neutral::Finish;
use crate::stream::Progress;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Frame {
    MessageStart {
        message: Message,
    },
    ContentBlockDelta {
        delta: Delta,
    },
    MessageDelta {
        delta: Delta,
        usage: Option<Usage>,
    },
    MessageStop,
    Error {
        error: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Message {
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Delta {
    text: Option<String>,
    stop_reason: Option<String>,
}

/// Cumulative: a field that is present replaces its earlier value.
#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

impl Usage {
    fn update(self, progress: &mut Progress) {
        let tokens = progress.tokens.get_or_insert(Tokens::NONE);
        tokens.input = self.input_tokens.map_or(tokens.input, u64::from);
        tokens.cache_read = self.cache_read_input_tokens.map_or(tokens.cache_read, u64::from);
        tokens.cache_write = self.cache_creation_input_tokens.map_or(tokens.cache_write, u64::from);
        tokens.output = self.output_tokens.map_or(tokens.output, u64::from);
    }
}

/// The text of one event, if it has any.
pub(crate) fn decode(data: &str, progress: &mut Progress) -> Result<Option<String>, Failure> {
    match serde_json::from_str(data).map_err(Failure::unreadable)? {
        Frame::ContentBlockDelta { delta } => return Ok(delta.text),
        Frame::Error { error } => return Err(Failure::from_event(&error)),
        Frame::MessageStart { message } => message.usage.into_iter().for_each(|usage| usage.update(progress)),
        Frame::MessageDelta { delta, usage } => {
            progress.tokens_are_final |= usage.is_some();
            usage.into_iter().for_each(|usage| usage.update(progress));
            progress.finish = delta.stop_reason.map(|reason| match reason.as_str() {
                "max_tokens" | "model_context_window_exceeded" => Finish::Length,
                "refusal" => Finish::Refusal,
                _ => Finish::Stop,
            });
        }
        Frame::MessageStop => progress.closed = true,
        Frame::Other => {}
    }
    Ok(None)
}
