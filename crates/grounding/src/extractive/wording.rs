//! What a sentence's wording tells of its part in a text. The phrases are English.

use crate::statements::{is_question, leads_in};

/// What a text calls itself.
const SELF_NAMES: [&str; 7] = [
    "page", "section", "chapter", "guide", "article", "tutorial", "document",
];

/// What it says that it does.
const TELLING: [&str; 8] = [
    "contains",
    "covers",
    "shows",
    "describes",
    "explains",
    "discusses",
    "introduces",
    "walks",
];

/// A label has no more words than this.
const LABEL_WORDS: usize = 3;

/// Whether it only says what is to come, as a question does, or "This page covers refunds."
pub fn announces(sentence: &str) -> bool {
    let words = Vec::from_iter(
        sentence
            .split([' ', ','])
            .filter(|word| !word.is_empty())
            .take(4),
    );
    let is_about_the_text = match words.as_slice() {
        ["This", name, verb, ..] => SELF_NAMES.contains(name) && TELLING.contains(verb),
        ["In", "this", name, "we" | "we'll" | "you'll"] => SELF_NAMES.contains(name),
        ["Here", "are" | "is", ..] | ["For", "more", "details" | "information", ..] => true,
        ["See", ..] => sentence.contains(" for more "),
        _ => sentence.ends_with(" as follows."),
    };
    is_question(sentence) || (is_about_the_text && !leads_in(sentence))
}

/// Whether a paragraph is only a name for what follows, such as that of a tab.
pub fn is_label(paragraph: &str) -> bool {
    let is_part_of_name =
        |c: char| c.is_ascii_alphabetic() || c.is_whitespace() || "*_".contains(c);
    paragraph.chars().all(is_part_of_name) && paragraph.split_whitespace().count() <= LABEL_WORDS
}

/// It has the dots that lead to a page's number.
pub fn is_contents_line(text: &str) -> bool {
    text.contains(". . . .") || text.contains("......")
}
