//! An entailment model behind TEI's `/predict`.

use serde_json::json;
use whorl_protocol::scoring;
use whorl_types::answers::Verdict;
use whorl_types::calls::{Call, Protocol};
use whorl_types::settings::Model;

use super::lexical::{self, clause::clauses};
use super::source::{Source, Span, roots};
use super::{Ruling, unreadable};
use crate::Result;
use crate::claims::Assertion;

/// In bytes. With a claim, it fits the 512 tokens that such models read.
const WINDOW: usize = 1800;

/// With the narrowest premise that makes four for a claim, and 32 for a call, which is TEI's limit.
const MOST_WINDOWS: usize = 3;

const ENTAILED: f64 = 0.5;
const CONTRADICTED: f64 = 0.9;

type Labels = Vec<(String, f64)>;

/// Its nearest sentences, and then the stretch around the nearest in each of the best passages.
fn premises(assertion: &Assertion, source: &Source) -> Vec<Vec<Span>> {
    let claim = clauses(&assertion.text);
    let nearest: Vec<_> = lexical::nearest(assertion, &claim, source).iter().map(|it| it.span.clone()).collect();
    let mut centres = source.holding(&roots(&claim));
    centres.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    // A paraphrase may share no word with its passage.
    let centres = centres.into_iter().map(|(sentence, _)| sentence).chain(&source.sentences);
    let mut windows = Vec::<Span>::new();
    for Span { passage, bytes } in centres.map(|sentence| &sentence.span) {
        if windows.len() == MOST_WINDOWS {
            break;
        }
        if !windows.iter().any(|it| it.passage == *passage && it.bytes.contains(&bytes.start)) {
            windows.push(window(source, *passage, bytes.start.midpoint(bytes.end)));
        }
    }
    let mut all: Vec<_> = [nearest].into_iter().chain(windows.into_iter().map(|span| vec![span])).collect();
    all.retain(|spans| !spans.is_empty());
    all.dedup();
    all
}

/// The whole sentences within a window's reach.
fn window(source: &Source, passage: usize, centre: usize) -> Span {
    let length = source.passages.get(passage).map_or(0, |it| it.text.len());
    let from = centre.saturating_sub(WINDOW / 2).min(length.saturating_sub(WINDOW));
    let all = source.sentences.iter().map(|sentence| &sentence.span);
    let mut inside = all.filter(|it| {
        it.passage == passage && (it.bytes.start >= from && it.bytes.end <= from + WINDOW || it.bytes.contains(&centre))
    });
    let first = inside.next().map_or(0..0, |it| it.bytes.clone());
    Span { passage, bytes: first.start..inside.next_back().map_or(first.end, |it| it.bytes.end) }
}

pub async fn rule(
    model: &Model,
    assertions: &[&Assertion],
    source: &Source,
    send: impl AsyncFnOnce(Call) -> Result<String>,
) -> Result<Vec<Result<Ruling>>> {
    let premises: Vec<_> = assertions.iter().map(|assertion| premises(assertion, source)).collect();
    let text = |spans: &Vec<Span>| {
        crate::markers::remove(&spans.iter().map(|span| source.text(span)).collect::<Vec<_>>().join(" "))
    };
    let pairs = assertions
        .iter()
        .zip(&premises)
        .flat_map(|(assertion, own)| own.iter().map(|spans| json!([text(spans), assertion.text])));
    let inputs: Vec<_> = pairs.collect();
    if inputs.is_empty() {
        return Ok(assertions.iter().map(|_| Ok(Ruling::NONE)).collect());
    }
    let reply = send(Call::own(Protocol::Predict, json!({"model": model.name, "inputs": inputs}).to_string())).await?;
    let labels = scoring::predictions(&reply, inputs.len())
        .ok_or_else(|| unreadable("does not have labels for each pair of texts"))?;
    let mut labels = labels.into_iter();
    Ok(premises.into_iter().map(|own| decide(own.into_iter().zip(labels.by_ref()).collect())).collect())
}

/// The narrowest premise that entails the claim decides. Only the nearest can contradict it, since
/// these models also find a contradiction in what is merely about something else.
fn decide(results: Vec<(Vec<Span>, Labels)>) -> Result<Ruling> {
    let share = |labels: &[(String, f64)], start: &str| {
        labels.iter().find(|(label, _)| label.starts_with(start)).map(|(_, share)| *share)
    };
    let entailments = results
        .iter()
        .map(|(_, labels)| share(labels, "entail").ok_or_else(|| unreadable("has no label `entailment`")));
    let entailments = entailments.collect::<Result<Vec<_>>>()?;
    let score = entailments.iter().copied().fold(0.0, f64::max);
    let supporting = results
        .iter()
        .zip(&entailments)
        // Where a model scores each label alone, another may be higher still.
        .find(|((_, labels), entailment)| {
            **entailment >= ENTAILED && labels.iter().all(|(_, share)| share <= entailment)
        })
        .map(|(result, _)| (Verdict::Supported, result));
    let contradicting = results.first().filter(|(_, labels)| share(labels, "contradict") >= Some(CONTRADICTED));
    Ok(match supporting.or(contradicting.map(|result| (Verdict::Contradicted, result))) {
        Some((verdict, (spans, _))) => Ruling { verdict, score, spans: spans.clone() },
        None => Ruling { score, ..Ruling::NONE },
    })
}
