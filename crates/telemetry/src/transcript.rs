//! What a reply has said, for a tenant that keeps texts.
//!
//! Each kind of part has room of its own, so that long reasoning leaves room for the answer.

use serde_json::{Value, json};
use whorl_types::telemetry::{PartKind, ReplyPart};

/// In bytes: of a request, of a whole reply, and of all parts of one kind.
pub const LONGEST_TEXT: usize = 64 << 10;

const MOST_PARTS_OF_A_KIND: usize = 256;

/// The start of a text, within `room` bytes.
pub fn start_of(text: &str, room: usize) -> &str {
    text.get(..text.floor_char_boundary(room))
        .unwrap_or_default()
}

/// Joins the pieces of a reply into parts.
#[derive(Default)]
pub struct Transcript {
    /// Each with the source whose further pieces it takes, if it takes any.
    parts: Vec<(Option<String>, ReplyPart)>,
}

impl Transcript {
    /// Adds a piece to the part of this kind that `source` has begun, or else begins one. A source
    /// is one call of a model or of a tool, and the pieces of several may come in turns.
    pub fn add(&mut self, source: &str, kind: PartKind, name: Option<&str>, piece: &str) {
        let of_kind = || self.parts.iter().filter(|(_, part)| part.kind == kind);
        let room = LONGEST_TEXT - of_kind().map(|(_, part)| part.text.len()).sum::<usize>();
        let is_full = of_kind().count() >= MOST_PARTS_OF_A_KIND;
        let kept = start_of(piece, room);
        let is_cut = kept.len() < piece.len();

        let begun = self
            .parts
            .iter_mut()
            .rfind(|(open, part)| part.kind == kind && open.as_deref() == Some(source));
        match begun {
            // A later piece might fit, and would leave a hole.
            Some((_, part)) if part.is_cut => {}
            Some((_, part)) => {
                part.text.push_str(kept);
                part.is_cut = is_cut;
            }
            None if is_full => {}
            None => {
                let part = ReplyPart {
                    kind,
                    name: name.map(|name| start_of(name, 256).to_owned()),
                    text: kept.to_owned(),
                    is_cut,
                };
                self.parts.push((Some(source.to_owned()), part));
            }
        }
    }

    /// Ends the parts of a source, so that its next pieces begin new ones.
    pub fn close(&mut self, source: &str) {
        for (open, _) in &mut self.parts {
            open.take_if(|open| open == source);
        }
    }

    /// In the order in which they began.
    pub fn parts(&self) -> Vec<ReplyPart> {
        self.parts.iter().map(|(_, part)| part.clone()).collect()
    }
}

/// The last text among some parts. Those before it lead up to calls of tools.
pub fn answer(parts: &[ReplyPart]) -> Option<&str> {
    let last = parts.iter().rfind(|part| part.kind == PartKind::Text)?;
    Some(&last.text)
}

pub(crate) fn show(part: &ReplyPart) -> Value {
    let kind = match part.kind {
        PartKind::Reasoning => "reasoning",
        PartKind::Text => "text",
        PartKind::ToolCall => "tool_call",
        PartKind::ToolResult => "tool_result",
        PartKind::Retry => "retry",
        PartKind::StepOutput => "step_output",
    };
    json!({"type": kind, "name": part.name, "text": part.text, "cut": part.is_cut})
}

#[cfg(test)]
mod tests {
    use super::PartKind::{Reasoning, Retry, Text, ToolCall};
    use super::*;

    fn texts(transcript: &Transcript) -> Vec<String> {
        transcript.parts().into_iter().map(|it| it.text).collect()
    }

    #[test]
    fn reasoning_past_its_room_is_cut_at_a_character_and_leaves_the_rest_whole() {
        let mut transcript = Transcript::default();
        for _ in 0..30_000 {
            transcript.add("1", Reasoning, None, "日");
        }
        transcript.add("1", Reasoning, None, ".");
        transcript.add("call", ToolCall, Some("weather"), "{}");
        transcript.add("2", Text, None, "Sunny.");

        let parts = transcript.parts();
        assert_eq!(parts[0].text, "日".repeat(LONGEST_TEXT / 3));
        assert_eq!(
            Vec::from_iter(parts.iter().map(|it| it.is_cut)),
            [true, false, false]
        );
        assert_eq!(answer(&parts), Some("Sunny."));
    }

    #[test]
    fn pieces_that_come_in_turns_join_those_of_their_own_source() {
        let mut transcript = Transcript::default();
        for (source, piece) in [("a", "Good "), ("b", "Guten "), ("a", "day"), ("b", "Tag")] {
            transcript.add(source, Text, None, piece);
        }
        assert_eq!(texts(&transcript), ["Good day", "Guten Tag"]);
    }

    #[test]
    fn a_second_try_is_a_part_of_its_own() {
        let mut transcript = Transcript::default();
        transcript.add("1", Text, None, "Sun");
        transcript.add("1", Retry, None, "it broke off");
        transcript.close("1");
        transcript.add("1", Text, None, "Sunny.");
        assert_eq!(texts(&transcript), ["Sun", "it broke off", "Sunny."]);
    }
}
