//! The reply that Whorl's own components get: a stream of [`Piece`]s.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Finish, Part, Step};
use crate::relay::{Reply, Write};
use crate::sse::Frame;

#[derive(Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    Finish(Finish),
}

pub(crate) struct Writer;

impl Write for Writer {
    fn start(&mut self, _: &Reply) -> Vec<Frame> {
        Vec::new()
    }

    fn step(&mut self, step: &Step, part: &Part, _: &Reply) -> Vec<Frame> {
        match (step, part) {
            (Step::Grow(_, more), Part::Text(_) | Part::Refusal(_)) => {
                vec![Frame::data(json!(Piece::Text(more.clone())).to_string())]
            }
            _ => Vec::new(),
        }
    }

    fn end(&mut self, reply: &Reply) -> Vec<Frame> {
        vec![Frame::data(json!(Piece::Finish(reply.finish())).to_string())]
    }

    fn whole(&mut self, reply: &Reply) -> Value {
        json!(reply.transcript.parts)
    }
}
