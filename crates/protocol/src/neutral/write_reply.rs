//! The reply that Whorl's own components get: a stream of [`Piece`]s.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Finish, Part, Step};
use crate::relay::{Reply, Write};
use crate::sse::{self, Frame};

/// One event of a reply to Whorl's own components.
#[derive(Serialize, Deserialize)]
pub enum Piece {
    /// More of the answer.
    Text(String),
    /// More of the model's reasoning.
    Reasoning(String),
    /// The start of a tool call.
    Call {
        /// Counts the reply's tool calls from 0.
        call: usize,
        /// The provider's id for the call.
        id: String,
        /// The tool's name.
        name: String,
    },
    /// More of a tool call's arguments.
    Arguments {
        /// The number of the call.
        call: usize,
        /// A piece of JSON text, cut anywhere.
        json: String,
    },
    /// The whole reply, as it must be sent back in a later turn.
    Parts(Vec<Part>),
    /// The end of the reply.
    Finish(Finish),
}

impl Piece {
    fn frame(&self) -> Frame {
        Frame::data(json!(self).to_string())
    }

    /// Those that `bytes` completes.
    pub fn read(events: &mut sse::Reader, mut bytes: &[u8]) -> Vec<Self> {
        let frames = std::iter::from_fn(|| events.next(&mut bytes).ok()?);
        frames
            .filter_map(|frame| serde_json::from_str(&frame.data).ok())
            .collect()
    }
}

pub(crate) struct Writer;

impl Write for Writer {
    fn start(&mut self, _: &Reply) -> Vec<Frame> {
        Vec::new()
    }

    fn step(&mut self, step: &Step, part: &Part, reply: &Reply) -> Vec<Frame> {
        let piece = match (step, part) {
            (Step::Grow(_, more), Part::Text(_) | Part::Refusal(_)) => Piece::Text(more.clone()),
            (Step::Grow(_, more), Part::Reasoning { .. }) => Piece::Reasoning(more.clone()),
            (Step::Open(at), Part::ToolCall { id, name, .. }) => Piece::Call {
                call: reply.transcript.calls_before(*at),
                id: id.clone(),
                name: name.clone(),
            },
            (Step::Grow(at, more), Part::ToolCall { .. }) => Piece::Arguments {
                call: reply.transcript.calls_before(*at),
                json: more.clone(),
            },
            _ => return Vec::new(),
        };
        vec![piece.frame()]
    }

    fn end(&mut self, reply: &Reply) -> Vec<Frame> {
        vec![
            Piece::Parts(reply.transcript.parts.clone()).frame(),
            Piece::Finish(reply.finish()).frame(),
        ]
    }

    fn whole(&mut self, reply: &Reply) -> Value {
        json!(reply.transcript.parts)
    }
}
