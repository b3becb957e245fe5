//! A draft as it is written, by a model or at once.

use futures::StreamExt;
use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use whorl_ports::models::Started;
use whorl_protocol::neutral::{Finish, Piece};
use whorl_protocol::sse;
use whorl_types::calls::Outcome;

#[derive(Default)]
pub struct Writer {
    ready: Vec<String>,
    /// The model's call while it runs, and then how it has ended.
    call: Option<(LocalBoxStream<'static, Vec<u8>>, LocalBoxFuture<'static, Outcome>)>,
    outcome: Option<Outcome>,
    events: sse::Reader,
    pub finish: Finish,
}

impl Writer {
    /// For an answer that is known without a provider.
    pub fn ready(parts: Vec<String>, finish: Finish) -> Self {
        Self { ready: parts, finish, ..Self::default() }
    }

    /// Fails if the call was refused before it began.
    pub fn model(started: Started) -> crate::Result<Self> {
        let mut writer = Self::default();
        match started {
            Started::Whole(outcome) => {
                outcome.rest.as_ref().map_err(Clone::clone)?;
                writer.end(*outcome);
            }
            Started::Streamed(reply) => writer.call = Some((reply.body, reply.outcome)),
        }
        Ok(writer)
    }

    /// The next parts of the draft, or nothing at its end.
    pub async fn next(&mut self) -> Option<Vec<String>> {
        while self.ready.is_empty() {
            match self.call.as_mut()?.0.next().await {
                Some(bytes) => self.read(&bytes),
                None => self.hang_up().await,
            }
        }
        Some(std::mem::take(&mut self.ready))
    }

    /// Ends the call if it still runs.
    pub async fn outcome(&mut self) -> Outcome {
        self.hang_up().await;
        self.outcome.take().unwrap_or_else(|| Outcome::without_model(Ok(String::new())))
    }

    async fn hang_up(&mut self) {
        if let Some((body, outcome)) = self.call.take() {
            drop(body);
            self.end(outcome.await);
        }
    }

    fn end(&mut self, outcome: Outcome) {
        self.read(outcome.rest.as_deref().unwrap_or_default().as_bytes());
        self.outcome = Some(outcome);
    }

    fn read(&mut self, bytes: &[u8]) {
        for piece in Piece::read(&mut self.events, bytes) {
            match piece {
                Piece::Text(text) => self.ready.push(text),
                Piece::Finish(finish) => self.finish = finish,
                _ => {}
            }
        }
    }
}
