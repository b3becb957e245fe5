//! The claim parser: it splits an answer into statements, and tells which assert something.

mod phrases;
mod polar;
#[cfg(test)]
mod tests;
mod units;

use std::ops::Range;

pub(crate) use phrases::{
    QUESTION_WORDS, is_disclaimer, is_finished, is_framing, is_listed, is_pleasantry, is_question,
    leads_in, refers_back, says_not_found, untied,
};
use polar::Reply;
pub(crate) use units::{is_fence, is_table_rule, ordinal};
use whorl_text::words;

use crate::{lead_ins, markers, prompt};

/// A list item this short needs the line that leads in.
const FEW_WORDS: usize = 3;

/// Under every level that Markdown has.
const LEVEL_OF_BOLD: usize = 7;

/// A sentence, a row of a table or a block of code. Its ranges are in bytes of the answer.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Its share of the answer: with the list mark before it, and the markers and space after it.
    pub whole: Range<usize>,
    /// The statement alone.
    pub sentence: Range<usize>,
    /// Its part in the answer.
    pub role: Role,
    /// What there is to check, if anything.
    pub assertion: Option<Assertion>,
    /// What a list item after it is read with.
    pub lead_in: Option<String>,
}

/// A statement's part in its answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A sentence or a list item that stands by itself.
    Sentence,
    /// With its level, from 1.
    Heading(usize),
    /// It ends with a colon.
    LeadIn,
    /// The head of a table, or the rule under that.
    TableHead,
    /// A row of a table.
    Row,
    /// A block of code.
    Code,
    /// It says that the evidence is silent.
    Disclaimer,
    /// Nothing can support it: a "Yes" whose question is not known, half a greeting, or an
    /// echo of the prompt.
    Fragment,
    /// What the model has thought before it answered.
    Reasoning,
}

/// What a checker is given of a statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Assertion {
    /// Without markers, and with what it needs of its lead-in or its question.
    pub text: String,
    /// The part of `text` that is a short list item, of which the evidence must hold every word.
    pub item: Option<String>,
    /// Of a list item: what stands above it and says what the list is of, the nearest first.
    pub lead_ins: Vec<String>,
    /// Of a table's row.
    pub head: Option<String>,
    /// What the "Yes," or "No," with which it opens says.
    pub implied: Option<String>,
    /// The passages that its markers name.
    pub cited: Vec<u32>,
    /// How it is to be read.
    pub form: Form,
}

/// How an assertion is to be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A statement in words.
    Prose,
    /// Only the same code supports it.
    Code,
    /// A heading or a lead-in. It is no claim while it names only what the evidence is about.
    Title,
    /// A question to the reader. It is no claim unless it brings a figure or a literal of its own.
    Offer,
    /// Its end is missing, and could have said anything.
    CutOff,
}

impl Statement {
    /// The same, with what stands above it in its whole `answer`.
    #[must_use]
    pub(crate) fn within(mut self, answer: &str) -> Self {
        if let Some(assertion) = &mut self.assertion {
            let above = lead_ins::above(answer, &self.sentence, false);
            let unmarked =
                |it: Range<usize>| markers::remove(answer.get(it).unwrap_or_default().trim());
            assertion.head = above.head.map(unmarked);
            if above.is_item {
                assertion.lead_ins = above.lead_ins.into_iter().map(unmarked).collect();
            }
        }
        self
    }

    /// The same, as the last of an `answer` that the model was stopped in.
    #[must_use]
    pub fn cut_off(mut self, answer: &str) -> Self {
        let text = markers::remove(answer.get(self.sentence.clone()).unwrap_or_default());
        let after = answer.get(self.sentence.end..).unwrap_or_default();
        let is_whole = match self.role {
            Role::Reasoning => true,
            Role::Code => text.lines().skip(1).any(is_fence),
            Role::Row => after.contains('\n'),
            _ => is_finished(&text) || after.contains('\n'),
        };
        if !is_whole {
            self.role = Role::Fragment;
            self.assertion = self.assertion.map(|it| Assertion {
                form: Form::CutOff,
                ..it
            });
        }
        self
    }
}

impl Assertion {
    /// All of `text` as one assertion in prose.
    pub fn of(text: &str) -> Self {
        Self {
            cited: cited(text),
            ..Self::new(phrases::unframed(&markers::generalize(text)), Form::Prose)
        }
    }

    fn new(text: &str, form: Form) -> Self {
        Self {
            text: text.trim().to_owned(),
            item: None,
            lead_ins: Vec::new(),
            head: None,
            implied: None,
            cited: Vec::new(),
            form,
        }
    }
}

/// The statements of an answer to `question`, which may be empty. If there are any, their `whole`
/// ranges cover the answer without a gap.
pub fn parse<'a>(answer: &'a str, question: &'a str) -> impl Iterator<Item = Statement> + 'a {
    parse_part(answer, question, None, 0..answer.len()).map(|it| it.within(answer))
}

/// Only those that end within `part`, which is much quicker. `lead_in` is that of the statement
/// before them. `answer` may be the end of one, so each is yet to be put
/// [within](Statement::within) the whole.
pub(crate) fn parse_part<'a>(
    answer: &'a str,
    question: &'a str,
    lead_in: Option<String>,
    part: Range<usize>,
) -> impl Iterator<Item = Statement> + 'a {
    let mut units = units::find(answer).into_iter().peekable();
    let mut start = 0;
    let placed = std::iter::from_fn(move || {
        let unit = units.next()?;
        let end = units.peek().map_or(answer.len(), |next| {
            units::start_with_list_mark(answer, unit.bytes.end..next.bytes.start)
        });
        Some((std::mem::replace(&mut start, end)..end, unit))
    });

    let mut parser = Parser {
        answer,
        question,
        lead_in,
    };
    placed
        .skip_while(move |(_, unit)| unit.bytes.end <= part.start)
        .take_while(move |(whole, _)| whole.end <= part.end)
        .map(move |(whole, unit)| {
            let (role, assertion) = if unit.is_reasoning {
                (Role::Reasoning, None)
            } else {
                parser.read(&whole, &unit.bytes)
            };
            Statement {
                whole,
                sentence: unit.bytes,
                role,
                assertion,
                lead_in: parser.lead_in.clone(),
            }
        })
}

struct Parser<'a> {
    answer: &'a str,
    question: &'a str,
    /// The line that leads into the list that is being read, without its colon.
    lead_in: Option<String>,
}

impl<'a> Parser<'a> {
    fn text(&self, range: Range<usize>) -> &'a str {
        self.answer.get(range).unwrap_or_default()
    }

    fn read(&mut self, whole: &Range<usize>, sentence: &Range<usize>) -> (Role, Option<Assertion>) {
        let written = self.text(sentence.clone());
        if written.lines().next().is_some_and(is_fence) {
            return (Role::Code, code(written));
        }

        if prompt::is_echo(self.text(0..sentence.start), written) {
            return (Role::Fragment, None);
        }

        let text = markers::generalize(written);
        let role = self.role(&text, whole, sentence);
        let unnumbered = ordinal(&text).and_then(|digits| text.get(digits.end + 1..));
        let unnumbered = unnumbered.map(|it| it.trim_start_matches('*'));
        let text = phrases::unframed(unnumbered.unwrap_or(&text).trim_start_matches('#'));
        let (role, mut assertion) = self.interpret(role, written, text);

        let mark = markers::remove(self.text(whole.start..sentence.start));
        if mark.trim().is_empty() {
            let leading = assertion.as_ref().filter(|_| role == Role::LeadIn);
            self.lead_in =
                leading.map(|it| format!("{:.400}", it.text.trim_end_matches([':', '*'])));
        } else if let (Some(lead_in), Some(it)) = (&self.lead_in, &mut assertion)
            && it.form == Form::Prose
            && words(&it.text).len() <= FEW_WORDS
        {
            let joined = format!("{lead_in} {}", it.text);
            it.item = Some(std::mem::replace(&mut it.text, joined));
        }

        if let Some(assertion) = &mut assertion {
            assertion.cited = cited(self.text(whole.clone()));
            assertion.implied = Reply::opening(written).and_then(|it| it.statement(self.question));
        }
        (role, assertion)
    }

    /// Its role by its layout alone.
    fn role(&self, text: &str, whole: &Range<usize>, sentence: &Range<usize>) -> Role {
        let level = text.len() - text.trim_start_matches('#').len();
        let after = self.text(whole.end..self.answer.len());
        let before = self.text(0..sentence.start);
        let is_a_line = (before.is_empty() || before.ends_with('\n'))
            && self.text(sentence.end..whole.end).contains('\n');

        if text.starts_with('|') {
            if is_table_rule(text) || after.lines().next().is_some_and(is_table_rule) {
                Role::TableHead
            } else {
                Role::Row
            }
        } else if level > 0 && text.get(level..).is_some_and(|it| it.starts_with(' ')) {
            Role::Heading(level)
        } else if leads_in(text) {
            Role::LeadIn
        } else if units::is_bold(text) && is_a_line && !is_finished(text) && !after.is_empty() {
            Role::Heading(LEVEL_OF_BOLD)
        } else {
            Role::Sentence
        }
    }

    /// What it asserts. `text` is what is `written`, without its markers and its frame.
    fn interpret(&self, role: Role, written: &str, text: &str) -> (Role, Option<Assertion>) {
        let prose = |text: &str| Some(Assertion::new(text, Form::Prose));
        let is_title = matches!(role, Role::Heading(_) | Role::LeadIn | Role::TableHead);

        if let Some(reply) = Reply::of(&markers::remove(written)).filter(|_| !is_question(text)) {
            return match (reply.statement(self.question), reply) {
                (Some(statement), _) => (Role::Sentence, prose(&statement)),
                (None, Reply::Assent) => (role, None),
                (None, Reply::Yes | Reply::No) => (Role::Fragment, None),
            };
        }
        if is_pleasantry(text) {
            return (role, None);
        }
        if role == Role::Sentence && is_disclaimer(text) {
            return (Role::Disclaimer, None);
        }

        let assertion = if is_question(text) {
            match phrases::presumption(text) {
                Some(presumed) => prose(&presumed),
                None if phrases::promises(text) => prose(text),
                None => Some(Assertion::new(text, Form::Offer)),
            }
        } else if is_title && !phrases::promises(text) && !phrases::is_statement(text) {
            Some(Assertion::new(text, Form::Title))
        } else {
            prose(text)
        };
        (role, assertion)
    }
}

fn code(block: &str) -> Option<Assertion> {
    let lines = Vec::from_iter(block.lines().skip(1).filter(|line| !is_fence(line)));
    Some(Assertion::new(&lines.join("\n"), Form::Code)).filter(|it| !it.text.is_empty())
}

fn cited(text: &str) -> Vec<u32> {
    markers::find(text)
        .into_iter()
        .flat_map(|marker| marker.numbers)
        .collect()
}
