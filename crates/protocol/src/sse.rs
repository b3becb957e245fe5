//! Server-sent events.

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};
use whorl_types::common::Fault;

use crate::failure::Failure;

/// A comment, which clients skip. Writing it is how a server learns that its client has left.
pub const PING: &str = ": ping\n\n";

const LARGEST_EVENT: NonZeroUsize = NonZeroUsize::new(16 << 20).unwrap();

/// A named event. `data` is JSON, and so holds no line break.
pub fn event(name: &str, data: &serde_json::Value) -> String {
    format!("event: {name}\ndata: {data}\n\n")
}

/// Finds the events in bytes that are cut anywhere.
pub struct Reader(SseDecoder);

impl Default for Reader {
    fn default() -> Self {
        Self(SseDecoder::with_limit(LARGEST_EVENT))
    }
}

impl Reader {
    /// The data of the next complete event, taken from the front of `bytes`.
    pub fn next(&mut self, bytes: &mut &[u8]) -> Result<Option<String>, Failure> {
        while let Some(event) = self.0.next(bytes) {
            match event {
                Ok(SseEvent::Message(message)) => return Ok(Some(message.data)),
                Ok(SseEvent::Retry(_)) => {}
                Err(_) => return Err(Failure::new(Fault::Malformed, "an event is larger than 16 MiB")),
            }
        }
        Ok(None)
    }
}
