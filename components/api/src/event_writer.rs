//! Writes server-sent events to a client, and notices one that leaves or stops reading.

use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, LocalBoxFuture, select};
use whorl_guest::WASI;
use whorl_protocol::sse;

use crate::events::{Events, LastEvents, Output};
use crate::response::BodyWriter;

const PING_INTERVAL: Duration = Duration::from_secs(1);

/// A client that leaves one write unread for this many intervals has left. It would else keep its
/// slot for ever.
const PATIENCE: u32 = 60;

pub struct EventWriter {
    events: Events,
    /// Absent once the client has left.
    writer: Option<BodyWriter>,
    /// While there is one, the work goes on without its client, who will ask for it again.
    recording: Option<Recording>,
    /// Outlives each wait, so that a busy stream does not pay for a new timer with every event.
    tick: LocalBoxFuture<'static, ()>,
    /// A large event arrives in several reads, and a ping between them would break it.
    is_between_events: bool,
}

/// Holds all events, or else more than `limit` bytes of them.
struct Recording {
    bytes: Vec<u8>,
    limit: usize,
}

impl EventWriter {
    pub fn new(events: Events, writer: BodyWriter, record_up_to: Option<usize>) -> Self {
        let recording = record_up_to.map(|limit| Recording {
            bytes: Vec::new(),
            limit,
        });
        Self {
            events,
            writer: Some(writer),
            recording,
            tick: WASI.sleep(PING_INTERVAL),
            is_between_events: true,
        }
    }

    pub fn recording(&self) -> &[u8] {
        self.recording
            .as_ref()
            .map_or(&[], |recording| &recording.bytes)
    }

    /// Writes all but the last events, and returns those. It pings while there are none, since a
    /// host notices a disconnect only when it writes.
    pub async fn write_until_last(&mut self) -> LastEvents {
        loop {
            let output = match select(self.events.next(), self.tick.as_mut()).await {
                Either::Left((output, _)) => Some(output),
                Either::Right(_) => None,
            };
            match output {
                Some(Output::Last(last)) => return last,
                Some(Output::More(events)) => self.send(events).await,
                None => self.ping().await,
            }
        }
    }

    pub async fn send(&mut self, events: Vec<u8>) {
        self.is_between_events = events.ends_with(b"\n\n");
        if let Some(recording) = self
            .recording
            .as_mut()
            .filter(|recording| recording.bytes.len() <= recording.limit)
        {
            recording.bytes.extend(&events);
        }
        self.write(events).await;
    }

    async fn ping(&mut self) {
        self.tick = WASI.sleep(PING_INTERVAL);
        if self.is_between_events {
            self.write(sse::PING.into()).await;
        }
    }

    async fn write(&mut self, bytes: Vec<u8>) {
        match self.try_write(bytes).await {
            Written::Taken => return,
            Written::ClientLeft => self.writer = None,
            Written::NeverRead => self.writer.take().into_iter().for_each(BodyWriter::abort),
        }
        if self.recording.is_none() {
            self.events.stop();
        }
    }

    async fn try_write(&mut self, bytes: Vec<u8>) -> Written {
        let Some(writer) = &mut self.writer else {
            return Written::ClientLeft;
        };
        let mut write = pin!(writer.write_all(bytes));
        for _ in 0..PATIENCE {
            if let Either::Left((is_taken, _)) = select(write.as_mut(), self.tick.as_mut()).await {
                return if is_taken {
                    Written::Taken
                } else {
                    Written::ClientLeft
                };
            }
            self.tick = WASI.sleep(PING_INTERVAL);
        }
        Written::NeverRead
    }
}

enum Written {
    Taken,
    ClientLeft,
    NeverRead,
}
