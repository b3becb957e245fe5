//! An answer from documents in a vendor's own API: the question that a request asks, and a reply with citations.

mod chat;
mod messages;
mod read;
mod responses;

pub use read::{Asked, read};
use serde_json::Value;
use whorl_types::common::Tokens;

use crate::Dialect;
use crate::sse::Frame;

/// The part of a document that supports a sentence.
pub struct Citation {
    /// Counts the evidence from 0.
    pub index: u32,
    pub document_id: String,
    pub title: Option<String>,
    pub url: Option<String>,
    /// In code points of the document.
    pub start: u32,
    pub end: u32,
    pub text: String,
}

pub struct Sentence {
    /// With the white space and list marks around it.
    pub text: String,
    /// Of its claim, in code points of the answer.
    pub start: u32,
    pub end: u32,
    pub citations: Vec<Citation>,
}

pub struct End {
    /// `stop`, `length` or `content_filter`.
    pub finish_reason: String,
    pub tokens: Tokens,
    /// Whorl's own fields.
    pub whorl: Value,
}

pub struct Writer {
    dialect: Dialect,
    id: String,
    model: String,
    /// Seconds since the Unix epoch.
    created: i64,
    include_usage: bool,
    sentences: Vec<Sentence>,
    /// How many events have been written.
    pub events: u32,
}

impl Writer {
    pub fn new(asked: &Asked, id: &str, model: &str, created: i64) -> Self {
        let (dialect, include_usage) = (asked.dialect, asked.include_usage);
        Self {
            dialect,
            id: id.to_owned(),
            model: model.to_owned(),
            created,
            include_usage,
            sentences: Vec::new(),
            events: 0,
        }
    }

    pub fn start(&mut self) -> String {
        self.write(match self.dialect {
            Dialect::Chat => chat::start(self),
            Dialect::Responses => responses::start(self),
            Dialect::Messages => messages::start(self),
        })
    }

    pub fn add(&mut self, sentence: Sentence) -> String {
        let events = match self.dialect {
            Dialect::Chat => chat::add(self, &sentence),
            Dialect::Responses => responses::add(self, &sentence),
            Dialect::Messages => messages::add(self, &sentence),
        };
        self.sentences.push(sentence);
        self.write(events)
    }

    pub fn end(&mut self, end: &End) -> String {
        match self.dialect {
            Dialect::Chat => self.write(chat::end(self, end)) + &Frame::data(crate::chat::DONE.into()).to_string(),
            Dialect::Responses => self.write(responses::end(self, end)),
            Dialect::Messages => self.write(messages::end(end)),
        }
    }

    pub fn whole(&self, end: &End) -> Value {
        match self.dialect {
            Dialect::Chat => chat::whole(self, end),
            Dialect::Responses => responses::whole(self, end),
            Dialect::Messages => messages::whole(self, end),
        }
    }

    fn write(&mut self, events: Vec<Value>) -> String {
        let frame = |mut event: Value| {
            if self.dialect == Dialect::Responses {
                crate::json::Json::set(&mut event, "sequence_number", self.events);
            }
            self.events += 1;
            if self.dialect == Dialect::Chat { Frame::data(event.to_string()) } else { Frame::typed(&event) }
                .to_string()
        };
        events.into_iter().map(frame).collect()
    }

    fn text(&self) -> String {
        self.sentences.iter().map(|sentence| sentence.text.as_str()).collect()
    }
}

impl Sentence {
    /// OpenAI's form. A document without a URL is named by its id.
    fn url_citations(&self) -> impl Iterator<Item = Value> {
        self.citations.iter().map(|Citation { document_id, title, url, .. }| {
            let (title, url) = (title.as_ref().unwrap_or(document_id), url.as_ref().unwrap_or(document_id));
            serde_json::json!({"start_index": self.start, "end_index": self.end, "title": title, "url": url})
        })
    }
}
