//! Messages that ask nothing, and so need no search and no model.

use whorl_text::words;

use crate::statements::is_listed;

/// The words that make a message small talk, each list with its reply. The first that fits counts.
const KINDS: [(&str, &str); 14] = [
    ("bye goodbye", "Goodbye!"),
    ("no nope", "All right."),
    (
        "thanks thank thx cheers ty appreciate appreciated",
        "You're welcome.",
    ),
    (
        "hi hello hey morning afternoon evening",
        "Hello! What would you like to know?",
    ),
    (
        "ok okay alright cool great perfect nice awesome interesting understood got yes sure wow",
        "Is there anything else that you would like to know?",
    ),
    ("danke dank", "Gern geschehen."),
    ("hallo", "Hallo! Was möchten Sie wissen?"),
    ("merci", "Je vous en prie."),
    ("bonjour salut", "Bonjour ! Que souhaitez-vous savoir ?"),
    ("gracias", "De nada."),
    ("hola", "¡Hola! ¿Qué le gustaría saber?"),
    ("grazie", "Prego."),
    ("谢", "不客气。"),
    ("好", "您好！请问您想了解什么？"),
];

/// What else such a message may hold.
const FILLERS: &str = "a again ah all and beaucoup day for good have help helped helpful helps i \
    information is it lot m makes many mille much muchas now oh really s schon see sense so that the \
    there this very vielen was you your 你 您";

/// In bytes. A longer message says more.
pub const LONGEST: usize = 120;

/// The reply to a message that is only a greeting, thanks or the like.
pub fn reply_to(message: &str) -> Option<&'static str> {
    if message.len() > LONGEST {
        return None;
    }
    let words = words(message);
    let is_known = |word: &String| {
        is_listed(FILLERS, word) || KINDS.iter().any(|(list, _)| is_listed(list, word))
    };
    if message.contains(['?', '？']) || !words.iter().all(is_known) {
        return None;
    }
    let fits = |list: &str| words.iter().any(|word| is_listed(list, word));
    KINDS
        .iter()
        .find(|(list, _)| fits(list))
        .map(|(_, reply)| *reply)
}
