//! What a model answers.

use serde::{Deserialize, Serialize};
use whorl_types::common::Tokens;

use super::Seal;
use crate::prepare::Tier;

/// One step of a reply. A whole reply reads as the same events as a streamed one.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// More of the answer.
    Text(String),
    /// More of the model's reason for not answering.
    Refusal(String),
    /// More of the model's reasoning.
    Reasoning(String),
    /// Ends the reasoning before it, or stands for reasoning that is hidden.
    Seal(Seal),
    /// The start of a tool call.
    ToolCall {
        /// The provider's id for the call.
        id: String,
        /// The tool's name.
        name: String,
    },
    /// `call` counts the reply's tool calls from 0.
    Arguments {
        /// Counts the reply's tool calls from 0.
        call: usize,
        /// A piece of JSON text, cut anywhere.
        json: String,
    },
}

/// Why a model stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finish {
    /// It was done, or wrote a stop sequence.
    #[default]
    Stop,
    /// It reached the output limit.
    Length,
    /// It waits for the results of tools.
    ToolCalls,
    /// The provider's own filter stopped it.
    ContentFilter,
}

impl Finish {
    /// As OpenAI's chat API names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stop => "stop",
            Self::Length => "length",
            Self::ToolCalls => "tool_calls",
            Self::ContentFilter => "content_filter",
        }
    }
}

/// All that a provider reports and that bears on the price.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metered {
    /// The provider's counts.
    pub tokens: Tokens,
    /// The part of `tokens.output` that is reasoning.
    pub reasoning: u64,
    /// The part of `tokens.cache_write` that is kept longer, at a higher price.
    pub long_cache_write: u64,
    /// The part of `tokens.input` that is audio.
    pub audio_input: u64,
    /// The part of `tokens.output` that is audio.
    pub audio_output: u64,
    /// The part of `tokens.input` that an image model has read.
    pub image_input: u64,
    /// The part of `tokens.output` that is images.
    pub image_output: u64,
    /// Absent if the provider does not say.
    pub web_searches: Option<u64>,
    /// The tiers that served.
    pub tiers: Vec<Tier>,
    /// The passes of the model that `tokens` sums, where the provider lists them.
    pub iterations: Vec<Metered>,
}

/// What a reply has said so far besides its content.
#[derive(Debug, Default)]
pub struct Progress {
    /// The provider's id for the reply.
    pub id: String,
    /// The model that the provider says has answered.
    pub model: String,
    /// The provider's latest count, if it has sent one.
    pub metered: Option<Metered>,
    /// `metered` covers the whole reply, not only its beginning.
    pub metered_is_final: bool,
    /// Why the model has stopped, once it has.
    pub finish: Option<Finish>,
    /// The stop sequence that it wrote, if the provider names it.
    pub stop_sequence: Option<String>,
    /// The protocol's last event has come.
    pub closed: bool,
    /// The provider has said that its output broke the schema, and must be discarded.
    pub is_void: bool,
    /// It holds something that events cannot express, such as a citation or a second choice.
    pub has_extras: bool,
    /// The model has reasoned, and may have shown only a summary of it.
    pub has_reasoned: bool,
    /// Bytes and pieces of output, with those that events cannot express.
    pub output_bytes: u64,
    /// How many events have carried output.
    pub output_pieces: u64,
}

impl Progress {
    pub(crate) fn count_output(&mut self, bytes: usize) {
        self.output_bytes += bytes as u64;
        self.output_pieces += 1;
    }

    pub(crate) fn count_extra(&mut self, bytes: usize) {
        self.has_extras = true;
        self.count_output(bytes);
    }

    pub(crate) fn identify(&mut self, id: Option<&str>, model: Option<&str>) {
        for (known, given) in [(&mut self.id, id), (&mut self.model, model)] {
            if let Some(given) = given.filter(|given| !given.is_empty() && given != known) {
                given.clone_into(known);
            }
        }
    }
}
