//! The chunks of a streamed chat completion.

use serde::Deserialize;
use serde_json::Value;
use whorl_types::common::Tokens;

use crate::failure::Failure;
use crate::neutral::Finish;
use crate::stream::Progress;

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Usage>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
struct Usage {
    prompt_tokens: u32,
    completion_tokens: u32,
    prompt_tokens_details: Option<PromptDetails>,
}

/// Parts of `prompt_tokens`.
#[derive(Default, Deserialize)]
struct PromptDetails {
    cached_tokens: Option<u32>,
    cache_write_tokens: Option<u32>,
}

impl Usage {
    fn tokens(self) -> Tokens {
        let details = self.prompt_tokens_details.unwrap_or_default();
        let cache_read = details.cached_tokens.map_or(0, u64::from);
        let cache_write = details.cache_write_tokens.map_or(0, u64::from);
        let input = u64::from(self.prompt_tokens).saturating_sub(cache_read + cache_write);
        Tokens { input, cache_read, cache_write, output: self.completion_tokens.into() }
    }
}

/// The text of one chunk, if it has any.
pub(crate) fn decode(data: &str, progress: &mut Progress) -> Result<Option<String>, Failure> {
    if data.trim() == "[DONE]" {
        progress.closed = true;
        return Ok(None);
    }
    let chunk: Chunk = serde_json::from_str(data).map_err(Failure::unreadable)?;
    let choice = chunk.choices.unwrap_or_default().into_iter().next();
    let (delta, reason) = choice.map_or((None, None), |choice| (choice.delta, choice.finish_reason));
    if let Some(reason) = reason {
        progress.finish = Some(match reason.as_str() {
            "length" => Finish::Length,
            "content_filter" => Finish::ContentFilter,
            _ => Finish::Stop,
        });
    }
    if let Some(usage) = chunk.usage {
        progress.tokens = Some(usage.tokens());
        progress.tokens_are_final = progress.finish.is_some();
    }
    match chunk.error {
        Some(error) => Err(Failure::from_event(&error)),
        None => Ok(delta.and_then(|delta| delta.content.or(delta.refusal))),
    }
}
