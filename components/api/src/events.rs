//! The sending end of server-sent events, which notices a client that leaves or stops reading.

use std::pin::{Pin, pin};
use std::time::Duration;

use futures::future::{Either, select};
use spin_sdk::wasip3::wit_stream;
use whorl_protocol::sse;
use wit_bindgen::{StreamReader, StreamWriter};

use crate::reply::BodyWriter;

const PING_INTERVAL: Duration = Duration::from_secs(1);
/// A client that leaves one write unread for this many intervals has left. It would else keep its slot for ever.
const PATIENCE: u32 = 60;

/// The last events of a stream that has succeeded, or of one that has failed.
pub type LastEvents = Result<String, String>;

/// The owner's end of a stop signal. Dropping it tells the callee that nobody waits any more.
pub struct Stop {
    _writer: StreamWriter<u8>,
}

impl Stop {
    pub fn new() -> (Self, StreamReader<u8>) {
        let (writer, signal) = wit_stream::new();
        (Self { _writer: writer }, signal)
    }
}

pub struct EventSink {
    /// Absent once the client has left.
    writer: Option<BodyWriter>,
    stop: Option<Stop>,
    /// While there is one, the work goes on without its client, who will ask for it again.
    recording: Option<Recording>,
    /// Outlives each wait, so that a busy stream does not pay for a new timer with every event.
    tick: Pin<Box<dyn Future<Output = ()>>>,
    /// A large event arrives in several reads, and a ping between them would break it.
    is_between_events: bool,
}

/// Holds all events, or else more than `limit` bytes of them.
struct Recording {
    bytes: Vec<u8>,
    limit: usize,
}

fn tick() -> Pin<Box<dyn Future<Output = ()>>> {
    whorl_guest::WASI.sleep(PING_INTERVAL)
}

impl EventSink {
    pub fn new(writer: BodyWriter, stop: Stop, record_up_to: Option<usize>) -> Self {
        let recording = record_up_to.map(|limit| Recording { bytes: Vec::new(), limit });
        Self { writer: Some(writer), stop: Some(stop), recording, tick: tick(), is_between_events: true }
    }

    pub fn recording(&self) -> &[u8] {
        self.recording.as_ref().map_or(&[], |recording| &recording.bytes)
    }

    pub async fn send(&mut self, frames: impl Into<Vec<u8>>) {
        let frames = frames.into();
        self.is_between_events = frames.ends_with(b"\n\n");
        if let Some(recording) = self.recording.as_mut().filter(|recording| recording.bytes.len() <= recording.limit) {
            recording.bytes.extend(&frames);
        }
        self.write(frames).await;
    }

    async fn write(&mut self, bytes: Vec<u8>) {
        match self.is_taken(bytes).await {
            Some(true) => return,
            Some(false) => self.writer = None,
            None => self.writer.take().into_iter().for_each(BodyWriter::abort),
        }
        self.stop.take_if(|_| self.recording.is_none());
    }

    /// Nothing if the client neither reads nor leaves.
    async fn is_taken(&mut self, bytes: Vec<u8>) -> Option<bool> {
        let Some(writer) = &mut self.writer else { return Some(false) };
        let mut write = pin!(writer.write_all(bytes));
        for _ in 0..PATIENCE {
            if let Either::Left((is_taken, _)) = select(write.as_mut(), self.tick.as_mut()).await {
                return Some(is_taken);
            }
            self.tick = tick();
        }
        None
    }

    /// Waits for `work`, pinging meanwhile: a host notices a disconnect only when it writes.
    pub async fn pinging<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            if let Either::Left((result, _)) = select(work.as_mut(), self.tick.as_mut()).await {
                return result;
            }
            self.tick = tick();
            if self.is_between_events {
                self.write(sse::PING.into()).await;
            }
        }
    }
}
