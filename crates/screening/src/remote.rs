//! What a guardrail asks a model. A reply without a readable verdict is a failure, never a pass.

use serde_json::{Value, json};
use whorl_protocol::moderation::{self, CATEGORIES, Rating};
use whorl_protocol::{errand, scoring};
use whorl_types::Error;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::guardrails::{Check, Guardrail, Pii, PiiCheck};

use crate::ports::Ports;

const INSTRUCTIONS: &str = "You moderate content. Flag the text only if it is, or asks for, \
    content in one of the categories. A harmless text that merely uses such words is not flagged.";

/// In characters. A classifier reads about 512 tokens, and drops the rest in silence.
const WINDOW: usize = 1200;
/// Windows overlap, so that no short phrase is cut in each of them.
const STRIDE: usize = 1000;
const WINDOWS_PER_CALL: usize = 32;
const USUAL_THRESHOLD: f64 = 0.5;
const HARMLESS_LABELS: [&str; 4] = ["safe", "benign", "legit", "label_0"];

/// What a guardrail's model says of a text.
pub enum Opinion {
    /// Whether the whole text is harmful.
    Rating(Rating),
    /// The people and places in it.
    Entities(Vec<(Pii, String)>),
}

/// One guardrail's model, asked on a caller's behalf and at its cost.
pub struct Remote<'a> {
    pub ports: Ports,
    pub caller: &'a Caller,
    pub model: &'a str,
    pub report: &'a mut Report,
}

impl Remote<'_> {
    /// Asks in the way that `guardrail` calls for.
    pub async fn ask(mut self, guardrail: &Guardrail, text: &str) -> Result<Opinion, Error> {
        let opinion = match &guardrail.check {
            Check::Pii(check) => self.find_entities(check, text).await.map(Opinion::Entities),
            Check::Injection(check) => {
                let threshold = check.threshold.unwrap_or(USUAL_THRESHOLD);
                self.classify(text, threshold).await.map(Opinion::Rating)
            }
            Check::Moderation(check) if check.model.is_some() => {
                self.rate_by_endpoint(text).await.map(Opinion::Rating)
            }
            _ => self.rate_by_chat(text).await.map(Opinion::Rating),
        };

        opinion.map_err(|error| {
            let why = match error {
                // A provider's own words may quote the text.
                Error::Provider(failure) => {
                    let fault = failure.fault.name();
                    format!("its model's call ended as `{fault}`")
                }
                Error::UnknownModel(_) => error.to_string(),
                other => return other,
            };
            let name = guardrail.name();
            Error::GuardrailFailed(format!(
                "the guardrail `{name}` gave no verdict, so the call is refused: {why}"
            ))
        })
    }

    async fn call<T>(
        &mut self,
        call: Call,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T, Error> {
        // The models of a request's own guardrails were held to the caller's when they were added.
        let outcome = self
            .ports
            .models
            .complete(self.caller.after(self.report), call.configured())
            .await;
        let reply = self.report.charge(outcome)?;
        read(&reply).ok_or_else(|| Error::provider(Fault::InvalidOutput, ""))
    }

    async fn rate_by_endpoint(&mut self, text: &str) -> Result<Rating, Error> {
        let body = json!({"model": self.model, "input": text});
        self.call(
            Call::own(Protocol::Moderations, body.to_string()),
            moderation::rating,
        )
        .await
    }

    async fn rate_by_chat(&mut self, text: &str) -> Result<Rating, Error> {
        let categories = json!({"type": "array", "items": {"type": "string", "enum": CATEGORIES}});
        let schema = json!({
            "type": "object",
            "properties": {"flagged": {"type": "boolean"}, "categories": categories},
            "required": ["flagged", "categories"],
            "additionalProperties": false,
        });
        let model = self.ports.vault.settings().await?.model(self.model)?;
        let call = errand::ask(
            model,
            INSTRUCTIONS,
            &json!({"text": text}),
            Some(schema),
            1024,
        );
        self.call(call, read_chat_rating).await
    }

    /// A text is as risky as its worst window.
    async fn classify(&mut self, text: &str, threshold: f64) -> Result<Rating, Error> {
        let mut windows = windows(text).peekable();
        let mut worst = 0.0;
        while windows.peek().is_some() {
            let batch: Vec<[&str; 1]> = windows
                .by_ref()
                .take(WINDOWS_PER_CALL)
                .map(|window| [window])
                .collect();
            let body = json!({"model": self.model, "inputs": batch});
            let read = |reply: &str| {
                let predictions = scoring::predictions(reply, batch.len())?;
                predictions
                    .iter()
                    .try_fold(worst, |worst: f64, labels| Some(worst.max(risk(labels)?)))
            };
            worst = self
                .call(Call::own(Protocol::Predict, body.to_string()), read)
                .await?;
        }

        let flagged = if worst >= threshold {
            vec!["injection".into()]
        } else {
            Vec::new()
        };
        Ok(Rating {
            flagged,
            scores: vec![("injection".into(), worst)],
        })
    }

    async fn find_entities(
        &mut self,
        check: &PiiCheck,
        text: &str,
    ) -> Result<Vec<(Pii, String)>, Error> {
        let wanted: Vec<_> = Pii::among(check.types.as_deref())
            .filter(|kind| kind.needs_ner())
            .collect();
        let names: Vec<_> = wanted
            .iter()
            .map(|kind| kind.name().to_uppercase())
            .collect();
        let body = json!({
            "model": self.model,
            "text": text,
            "language": check.language.as_deref().unwrap_or("en"),
            "entities": names,
        });

        let read = |reply: &str| {
            let characters: Vec<_> = text.chars().collect();
            let mut found = Vec::new();
            for (name, place) in moderation::entities(reply)? {
                let value: String = characters.get(place)?.iter().collect();
                if let Some(kind) = wanted
                    .iter()
                    .find(|kind| kind.name().eq_ignore_ascii_case(&name))
                {
                    // The texts of a call are joined by line breaks, and an entity may cross one.
                    found.extend(value.lines().map(|line| (*kind, line.to_owned())));
                }
            }
            Some(found)
        };
        self.call(Call::own(Protocol::Analyze, body.to_string()), read)
            .await
    }
}

/// A verdict that contradicts itself is taken at its stricter word.
fn read_chat_rating(reply: &str) -> Option<Rating> {
    let named = errand::field(reply, "categories").unwrap_or_default();
    let named: Vec<_> = named
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    let says_flagged = errand::field(reply, "flagged")?.as_bool()?;
    let names_a_category = named.iter().any(|name| CATEGORIES.contains(name));
    Some(Rating::new(
        says_flagged || names_a_category,
        &named,
        Vec::new(),
    ))
}

/// Overlapping parts that cover `text`.
fn windows(text: &str) -> impl Iterator<Item = &str> {
    let offset = |text: &str, characters| text.char_indices().nth(characters).map(|(at, _)| at);
    let rests = std::iter::successors(Some(text), move |rest| {
        offset(rest, WINDOW)?;
        rest.get(offset(rest, STRIDE)?..)
    });
    rests.map(move |rest| {
        offset(rest, WINDOW)
            .and_then(|end| rest.get(..end))
            .unwrap_or(rest)
    })
}

/// The chance that a window is an injection. Nothing if the labels lack a harmless one.
///
/// Where a model scores each label alone, a harmful one can be high beside a high harmless one.
fn risk(labels: &[(String, f64)]) -> Option<f64> {
    let is_harmless = |label: &str| HARMLESS_LABELS.contains(&label);
    let (_, harmless) = labels.iter().find(|(label, _)| is_harmless(label))?;
    let harmful = labels
        .iter()
        .filter(|(label, _)| !is_harmless(label))
        .map(|(_, share)| *share);
    Some(harmful.fold(1.0 - harmless, f64::max))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_overlap_and_reach_the_end() {
        for (length, expected) in [
            (1, vec![1]),
            (1200, vec![1200]),
            (1201, vec![1200, 201]),
            (2300, vec![1200, 1200, 300]),
        ] {
            let text = "é".repeat(length);
            let lengths: Vec<_> = windows(&text).map(|it| it.chars().count()).collect();
            assert_eq!(lengths, expected);
        }
    }
}
