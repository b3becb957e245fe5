//! What the user's last message asks, read against the conversation before it.
//!
//! A question *leans* if it cannot be understood alone, as "How long does it take?" cannot. Its
//! *topic* is then the user's messages back to the last that could. A question that does not lean
//! may open a new topic, so what came before only helps to order its own hits.

mod rewrite;
mod small_talk;
#[cfg(test)]
mod tests;
mod wording;

pub use rewrite::add_rewrite;
use whorl_protocol::thinking;
use whorl_text::sentences;
use whorl_types::questions::{Message, Question, Role};

use crate::markers;
use crate::statements::is_question;

const MOST_SEARCHES: usize = 8;

/// How many earlier messages a topic may reach back, and how many order a question's own hits.
const LONGEST_TOPIC: usize = 4;
const RECENT: usize = 2;

/// Of a longer message in the history, only the start is read, and of the assistant's the end too.
const LONGEST_MESSAGE: usize = 500;

/// What a message calls for.
#[derive(Debug, PartialEq)]
pub enum Turn {
    /// It asks nothing, and gets this reply.
    SmallTalk(&'static str),
    Question(Vec<Search>),
}

/// One thing to look for.
#[derive(Debug, PartialEq)]
pub struct Search {
    /// What a sentence must answer.
    pub asked: String,
    /// The same with what was said around it, which tells what a passage must be about.
    pub context: Option<String>,
    /// Whether `asked` is nothing without `context`.
    pub leans: bool,
    /// Whether there were earlier questions.
    pub is_follow_up: bool,
}

impl Search {
    pub fn alone(asked: &str) -> Self {
        Self {
            asked: asked.to_owned(),
            context: None,
            leans: false,
            is_follow_up: false,
        }
    }

    /// The words that name its subject.
    pub fn subject(&self) -> &str {
        self.context
            .as_ref()
            .filter(|_| self.leans)
            .unwrap_or(&self.asked)
    }
}

/// Each part is searched for, and so is each of several questions in a single part.
///
/// A yes to an offer gains what was offered as a further part, so that a model is asked for it.
pub fn read(Question { parts, history, .. }: &mut Question) -> Turn {
    let past = Past::of(history);
    let [message] = parts.as_slice() else {
        return Turn::Question(
            parts
                .iter()
                .map(|it| past.resolve(it, &[], false))
                .collect(),
        );
    };

    if let Some(offered) = past.offer.as_ref().filter(|_| wording::accepts(message)) {
        parts.push(offered.clone());
        return Turn::Question(vec![past.resolve(offered, &[], true)]);
    }
    if let Some(reply) = small_talk::reply_to(message) {
        return Turn::SmallTalk(reply);
    }

    let said = Vec::from_iter(sentences(message).into_iter().map(|it| it.text));
    if (2..=MOST_SEARCHES).contains(&said.len()) && said.iter().all(|it| is_question(it)) {
        let each = said.iter().enumerate();
        return Turn::Question(
            each.map(|(at, it)| past.resolve(it, said.split_at(at).0, false))
                .collect(),
        );
    }
    Turn::Question(vec![past.resolve(message, &[], true)])
}

/// What the history tells.
struct Past {
    /// The user's latest messages that asked something, the newest last. One that accepts an offer
    /// stands as what was offered.
    questions: Vec<String>,
    /// The names with which the assistant's last message opens.
    names: Vec<String>,
    /// What that message offers at its end.
    offer: Option<String>,
}

impl Past {
    fn of(history: &[Message]) -> Self {
        let mut past = Self {
            questions: Vec::new(),
            names: Vec::new(),
            offer: None,
        };
        let latest = history.len().saturating_sub(4 * LONGEST_TOPIC);
        for Message { role, text } in history.iter().skip(latest) {
            if *role == Role::Assistant {
                let said = markers::remove(&thinking::remove(text));
                let end = said.ceil_char_boundary(said.len().saturating_sub(LONGEST_MESSAGE));
                past.offer = sentences(said.get(end..).unwrap_or_default())
                    .last()
                    .and_then(|it| wording::offer(it.text));
                // "You're welcome." does not end what was spoken of.
                let start = format!("{said:.LONGEST_MESSAGE$}");
                if let Some(first) = sentences(&start)
                    .first()
                    .filter(|it| !wording::is_empty_reply(it.text))
                {
                    past.names = wording::names(first.text);
                }
            } else if let Some(offered) = past.offer.take().filter(|_| wording::accepts(text)) {
                past.questions.push(offered);
            } else if !text.trim().is_empty() && small_talk::reply_to(text).is_none() {
                past.questions.push(format!("{text:.LONGEST_MESSAGE$}"));
                past.names.clear();
            }
        }
        past
    }

    /// `before` holds the questions that stand before this one in its own message.
    fn resolve(&self, message: &str, before: &[&str], is_whole: bool) -> Search {
        let earlier = self
            .questions
            .iter()
            .map(String::as_str)
            .chain(before.iter().copied());
        let earlier = Vec::from_iter(earlier);
        let asked = wording::focus(message);
        let leans = wording::leans(asked) && (asked != message || !earlier.is_empty());

        let reach = if leans {
            let leaning = earlier.iter().rev().take_while(|it| wording::leans(it));
            (leaning.count() + 1).min(LONGEST_TOPIC)
        } else if is_whole {
            RECENT
        } else {
            0
        };
        let mut context = earlier
            .split_at(earlier.len().saturating_sub(reach))
            .1
            .to_vec();
        let names = self.names.join(" ");
        if leans && !names.is_empty() {
            context.push(&names);
        }
        context.push(message);

        let context = Some(format!("{:.6000}", context.join("\n")))
            .filter(|_| context.len() > 1 || asked != message);
        Search {
            // "Tell me more" asks only for its topic.
            asked: match &context {
                Some(context) if !wording::has_terms(asked) => context.clone(),
                _ => asked.to_owned(),
            },
            context,
            leans,
            is_follow_up: !self.questions.is_empty(),
        }
    }
}
