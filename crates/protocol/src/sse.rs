//! Server-sent events.

use std::fmt;
use std::num::NonZeroUsize;

use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use crate::failure::Failure;
use crate::json::Json;

/// A comment, which clients skip. Writing it is how a server learns that its client has left.
pub const PING: &str = ": ping\n\n";

const LARGEST_EVENT: NonZeroUsize = NonZeroUsize::new(16 << 20).unwrap();

/// One event. It displays as it goes on the wire.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Its `event` field.
    pub name: Option<String>,
    /// Its `data` field.
    pub data: String,
}

impl Frame {
    /// An event without a name.
    pub fn data(data: String) -> Self {
        Self { name: None, data }
    }

    /// An event with a name and JSON.
    pub fn named(name: &str, data: &Value) -> Self {
        Self {
            name: Some(name.to_owned()),
            data: data.to_string(),
        }
    }

    /// Named after its `type` field.
    pub fn typed(data: &Value) -> Self {
        Self::named(data.kind(), data)
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name
            .iter()
            .try_for_each(|name| writeln!(f, "event: {name}"))?;
        self.data
            .split('\n')
            .try_for_each(|line| writeln!(f, "data: {line}"))?;
        writeln!(f)
    }
}

/// Finds the events in bytes that are cut anywhere.
pub struct Reader(SseDecoder);

impl Default for Reader {
    fn default() -> Self {
        Self(SseDecoder::with_limit(LARGEST_EVENT))
    }
}

impl Reader {
    /// The next complete event, taken from the front of `bytes`.
    pub fn next(&mut self, bytes: &mut &[u8]) -> Result<Option<Frame>, Failure> {
        while let Some(event) = self.0.next(bytes) {
            match event {
                Ok(SseEvent::Message(event)) if !event.data.trim().is_empty() => {
                    let name = (event.event != "message").then(|| event.event.into_owned());
                    return Ok(Some(Frame {
                        name,
                        data: event.data,
                    }));
                }
                Ok(_) => {}
                Err(_) => return Err(Failure::too_large("an event is larger than 16 MiB")),
            }
        }
        Ok(None)
    }
}
