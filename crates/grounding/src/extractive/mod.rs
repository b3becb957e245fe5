//! The model `extractive`: it quotes what in the evidence best matches the question.

mod by_meaning;
mod by_words;
mod layout;
mod quotable;
#[cfg(test)]
mod tests;
mod wording;

use whorl_ports::{Stopwatch, TimeSlice, fields};
use whorl_types::Error;
use whorl_types::answers::Evidence;
use whorl_types::common::{Caller, Report};
use whorl_types::questions::FinishReason;

use self::by_words::Terms;
use crate::conversation::Search;
use crate::ports::Ports;
use crate::prompt::NOT_FOUND;

/// What a client is told whenever this model answers.
pub const NOTICE: &str = "the built-in model `extractive` quotes the evidence: it writes nothing \
    of its own, spends no tokens and has no use for `temperature` or `instructions`";

/// For each search.
const MOST_QUOTATIONS: usize = 3;

/// None is added to the best one that would take them past this many bytes.
const MOST_BYTES: usize = 600;

/// The quotations that answer the searches, if any do.
///
/// They are picked by meaning where the built-in model can, and else by their words.
pub async fn pick(
    ports: Ports,
    caller: &Caller,
    searches: &[Search],
    evidence: &[Evidence],
    report: &mut Report,
) -> Result<Option<String>, Error> {
    let mut slice = TimeSlice::start(ports.system);
    let (mut quotable, mut terms) = (Vec::new(), Vec::new());
    for own in evidence.iter().flat_map(quotable::of) {
        terms.push(Terms::of(&own));
        quotable.push(own);
        slice.yield_if_spent().await;
    }
    let is_by_meaning = !quotable.is_empty() && by_meaning::is_possible(ports, searches, evidence);
    let queries = Vec::from_iter(
        searches
            .iter()
            .map(|it| (it, by_words::query_terms(it.subject(), &terms))),
    );

    let mut ranked = None;
    if is_by_meaning {
        let clock = Stopwatch::start(ports.system);
        match by_meaning::rank(ports, &caller.tenant, &queries, &quotable, &terms).await {
            Ok(by_meaning) => ranked = Some(by_meaning),
            Err(error) if caller.is_trial => return Err(error),
            Err(error) => report.warn(format!(
                "sentences were picked by their words alone: {error}"
            )),
        }
        report
            .spans
            .push(clock.span("pick", fields![sentences = quotable.len()]));
    }
    let ranked = ranked.unwrap_or_else(|| {
        let min_similarity = ports.settings.answers.min_similarity;
        let rank = |(_, query): &(_, _)| by_words::rank(query, &quotable, &terms, min_similarity);
        queries.iter().map(rank).collect()
    });

    let mut chosen = Vec::new();
    for ((_, query), places) in queries.iter().zip(ranked) {
        let found = Vec::from_iter(
            places
                .into_iter()
                .filter_map(|at| quotable.get(at).zip(terms.get(at))),
        );
        let Some((_, best)) = found.first() else {
            continue;
        };
        let same_case = found
            .iter()
            .filter(|(_, terms)| terms.is_same_case(best, query));

        let mut own = Vec::new();
        for (quotable, _) in same_case.take(MOST_QUOTATIONS) {
            own.push(*quotable);
            if own.len() > 1 && layout::write(&own).len() > MOST_BYTES {
                own.pop();
            }
        }
        chosen.extend(own);
    }
    Ok((!chosen.is_empty()).then(|| layout::write(&chosen)))
}

/// The answer word by word, and why it ended. A word counts as one token.
pub fn write(
    quoted: Option<String>,
    max_tokens: Option<u32>,
    stop: &[String],
) -> (Vec<String>, FinishReason) {
    let mut answer = quoted.unwrap_or_else(|| NOT_FOUND.to_owned());
    if let Some(at) = stop
        .iter()
        .filter_map(|sequence| answer.find(sequence))
        .min()
    {
        answer.truncate(at);
    }

    let mut words = answer.split_inclusive([' ', '\n']).map(str::to_owned);
    let written = words
        .by_ref()
        .take(max_tokens.map_or(usize::MAX, |most| most as usize))
        .collect();
    (
        written,
        if words.next().is_some() {
            FinishReason::Length
        } else {
            FinishReason::Stop
        },
    )
}
