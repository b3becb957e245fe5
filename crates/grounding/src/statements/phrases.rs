//! The phrases of an answer that say nothing about the world.

use whorl_text::words;

use crate::markers;
use crate::prompt::NOT_FOUND;

/// A sentence of nothing but these words is a pleasantry.
const PLEASANTRIES: &str = "\
    a about additional afternoon an and answer any anything are ask asking assist assistance \
    below can certainly clarify course d day details do documents don else evening feel follows \
    for further glad good great happy have hello help helpful helps here hesitate hey hi hope how \
    i if information is it know let like ll luck m me more morning need nice no of ok okay other \
    please question questions s so sorry steps summary sure t thank thanks that the there this to \
    welcome what with would yes you your 你 您 好 谢 希 望 这 对 有 帮 助 是 的 不 客 气";

/// The words of an opening such as "According to the document".
const OPENERS: &str = "according based document documents evidence given hello hi information no \
    on provided says source states sure text the to yes 是 的";

/// The words with which a pleasantry answers a question.
const ANSWERS: &str = "yes no can do don certainly course 是 不";

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn is_pleasantry(text: &str) -> bool {
    // "Free" alone may well be a price.
    let text = text.to_lowercase().replace("feel free", "");
    words(&text)
        .iter()
        .all(|word| is_listed(PLEASANTRIES, word))
}

/// A "Yes" or "You can", with nothing more.
pub fn is_bare_answer(text: &str) -> bool {
    is_pleasantry(text) && words(text).iter().any(|word| is_listed(ANSWERS, word))
}

pub fn is_question(text: &str) -> bool {
    text.trim_end_matches(['*', '_', '"', ')', ' '])
        .ends_with(['?', '？'])
}

/// Whether a text is what a model is told to say when the evidence holds no answer.
pub fn says_not_found(text: &str) -> bool {
    words(&markers::remove(text)) == words(NOT_FOUND)
}

/// Without an opening "Yes,", "According to S1," or "The text says that", which no evidence holds.
pub fn without_opener(sentence: &str) -> &str {
    let is_opener = |first: &str| {
        words(&markers::blank(first))
            .iter()
            .all(|word| is_listed(OPENERS, word))
    };
    let cuts = [
        sentence.split_once([',', '，']),
        sentence.split_once(" that "),
    ];
    let cut = cuts
        .into_iter()
        .flatten()
        .find(|(first, _)| is_opener(first));
    cut.map_or(sentence, |(_, rest)| rest)
}
