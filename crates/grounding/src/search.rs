//! Searches for a question, and grades what is found.

use futures::future::join_all;
use whorl_ports::{Stopwatch, fields};
use whorl_types::common::{Caller, Report};
use whorl_types::documents::Query;
use whorl_types::questions::{Candidate, Question, Selection};
use whorl_types::settings::Model;
use whorl_types::{Embedder, Error};

use crate::ports::Ports;
use crate::{extractive, plan};

/// A passage about several things is far from a question that one of its sentences is near. So from
/// this share of `min_similarity`, its sentences are looked at.
const SHARE_FOR_A_CLOSER_LOOK: f64 = 1.0 / 3.0;

/// Every hit, with whether it is to be evidence. `writer` is absent for `extractive`.
pub async fn search(
    ports: Ports,
    caller: &Caller,
    question: &Question,
    writer: Option<&Model>,
    budget: u32,
    report: &mut Report,
) -> Result<Vec<Candidate>, Error> {
    let stopwatch = Stopwatch::start(ports.system);
    let texts = plan::searches(question);
    let search = |text: &String| {
        let query = Query {
            text: text.clone(),
            ..question.search.clone()
        };
        ports.retrieval.search(caller.clone(), query)
    };

    let mut searches = Vec::new();
    for found in join_all(texts.iter().map(search)).await {
        let (hits, searched) = found?;
        searches.push(hits);
        report.add(searched);
    }

    let min_similarity = ports.settings.answers.min_similarity;
    let mut candidates = plan::select(searches.clone(), min_similarity, budget);
    if matches!(ports.settings.embedder(), Some(Embedder::BuiltIn)) {
        let lenient = plan::select(searches, min_similarity * SHARE_FOR_A_CLOSER_LOOK, budget);
        let has_near_sentence = async |report| {
            let quoted =
                extractive::pick(ports, caller, &texts, &plan::used(&lenient), report).await?;
            Ok::<_, Error>(quoted.is_some())
        };
        // `extractive` looks at the sentences in any case.
        if writer.is_none()
            || (plan::used(&candidates).is_empty() && has_near_sentence(report).await?)
        {
            candidates = lenient;
        }
    }

    if candidates
        .first()
        .is_some_and(|best| best.selection == Selection::OverBudget)
    {
        report.warn(format!(
            "the best passage does not fit the budget of {budget} tokens for evidence"
        ));
    }
    let counts = fields![hits = candidates.len(), budget_tokens = budget];
    report.spans.push(stopwatch.span("plan", counts));
    Ok(candidates)
}
