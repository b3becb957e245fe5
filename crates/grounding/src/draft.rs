//! An answer as it is written, by a model or at once.

use futures::StreamExt;
use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use whorl_ports::models::{Reply, Started};
use whorl_protocol::neutral::{Finish, Piece};
use whorl_protocol::{sse, thinking};
use whorl_types::Error;
use whorl_types::calls::Outcome;
use whorl_types::questions::FinishReason;

/// The unchecked text of an answer, part by part.
pub struct Draft {
    /// Written, and not yet taken.
    parts: Vec<String>,
    finish_reason: FinishReason,
    /// The model's call, while it runs.
    call: Option<RunningCall>,
    /// How the call has ended. Until then, and without a call, it has cost nothing.
    outcome: Outcome,
    events: sse::Reader,
    thinking: thinking::Filter,
}

struct RunningCall {
    body: LocalBoxStream<'static, Vec<u8>>,
    outcome: LocalBoxFuture<'static, Outcome>,
}

impl Draft {
    /// An answer that is known without a provider.
    pub fn known(parts: Vec<String>, finish_reason: FinishReason) -> Self {
        let outcome = Outcome::without_model(Ok(String::new()));
        Self {
            parts,
            finish_reason,
            call: None,
            outcome,
            events: sse::Reader::default(),
            thinking: thinking::Filter::default(),
        }
    }

    /// The answer of a model. Fails if its call was refused before it began.
    pub fn of_call(started: Started) -> Result<Self, Error> {
        let mut draft = Self::known(Vec::new(), FinishReason::Stop);
        match started {
            Started::Streamed(Reply {
                head,
                body,
                outcome,
            }) => {
                // The body waits until the head is read or dropped.
                drop(head);
                draft.call = Some(RunningCall { body, outcome });
            }
            Started::Whole(outcome) => match outcome.rest {
                Ok(_) => draft.end(*outcome),
                Err(error) => return Err(error),
            },
        }
        Ok(draft)
    }

    /// The next parts, or nothing at the end.
    pub async fn next(&mut self) -> Option<Vec<String>> {
        while self.parts.is_empty() {
            match self.call.as_mut()?.body.next().await {
                Some(bytes) => self.read(&bytes),
                None => self.hang_up().await,
            }
        }
        Some(std::mem::take(&mut self.parts))
    }

    /// Ends the call if it still runs, and waits until it has been charged.
    pub async fn finish(mut self) -> (Outcome, FinishReason) {
        self.hang_up().await;
        (self.outcome, self.finish_reason)
    }

    async fn hang_up(&mut self) {
        if let Some(RunningCall { body, outcome }) = self.call.take() {
            drop(body);
            self.end(outcome.await);
        }
    }

    fn end(&mut self, outcome: Outcome) {
        self.read(outcome.rest.as_deref().unwrap_or_default().as_bytes());
        let held = self.thinking.finish();
        self.add(held);
        self.outcome = outcome;
    }

    fn add(&mut self, part: String) {
        self.parts.extend(Some(part).filter(|it| !it.is_empty()));
    }

    fn read(&mut self, bytes: &[u8]) {
        for piece in Piece::read(&mut self.events, bytes) {
            match piece {
                Piece::Text(text) => {
                    let answer = self.thinking.feed(&text);
                    self.add(answer);
                }
                Piece::Finish(finish) => self.finish_reason = finish_reason(finish),
                _ => {}
            }
        }
    }
}

fn finish_reason(finish: Finish) -> FinishReason {
    match finish {
        Finish::Stop => FinishReason::Stop,
        Finish::Length => FinishReason::Length,
        Finish::ToolCalls => FinishReason::ToolCalls,
        Finish::ContentFilter => FinishReason::ContentFilter,
    }
}
