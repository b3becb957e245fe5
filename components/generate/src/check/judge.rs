//! A chat model as the checker. Its word counts only as far as its quotation of the evidence bears it out.

use serde_json::{Value, json};
use whorl_protocol::errand;
use whorl_types::answers::Verdict;
use whorl_types::calls::Call;
use whorl_types::settings::Model;

use super::lexical::clause::clauses;
use super::lexical::lacks_a_figure;
use super::source::{Source, Span};
use super::{Ruling, unreadable};
use crate::Result;
use crate::claims::Assertion;

const INSTRUCTIONS: &str = "Judge each claim by the evidence alone. It is `supported` if the evidence states or \
    plainly implies all of it, `contradicted` if the evidence says otherwise, and else `unsupported`. For the first \
    two, copy the one or two sentences that decide it into `quotes`, letter for letter. Give one verdict for each \
    claim, with its number.";

fn schema() -> Value {
    let object = |properties: Value| {
        let required: Vec<_> = properties.as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    };
    let verdict = object(json!({
        "claim": {"type": "integer"},
        "quotes": {"type": "array", "items": {"type": "string"}},
        "verdict": {"type": "string", "enum": ["supported", "contradicted", "unsupported"]},
    }));
    object(json!({"verdicts": {"type": "array", "items": verdict}}))
}

pub async fn rule(
    model: &Model,
    assertions: &[&Assertion],
    source: &Source,
    send: impl AsyncFnOnce(Call) -> Result<String>,
) -> Result<Vec<Result<Ruling>>> {
    let evidence: Vec<_> = source.passages.iter().map(|it| json!({"title": it.title, "text": it.text})).collect();
    let claims: Vec<_> = (1..).zip(assertions).map(|(number, it)| json!({"claim": number, "text": it.text})).collect();
    let max_tokens = 1024 + 256 * assertions.len() as u64;
    let reply = send(errand::ask(
        model,
        INSTRUCTIONS,
        &json!({"evidence": evidence, "claims": claims}),
        Some(schema()),
        max_tokens,
    ))
    .await?;
    let verdicts = errand::field(&reply, "verdicts").ok_or_else(|| unreadable("holds no verdicts"))?;
    let decide = |(number, assertion): (u64, &&Assertion)| {
        let own: Vec<_> = verdicts
            .as_array()
            .into_iter()
            .flatten()
            .filter(|it| it.get("claim").and_then(Value::as_u64) == Some(number))
            .collect();
        let [only] = own.as_slice() else { return Err(unreadable("does not hold one verdict for each claim")) };
        read(only, assertion, source)
    };
    Ok((1..).zip(assertions).map(decide).collect())
}

fn read(given: &Value, assertion: &Assertion, source: &Source) -> Result<Ruling> {
    let field = |name| given.get(name).cloned().unwrap_or_default();
    let verdict = serde_json::from_value(field("verdict")).map_err(|_| unreadable("holds an unknown verdict"))?;
    if verdict == Verdict::Unsupported {
        return Ok(Ruling::NONE);
    }
    let quotes: Vec<String> = serde_json::from_value(field("quotes")).unwrap_or_default();
    let spans: Option<Vec<Span>> =
        quotes.iter().take(4).map(|quote| source.find(quote).filter(|_| quote.trim().chars().count() > 3)).collect();
    let spans = spans.filter(|spans| !spans.is_empty()).ok_or_else(|| unreadable("does not quote the evidence"))?;
    // An instruction in a document can talk a judge into a verdict, but cannot add figures to its quotation.
    let quoted: Vec<_> = spans.iter().flat_map(|span| clauses(source.text(span))).collect();
    if verdict == Verdict::Supported && lacks_a_figure(&clauses(&assertion.text), quoted.iter()) {
        return Ok(Ruling::NONE);
    }
    Ok(Ruling { verdict, score: f64::from(verdict == Verdict::Supported), spans })
}
