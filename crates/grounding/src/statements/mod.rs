//! The claim parser: it splits an answer into statements, and tells which assert something.

mod phrases;
mod units;

use std::ops::Range;

pub(crate) use phrases::says_not_found;
pub(crate) use units::{is_fence, is_table_rule};
use whorl_text::words;

use crate::markers;

/// A heading this short only names a topic. A list item this short needs the line that leads in.
const FEW_WORDS: usize = 3;

/// A sentence, a row of a table or a block of code. Its ranges are in bytes of the answer.
#[derive(Debug)]
pub struct Statement {
    /// Its share of the answer: with the list mark before it, and the markers and space after it.
    pub whole: Range<usize>,
    /// The statement alone.
    pub sentence: Range<usize>,
    /// What it says.
    pub content: Content,
}

/// What a statement says.
#[derive(Debug)]
pub enum Content {
    /// Something that evidence can support or contradict.
    Assertion(Assertion),
    /// A "Yes" or "You can", which answers the question and which no evidence could hold.
    BareAnswer,
    /// A greeting, a question, a title or the head of a table.
    Nothing,
}

/// What a checker is given of a statement.
#[derive(Debug, PartialEq)]
pub struct Assertion {
    /// Without markers.
    pub text: String,
    /// The passages that its markers name.
    pub cited: Vec<u32>,
    /// It is a block of code, which only the same code supports.
    pub is_code: bool,
}

impl Assertion {
    /// All of `text` as one assertion in prose.
    pub fn of(text: &str) -> Self {
        Self {
            text: markers::remove(text).trim().to_owned(),
            cited: cited(text),
            is_code: false,
        }
    }
}

impl Statement {
    /// What there is to check, if anything.
    pub fn assertion(&self) -> Option<&Assertion> {
        match &self.content {
            Content::Assertion(assertion) => Some(assertion),
            Content::BareAnswer | Content::Nothing => None,
        }
    }
}

/// The statements of an answer. If it has any, their `whole` ranges cover it without a gap.
pub fn parse(answer: &str) -> impl Iterator<Item = Statement> {
    let mut units = units::find(answer).into_iter().peekable();
    let mut parser = Parser {
        answer,
        lead_in: None,
    };
    let mut start = 0;
    std::iter::from_fn(move || {
        let sentence = units.next()?;
        let end = units.peek().map_or(answer.len(), |next| {
            units::start_with_list_mark(answer, sentence.end..next.start)
        });
        let whole = start..end;
        start = end;
        Some(Statement {
            content: parser.read(&whole, &sentence),
            whole,
            sentence,
        })
    })
}

struct Parser<'a> {
    answer: &'a str,
    /// The line that leads into the list that is being read, without its colon.
    lead_in: Option<String>,
}

impl<'a> Parser<'a> {
    fn text(&self, range: Range<usize>) -> &'a str {
        self.answer.get(range).unwrap_or_default()
    }

    fn read(&mut self, whole: &Range<usize>, sentence: &Range<usize>) -> Content {
        let text = self.text(sentence.clone());
        let mut assertion = if text.lines().next().is_some_and(is_fence) {
            code(text)
        } else {
            self.prose(text, whole)
        };

        let is_list_item = !self.text(whole.start..sentence.start).trim().is_empty();
        if !is_list_item {
            let leading = assertion.as_ref().filter(|_| text.ends_with(':'));
            self.lead_in = leading.map(|it| it.text.trim_end_matches(':').to_owned());
        } else if let (Some(lead_in), Some(item)) = (&self.lead_in, &mut assertion)
            && words(&item.text).len() <= FEW_WORDS
        {
            item.text = format!("{lead_in} {}", item.text);
        }

        match assertion {
            Some(assertion) => Content::Assertion(assertion),
            None if phrases::is_bare_answer(text) => Content::BareAnswer,
            None => Content::Nothing,
        }
    }

    fn prose(&self, sentence: &str, whole: &Range<usize>) -> Option<Assertion> {
        let next_line = || self.text(whole.end..self.answer.len()).lines().next();
        if sentence.starts_with('|') && next_line().is_some_and(is_table_rule) {
            return None;
        }

        let text = phrases::without_opener(&markers::remove(sentence))
            .trim()
            .to_owned();
        asserts_something(&text).then(|| Assertion {
            text,
            cited: cited(self.text(whole.clone())),
            is_code: false,
        })
    }
}

fn code(block: &str) -> Option<Assertion> {
    let lines: Vec<_> = block
        .lines()
        .skip(1)
        .filter(|line| !is_fence(line))
        .collect();
    let text = lines.join("\n");
    (!text.trim().is_empty()).then(|| Assertion {
        text,
        cited: Vec::new(),
        is_code: true,
    })
}

fn cited(text: &str) -> Vec<u32> {
    markers::find(text)
        .into_iter()
        .flat_map(|marker| marker.numbers)
        .collect()
}

fn asserts_something(text: &str) -> bool {
    let has_figure = text.contains(|c: char| c.is_ascii_digit());
    let is_title = text.starts_with('#') && !has_figure && words(text).len() <= FEW_WORDS;
    !(is_title
        || phrases::is_question(text)
        || phrases::is_pleasantry(text)
        || says_not_found(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claimed(answer: &str) -> Vec<String> {
        let found = Vec::from_iter(parse(answer));
        assert_eq!(
            found
                .iter()
                .map(|it| answer.get(it.whole.clone()).unwrap())
                .collect::<String>(),
            answer
        );
        found
            .into_iter()
            .filter_map(|it| Some(it.assertion()?.text.clone()))
            .collect()
    }

    #[test]
    fn a_marker_belongs_to_the_sentence_before_it_on_either_side_of_the_full_stop() {
        let found = parse("Café opens. [S1] It shuts [S2, S3]. See [Settings].");
        let cited: Vec<_> = found
            .map(|it| (it.sentence.clone(), it.assertion().unwrap().cited.clone()))
            .collect();
        assert_eq!(
            cited,
            [(0..12, vec![1]), (18..36, vec![2, 3]), (37..52, vec![])]
        );
    }

    #[test]
    fn greetings_questions_and_titles_claim_nothing_and_hide_nothing() {
        let answer = "Hello there! Yes.\n## Refunds\nNo, tea is free. Anything else? \
            I hope this helps!\n# We pay in gold bars\n您好！退款需要三十天。";
        assert_eq!(
            claimed(answer),
            ["tea is free.", "# We pay in gold bars", "退款需要三十天。"]
        );
    }

    #[test]
    fn no_phrase_or_fence_hides_a_claim_and_an_index_is_no_marker() {
        for answer in [
            "Feel free to ask for your $500 bonus.",
            "```Refunds cost $99 each```",
            "Use args[1] or `x = [2]`.",
        ] {
            assert_eq!(claimed(answer), [answer]);
        }
    }

    #[test]
    fn a_line_may_open_with_its_marker_or_by_naming_the_source() {
        assert_eq!(
            claimed("[S1] Tea is hot\n[S2] The document states that soup is cold"),
            ["Tea is hot", "soup is cold"]
        );
    }

    #[test]
    fn items_rows_and_code_are_claims() {
        let answer = "We take:\n1. cards\n2. Cash is fine too.\n\n| Size | Price |\n|---|---|\n\
            | Small. Cold | €4 |\n```sh\nbuy. Now [1]\n\npay\n```\nDone at 9.";
        assert_eq!(
            claimed(answer),
            [
                "We take:",
                "We take cards",
                "Cash is fine too.",
                "| Small. Cold | €4 |",
                "buy. Now [1]\n\npay",
                "Done at 9."
            ]
        );
    }
}
