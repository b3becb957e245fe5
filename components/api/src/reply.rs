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

pub struct Reply {
    pub status: u16,
    headers: Vec<(String, Vec<u8>)>,
    body: Body,
}

enum Body {
    Whole(Vec<u8>),
    Streamed(Box<dyn FnOnce(StreamWriter<u8>) -> LocalBoxFuture<'static, ()>>),
}

impl Reply {
    pub fn json(status: u16, body: &Value) -> Self {
        Self::json_text(status, body.to_string())
    }

    pub fn json_text(status: u16, body: String) -> Self {
        Self::whole(status, "application/json", body.into_bytes())
    }

    pub fn whole(status: u16, content_type: &str, bytes: Vec<u8>) -> Self {
        // With a length, head and body leave together. Chunked, the body waits 44 ms for an ACK on Spin.
        let length = bytes.len();
        Self { status, headers: Vec::new(), body: Body::Whole(bytes) }
            .header("content-type", content_type)
            .header("content-length", length)
    }

    pub fn ok(body: &Value) -> Self {
        Self::json(200, body)
    }

    /// Server-sent events. `write` runs to its end even if the client leaves, which closes `stop`.
    pub fn events(stop: Stop, write: impl AsyncFnOnce(EventSink) + 'static) -> Self {
        let start = |writer| -> LocalBoxFuture<'static, ()> {
            Box::pin(async {
                write(EventSink { open: Some((writer, stop)), tick: tick(), is_between_events: true }).await
            })
        };
        Self { status: 200, headers: Vec::new(), body: Body::Streamed(Box::new(start)) }
            .header("content-type", "text/event-stream")
            .header("x-accel-buffering", "no")
    }

    #[must_use]
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string().into_bytes()));
        self
    }

    /// Call it last in a request: a spawned task first runs when its spawner returns.
    pub fn send(self, head_only: bool) -> Result<Response, ErrorCode> {
        let headers = Fields::from_list(&self.headers).map_err(|_| ErrorCode::InternalError(None))?;
        let (mut writer, contents) = wit_stream::new();
        let (no_trailers, trailers) = wit_future::new(|| Ok(None));
        let (response, _sent) = Response::new(headers, (!head_only).then_some(contents), trailers);
        response.set_status_code(self.status).map_err(|()| ErrorCode::InternalError(None))?;
        wit_bindgen::spawn(async move {
            match self.body {
                Body::Whole(bytes) => drop(writer.write_all(bytes).await),
                Body::Streamed(write) => write(writer).await,
            }
            drop(no_trailers);
        });
        Ok(response)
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
    open: Option<(StreamWriter<u8>, Stop)>,
    /// Outlives each wait, so that a busy stream does not pay for a new timer with every event.
    tick: Pin<Box<dyn Future<Output = ()>>>,
    /// A large event arrives in several reads, and a ping between them would break it.
    is_between_events: bool,
}

fn tick() -> Pin<Box<dyn Future<Output = ()>>> {
    Box::pin(whorl_guest::sleep(PING_INTERVAL))
}

impl EventSink {
    pub async fn send(&mut self, frames: impl Into<Vec<u8>>) {
        let frames = frames.into();
        self.is_between_events = frames.ends_with(b"\n\n");
        if let Some((writer, _)) = &mut self.open
            && !writer.write_all(frames).await.is_empty()
        {
            self.open = None;
        }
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
                self.send(sse::PING).await;
            }
        }
    }
}
