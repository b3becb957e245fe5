//! A follow-up, put by the chat model as a question that stands alone.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use whorl_ports::{Stopwatch, fields};
use whorl_protocol::{errand, thinking};
use whorl_text::{terms, words};
use whorl_types::Error;
use whorl_types::common::{Caller, Report};
use whorl_types::questions::{Message, Question, Role};
use whorl_types::settings::Model;

use super::Search;
use crate::markers;
use crate::ports::Ports;

const INSTRUCTIONS: &str = "Rewrite `last_message` as one search question that can be understood \
    without the conversation. Put in what its pronouns stand for, or what it says yes to. If it \
    opens a new topic, leave the old one out. Keep its language. Reply with that question alone, \
    and do not answer it.";

/// A model that reasons needs some before its first word.
const MOST_TOKENS: u64 = 256;

/// In characters: of each earlier message, and of a rewrite.
const LONGEST_TEXT: usize = 400;
const MOST_MESSAGES: usize = 12;

/// Adds a search for the rewrite, if there is a history and the rewrite says something new on its
/// topic.
///
/// The conversation's own words are searched in any case, so a failure is only a warning.
pub async fn add_rewrite(
    ports: Ports,
    caller: &Caller,
    model: &Model,
    question: &Question,
    searches: &mut Vec<Search>,
    report: &mut Report,
) -> Result<(), Error> {
    if !question.history.iter().any(|it| it.role == Role::User) {
        return Ok(());
    }
    let stopwatch = Stopwatch::start(ports.system);
    let earlier = question
        .history
        .iter()
        .skip(question.history.len().saturating_sub(MOST_MESSAGES));
    let data = json!({
        "conversation": Value::from_iter(earlier.map(show)),
        "last_message": format!("{:.2000}", question.parts.join("\n")),
    });

    let call = errand::ask(model, INSTRUCTIONS, &data, None, MOST_TOKENS);
    let rewrite = match report.charge(ports.models.complete(caller.clone(), call).await) {
        Ok(reply) => read(&errand::text(&reply)),
        // Nobody is shown the rewrite, and the answer has its own guardrails.
        Err(Error::Blocked(_)) => None,
        Err(error @ Error::Provider(_)) if !caller.is_trial => {
            report.warn(format!(
                "the follow-up was searched in its own words alone: {error}"
            ));
            None
        }
        Err(error) => return Err(error),
    };

    let is_new = |text: &String| searches.iter().all(|it| words(&it.asked) != words(text));
    // A small model may wander off, or go back to the topic that the user has left.
    let earlier = question
        .history
        .iter()
        .rev()
        .take(MOST_MESSAGES)
        .map(|it| &it.text);
    let leans = searches.iter().any(|it| it.leans);
    let said = question.parts.iter().chain(earlier.filter(|_| leans));
    let said = BTreeSet::from_iter(said.flat_map(|it| terms(&format!("{it:.2000}"))));
    let is_on_topic = |text: &String| terms(text).iter().any(|it| said.contains(it));
    let rewrite = rewrite.filter(is_new).filter(is_on_topic);
    report
        .spans
        .push(stopwatch.span("rewrite", fields![searched = rewrite.is_some()]));
    searches.extend(rewrite.as_deref().map(Search::alone));
    Ok(())
}

/// A long message keeps both its ends, since an offer stands last.
fn show(Message { role, text }: &Message) -> Value {
    let text = Vec::from_iter(markers::remove(&thinking::remove(text)).chars());
    let kept = match (
        text.first_chunk::<{ LONGEST_TEXT / 2 }>(),
        text.last_chunk::<{ LONGEST_TEXT / 2 }>(),
    ) {
        (Some(start), Some(end)) if text.len() > LONGEST_TEXT => {
            [start.as_slice(), &['…'], end].concat()
        }
        _ => text,
    };
    json!({"role": role, "content": String::from_iter(kept)})
}

/// The first line that is no lead-in, unless the model has written an essay or echoed its input.
fn read(reply: &str) -> Option<String> {
    let reply = thinking::remove(reply);
    let mut lines = reply
        .lines()
        .map(|line| line.trim_matches([' ', '"', '*', '`']));
    let line = lines.find(|line| !line.is_empty() && !line.ends_with(':'))?;
    let is_usable = line.chars().count() <= LONGEST_TEXT
        && !line.starts_with(['{', '['])
        && !words(line).is_empty();
    is_usable.then(|| line.to_owned())
}
