//! A short yes or no, which says what its question asked.

use whorl_text::{is_foreign, sentences, words};

use super::phrases::{is_listed, is_pleasantry, is_question};

const YES: &str = "yes yeah yep ja oui si 是";
const NO: &str = "no nope nein non 不";

/// They say yes to a question, and else only that an answer follows.
const ASSENT: &str = "absolutely certainly correct course definitely indeed sure";

const AUXILIARIES: &str =
    "am are can could did do does had has have is may might must shall should was were will would";

/// With the lists above, the words of "No, I'm afraid they don't."
const FILLERS: &str = "afraid aren cannot couldn didn doesn don hasn haven he i isn it m not of re \
    s she sorry t that there they unfortunately wasn we weren won you 的";

/// "Can you explain…?" asks for no yes.
const REQUESTS: &str = "describe explain give help list show summarise summarize tell walk";

/// A subject that opens with one of these goes on.
const DETERMINERS: &str = "a all an any each every my our the their these this those your";

/// In bytes. Of a longer query only the end is read.
const LONGEST_QUERY: usize = 1000;

/// A reply that has no subject of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    Yes,
    No,
    /// "Sure!"
    Assent,
}

impl Reply {
    /// Of "Yes.", "You can't." or "No, it does not.", and of no sentence that says more.
    pub fn of(sentence: &str) -> Option<Self> {
        let words = words(sentence);
        let has = |lists: &[&str]| {
            let is_in = |word: &String| lists.iter().any(|list| is_listed(list, word));
            (words.iter().any(is_in), words.iter().all(is_in))
        };
        let (_, is_short) = has(&[YES, NO, ASSENT, AUXILIARIES, FILLERS]);
        // "Yes, the answer is yes."
        let is_padded = has(&[YES, NO]).0 && is_pleasantry(sentence);
        if !is_short && !is_padded {
            None
        } else if has(&[NO, "not t cannot"]).0 {
            Some(Self::No)
        } else if has(&[YES, AUXILIARIES]).0 {
            Some(Self::Yes)
        } else {
            has(&[ASSENT]).0.then_some(Self::Assent)
        }
    }

    /// Of a sentence that goes on after "Yes," or "No,".
    pub fn opening(sentence: &str) -> Option<Self> {
        let (first, _) = sentence
            .split_once(", ")
            .filter(|(first, _)| !first.contains(' '))?;
        Self::of(first).filter(|it| *it != Self::Assent)
    }

    /// What it says in reply to `query`, if that asks one thing that a yes or no can answer.
    pub fn statement(self, query: &str) -> Option<String> {
        let query =
            query.get(query.ceil_char_boundary(query.len().saturating_sub(LONGEST_QUERY))..)?;
        let asked = Vec::from_iter(sentences(query).iter().filter_map(|it| Asked::of(it.text)));
        let [
            Asked {
                subject,
                auxiliary,
                rest,
            },
        ] = asked.as_slice()
        else {
            return None;
        };

        let is_denied = self == Self::No;
        let auxiliary = match auxiliary.as_str() {
            "do" | "does" | "did" if !is_denied => "",
            other => other,
        };
        let parts: [&str; 4] = [subject, auxiliary, if is_denied { "not" } else { "" }, rest];
        Some(Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(" ") + ".")
    }
}

/// A question, in the parts of the statement that it asks about.
struct Asked {
    subject: String,
    auxiliary: String,
    rest: String,
}

impl Asked {
    fn of(sentence: &str) -> Option<Self> {
        let text = sentence.trim_end_matches(['?', '？', '.', '!', ' ']);
        let whole = |rest: &str| Self {
            subject: String::new(),
            auxiliary: String::new(),
            rest: rest.to_owned(),
        };
        let embedded = [" whether ", " know if ", " me if ", " wondering if "];
        if let Some((_, asked)) = embedded.iter().find_map(|it| text.split_once(it)) {
            return Some(whole(asked));
        }

        // "Hi, is tea free?"
        let mut clauses = text.split(", ");
        let opens = |clause: &str| {
            words(clause)
                .first()
                .is_some_and(|it| is_listed(AUXILIARIES, it))
        };
        let Some(clause) = clauses.find(|clause| opens(clause)) else {
            return (is_question(sentence) && is_foreign(text)).then(|| whole(text));
        };
        let clause = Vec::from_iter([clause].into_iter().chain(clauses)).join(", ");
        let (auxiliary, rest) = clause.split_once(' ')?;
        let rest = Vec::from_iter(rest.split_whitespace());
        if rest.iter().take(3).any(|word| is_listed(REQUESTS, word)) && rest.first() == Some(&"you")
        {
            return None;
        }

        let is_longer = is_listed(DETERMINERS, &rest.first()?.to_lowercase());
        let (subject, rest) = rest.split_at_checked(1 + usize::from(is_longer))?;
        Some(Self {
            subject: match subject.join(" ").as_str() {
                "I" | "i" => "you".into(),
                other => other.into(),
            },
            auxiliary: auxiliary.to_lowercase(),
            rest: rest.join(" "),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_reply_says_what_was_asked() {
        for (query, reply, said) in [
            (
                "Does Spin support Rust?",
                "Yes, it does.",
                Some("Spin support Rust."),
            ),
            (
                "Hi, can I pay by card",
                "You can't.",
                Some("you can not pay by card."),
            ),
            (
                "Is the fee refundable?",
                "**No**",
                Some("the fee is not refundable."),
            ),
            ("We ask whether tea is free.", "Sure!", Some("tea is free.")),
            ("Can you tell me the price?", "Sure!", None),
            (
                "Is tea free?",
                "Yes, the answer is yes.",
                Some("tea is free."),
            ),
            ("What is the price?", "Yes.", None),
            ("Is tea free? Is soup free?", "Yes.", None),
            ("Is tea free?", "Yes, on Mondays.", None),
        ] {
            let statement = Reply::of(reply).and_then(|it| it.statement(query));
            assert_eq!(statement.as_deref(), said, "{query}");
        }
    }
}
