//! Reasoning that a model writes into its text, where its server does not take it out.

use std::ops::Range;

/// What models put around it.
pub(crate) const TAGS: [(&str, &str); 9] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis", "<|end|>"),
];

/// Where a text reasons, with the tags. A block that is never closed runs to the end.
///
/// A chat template may have opened the first block, which then starts with the text. A tag in code
/// or in the middle of a sentence is only spoken of.
pub fn blocks(text: &str) -> Vec<Range<usize>> {
    // ASCII case moves no offset.
    let lower = text.to_ascii_lowercase();
    let mut blocks = Vec::<Range<usize>>::new();
    let mut is_in_code = false;
    for (at, _) in lower.match_indices(['<', '[', '◁', '`']) {
        let read = blocks.last().map_or(0, |block| block.end);
        let (Some(before), Some(rest)) = (lower.get(read..at), lower.get(at..)) else {
            continue;
        };
        is_in_code ^= rest.starts_with("```") && !before.ends_with('`');
        if is_in_code {
            continue;
        }

        if let Some((_, close)) = TAGS.iter().find(|(open, _)| rest.starts_with(open)) {
            let last = before.trim_end_matches([' ', '\t']).chars().next_back();
            if last.is_none_or(|it| "\n.!?。".contains(it)) {
                let length = rest.find(close).map_or(rest.len(), |it| it + close.len());
                blocks.push(at..at + length);
            }
        } else if let Some((_, close)) = TAGS.iter().find(|(_, close)| rest.starts_with(close))
            && blocks.is_empty()
            && !before.ends_with([' ', '`'])
            && !is_spoken_of(before, close)
        {
            blocks.push(0..at + close.len());
        }
    }
    blocks
}

/// Whether the tag that `close` closes was named just before. `<|end|>` also ends what is no
/// reasoning.
fn is_spoken_of(before: &str, close: &str) -> bool {
    let near = before.ceil_char_boundary(before.len().saturating_sub(200));
    let line = before
        .get(near..)
        .and_then(|it| it.rsplit('\n').next())
        .unwrap_or_default();
    close == "<|end|>"
        || TAGS
            .iter()
            .any(|(open, it)| *it == close && line.contains(open))
}

/// A text without its reasoning, and without the white space after that.
pub fn remove(text: &str) -> String {
    let (mut kept, mut read) = (String::new(), 0);
    for block in blocks(text) {
        kept += text.get(read..block.start).unwrap_or_default();
        let rest = text.get(block.end..).unwrap_or_default();
        read = text.len() - rest.trim_start().len();
    }
    kept + text.get(read..).unwrap_or_default()
}

/// Takes the reasoning with which a stream opens out of it.
#[derive(Default)]
pub struct Filter {
    held: String,
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    Opening,
    /// Holds the tag that will end it.
    Reasoning(&'static str),
    /// The white space after it.
    Gap,
    Answer,
}

impl Filter {
    /// What may be passed on, now that `part` has come.
    pub fn feed(&mut self, part: &str) -> String {
        self.held += part;
        loop {
            let lower = self.held.to_ascii_lowercase();
            match self.state {
                State::Opening | State::Gap => {
                    if matches!(self.state, State::Gap) {
                        self.held = self.held.trim_start().to_owned();
                    }
                    let start = lower.trim_start();
                    self.state = match TAGS.iter().find(|(open, _)| start.starts_with(open)) {
                        Some((_, close)) => State::Reasoning(close),
                        None if TAGS.iter().any(|(open, _)| open.starts_with(start)) => break,
                        None => State::Answer,
                    };
                }
                State::Reasoning(close) => {
                    let Some(at) = lower.find(close) else {
                        // Only its end can be the start of the tag.
                        let unsure = lower.len().saturating_sub(close.len());
                        self.held.drain(..lower.floor_char_boundary(unsure));
                        break;
                    };
                    self.held.drain(..at + close.len());
                    self.state = State::Gap;
                }
                State::Answer => return std::mem::take(&mut self.held),
            }
        }
        String::new()
    }

    /// What was held because it might have become a tag.
    pub fn finish(&mut self) -> String {
        match std::mem::replace(&mut self.state, State::Answer) {
            State::Reasoning(_) => self.held.clear(),
            State::Opening | State::Gap | State::Answer => {}
        }
        std::mem::take(&mut self.held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_goes_however_it_was_opened_or_ended() {
        for text in [
            "<think>Is it 9?\n\nNo.</think>\n\nIt is 5.",
            "[THINK]Is it 9?[/THINK]It is 5.",
            "Is it 9?\n</think>\nIt is 5.",
            "<think>9?</think> <think>8?</think> It is 5.",
            "It is 5.<think>Or 9",
        ] {
            assert_eq!(remove(text), "It is 5.", "{text}");
        }
    }

    #[test]
    fn a_tag_that_is_spoken_of_stays() {
        for text in [
            "Models write <think> and </think> around it.",
            "It looks like <think>this</think>, or `</think>`.",
            "```\n<think>\n```\nThat opens it.",
        ] {
            assert_eq!(remove(text), text);
        }
    }

    #[test]
    fn a_stream_loses_the_same_however_it_is_cut() {
        for (text, answer) in [
            ("\n<think>Is it 9? é</think>\n\nIt is <5.", "It is <5."),
            ("<think>Cut off", ""),
            (" <b>Bold</b>", " <b>Bold</b>"),
            ("<thi", "<thi"),
        ] {
            for parts in [vec![text], text.split_inclusive(|_| true).collect()] {
                let mut filter = Filter::default();
                let passed = String::from_iter(parts.iter().map(|part| filter.feed(part)));
                assert_eq!(passed + &filter.finish(), answer);
            }
        }
    }
}
