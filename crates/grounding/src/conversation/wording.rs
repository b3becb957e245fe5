//! What a message's wording tells of its part in a conversation. The words are English.

use whorl_text::{is_stop_word, sentences, words};

use super::small_talk;
use crate::clauses::{clauses, generic, roots};
use crate::statements::{QUESTION_WORDS, is_disclaimer, is_listed, is_pleasantry, is_question};

/// They stand for something that was said before.
const ANAPHORS: &str =
    "he her him his it its one ones same she that their them these they this those";

/// A question that opens so goes on from the one before it.
const CONTINUATIONS: [&str; 8] = [
    "and ",
    "or ",
    "but ",
    "what about ",
    "how about ",
    "what if ",
    "i mean ",
    "i meant ",
];

/// They ask, and name no subject.
const ASKING: &str = "else elaborate expand long many much tell please thanks mean think";

/// What stands between the reason for a question and the question itself.
const ASKING_ABOUT: [&str; 9] = [
    " whether ",
    " know if ",
    " asking if ",
    " asked if ",
    " wondering if ",
    " me if ",
    " check if ",
    " confirm that ",
    " confirm if ",
];

/// After these comes a question that opens with "how" or the like.
const ASKING_FOR: &str = "ask asked asking asks know out understand wonder wondering";

const ACCEPTING: &str =
    "absolutely ahead course definitely go ja ok okay oui please si sure yeah yep yes";
const AROUND_ACCEPTING: &str = "about be bitte d do good great helpful i it like me more of on sounds \
    tell thank thanks that would you";

/// With which an offer opens.
const OFFERS: [&str; 10] = [
    "would you like",
    "do you want",
    "do you need",
    "shall i",
    "should i",
    "want me to",
    "want to",
    "i can ",
    "let me know if you",
    "if you like",
];

/// The words of an offer before its subject.
const OFFERING: &str = "a about additional also any can d describe details do explain give go hear \
    help i if information into know learn let like me more need of on over provide see shall should \
    show some tell the through to walk want with would you";

/// Whether a question cannot be understood without what was said before it.
pub fn leans(question: &str) -> bool {
    let words = words(question);
    let opening = words
        .iter()
        .skip_while(|it| is_listed("ok okay so then", it));
    let text = String::from_iter(opening.take(2).map(|it| format!("{it} ")));
    // "Is it possible to" points at nothing.
    let is_dummy =
        |at: usize| words.iter().skip(at + 1).take(2).any(|it| it == "to") && words.len() > at + 4;
    let first_subject = words
        .iter()
        .position(|it| !is_stop_word(it) && is_telling(it));
    let points_back = words.iter().enumerate().any(|(at, word)| {
        let is_own =
            first_subject.is_some_and(|subject| subject + 3 < at) || word == "it" && is_dummy(at);
        is_listed(ANAPHORS, word) && !is_own
    });

    points_back || telling_terms(&words) < 2 || CONTINUATIONS.iter().any(|it| text.starts_with(it))
}

pub fn has_terms(question: &str) -> bool {
    let own = words(question)
        .into_iter()
        .filter(|it| !is_listed("elaborate else more please tell go", it));
    !clauses(&Vec::from_iter(own).join(" ")).is_empty()
}

fn is_telling(word: &str) -> bool {
    !is_listed(ASKING, word) && roots(&clauses(word)).iter().any(|root| !generic::has(root))
}

fn telling_terms(words: &[String]) -> usize {
    words.iter().filter(|it| is_telling(it)).take(2).count()
}

/// The question within a message that also says who asks it and why.
pub fn focus(message: &str) -> &str {
    let said = sentences(message);
    let mut questions = said.iter().filter(|it| is_question(it.text));
    let question = match (questions.next(), questions.next()) {
        (Some(only), None) if !leans(only.text) => only.text,
        _ => message,
    };

    let after_cue = ASKING_ABOUT
        .iter()
        .filter_map(|cue| Some(question.split_once(cue)?.1));
    let from_question_word = question.match_indices(' ').filter_map(|(at, _)| {
        let (before, rest) = (question.get(..at)?, question.get(at + 1..)?);
        let verb = before.rsplit(' ').next()?;
        let opens = is_listed(QUESTION_WORDS, rest.split(' ').next()?);
        (opens && is_listed(ASKING_FOR, verb)).then_some(rest)
    });
    // "How do I check if it runs?" is all one question.
    let is_direct = words(question)
        .first()
        .is_some_and(|it| is_listed(QUESTION_WORDS, it));
    let embedded = after_cue
        .chain(from_question_word)
        .max_by_key(|it| it.len());
    embedded
        .filter(|it| !is_direct && has_terms(it))
        .unwrap_or(question)
}

/// Whether a message says yes to an offer, and nothing more.
pub fn accepts(message: &str) -> bool {
    if message.len() > small_talk::LONGEST {
        return false;
    }
    let words = words(message);
    let is_yes = |word: &String| is_listed(ACCEPTING, word);
    // "OK, thanks" closes a conversation.
    let is_closing = words.iter().any(|it| it.starts_with("thank"))
        && !words.iter().any(|it| it.starts_with('y') && is_yes(it));
    words.iter().any(is_yes)
        && words
            .iter()
            .all(|it| is_yes(it) || is_listed(AROUND_ACCEPTING, it))
        && !is_closing
}

/// The subject of a sentence such as "Would you like to know how returns work?"
pub fn offer(sentence: &str) -> Option<String> {
    let lower = sentence.to_lowercase();
    if !is_question(sentence) && !OFFERS.iter().any(|it| lower.contains(it)) {
        return None;
    }
    let is_frame = |word: &&str| words(word).iter().all(|it| is_listed(OFFERING, it));
    let subject = Vec::from_iter(sentence.split_whitespace().skip_while(is_frame)).join(" ");
    (!is_pleasantry(&subject)).then_some(subject)
}

/// Whether a sentence of the assistant's is about nothing.
pub fn is_empty_reply(sentence: &str) -> bool {
    is_pleasantry(sentence) || is_disclaimer(sentence)
}

/// The first few words with a capital inside a sentence.
pub fn names(sentence: &str) -> Vec<String> {
    let inside = sentence.split_whitespace().skip(1);
    let bare = inside.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    bare.filter(|word| word.len() > 1 && word.starts_with(char::is_uppercase))
        .take(4)
        .map(str::to_owned)
        .collect()
}
