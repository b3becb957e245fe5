//! Reads a draft statement by statement while it grows.

use std::ops::Range;

use whorl_text::code_points;

use super::layout::Entry;
use crate::statements::{self, Role, Statement};
use crate::{markers, prompt};

/// So that reading a long draft takes short steps. It is also one round of calls to a paid checker.
const MOST_AT_ONCE: usize = 32;

/// How far the model has come.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// More may follow.
    Writing,
    /// It has said all that it meant to.
    Ended,
    /// It was stopped, as by `max_tokens`.
    CutOff,
}

#[derive(Default)]
pub struct Reader {
    pub draft: String,
    /// How much of the draft has been taken.
    taken_bytes: usize,
    taken_code_points: u32,
    /// Statements are read from here on. It is the start of a line.
    anchor: usize,
    /// That of the last statement that was taken.
    lead_in: Option<String>,
}

impl Reader {
    /// The next statements that have not been taken, and that no further text can change.
    pub fn due(&self, question: &str, progress: Progress) -> Vec<Statement> {
        let rest = self.draft.get(self.anchor..).unwrap_or_default();
        let (readable, sure) = if progress == Progress::Writing {
            // Only the next letter tells whether a full stop has ended its sentence.
            let text = settled(rest);
            (
                text.len(),
                markers::blank(text).rfind(char::is_alphabetic).unwrap_or(0),
            )
        } else {
            (rest.len(), rest.len())
        };

        let statements = self.statements_in(
            self.anchor..self.anchor + readable,
            self.anchor + sure,
            question,
        );
        let mut due: Vec<_> = statements
            .take(MOST_AT_ONCE)
            .flat_map(|it| self.untaken_part(it, question))
            .map(|it| it.within(&self.draft))
            .collect();
        let was_cut = |last: &mut Statement| {
            progress == Progress::CutOff && last.whole.end == self.draft.len()
        };
        if let Some(last) = due.pop_if(was_cut) {
            due.push(last.cut_off(&self.draft));
        }
        due
    }

    /// Those in `part` of the draft that are not all taken, and end by `end`.
    fn statements_in<'a>(
        &'a self,
        part: Range<usize>,
        end: usize,
        question: &'a str,
    ) -> impl Iterator<Item = Statement> {
        let text = self.draft.get(part.clone()).unwrap_or_default();
        let untaken = self.taken_bytes - part.start..end - part.start;
        let in_draft = move |range: Range<usize>| part.start + range.start..part.start + range.end;
        statements::parse_part(text, question, self.lead_in.clone(), untaken).map(move |it| {
            Statement {
                whole: in_draft(it.whole),
                sentence: in_draft(it.sentence),
                ..it
            }
        })
    }

    /// Should more text have joined a taken statement to the next, the rest is read on its own.
    /// Else it would be shown unchecked.
    fn untaken_part(&self, statement: Statement, question: &str) -> Vec<Statement> {
        if statement.sentence.start >= self.taken_bytes {
            return vec![statement];
        }
        let end = statement.whole.end;
        self.statements_in(self.taken_bytes..end, end, question)
            .collect()
    }

    /// The texts of the next statement, without the model's markers.
    pub fn take(&mut self, statement: &Statement) -> Entry {
        let Statement {
            whole,
            sentence,
            role,
            ..
        } = statement;
        let part = |range: Range<usize>| self.draft.get(range).unwrap_or_default();
        let lead = part(self.taken_bytes..sentence.start);
        let written = part(sentence.clone());
        let tail = part(sentence.end..whole.end);

        let start = self.taken_code_points + code_points(lead);
        let in_draft = start..start + code_points(written);
        self.taken_code_points = in_draft.end + code_points(tail);
        self.taken_bytes = whole.end;
        self.lead_in.clone_from(&statement.lead_in);
        // What follows a copied header is read with it.
        if tail.ends_with('\n') && !prompt::has_header(tail) {
            self.anchor = whole.end;
        }

        let is_code = matches!(role, Role::Code | Role::Reasoning);
        Entry {
            role: *role,
            lead: markers::remove(lead),
            text: if is_code {
                written.to_owned()
            } else {
                markers::remove(written)
            },
            tail: markers::remove(tail),
            in_draft,
            decision: None,
        }
    }
}

/// A draft without the end whose meaning more text may change.
///
/// That is a last line that may be a table's or a fence, and a last word that may become a marker
/// or a list mark.
fn settled(text: &str) -> &str {
    let line = text.rsplit('\n').next().unwrap_or_default();
    let unsure = if line.trim_start().starts_with(['|', '`']) {
        line
    } else {
        let from_bracket = line.rfind(['[', '(', '【']).and_then(|at| line.get(at..));
        from_bracket
            .filter(|rest| !rest.contains([']', ')', '】']))
            .unwrap_or_default()
    };

    let sure = text.strip_suffix(unsure).unwrap_or(text);
    sure.trim_end_matches(|c: char| c.is_ascii() && !c.is_ascii_whitespace())
}
