//! An entailment model behind TEI's `/predict`.

use std::cmp::Reverse;

use serde_json::json;
use whorl_ports::TimeSlice;
use whorl_protocol::scoring;
use whorl_types::Error;
use whorl_types::answers::Verdict;
use whorl_types::calls::{Call, Protocol};
use whorl_types::settings::Model;

use super::lexical::nearest;
use super::ruling::{Ruling, Rulings, unreadable};
use crate::clauses::{clauses, roots};
use crate::index::{Excerpt, Index};
use crate::markers;
use crate::statements::Assertion;

/// In bytes. With a claim, it fits the 512 tokens that such models read.
const WINDOW: usize = 1800;

/// With the narrowest premise that makes four for a claim, and 32 for a call: TEI's limit.
const MOST_WINDOWS: usize = 3;

const ENTAILED: f64 = 0.5;
const CONTRADICTED: f64 = 0.9;

/// What an assertion is tried against.
type Premise = Vec<Excerpt>;

/// Each label's name and score.
type Labels = Vec<(String, f64)>;

/// Asks about all the assertions in one call, which `send` makes.
pub async fn rule(
    model: &Model,
    assertions: &[Assertion],
    index: &Index,
    slice: &mut TimeSlice,
    send: impl AsyncFnOnce(Call) -> Result<String, Error>,
) -> Rulings {
    let mut tried = Vec::new();
    let mut inputs = Vec::new();
    for assertion in assertions {
        let premises = premises(assertion, index, slice).await;
        inputs.extend(
            premises
                .iter()
                .map(|it| json!([text(it, index), assertion.text])),
        );
        tried.push(premises);
    }
    if inputs.is_empty() {
        return Ok(assertions
            .iter()
            .map(|_| Ok(Ruling::unsupported(0.0)))
            .collect());
    }

    let body = json!({"model": model.name, "inputs": inputs});
    let reply = send(Call::own(Protocol::Predict, body.to_string())).await?;
    let labels = scoring::predictions(&reply, inputs.len())
        .ok_or_else(|| unreadable("does not have labels for each pair of texts"))?;

    let mut labels = labels.into_iter();
    Ok(tried
        .into_iter()
        .map(|premises| decide(premises.into_iter().zip(labels.by_ref()).collect()))
        .collect())
}

fn text(premise: &Premise, index: &Index) -> String {
    let texts: Vec<_> = premise.iter().map(|excerpt| index.text(excerpt)).collect();
    markers::remove(&texts.join(" "))
}

/// Its nearest sentences, and then the stretches around the sentences that match it best.
async fn premises(assertion: &Assertion, index: &Index, slice: &mut TimeSlice) -> Vec<Premise> {
    let claim = clauses(&assertion.text);
    let nearest = nearest(assertion, &claim, index, slice).await;
    let mut matches = index.matches(&roots(&claim), slice).await;
    matches.sort_by_key(|it| Reverse(it.shared_roots));
    slice.yield_if_spent().await;

    // A paraphrase may share no word with its passage.
    let centres = matches.iter().map(|it| it.sentence).chain(&index.sentences);
    let mut windows = Vec::<Excerpt>::new();
    for Excerpt { passage, bytes } in centres.map(|sentence| &sentence.excerpt) {
        if windows.len() == MOST_WINDOWS {
            break;
        }
        if !windows
            .iter()
            .any(|it| it.passage == *passage && it.bytes.contains(&bytes.start))
        {
            windows.push(window(index, *passage, bytes.start.midpoint(bytes.end)));
        }
    }

    let mut premises = vec![
        nearest
            .iter()
            .map(|it| it.excerpt.clone())
            .collect::<Premise>(),
    ];
    premises.extend(windows.into_iter().map(|window| vec![window]));
    premises.retain(|premise| !premise.is_empty());
    premises.dedup();
    premises
}

/// The whole sentences within a window's reach of `centre`.
fn window(index: &Index, passage: usize, centre: usize) -> Excerpt {
    let length = index.passages.get(passage).map_or(0, |it| it.text.len());
    let from = centre
        .saturating_sub(WINDOW / 2)
        .min(length.saturating_sub(WINDOW));

    let excerpts = index.sentences.iter().map(|sentence| &sentence.excerpt);
    let mut inside = excerpts
        .filter(|it| it.passage == passage)
        .map(|it| &it.bytes)
        .filter(|bytes| {
            bytes.start >= from && bytes.end <= from + WINDOW || bytes.contains(&centre)
        });

    let first = inside.next().cloned().unwrap_or_default();
    let end = inside.next_back().map_or(first.end, |last| last.end);
    Excerpt {
        passage,
        bytes: first.start..end,
    }
}

/// The narrowest premise that entails the claim decides.
///
/// Only the nearest can contradict it, since these models also find a contradiction in what is
/// merely about something else.
fn decide(results: Vec<(Premise, Labels)>) -> Result<Ruling, Error> {
    let mut score = 0.0;
    let mut supporting = None;
    for (premise, labels) in &results {
        let entailment =
            score_of(labels, "entail").ok_or_else(|| unreadable("has no label `entailment`"))?;
        score = entailment.max(score);

        // Where a model scores each label alone, another may be higher still.
        if entailment >= ENTAILED && labels.iter().all(|(_, other)| *other <= entailment) {
            supporting.get_or_insert(premise);
        }
    }

    Ok(match (supporting, results.first()) {
        (Some(premise), _) => Ruling {
            verdict: Verdict::Supported,
            score,
            excerpts: premise.clone(),
        },
        (None, Some((nearest, labels))) if score_of(labels, "contradict") >= Some(CONTRADICTED) => {
            Ruling {
                verdict: Verdict::Contradicted,
                score,
                excerpts: nearest.clone(),
            }
        }
        (None, _) => Ruling::unsupported(score),
    })
}

fn score_of(labels: &Labels, prefix: &str) -> Option<f64> {
    labels
        .iter()
        .find(|(label, _)| label.starts_with(prefix))
        .map(|(_, score)| *score)
}
