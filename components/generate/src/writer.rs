//! Passes an answer on as it is written, and keeps it for checking.

use whorl_guest::streams::{Sink, Source};
use whorl_protocol::neutral::{Event, Finish};
use whorl_types::calls::Outcome;
use whorl_types::common::Usage;
use wit_bindgen::FutureReader;

use crate::prompt;

pub enum Writer {
    /// The whole answer is known without a provider.
    Ready {
        parts: Vec<String>,
        finish: Finish,
    },
    Model {
        body: Source<u8>,
        outcome: FutureReader<Outcome>,
    },
}

pub struct Written {
    pub text: String,
    pub finish: Finish,
}

impl Writer {
    pub fn nothing_found() -> Self {
        Self::Ready { parts: vec![prompt::NOT_FOUND.to_owned()], finish: Finish::Stop }
    }

    pub async fn write(self, mut sink: Sink<String>) -> (Written, Outcome) {
        match self {
            Self::Ready { parts, finish } => {
                let written = Written { text: parts.concat(), finish };
                sink.send(parts).await;
                (written, Outcome { failure: None, usage: Usage::NONE, spans: Vec::new() })
            }
            Self::Model { body, outcome } => (relay(body, sink).await, outcome.await),
        }
    }
}

async fn relay(mut body: Source<u8>, mut sink: Sink<String>) -> Written {
    let mut written = Written { text: String::new(), finish: Finish::Stop };
    let mut pending = Vec::new();
    while let Some(bytes) = body.next().await {
        pending.extend(bytes);
        let whole_lines = pending.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let lines: Vec<u8> = pending.drain(..whole_lines).collect();
        let mut parts = Vec::new();
        for event in serde_json::Deserializer::from_slice(&lines).into_iter().flatten() {
            match event {
                Event::Text(text) => parts.push(text),
                Event::Finish(finish) => written.finish = finish,
            }
        }
        written.text.extend(parts.iter().map(String::as_str));
        if !sink.send(parts).await {
            break;
        }
    }
    written
}
