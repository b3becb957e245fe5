//! What a guardrail asks a model. A reply without a readable verdict is a failure, and never a pass.

use serde_json::{Value, json};
use whorl_guardrails::{Check, Guardrail, Pii};
use whorl_protocol::moderation::{self, CATEGORIES, Rating};
use whorl_protocol::{errand, scoring};
use whorl_types::Error;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Fault, Report};

use crate::Result;

const INSTRUCTIONS: &str = "You moderate content. Flag the text only if it is, or asks for, content in one of the \
                            categories. A harmless text that merely uses such words is not flagged.";
/// In characters. A classifier reads about 512 tokens, and drops the rest in silence.
const WINDOW: usize = 1200;
const STRIDE: usize = 1000;
const WINDOWS_A_CALL: usize = 32;
const HARMLESS_LABELS: [&str; 4] = ["safe", "benign", "legit", "label_0"];

#[derive(Default)]
pub struct Answer {
    pub rating: Rating,
    pub entities: Vec<(Pii, String)>,
}

pub async fn ask(caller: &Caller, guardrail: &Guardrail, text: &str, report: &mut Report) -> Result<Answer> {
    let mut answer = Answer::default();
    let Some(model) = guardrail.model().filter(|_| !text.trim().is_empty()) else { return Ok(answer) };
    let mut errand = Errand { caller, model, report };
    let asked = match &guardrail.check {
        Check::Pii(whorl_types::guardrails::PiiCheck { types, language, .. }) => {
            errand.entities(text, types.as_deref(), language.as_deref()).await.map(|found| answer.entities = found)
        }
        Check::Injection(whorl_types::guardrails::InjectionCheck { threshold, .. }) => {
            errand.classify(text, threshold.unwrap_or(0.5)).await.map(|rating| answer.rating = rating)
        }
        Check::Moderation(check) if check.model.is_some() => {
            errand.moderate(text).await.map(|rating| answer.rating = rating)
        }
        _ => errand.consult(text).await.map(|rating| answer.rating = rating),
    };
    match asked {
        Ok(()) => Ok(answer),
        // A provider's own words may quote the text.
        Err(Error::Provider(failure)) => {
            Err(failed(guardrail, &format!("its model's call ended as `{}`", failure.fault.name())))
        }
        Err(error @ Error::UnknownModel(_)) => Err(failed(guardrail, &error.to_string())),
        Err(error) => Err(error),
    }
}

fn failed(guardrail: &Guardrail, why: &str) -> Error {
    Error::GuardrailFailed(format!(
        "the guardrail `{}` gave no verdict, so the call is refused: {why}",
        guardrail.name()
    ))
}

struct Errand<'a> {
    caller: &'a Caller,
    model: &'a str,
    report: &'a mut Report,
}

impl Errand<'_> {
    async fn call<T>(&mut self, call: Call, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let outcome = whorl_guest_models::MODELS.complete(self.caller.after(self.report), call).await;
        read(&self.report.charge(outcome)?).ok_or_else(|| Error::provider(Fault::InvalidOutput, ""))
    }

    async fn moderate(&mut self, text: &str) -> Result<Rating> {
        let body = json!({"model": self.model, "input": text});
        self.call(Call::own(Protocol::Moderations, body.to_string()), moderation::rating).await
    }

    async fn consult(&mut self, text: &str) -> Result<Rating> {
        let categories = json!({"type": "array", "items": {"type": "string", "enum": CATEGORIES}});
        let schema = json!({
            "type": "object",
            "properties": {"flagged": {"type": "boolean"}, "categories": categories},
            "required": ["flagged", "categories"],
            "additionalProperties": false,
        });
        let model = crate::settings().await?.model(self.model)?;
        let read = |reply: &str| {
            let named = errand::field(reply, "categories").unwrap_or_default();
            let named: Vec<_> = named.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            // A verdict that contradicts itself is taken at its stricter word.
            let is_flagged =
                errand::field(reply, "flagged")?.as_bool()? || named.iter().any(|name| CATEGORIES.contains(name));
            Some(Rating::new(is_flagged, &named, Vec::new()))
        };
        self.call(errand::ask(model, INSTRUCTIONS, &json!({"text": text}), Some(schema), 1024), read).await
    }

    async fn classify(&mut self, text: &str, threshold: f64) -> Result<Rating> {
        let (characters, mut worst) = (text.chars().collect::<Vec<_>>(), 0.0);
        let starts = (0..characters.len().saturating_sub(WINDOW - STRIDE).max(1)).step_by(STRIDE);
        let windows: Vec<[String; 1]> = starts.map(|at| [characters.iter().skip(at).take(WINDOW).collect()]).collect();
        for batch in windows.chunks(WINDOWS_A_CALL) {
            let read = |reply: &str| {
                scoring::predictions(reply, batch.len())?
                    .iter()
                    .try_fold(worst, |worst: f64, it| Some(worst.max(risk(it)?)))
            };
            let body = json!({"model": self.model, "inputs": batch});
            worst = self.call(Call::own(Protocol::Predict, body.to_string()), read).await?;
        }
        let flagged = Vec::from_iter((worst >= threshold).then(|| "injection".into()));
        Ok(Rating { flagged, scores: vec![("injection".into(), worst)] })
    }

    async fn entities(
        &mut self,
        text: &str,
        types: Option<&[Pii]>,
        language: Option<&str>,
    ) -> Result<Vec<(Pii, String)>> {
        let wanted: Vec<_> = Pii::among(types).filter(|kind| kind.needs_ner()).collect();
        let names: Vec<_> = wanted.iter().map(|kind| kind.name().to_uppercase()).collect();
        let body = json!({"model": self.model, "text": text, "language": language.unwrap_or("en"), "entities": names});
        let characters: Vec<_> = text.chars().collect();
        let read = |reply: &str| {
            let mut found = Vec::new();
            for (name, place) in moderation::entities(reply)? {
                let kind = wanted.iter().find(|kind| kind.name().eq_ignore_ascii_case(&name));
                let value: String = characters.get(place)?.iter().collect();
                // The texts of a call are joined by line breaks, and an entity may run across one.
                found.extend(value.lines().filter_map(|line| Some((*kind?, line.to_owned()))));
            }
            Some(found)
        };
        self.call(Call::own(Protocol::Analyze, body.to_string()), read).await
    }
}

/// Nothing without a harmless label. Where a model scores each label alone, a harmful one can be high beside it.
fn risk(labels: &[(String, f64)]) -> Option<f64> {
    let is_harmless = |label: &str| HARMLESS_LABELS.contains(&label);
    let (_, harmless) = labels.iter().find(|(label, _)| is_harmless(label))?;
    let harmful = labels.iter().filter(|(label, _)| !is_harmless(label)).map(|(_, share)| *share);
    Some(harmful.fold(1.0 - harmless, f64::max))
}
