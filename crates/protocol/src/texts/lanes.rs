//! Changes the texts of a stream as they pass. A lane is one text that grows over many events, such
//! as an answer or the arguments of one tool call. What is held back of it follows in an event of
//! its own.

use serde_json::{Value, json};
use whorl_types::Error;
use whorl_types::calls::Protocol;

use super::answer::Answer;
use super::deltas::{ends, leaves_the_answer, locations};
use super::location::{Lanes, Location, put};
use super::place::{Kind, Object, Place};
use super::walk::{unsign, visit_reply};
use crate::json::Json;
use crate::sse::{self, Frame};

/// Passes a stream's events on, with their texts as some [`Lanes`] let them through.
pub struct Rewriter {
    protocol: Protocol,
    reader: sse::Reader,
    open: Vec<Lane>,
    /// Every event goes out through it.
    answer: Answer,
    /// How many have been written.
    pub events: u32,
}

struct Lane {
    location: Location,
    /// An event that adds to this lane alone, at the location's pointer.
    template: Value,
}

impl Rewriter {
    /// For a stream in this protocol.
    pub fn new(protocol: Protocol) -> Self {
        Self {
            protocol,
            reader: sse::Reader::default(),
            open: Vec::new(),
            answer: Answer::default(),
            events: 0,
        }
    }

    /// What comes before a failure is added to `out` too.
    pub async fn feed(
        &mut self,
        mut bytes: &[u8],
        lanes: &mut impl Lanes,
        out: &mut String,
    ) -> Result<(), Error> {
        while let Some(frame) = self
            .reader
            .next(&mut bytes)
            .map_err(|it| Error::provider(it.fault, it.detail))?
        {
            match serde_json::from_str(&frame.data) {
                Ok(event) => {
                    let rewritten = self.rewrite(event, lanes).await;
                    self.write_ready(out);
                    rewritten?;
                }
                // `[DONE]`. The relay lets nothing else through that is not JSON.
                Err(_) => self
                    .finish(lanes, out)
                    .await
                    .map(|()| self.write_frame(&frame, out))?,
            }
        }
        Ok(())
    }

    /// Ends every lane that is still open, and writes what was held back of it.
    pub async fn finish(&mut self, lanes: &mut impl Lanes, out: &mut String) -> Result<(), Error> {
        let finished = match self.answer.finish(lanes).await {
            Ok(()) => self.close(|_| true, lanes).await,
            failed => failed,
        };
        self.write_ready(out);
        finished
    }

    async fn rewrite(&mut self, mut event: Value, lanes: &mut impl Lanes) -> Result<(), Error> {
        let (protocol, locations) = (self.protocol, locations(self.protocol, &event));
        let is_here = |open: &Location| locations.iter().any(|location| location.lane == open.lane);
        let has_ended =
            |open: &Location| !is_here(open) && ends(protocol, &event, open, &locations);
        self.answer.end_block_if(has_ended);
        if self.answer.is_between_blocks() && leaves_the_answer(&event, &locations) {
            self.answer.finish(lanes).await?;
        }
        self.close(has_ended, lanes).await?;

        // The pieces are taken out, so that the rest of the event can be read as whole texts.
        let take = |location: Location| {
            (
                event
                    .pointer_mut(&location.pointer)
                    .map(Value::take)
                    .unwrap_or_default(),
                location,
            )
        };
        let pieces: Vec<_> = locations.into_iter().map(take).collect();
        let repeats = self.answer.take_repeats(&mut event);
        rewrite_whole_texts(&mut event, lanes).await?;

        let is_one_piece = pieces.len() == 1;
        for (text, location) in pieces {
            let text = text.as_str().unwrap_or_default();
            let is_open = self
                .open
                .iter()
                .any(|open| open.location.lane == location.lane);
            if let Some(block) = location
                .block
                .filter(|block| is_one_piece && !is_open && self.answer.goes_on_in(*block))
            {
                return self.answer.push(block, location, text, event, lanes).await;
            }
            let has_ended = ends(protocol, &event, &location, &[]);
            let (pointer, released) = (
                location.pointer.clone(),
                lanes
                    .push(&location.lane, location.kind, text, has_ended)
                    .await?,
            );
            if has_ended {
                self.open.retain(|open| open.location.lane != location.lane);
            } else if !is_open {
                self.open.push(Lane::new(protocol, &event, location));
            }
            put(&mut event, &pointer, released);
        }
        if lanes.has_changed_reasoning() {
            unsign_all(&mut event, Place::Reply);
        }
        self.answer.pass(event, repeats);
        Ok(())
    }

    async fn close(
        &mut self,
        ends: impl Fn(&Location) -> bool,
        lanes: &mut impl Lanes,
    ) -> Result<(), Error> {
        for Lane {
            location,
            mut template,
        } in self
            .open
            .extract_if(.., |open| ends(&open.location))
            .collect::<Vec<_>>()
        {
            let tail = lanes.push(&location.lane, location.kind, "", true).await?;
            if !tail.is_empty() {
                put(&mut template, &location.pointer, tail);
                self.answer.pass(template, Vec::new());
            }
        }
        Ok(())
    }

    fn write_ready(&mut self, out: &mut String) {
        for event in std::mem::take(&mut self.answer.ready) {
            self.write(event, out);
        }
    }

    fn write(&mut self, mut event: Value, out: &mut String) {
        if event.has("sequence_number") {
            event.set("sequence_number", self.events);
        }
        let is_named = matches!(self.protocol, Protocol::Messages | Protocol::Responses);
        self.write_frame(
            &if is_named {
                Frame::typed(&event)
            } else {
                Frame::data(event.to_string())
            },
            out,
        );
    }

    fn write_frame(&mut self, frame: &Frame, out: &mut String) {
        self.events += 1;
        *out += &frame.to_string();
    }
}

async fn rewrite_whole_texts(event: &mut Value, lanes: &mut impl Lanes) -> Result<(), Error> {
    let mut found = Vec::new();
    visit_reply(event, &mut |text, kind| {
        found.push((kind, text.to_owned()));
        None
    });

    let mut changes = Vec::new();
    for (kind, text) in found {
        changes.push(lanes.whole(kind, &text).await?);
    }

    if changes.iter().any(Option::is_some) {
        let mut changes = changes.into_iter();
        visit_reply(event, &mut |_, _| changes.next().flatten());
    }
    Ok(())
}

impl Lane {
    fn new(protocol: Protocol, event: &Value, location: Location) -> Self {
        if protocol != Protocol::Chat {
            return Self {
                location,
                template: event.clone(),
            };
        }
        let steps: Vec<_> = location.pointer.split('/').skip(1).collect();
        let mut template = pruned(event, &steps);
        for field in ["id", "object", "created", "model"] {
            template.set(field, event.at(field).clone());
        }
        let pointer = steps.iter().map(|step| {
            if step.parse::<usize>().is_ok() {
                "/0".into()
            } else {
                format!("/{step}")
            }
        });
        Self {
            location: Location {
                pointer: pointer.collect(),
                ..location
            },
            template,
        }
    }
}

/// Only the way to one field, with what identifies each item on it. An id or a name would be joined
/// to itself.
fn pruned(value: &Value, steps: &[&str]) -> Value {
    let Some((step, rest)) = steps.split_first() else {
        return Value::Null;
    };
    if let Some(item) = step.parse::<usize>().ok().and_then(|at| value.get(at)) {
        return json!([pruned(item, rest)]);
    }
    let marks = ["index", "type"]
        .into_iter()
        .filter_map(|mark| Some((mark, value.get(mark)?.clone())));
    marks
        .chain([(*step, pruned(value.at(step), rest))])
        .collect()
}

fn unsign_all(value: &mut Value, place: Place) {
    match value {
        _ if !matches!(place, Place::Reply | Place::Choice | Place::Item) => {}
        Value::Array(items) => items.iter_mut().for_each(|item| unsign_all(item, place)),
        Value::Object(fields) => {
            unsign(fields);
            let object = Object::new(fields, place, Kind::Plain);
            fields
                .iter_mut()
                .for_each(|(name, field)| unsign_all(field, object.field(name).0));
        }
        _ => {}
    }
}
