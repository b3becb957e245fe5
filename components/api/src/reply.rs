//! A reply, whole or streamed.

use std::pin::{Pin, pin};
use std::time::Duration;

use futures::future::{Either, LocalBoxFuture, select};
use serde_json::Value;
use spin_sdk::wasip3::http::types::{ErrorCode, Fields, Response};
use spin_sdk::wasip3::{wit_future, wit_stream};
use whorl_protocol::sse;
use wit_bindgen::{StreamReader, StreamWriter};

const PING_INTERVAL: Duration = Duration::from_secs(1);
/// A client that leaves one write unread for this many intervals has left. It would else keep its slot for ever.
const PATIENCE: u32 = 60;

pub type Headers = Vec<(String, String)>;

/// The last events of a stream that has succeeded, or of one that has failed.
pub type LastEvents = Result<String, String>;

pub struct Reply {
    pub status: u16,
    pub headers: Headers,
    pub body: Body,
}

pub enum Body {
    Whole(Vec<u8>),
    Events(Stop, WriteEvents),
}

type WriteEvents = Box<dyn FnOnce(&mut EventSink) -> LocalBoxFuture<'_, LastEvents>>;

impl Reply {
    pub fn whole(status: u16, headers: Headers, bytes: Vec<u8>) -> Self {
        Self { status, headers, body: Body::Whole(bytes) }
    }

    pub fn empty() -> Self {
        Self::whole(204, Vec::new(), Vec::new())
    }

    pub fn typed(content_type: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::whole(200, Vec::new(), bytes.into()).header("content-type", content_type)
    }

    pub fn json_text(body: String) -> Self {
        Self::typed("application/json", body)
    }

    pub fn ok(body: &Value) -> Self {
        Self::json_text(body.to_string())
    }

    /// Server-sent events. `write` runs to its end even if the client leaves, which closes `stop`.
    pub fn events(stop: Stop, write: impl AsyncFnOnce(&mut EventSink) -> LastEvents + 'static) -> Self {
        Self { status: 200, headers: Vec::new(), body: Body::Events(stop, Box::new(|sink| Box::pin(write(sink)))) }
            .header("content-type", "text/event-stream")
            .header("x-accel-buffering", "no")
    }

    #[must_use]
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

/// `write` goes on after the head has been returned.
pub fn send(
    status: u16,
    headers: Headers,
    head_only: bool,
    write: impl AsyncFnOnce(BodyWriter) + 'static,
) -> Result<Response, ErrorCode> {
    let headers: Vec<_> = headers.into_iter().map(|(name, value)| (name, value.into_bytes())).collect();
    let (bytes, contents) = wit_stream::new();
    let (no_trailers, trailers) = wit_future::new(|| Ok(None));
    // Before anything can fail, since `write` also gives back what the request holds.
    wit_bindgen::spawn(async { write(BodyWriter { bytes, _no_trailers: no_trailers }).await });
    let headers = Fields::from_list(&headers).map_err(|_| ErrorCode::InternalError(None))?;
    let (response, _sent) = Response::new(headers, (!head_only).then_some(contents), trailers);
    response.set_status_code(status).map_err(|()| ErrorCode::InternalError(None))?;
    Ok(response)
}

/// Dropping it ends the body.
pub struct BodyWriter {
    bytes: StreamWriter<u8>,
    _no_trailers: wit_bindgen::FutureWriter<Result<Option<Fields>, ErrorCode>>,
}

impl BodyWriter {
    /// False if the client has left.
    pub async fn write_all(&mut self, bytes: Vec<u8>) -> bool {
        self.bytes.write_all(bytes).await.is_empty()
    }
}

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
    Box::pin(whorl_guest::sleep(PING_INTERVAL))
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
        if !self.is_taken(bytes).await {
            self.writer = None;
            self.stop.take_if(|_| self.recording.is_none());
        }
    }

    async fn is_taken(&mut self, bytes: Vec<u8>) -> bool {
        let Some(writer) = &mut self.writer else { return false };
        let mut write = pin!(writer.write_all(bytes));
        for _ in 0..PATIENCE {
            if let Either::Left((is_taken, _)) = select(write.as_mut(), self.tick.as_mut()).await {
                return is_taken;
            }
            self.tick = tick();
        }
        false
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
