//! A reply, whole or streamed.

use serde_json::Value;

use crate::events::{EventSink, Events, LastEvents, Stop};

pub type Headers = Vec<(String, String)>;

pub struct Reply {
    pub status: u16,
    pub headers: Headers,
    pub body: Body,
}

pub enum Body {
    Whole(Vec<u8>),
    /// The first events may wait a moment for those that follow.
    Events(Events),
    /// A provider's events, each of which leaves at once.
    Relayed(Events),
}

impl Reply {
    pub fn whole(status: u16, headers: Headers, bytes: Vec<u8>) -> Self {
        Self {
            status,
            headers,
            body: Body::Whole(bytes),
        }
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

    /// Server-sent events of Whorl's own.
    pub fn events(
        stop: Stop,
        write: impl AsyncFnOnce(&mut EventSink) -> LastEvents + 'static,
    ) -> Self {
        Self::streamed(Body::Events(Events::new(stop, write)))
    }

    pub fn streamed(body: Body) -> Self {
        Self {
            status: 200,
            headers: Vec::new(),
            body,
        }
        .header("content-type", "text/event-stream")
        .header("x-accel-buffering", "no")
    }

    #[must_use]
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}
