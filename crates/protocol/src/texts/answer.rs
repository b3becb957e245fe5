//! A streamed answer that comes in several blocks, as Messages and Responses allow. Adjacent blocks
//! are one lane.
//!
//! The end of a block's text may be held back until the next block shows what it is. The events
//! between the two then wait, since no text can be added to a block that has ended.

use std::collections::{BTreeMap, VecDeque};

use serde_json::Value;
use whorl_guardrails::BLOCK_BREAK;
use whorl_types::Error;

use super::blocks::without_breaks;
use super::location::{BlockId, Lanes, Location, put};
use super::place::Kind;
use crate::json::Json;

#[derive(Default)]
pub struct Answer {
    /// How many runs of adjacent blocks have ended.
    runs: usize,
    /// The blocks of this run that may get more text. The last is the one that the provider is at.
    open: VecDeque<Block>,
    texts: BTreeMap<BlockId, Texts>,
    /// The events that may be written now, in order.
    pub ready: Vec<Value>,
}

struct Block {
    id: BlockId,
    location: Location,
    /// An event that adds to this block, at the location's pointer.
    template: Value,
    has_ended: bool,
    /// What must follow all of its text.
    waiting: Vec<Waiting>,
}

#[derive(Default)]
struct Texts {
    received: String,
    released: String,
}

struct Waiting {
    event: Value,
    repeats: Vec<Repeat>,
}

/// A place where an event of Responses gives all of a block's text again.
pub struct Repeat {
    pointer: String,
    block: BlockId,
}

impl Answer {
    /// A block that begins while another is unfinished is no continuation of it.
    pub fn goes_on_in(&self, id: BlockId) -> bool {
        self.open
            .back()
            .is_none_or(|last| last.has_ended || last.id == id)
    }

    pub fn is_between_blocks(&self) -> bool {
        self.open.back().is_some_and(|last| last.has_ended)
    }

    pub fn end_block_if(&mut self, ends: impl Fn(&Location) -> bool) {
        if let Some(last) = self.open.back_mut() {
            last.has_ended |= ends(&last.location);
        }
    }

    /// Takes the `text` that `event` held at `location`.
    pub async fn push(
        &mut self,
        id: BlockId,
        location: Location,
        text: &str,
        event: Value,
        lanes: &mut impl Lanes,
    ) -> Result<(), Error> {
        self.texts.entry(id).or_default().received += text;
        let mut text = without_breaks(text);
        if self.is_between_blocks() {
            text.insert(0, BLOCK_BREAK);
        }
        match self.open.back_mut().filter(|last| !last.has_ended) {
            Some(last) => last.template = event,
            None => self.open.push_back(Block {
                id,
                location,
                template: event,
                has_ended: false,
                waiting: Vec::new(),
            }),
        }
        let released = lanes.push(&self.lane(), Kind::Plain, &text, false).await?;
        self.release(&released);
        Ok(())
    }

    /// Takes out of `event` what it repeats. Read again without its neighbours, a block could come
    /// out otherwise.
    pub fn take_repeats(&self, event: &mut Value) -> Vec<Repeat> {
        let Some(item) = event.count("output_index") else {
            return Vec::new();
        };
        let own = ["/text", "/part/text"].map(|pointer| {
            (
                pointer.to_owned(),
                event.count("content_index").unwrap_or(0),
            )
        });
        let count = event.at("item").list("content").len() as u64;
        let in_item = (0..count).map(|part| (format!("/item/content/{part}/text"), part));
        let take = |(pointer, part): (String, u64)| {
            let received = &self.texts.get(&(item, part))?.received;
            event
                .pointer_mut(&pointer)
                .filter(|text| text.as_str() == Some(received))?
                .take();
            Some(Repeat {
                pointer,
                block: (item, part),
            })
        };
        own.into_iter().chain(in_item).filter_map(take).collect()
    }

    /// Takes any other event, and keeps it behind the blocks that ended before it.
    pub fn pass(&mut self, event: Value, repeats: Vec<Repeat>) {
        match self.open.iter_mut().rfind(|block| block.has_ended) {
            Some(block) => block.waiting.push(Waiting { event, repeats }),
            None => self.send(Waiting { event, repeats }),
        }
    }

    /// Ends the run of adjacent blocks.
    pub async fn finish(&mut self, lanes: &mut impl Lanes) -> Result<(), Error> {
        if self.open.is_empty() {
            return Ok(());
        }
        let released = lanes.push(&self.lane(), Kind::Plain, "", true).await?;
        if !released.is_empty() {
            self.release(&released);
        }
        while !self.open.is_empty() {
            self.close_first();
        }
        self.runs += 1;
        Ok(())
    }

    fn lane(&self) -> String {
        format!("answer {}", self.runs)
    }

    fn release(&mut self, released: &str) {
        for (at, text) in released.split(BLOCK_BREAK).enumerate() {
            if at > 0 {
                self.close_first();
            }
            // An empty piece tells a client that the stream is alive, and tells Whorl when the
            // client has gone.
            let Some(first) = self
                .open
                .front()
                .filter(|_| !text.is_empty() || released.is_empty())
            else {
                continue;
            };
            let mut event = first.template.clone();
            put(&mut event, &first.location.pointer, text.to_owned());
            self.texts.entry(first.id).or_default().released += text;
            self.ready.push(event);
        }
    }

    fn close_first(&mut self) {
        for waiting in self
            .open
            .pop_front()
            .map(|block| block.waiting)
            .unwrap_or_default()
        {
            self.send(waiting);
        }
    }

    fn send(&mut self, Waiting { mut event, repeats }: Waiting) {
        for Repeat { pointer, block } in repeats {
            put(
                &mut event,
                &pointer,
                self.texts
                    .get(&block)
                    .map(|texts| texts.released.clone())
                    .unwrap_or_default(),
            );
        }
        self.ready.push(event);
    }
}
