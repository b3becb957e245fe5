//! Writes an answer in its client's dialect.

use serde_json::Value;

use super::answer::{Draft, End, Sentence};
use super::read::Asked;
use super::{chat, messages, responses};
use crate::Dialect;
use crate::sse::Frame;

/// Turns an answer's sentences into events, or into one whole reply.
pub struct Writer {
    dialect: Dialect,
    draft: Draft,
    /// How many events have been written.
    pub events: u32,
}

impl Writer {
    /// For the reply to a request. `created` is in seconds since the Unix epoch.
    pub fn new(asked: &Asked, id: &str, model: &str, created: i64) -> Self {
        let (id, model) = (id.to_owned(), model.to_owned());
        let draft = Draft {
            id,
            model,
            created,
            include_usage: asked.include_usage,
            sentences: Vec::new(),
        };
        Self {
            dialect: asked.dialect,
            draft,
            events: 0,
        }
    }

    /// The events that open the stream.
    pub fn start(&mut self) -> String {
        self.write(match self.dialect {
            Dialect::Chat => chat::start(&self.draft),
            Dialect::Responses => responses::start(&self.draft),
            Dialect::Messages => messages::start(&self.draft),
        })
    }

    /// Adds a sentence, and returns its events.
    pub fn add(&mut self, sentence: Sentence) -> String {
        let events = match self.dialect {
            Dialect::Chat => chat::add(&self.draft, &sentence),
            Dialect::Responses => responses::add(&self.draft, &sentence),
            Dialect::Messages => messages::add(&self.draft, &sentence),
        };
        self.draft.sentences.push(sentence);
        self.write(events)
    }

    /// The events that close the stream.
    pub fn end(&mut self, end: &End) -> String {
        match self.dialect {
            Dialect::Chat => {
                self.write(chat::end(&self.draft, end))
                    + &Frame::data(crate::chat::DONE.into()).to_string()
            }
            Dialect::Responses => self.write(responses::end(&self.draft, end)),
            Dialect::Messages => self.write(messages::end(end)),
        }
    }

    /// The reply to a request that is not streamed.
    pub fn whole(&self, end: &End) -> Value {
        match self.dialect {
            Dialect::Chat => chat::whole(&self.draft, end),
            Dialect::Responses => responses::whole(&self.draft, end),
            Dialect::Messages => messages::whole(&self.draft, end),
        }
    }

    fn write(&mut self, events: Vec<Value>) -> String {
        let frame = |mut event: Value| {
            if self.dialect == Dialect::Responses {
                crate::json::Json::set(&mut event, "sequence_number", self.events);
            }
            self.events += 1;
            if self.dialect == Dialect::Chat {
                Frame::data(event.to_string())
            } else {
                Frame::typed(&event)
            }
            .to_string()
        };
        events.into_iter().map(frame).collect()
    }
}
