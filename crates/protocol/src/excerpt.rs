//! The words of a request and of its reply, for a trace that keeps them.

use serde_json::Value;

use crate::json::Json;
use crate::neutral::{Event, Finish, Progress};
use crate::prepare::Api;
use crate::relay::{self, Read};
use crate::{Dialect, sse};

/// The role and the text of each turn. Nothing of a request that was cut short.
pub fn turns(dialect: Dialect, request: &str) -> Vec<(String, String)> {
    let body: Value = serde_json::from_str(request).unwrap_or_default();
    let listed = body.list(dialect.turns_field()).iter();
    let fields = [
        ("system", "system"),
        ("system", "instructions"),
        ("user", "input"),
    ];
    let plain = fields
        .into_iter()
        .map(|(role, field)| (role, body.at(field)));
    plain
        .chain(listed.filter_map(|turn| Some((turn.text("role")?, turn.at("content")))))
        .map(|(role, content)| (role.to_owned(), words(content)))
        .filter(|(_, text)| !text.is_empty())
        .collect()
}

fn words(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            Vec::from_iter(parts.iter().filter_map(|it| it.text("text"))).join("\n")
        }
        _ => String::new(),
    }
}

/// Reads a reply in a client's dialect as it leaves. What cannot be read is passed over.
pub struct ReplyReader {
    frames: sse::Reader,
    reader: Box<dyn Read>,
    progress: Progress,
}

impl ReplyReader {
    /// A reader for one reply.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            frames: sse::Reader::default(),
            reader: relay::reader(Api::Talk(dialect), ""),
            progress: Progress::default(),
        }
    }

    /// What more of a stream says. Its bytes may be cut anywhere.
    pub fn stream(&mut self, mut bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        while let Ok(Some(frame)) = self.frames.next(&mut bytes) {
            if let Ok(mut data) = serde_json::from_str(&frame.data) {
                _ = self
                    .reader
                    .frame(&mut data, &mut self.progress, &mut events);
            }
        }
        events
    }

    /// What the end of a stream says, with anything that was held back until then.
    pub fn end_of_stream(&mut self, bytes: &[u8]) -> Vec<Event> {
        let mut events = self.stream(bytes);
        self.reader.end(&mut self.progress, &mut events);
        events
    }

    /// What a whole reply says.
    pub fn whole(&mut self, body: &str) -> Vec<Event> {
        let mut events = Vec::new();
        if let Ok(mut reply) = serde_json::from_str(body) {
            _ = self
                .reader
                .whole(&mut reply, &mut self.progress, &mut events);
        }
        events
    }

    /// Why the model has stopped, once it has.
    pub fn finish(&self) -> Option<Finish> {
        self.progress.finish
    }
}
