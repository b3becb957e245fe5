//! The guardrails alone: `POST /v1/guard`, and the same in the form of OpenAI's `/v1/moderations`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use whorl_definitions::json::Texts;
use whorl_guest::WASI;
use whorl_ports::TimeSlice;
use whorl_protocol::moderation::CATEGORIES;
use whorl_types::calls::Protocol;
use whorl_types::guardrails::{Action, Finding, Screened, Stage};

use super::proxy;
use crate::bindings::whorl::moderation::screening;
use crate::error::{ApiError, Result};
use crate::guards::auth::Access;
use crate::input;
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;

const MOST_TEXTS: usize = 2048;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    text: Option<String>,
    texts: Option<Vec<String>>,
    stage: Option<Stage>,
    /// Read before the body gets here.
    #[serde(rename = "user")]
    _user: Option<String>,
}

pub async fn guard(request: &Request, trace: Trace) -> Result<Reply> {
    let Body {
        text, texts, stage, ..
    } = request.json()?;
    let is_one = text.is_some();
    let texts = text
        .map(|text| vec![text])
        .xor(texts)
        .ok_or_else(|| ApiError::invalid("give either `text` or `texts`"))?;
    let (results, told) = judge(stage.unwrap_or(Stage::Input), texts, trace).await?;

    let slice = &mut TimeSlice::start(WASI);
    let mut shown = Vec::new();
    for result in results {
        shown.push(Shown::new(result, slice).await);
    }
    let body = match shown.as_slice() {
        [only] if is_one => serde_json::to_string(&Joined { main: only, told }),
        _ => serde_json::to_string(&Joined {
            main: BTreeMap::from([("results", shown)]),
            told,
        }),
    };
    Ok(Reply::json_text(body.unwrap_or_default()))
}

async fn judge(
    stage: Stage,
    texts: Vec<String>,
    mut trace: Trace,
) -> Result<(Vec<Screened>, Value)> {
    input::within("the number of texts", texts.len(), 1..=MOST_TEXTS)?;
    trace.drop_texts();
    let (verdicts, report) = trace
        .unless_refused(screening::judge(trace.caller.clone(), stage, texts).await)
        .await?;
    Ok((verdicts, trace.close(report).await))
}

/// The fields of a reply, followed by those that tell what it has cost.
#[derive(Serialize)]
struct Joined<T> {
    #[serde(flatten)]
    main: T,
    #[serde(flatten)]
    told: Value,
}

/// What became of one text.
#[derive(Serialize)]
struct Shown {
    action: &'static str,
    text: String,
    /// There may be 200,000, so each is written on its own, with chances to yield between them.
    findings: Vec<Box<RawValue>>,
}

#[derive(Serialize)]
struct ShownFinding {
    #[serde(rename = "type")]
    kind: String,
    start: u32,
    end: u32,
    guardrail: String,
    action: Action,
}

impl Shown {
    async fn new(Screened { text, findings, .. }: Screened, slice: &mut TimeSlice) -> Self {
        let is_changed = findings
            .iter()
            .any(|finding| finding.action != Action::Flag);
        let action = match text {
            Err(_) => "block",
            Ok(_) if is_changed => "redact",
            Ok(_) => "allow",
        };

        let mut written = Vec::new();
        let write = |Finding {
                         guardrail,
                         kind,
                         action,
                         start,
                         end,
                     }| {
            written.extend(to_raw_value(&ShownFinding {
                kind,
                start,
                end,
                guardrail,
                action,
            }));
        };
        slice.for_each(findings, write).await;
        slice.yield_if_spent().await;

        Self {
            action,
            text: text.unwrap_or_default(),
            findings: written,
        }
    }
}

#[derive(Deserialize)]
struct Moderations {
    model: Option<String>,
    input: Value,
}

/// A listed model answers for itself. Any other name stands for the caller's guardrails.
pub async fn moderations(access: Access, request: &mut Request, trace: Trace) -> Result<Reply> {
    let Moderations { model, input } = request.json()?;
    if model.is_some_and(|name| access.operator.model(&name).is_ok()) {
        return proxy::call(access, Protocol::Moderations, request, trace).await;
    }
    if access.caller.guardrails.is_empty() {
        return Err(ApiError::invalid(
            "nothing would be checked: name a listed `model`, or set `guardrails`",
        ));
    }
    // A list of parts is one input.
    let text = |part: &Value| Some(part.get("text")?.as_str()?.to_owned());
    let texts = match input
        .as_array()
        .filter(|parts| parts.iter().any(Value::is_object))
    {
        Some(parts) => parts
            .iter()
            .map(text)
            .collect::<Option<Vec<_>>>()
            .map(|parts| vec![parts.join("\n")]),
        None => serde_json::from_value::<Texts>(input).ok().map(Into::into),
    };
    let texts = texts.ok_or_else(|| ApiError::invalid("guardrails read only text in `input`"))?;
    let results: Value = judge(Stage::Input, texts, trace)
        .await?
        .0
        .iter()
        .map(rate)
        .collect();
    Ok(Reply::ok(
        &json!({"id": format!("modr-{}", request.trace_id), "model": "whorl-guardrails", "results": results}),
    ))
}

fn rate(
    Screened {
        findings, scores, ..
    }: &Screened,
) -> Value {
    let mut found = Vec::new();
    for finding in findings {
        if !found.contains(&finding.kind.as_str()) {
            found.push(finding.kind.as_str());
        }
    }

    let is_found = |name: &str| found.contains(&name);
    let score = |name: &str| {
        scores
            .iter()
            .find(|(scored, _)| scored == name)
            .map(|(_, score)| *score)
    };
    let names = CATEGORIES.into_iter().chain(found.iter().copied());
    let each = |value: &dyn Fn(&str) -> Value| {
        names
            .clone()
            .map(|name| (name, value(name)))
            .collect::<Value>()
    };
    let applied_to =
        |name: &str| Vec::from_iter((is_found(name) || score(name).is_some()).then_some("text"));
    json!({
        "flagged": !findings.is_empty(),
        "categories": each(&|name| is_found(name).into()),
        "category_scores": each(&|name| score(name).unwrap_or(is_found(name).into()).into()),
        "category_applied_input_types": each(&|name| applied_to(name).into()),
    })
}
