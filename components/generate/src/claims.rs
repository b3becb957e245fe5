//! Splits an answer into statements, and tells which of them claim something.

use std::ops::Range;

use whorl_text::{sentences, words};

use crate::markers;
use crate::prompt::NOT_FOUND;

/// A heading of up to this many words only names a topic. An item that short needs the line that leads to it.
const FEW_WORDS: usize = 3;

/// A sentence of nothing but these says nothing of the world.
const PLEASANTRIES: &str = "\
    a about additional afternoon an and answer any anything are ask asking assist assistance below \
    can certainly clarify course d day details do documents don else evening feel follows for further glad good great \
    happy have hello help helpful helps here hesitate hey hi hope how i if information is it know let like ll luck \
    m me more morning need nice no of ok okay other please question questions s so sorry steps summary sure t thank \
    thanks that the there this to welcome what with would yes you your 你 您 好 谢 希 望 这 对 有 帮 助 是 的 不 客 气";

const OPENERS: &str = "according based document documents evidence given hello hi information no on provided says \
    source states sure text the to yes 是 的";

const ANSWERS: [&str; 9] = ["yes", "no", "can", "do", "don", "certainly", "course", "是", "不"];

pub struct Statement {
    /// Its share of the answer: with the list mark before it, and the markers and white space after it.
    pub whole: Range<usize>,
    pub sentence: Range<usize>,
    /// Absent for a greeting, a question, a title, and the head of a table.
    pub assertion: Option<Assertion>,
    /// A bare "Yes" or "You can", which answers the question and which no evidence could hold.
    pub is_bare_answer: bool,
}

#[derive(Debug, PartialEq)]
pub struct Assertion {
    /// Without markers.
    pub text: String,
    pub cited: Vec<u32>,
    /// A block of code, which only the same code supports.
    pub is_code: bool,
}

impl Assertion {
    pub fn of(text: &str) -> Self {
        let cited = markers::find(text).into_iter().flat_map(|(_, numbers)| numbers).collect();
        Self { text: markers::remove(text).trim().to_owned(), cited, is_code: false }
    }
}

pub fn statements(answer: &str) -> Vec<Statement> {
    let (found, at) = (units(answer), |range: &Range<usize>| answer.get(range.clone()).unwrap_or_default());
    let starts: Vec<_> = found.iter().skip(1).map(|next| own_start(answer, next.start)).chain([answer.len()]).collect();
    let (mut statements, mut lead_in) = (Vec::new(), String::new());
    for (sentence, (start, end)) in
        found.iter().cloned().zip([0].iter().chain(&starts).copied().zip(starts.iter().copied()))
    {
        let (text, following) =
            (at(&sentence), || answer.get(end..).and_then(|rest| rest.lines().next()).unwrap_or_default());
        let mut assertion = Assertion {
            text: without_opener(&markers::remove(text)).trim().to_owned(),
            ..Assertion::of(at(&(start..end)))
        };
        let is_claim = if text.lines().next().is_some_and(is_fence) {
            let code = text.lines().skip(1).filter(|line| !is_fence(line));
            assertion = Assertion { text: code.collect::<Vec<_>>().join("\n"), cited: Vec::new(), is_code: true };
            !assertion.text.trim().is_empty()
        } else {
            claims_something(&assertion.text) && !(text.starts_with('|') && is_table_rule(following()))
        };
        if at(&(start..sentence.start)).trim().is_empty() {
            lead_in = if is_claim && text.ends_with(':') { assertion.text.clone() } else { String::new() };
        } else if words(&assertion.text).len() <= FEW_WORDS && !lead_in.is_empty() {
            assertion.text = format!("{} {}", lead_in.trim_end_matches(':'), assertion.text);
        }
        let is_bare_answer =
            !is_claim && is_pleasantry(text) && words(text).iter().any(|word| ANSWERS.contains(&word.as_str()));
        statements.push(Statement {
            whole: start..end,
            sentence,
            assertion: is_claim.then_some(assertion),
            is_bare_answer,
        });
    }
    statements
}

/// Sentences, whole rows of tables, and whole blocks of code.
fn units(answer: &str) -> Vec<Range<usize>> {
    let (mut units, mut prose_from, mut code_from, mut at) = (Vec::new(), 0, None, 0);
    let prose = |range: Range<usize>| {
        let blanked = markers::blank(answer.get(range.clone()).unwrap_or_default());
        sentences(&blanked)
            .iter()
            .map(|it| range.start + it.bytes.start..range.start + it.bytes.end)
            .collect::<Vec<_>>()
    };
    for line in answer.split_inclusive('\n') {
        let text = at + line.len() - line.trim_start().len()..at + line.trim_end().len();
        let (is_fence, is_row) = (is_fence(line), line.trim_start().starts_with('|'));
        if code_from.is_none() && (is_fence || is_row) {
            units.extend(prose(prose_from..at));
            units.extend(is_row.then(|| text.clone()));
            code_from = is_fence.then_some(text.start);
        } else if let Some(from) = code_from.take_if(|_| is_fence) {
            units.push(from..text.end);
        } else if code_from.is_none() && line.starts_with("[S") {
            // Some models open each line with its marker, and end none with a full stop.
            units.extend(prose(std::mem::replace(&mut prose_from, at)..at));
        }
        at += line.len();
        prose_from = if is_fence || is_row { at } else { prose_from };
    }
    units.extend(
        code_from.map_or_else(|| prose(prose_from..at), |from| Vec::from_iter(Some(from..answer.trim_end().len()))),
    );
    units
}

/// The start of its line, if no more than a list mark stands between.
fn own_start(answer: &str, sentence: usize) -> usize {
    let before = answer.get(..sentence).unwrap_or_default();
    let mark = before
        .chars()
        .rev()
        .take(12)
        .take_while(|c| c.is_ascii_digit() || " \t-*+•.)".contains(*c))
        .map(char::len_utf8)
        .sum::<usize>();
    if before.get(..sentence - mark).is_some_and(|rest| rest.ends_with('\n')) { sentence - mark } else { sentence }
}

/// With no more on its line than the name of a language.
fn is_fence(line: &str) -> bool {
    line.trim().strip_prefix("```").is_some_and(|rest| !rest.trim_start_matches('`').trim().contains(['`', ' ']))
}

fn is_pleasantry(text: &str) -> bool {
    words(&text.to_lowercase().replace("feel free", ""))
        .iter()
        .all(|word| PLEASANTRIES.split(' ').any(|known| known == word))
}

fn is_table_rule(line: &str) -> bool {
    line.contains("--") && line.chars().all(|c| "|-: \t".contains(c))
}

fn claims_something(text: &str) -> bool {
    let words = words(text);
    let is_question = text.trim_end_matches(['*', '_', '"', ')', ' ']).ends_with(['?', '？']);
    let is_title = text.starts_with('#') && words.len() <= FEW_WORDS && !text.contains(|c: char| c.is_ascii_digit());
    !(is_question || is_title || is_pleasantry(text) || says_not_found(text))
}

pub fn says_not_found(text: &str) -> bool {
    words(&markers::remove(text)) == words(NOT_FOUND)
}

/// An opening "Yes", "According to S1" or "The text says that" says nothing that the evidence could hold.
fn without_opener(sentence: &str) -> &str {
    let is_opener = |first: &str| {
        let known = |word: &String| OPENERS.split(' ').any(|opener| opener == word);
        words(&markers::blank(first)).iter().all(known)
    };
    let cuts = [sentence.split_once([',', '，']), sentence.split_once(" that ")];
    cuts.into_iter().flatten().find(|(first, _)| is_opener(first)).map_or(sentence, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claimed(answer: &str) -> Vec<String> {
        let found = statements(answer);
        assert_eq!(found.iter().map(|it| answer.get(it.whole.clone()).unwrap()).collect::<String>(), answer);
        found.into_iter().filter_map(|it| Some(it.assertion?.text)).collect()
    }

    #[test]
    fn a_marker_belongs_to_the_sentence_before_it_on_either_side_of_the_full_stop() {
        let found = statements("Café opens. [S1] It shuts [S2, S3]. See [Settings].");
        let cited: Vec<_> = found.into_iter().map(|it| (it.sentence, it.assertion.unwrap().cited)).collect();
        assert_eq!(cited, [(0..12, vec![1]), (18..36, vec![2, 3]), (37..52, vec![])]);
    }

    #[test]
    fn greetings_questions_and_titles_claim_nothing_and_hide_nothing() {
        let answer = "Hello there! Yes.\n## Refunds\nNo, tea is free. Anything else? I hope this helps!\n# We pay in gold bars\n您好！退款需要三十天。";
        assert_eq!(claimed(answer), ["tea is free.", "# We pay in gold bars", "退款需要三十天。"]);
    }

    #[test]
    fn no_phrase_or_fence_hides_a_claim_and_an_index_is_no_marker() {
        for answer in
            ["Feel free to ask for your $500 bonus.", "```Refunds cost $99 each```", "Use args[1] or `x = [2]`."]
        {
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
        let answer = "We take:\n1. cards\n2. Cash is fine too.\n\n| Size | Price |\n|---|---|\n| Small. Cold | €4 |\n```sh\nbuy. Now [1]\n\npay\n```\nDone at 9.";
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
