//! The two sides of a relay: what reads a provider's reply, and what writes a client's.

use serde_json::Value;
use whorl_types::common::Fault;

use crate::failure::Failure;
use crate::neutral::{self, Event, Finish, Metered, Part, Progress, Step, Transcript};
use crate::prepare::{Api, Client};
use crate::sse::Frame;
use crate::{Dialect, chat, messages, responses, scoring};

pub(crate) trait Read {
    fn whole(&mut self, reply: &mut Value, progress: &mut Progress, events: &mut Vec<Event>) -> Result<(), Failure>;

    fn frame(&mut self, _: &mut Value, _: &mut Progress, _: &mut Vec<Event>) -> Result<(), Failure> {
        Err(Failure::new(Fault::Malformed, "it streamed a reply that has no streamed form"))
    }

    /// Whether the JSON that was last read had to be mended, and so must be written anew.
    fn take_repaired(&mut self) -> bool {
        false
    }

    fn end(&mut self, _: &mut Progress, _: &mut Vec<Event>) {}
}

pub(crate) trait Write {
    fn start(&mut self, reply: &Reply) -> Vec<Frame>;
    fn step(&mut self, step: &Step, part: &Part, reply: &Reply) -> Vec<Frame>;
    fn end(&mut self, reply: &Reply) -> Vec<Frame>;
    fn whole(&mut self, reply: &Reply) -> Value;
}

/// A reply so far, as a writer sees it.
pub(crate) struct Reply<'a> {
    pub transcript: &'a Transcript,
    pub progress: &'a Progress,
    pub metered: &'a Metered,
    /// Unique to the call, for ids that the provider did not give.
    pub seed: &'a str,
    /// Seconds since the Unix epoch.
    pub created: i64,
}

impl Reply<'_> {
    pub fn finish(&self) -> Finish {
        self.progress.finish.unwrap_or_default()
    }
}

pub(super) fn reader(api: Api, seed: &str) -> Box<dyn Read> {
    match api {
        Api::Talk(Dialect::Chat) => Box::new(chat::read_reply::Reader::new(seed)),
        Api::Talk(Dialect::Responses) => Box::new(responses::read_reply::Reader::default()),
        Api::Talk(Dialect::Messages) => Box::new(messages::read_reply::Reader::default()),
        // For embeddings it only refuses a stream: the relay reads their bytes without building a tree.
        Api::Scoring(_) | Api::Embeddings { .. } => Box::new(scoring::Reader),
        Api::CountTokens => Box::new(messages::read_reply::CountReader),
    }
}

pub(super) fn writer(client: &Client) -> Box<dyn Write> {
    match client.dialect {
        Some(Dialect::Chat) => Box::new(chat::write_reply::Writer { include_usage: client.include_usage }),
        Some(Dialect::Responses) => Box::new(responses::write_reply::Writer::new(client.echo.clone())),
        Some(Dialect::Messages) => Box::new(messages::write_reply::Writer),
        None => Box::new(neutral::Writer),
    }
}
