//! The two sides of a relay: what reads a provider's reply, and what writes a client's.

use serde_json::Value;
use whorl_types::common::Fault;

use crate::failure::Failure;
use crate::neutral::{Event, Finish, Metered, Part, Progress, Step, Transcript};
use crate::sse::Frame;

pub(crate) trait Read {
    fn whole(
        &mut self,
        reply: &mut Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure>;

    fn frame(
        &mut self,
        _: &mut Value,
        _: &mut Progress,
        _: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        Err(Failure::new(
            Fault::Malformed,
            "it streamed a reply that has no streamed form",
        ))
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
