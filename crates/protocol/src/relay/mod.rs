//! From the bytes of a provider's reply to the bytes of the client's.
//!
//! A reply in the client's own dialect and form passes through, and is only read for its usage.
//! Any other is translated. In a stream, two stretches are held back: all that comes before the
//! first output, so that a failure there can be retried unseen, and all from the finish on, so that
//! the client sees the end only when the call is charged.

mod calls;
mod dialects;
mod sides;
#[cfg(test)]
mod tests;

pub(crate) use calls::KnownCalls;
pub(crate) use dialects::reader;
use serde_json::{Value, json};
pub(crate) use sides::{Read, Reply, Write};
use whorl_types::common::Fault;

use crate::failure::Failure;
use crate::json::Json;
use crate::messages::write_request::input;
use crate::neutral::{Event, Finish, Metered, Part, Progress, Step, Transcript};
use crate::prepare::{Api, Client};
use crate::sse::{self, Frame};
use crate::{Dialect, carried, chat, embeddings};

/// A provider does not always reply in the form that was asked for, so its first byte decides.
enum Form {
    Unknown,
    Whole(Vec<u8>),
    Stream(Box<sse::Reader>),
}

/// One reply on its way from a provider to a client.
pub struct Relay {
    /// What has been seen of it so far.
    pub progress: Progress,
    api: Api,
    client: Client,
    seed: String,
    created: i64,
    form: Form,
    reader: Box<dyn Read>,
    /// Absent while the reply passes through.
    writer: Option<Box<dyn Write>>,
    transcript: Transcript,
    held: Vec<Frame>,
    has_started: bool,
    has_calls: bool,
    /// How many events the client has been given.
    pub released: u32,
}

impl Relay {
    /// `seed` is unique to the call, and `created` is in seconds since the Unix epoch.
    pub fn new(api: Api, client: Client, seed: &str, created: i64) -> Self {
        Self {
            progress: Progress {
                id: seed.to_owned(),
                model: client.upstream.clone(),
                ..Progress::default()
            },
            reader: reader(api, seed),
            api,
            client,
            seed: seed.to_owned(),
            created,
            form: Form::Unknown,
            writer: None,
            transcript: Transcript::default(),
            held: Vec::new(),
            has_started: false,
            has_calls: false,
            released: 0,
        }
    }

    /// Adds to `out` what the client may see now. What comes before a failure is added too.
    pub fn feed(&mut self, mut bytes: &[u8], out: &mut String) -> Result<(), Failure> {
        if let (Form::Unknown, Some(first)) = (&self.form, bytes.trim_ascii_start().first()) {
            self.begin(*first)?;
        }
        while !self.progress.closed {
            match &mut self.form {
                Form::Unknown => break,
                Form::Whole(whole) => {
                    whole.extend_from_slice(bytes);
                    break;
                }
                Form::Stream(reader) => {
                    let Some(frame) = reader.next(&mut bytes)? else {
                        break;
                    };
                    self.frame(frame)?;
                    if self.progress.output_pieces > 0
                        && self.progress.finish.is_none()
                        && !self.progress.closed
                    {
                        self.release(out);
                    }
                }
            }
        }
        Ok(())
    }

    fn begin(&mut self, first: u8) -> Result<(), Failure> {
        self.form = match first {
            b'{' | b'[' => Form::Whole(Vec::new()),
            b'<' => {
                return Err(Failure::new(
                    Fault::Misrouted,
                    "it answered with a web page",
                ));
            }
            _ => Form::Stream(Box::default()),
        };
        let same_form = matches!(self.form, Form::Stream(_)) == self.client.stream;
        if let Api::Talk(dialect) = self.api
            && !(same_form && self.client.dialect == Some(dialect))
        {
            self.writer = Some(dialects::writer(&self.client));
        }
        Ok(())
    }

    fn frame(&mut self, mut frame: Frame) -> Result<(), Failure> {
        if frame.data.trim() == chat::DONE {
            self.progress.closed = true;
            // A server that says that it is done need not say why.
            let said_anything =
                self.api == Api::Talk(Dialect::Chat) && self.progress.output_pieces > 0;
            let implied = if self.has_calls {
                Finish::ToolCalls
            } else {
                Finish::Stop
            };
            self.progress.finish = self.progress.finish.or(said_anything.then_some(implied));
            return Ok(());
        }
        let (mut json, mut events) = (parse(frame.data.as_bytes())?, Vec::new());
        let read = self
            .reader
            .frame(&mut json, &mut self.progress, &mut events);
        self.translate(events);
        read?;
        // Whorl asks for the usage in any case. A client that did not would trip on a chunk without
        // choices.
        let unasked = self.api == Api::Talk(Dialect::Chat)
            && !self.client.include_usage
            && json.has("usage")
            && json.list("choices").is_empty();
        if self.writer.is_none() && !unasked {
            if self.has_mended(&mut json) {
                frame.data = json.to_string();
            }
            self.held.push(frame);
        }
        Ok(())
    }

    /// Whether JSON that passes through has been changed, and so must be written anew.
    fn has_mended(&mut self, json: &mut Value) -> bool {
        let passes_messages = self.writer.is_none() && self.api == Api::Talk(Dialect::Messages);
        self.reader.take_repaired()
            || passes_messages && self.client.calls.make_distinct_in(json, &self.seed)
    }

    fn translate(&mut self, events: Vec<Event>) {
        for mut event in events {
            if let Event::ToolCall { id, name } = &mut event {
                self.has_calls = true;
                if self.writer.is_some() {
                    self.client.calls.make_distinct(id, &self.seed);
                    self.client.calls.restore_name(name);
                }
            }
            self.progress.has_reasoned |= matches!(event, Event::Reasoning(_) | Event::Seal(_));
            let bytes = match &event {
                Event::Text(text)
                | Event::Refusal(text)
                | Event::Reasoning(text)
                | Event::Arguments { json: text, .. } => Some(text.len()),
                Event::ToolCall { .. } | Event::Seal(_) => None,
            };
            if bytes != Some(0) {
                self.progress.count_output(bytes.unwrap_or(0));
                let steps = if self.writer.is_some() {
                    self.transcript.push(event)
                } else {
                    Vec::new()
                };
                self.write(&steps);
            }
        }
        if self.progress.output_pieces > 0 {
            self.write(&[]);
        }
    }

    fn write(&mut self, steps: &[Step]) {
        let (Some(writer), true) = (&mut self.writer, self.client.stream) else {
            return;
        };
        let none = Metered::default();
        let metered = self.progress.metered.as_ref().unwrap_or(&none);
        let reply = Reply {
            transcript: &self.transcript,
            progress: &self.progress,
            metered,
            seed: &self.seed,
            created: self.created,
        };
        if !std::mem::replace(&mut self.has_started, true) {
            self.held.extend(writer.start(&reply));
        }
        for step in steps {
            let (Step::Open(at) | Step::Grow(at, _) | Step::Close(at)) = step;
            self.held.extend(
                self.transcript
                    .parts
                    .get(*at)
                    .into_iter()
                    .flat_map(|part| writer.step(step, part, &reply)),
            );
        }
    }

    fn release(&mut self, out: &mut String) {
        self.released += self.held.len() as u32;
        out.extend(self.held.drain(..).map(|frame| frame.to_string()));
    }

    /// Call it when the provider's bytes have ended. Fails unless they held a complete reply.
    pub fn end(&mut self) -> Result<(), Failure> {
        let mut events = Vec::new();
        match (&mut self.form, self.api) {
            (Form::Whole(bytes), Api::Embeddings { inputs, base64 }) => {
                embeddings::read_reply(bytes, inputs, base64, &mut self.progress)?;
            }
            (Form::Whole(bytes), _) => {
                let mut json = parse(bytes)?;
                self.reader
                    .whole(&mut json, &mut self.progress, &mut events)?;
                if self.has_mended(&mut json) {
                    self.form = Form::Whole(json.to_string().into_bytes());
                }
            }
            (Form::Unknown | Form::Stream(_), _) => {}
        }
        if self.progress.finish.is_none() {
            return Err(Failure::new(
                Fault::Malformed,
                "its reply ended before it was complete",
            ));
        }
        self.reader.end(&mut self.progress, &mut events);
        self.translate(events);
        let steps = self.transcript.finish();
        self.write(&steps);
        self.check_translation()
    }

    fn check_translation(&self) -> Result<(), Failure> {
        let is_broken_call = |part: &Part| matches!(part, Part::ToolCall { arguments, .. } if input(arguments).is_none());
        let problem = if self.progress.is_void && self.writer.is_some() {
            "its model could not keep to the schema"
        } else if self.client.dialect == Some(Dialect::Messages)
            && self.progress.finish != Some(Finish::Length)
            && self.transcript.parts.iter().any(is_broken_call)
        {
            "the arguments of its tool call are not a JSON object"
        } else {
            return Ok(());
        };
        Err(Failure::new(Fault::InvalidOutput, problem))
    }

    /// The whole reply, or the rest of a stream, whose last event then carries `note` as `whorl`.
    pub fn rest(&mut self, metered: &Metered, note: Value) -> Result<String, Failure> {
        let reply = Reply {
            transcript: &self.transcript,
            progress: &self.progress,
            metered,
            seed: &self.seed,
            created: self.created,
        };
        match (&mut self.writer, &mut self.form) {
            (Some(writer), _) if !self.client.stream => {
                return Ok(writer.whole(&reply).to_string());
            }
            (Some(writer), _) => self.held.extend(writer.end(&reply)),
            (None, Form::Whole(bytes)) => {
                let text = String::from_utf8(std::mem::take(bytes));
                return Ok(text.unwrap_or_else(|invalid| {
                    String::from_utf8_lossy(invalid.as_bytes()).into_owned()
                }));
            }
            (None, _) => self.held.extend(match self.api {
                Api::Talk(Dialect::Chat) => Some(Frame::data(chat::DONE.into())),
                Api::Talk(Dialect::Messages) if !self.progress.closed => {
                    Some(Frame::typed(&json!({"type": "message_stop"})))
                }
                _ => None,
            }),
        }
        let is_bare = |frame: &&mut Frame| {
            frame.data == chat::DONE || frame.name.as_deref() == Some("message_stop")
        };
        if let Some(frame) = self
            .held
            .iter_mut()
            .rfind(|frame| !is_bare(frame))
            .filter(|_| self.client.dialect.is_some())
        {
            let mut json = parse(frame.data.as_bytes())?;
            json.set("whorl", note);
            frame.data = json.to_string();
        }
        Ok(self.held.drain(..).map(|frame| frame.to_string()).collect())
    }

    /// Whether translating has lost something that the provider sent.
    pub fn is_lossy(&self) -> bool {
        matches!(self.api, Api::Talk(dialect) if self.client.dialect == Some(dialect))
            && self.writer.is_some()
            && self.progress.has_extras
    }

    /// The signed reasoning of this reply, if its client speaks chat and may not send it back.
    pub fn carried_turn(&self) -> Option<carried::Turn> {
        carried::Turn::of(&self.transcript.parts)
            .filter(|_| self.client.dialect == Some(Dialect::Chat))
    }
}

fn parse(json: &[u8]) -> Result<Value, Failure> {
    serde_json::from_slice(json).map_err(Failure::unreadable)
}
