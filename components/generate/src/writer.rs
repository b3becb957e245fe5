//! Passes an answer on as it is written, and keeps it for checking.

use whorl_guest::streams::{Sink, Source};
use whorl_protocol::neutral::{Finish, Piece};
use whorl_protocol::sse;
use whorl_types::calls::{Head, Outcome};
use whorl_types::common::Usage;
use wit_bindgen::FutureReader;

use crate::bindings::whorl::gateway::models::Started;

pub enum Writer {
    /// The whole answer is known without a provider.
    Ready {
        parts: Vec<String>,
        finish: Finish,
        warnings: Vec<String>,
    },
    Model(Started),
}

#[derive(Default)]
pub struct Written {
    pub text: String,
    pub finish: Finish,
    events: sse::Reader,
}

impl Writer {
    pub async fn write(self, mut sink: Sink<String>) -> (Written, Outcome) {
        let mut written = Written::default();
        let outcome = match self {
            Self::Ready { parts, finish, warnings } => {
                (written.text, written.finish) = (parts.concat(), finish);
                sink.send(parts).await;
                let head = Head { model: String::new(), cache_hit: None, warnings };
                Outcome { head, rest: Ok(String::new()), events: 0, usage: Usage::NONE, spans: Vec::new() }
            }
            Self::Model(Started::Whole(outcome)) => outcome,
            Self::Model(Started::Streamed(reply)) => {
                drop(reply.head);
                written.relay(reply.body.into(), reply.outcome, &mut sink).await
            }
        };
        if let Ok(rest) = &outcome.rest {
            sink.send(written.read(rest.as_bytes())).await;
        }
        (written, outcome)
    }
}

impl Written {
    async fn relay(
        &mut self,
        mut body: Source<u8>,
        outcome: FutureReader<Outcome>,
        sink: &mut Sink<String>,
    ) -> Outcome {
        while let Some(bytes) = body.next().await
            && sink.send(self.read(&bytes)).await
        {}
        drop(body);
        outcome.await
    }

    /// The text that these bytes complete.
    fn read(&mut self, mut bytes: &[u8]) -> Vec<String> {
        let mut parts = Vec::new();
        while let Ok(Some(frame)) = self.events.next(&mut bytes) {
            match serde_json::from_str(&frame.data) {
                Ok(Piece::Text(text)) => parts.push(text),
                Ok(Piece::Finish(finish)) => self.finish = finish,
                Err(_) => {}
            }
        }
        self.text.extend(parts.iter().map(String::as_str));
        parts
    }
}
