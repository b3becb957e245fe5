//! A reply, whole or streamed.

use futures::future::LocalBoxFuture;
use serde_json::Value;
use spin_sdk::wasip3::http::types::{ErrorCode, Fields, Response};
use spin_sdk::wasip3::{wit_future, wit_stream};
use wit_bindgen::{FutureWriter, StreamWriter};

use crate::events::{EventSink, LastEvents, Stop};

pub type Headers = Vec<(String, String)>;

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
    let (ending, trailers) = wit_future::new(|| Ok(None));
    // Before anything can fail, since `write` also gives back what the request holds.
    wit_bindgen::spawn(async { write(BodyWriter { bytes, ending }).await });
    let headers = Fields::from_list(&headers).map_err(|_| ErrorCode::InternalError(None))?;
    let (response, _sent) = Response::new(headers, (!head_only).then_some(contents), trailers);
    response.set_status_code(status).map_err(|()| ErrorCode::InternalError(None))?;
    Ok(response)
}

/// Dropping it ends the body.
pub struct BodyWriter {
    bytes: StreamWriter<u8>,
    ending: FutureWriter<Result<Option<Fields>, ErrorCode>>,
}

impl BodyWriter {
    /// False if the client has left.
    pub async fn write_all(&mut self, bytes: Vec<u8>) -> bool {
        self.bytes.write_all(bytes).await.is_empty()
    }

    /// Breaks the connection, so that the client cannot take what it has for the whole.
    pub fn abort(self) {
        let Self { ending, .. } = self;
        wit_bindgen::spawn(async { _ = ending.write(Err(ErrorCode::ConnectionWriteTimeout)).await });
    }
}
