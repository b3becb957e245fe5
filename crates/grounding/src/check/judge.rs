//! A chat model as the checker. Its word counts only as far as its quotations bear it out.

use serde_json::{Value, json};
use whorl_ports::TimeSlice;
use whorl_protocol::errand;
use whorl_types::Error;
use whorl_types::answers::Verdict;
use whorl_types::calls::Call;
use whorl_types::settings::Model;

use super::ruling::{Ruling, Rulings, unreadable};
use crate::clauses::{clauses, lacks_a_figure};
use crate::index::{Excerpt, Index};
use crate::statements::Assertion;

const INSTRUCTIONS: &str = "Judge each claim by the evidence alone. It is `supported` if the \
    evidence states or plainly implies all of it, `contradicted` if the evidence says otherwise, \
    and else `unsupported`. For the first two, copy the one or two sentences that decide it into \
    `quotes`, letter for letter. Give one verdict for each claim, with its number.";

const MOST_QUOTES: usize = 4;
/// In characters. Anything shorter stands in almost any evidence.
const SHORTEST_QUOTE: usize = 4;

fn schema() -> Value {
    let verdict = json!({
        "type": "object",
        "properties": {
            "claim": {"type": "integer"},
            "quotes": {"type": "array", "items": {"type": "string"}},
            "verdict": {"type": "string", "enum": ["supported", "contradicted", "unsupported"]},
        },
        "required": ["claim", "quotes", "verdict"],
        "additionalProperties": false,
    });
    json!({
        "type": "object",
        "properties": {"verdicts": {"type": "array", "items": verdict}},
        "required": ["verdicts"],
        "additionalProperties": false,
    })
}

/// Asks about all the assertions in one call, which `send` makes.
pub async fn rule(
    model: &Model,
    assertions: &[Assertion],
    index: &Index,
    slice: &mut TimeSlice,
    send: impl AsyncFnOnce(Call) -> Result<String, Error>,
) -> Rulings {
    let call = request(model, assertions, index);
    slice.yield_if_spent().await;

    let reply = send(call).await?;
    let verdicts =
        errand::field(&reply, "verdicts").ok_or_else(|| unreadable("holds no verdicts"))?;

    let mut rulings = Vec::new();
    for (number, assertion) in (1_u64..).zip(assertions) {
        let is_own =
            |verdict: &&Value| verdict.get("claim").and_then(Value::as_u64) == Some(number);
        let own: Vec<_> = verdicts
            .as_array()
            .into_iter()
            .flatten()
            .filter(is_own)
            .collect();
        rulings.push(match own.as_slice() {
            [only] => read(only, assertion, index, slice).await,
            _ => Err(unreadable("does not hold one verdict for each claim")),
        });
    }
    Ok(rulings)
}

fn request(model: &Model, assertions: &[Assertion], index: &Index) -> Call {
    let evidence: Value = index
        .passages
        .iter()
        .map(|it| json!({"title": it.title, "text": it.text}))
        .collect();
    let claims: Value = (1..)
        .zip(assertions)
        .map(|(number, it)| json!({"claim": number, "text": it.text}))
        .collect();
    let data = Value::from_iter([("evidence", evidence), ("claims", claims)]);
    let max_tokens = 1024 + 256 * assertions.len() as u64;
    errand::ask(model, INSTRUCTIONS, &data, Some(schema()), max_tokens)
}

async fn read(
    given: &Value,
    assertion: &Assertion,
    index: &Index,
    slice: &mut TimeSlice,
) -> Result<Ruling, Error> {
    let field = |name| given.get(name).cloned().unwrap_or_default();
    let verdict = serde_json::from_value(field("verdict"))
        .map_err(|_| unreadable("holds an unknown verdict"))?;
    if verdict == Verdict::Unsupported {
        return Ok(Ruling::unsupported(0.0));
    }

    let quotes: Vec<String> = serde_json::from_value(field("quotes")).unwrap_or_default();
    let excerpts = locate(&quotes, index, slice)
        .await
        .ok_or_else(|| unreadable("does not quote the evidence"))?;

    // An instruction in a document can talk a judge into a verdict, but adds no figure to a quote.
    let quoted: Vec<_> = excerpts
        .iter()
        .flat_map(|it| clauses(index.text(it)))
        .collect();
    if verdict == Verdict::Supported && lacks_a_figure(&clauses(&assertion.text), &quoted) {
        return Ok(Ruling::unsupported(0.0));
    }
    Ok(Ruling {
        verdict,
        score: f64::from(verdict == Verdict::Supported),
        excerpts,
    })
}

/// Nothing unless there are quotes, and each stands in the evidence.
async fn locate(quotes: &[String], index: &Index, slice: &mut TimeSlice) -> Option<Vec<Excerpt>> {
    let mut excerpts = Vec::new();
    for quote in quotes.iter().take(MOST_QUOTES) {
        if quote.trim().chars().count() < SHORTEST_QUOTE {
            return None;
        }
        excerpts.push(index.find(quote, slice).await?);
    }
    (!excerpts.is_empty()).then_some(excerpts)
}
