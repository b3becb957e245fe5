//! Scores what can be quoted by the cosine of its vector and a query's.

use std::collections::BTreeSet;

use whorl_text::is_foreign;
use whorl_types::Error;
use whorl_types::answers::Evidence;
use whorl_types::inference::Lane;

use super::by_words::Terms;
use super::quotable::Quotable;
use crate::ports::Ports;

/// Under this, a sentence is about something else.
const LEAST_COSINE: f32 = 0.4;

/// A further quotation must come this close to the best.
const WIDEST_GAP: f32 = 0.04;

/// How many bytes are embedded for each query, which takes most of a second. For more than
/// [`MOST_QUERIES`] there is no more.
const BYTES_A_QUERY: usize = 4500;
const MOST_QUERIES: usize = 3;

/// Whether the built-in model is there, and knows the language of the queries and of the best
/// passage.
pub fn is_possible(ports: Ports, queries: &[String], evidence: &[Evidence]) -> bool {
    let best = evidence
        .iter()
        .max_by(|a, b| a.hit.score.total_cmp(&b.hit.score));
    let mut texts = queries.iter().chain(best.map(|it| &it.hit.passage.text));
    ports.settings.built_in.embeds && !texts.any(|text| is_foreign(text))
}

/// For each query, the places of those that answer it, the best first.
pub async fn rank(
    ports: Ports,
    tenant: &str,
    queries: &[(&String, BTreeSet<String>)],
    quotable: &[Quotable<'_>],
    terms: &[Terms],
) -> Result<Vec<Vec<usize>>, Error> {
    let (places, gists): (Vec<_>, Vec<_>) = likeliest(queries, quotable, terms).into_iter().unzip();
    let texts = queries.iter().map(|(text, _)| (*text).clone()).chain(gists);
    let mut asked = ports
        .built_in
        .embed(tenant, Lane::Interactive, texts.collect())
        .await?;
    let offered = asked.split_off(queries.len().min(asked.len()));

    let ranked = queries.iter().zip(asked).map(|((_, query), asked)| {
        let cosines = offered.iter().map(|it| {
            it.vector
                .iter()
                .zip(&asked.vector)
                .map(|(a, b)| a * b)
                .sum::<f32>()
        });
        let mut scored = Vec::from_iter(places.iter().copied().zip(cosines));

        // To the model, one code or year is much like another.
        for figure in query
            .iter()
            .filter(|term| term.len() > 2 && term.contains(char::is_numeric))
        {
            let has_it = |(at, _): &(usize, f32)| terms.get(*at).is_some_and(|it| it.holds(figure));
            if scored.iter().any(has_it) {
                scored.retain(has_it);
            }
        }

        scored.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let least = scored
            .first()
            .map_or(0.0, |(_, top)| top - WIDEST_GAP)
            .max(LEAST_COSINE);
        scored
            .into_iter()
            .take_while(|(_, cosine)| *cosine >= least)
            .map(|(at, _)| at)
            .collect()
    });
    Ok(ranked.collect())
}

/// The places of as many as there is time for, each with the text to embed.
fn likeliest(
    queries: &[(&String, BTreeSet<String>)],
    quotable: &[Quotable],
    terms: &[Terms],
) -> Vec<(usize, String)> {
    let promise = |quotable: &Quotable, terms: &Terms| {
        let shared = queries.iter().map(|(_, query)| {
            query.iter().filter(|term| terms.holds(term)).count() as f64 / query.len().max(1) as f64
        });
        quotable.evidence.hit.breakdown.relevance + shared.fold(0.0, f64::max)
    };
    let each = quotable.iter().zip(terms).enumerate();
    let mut all = Vec::from_iter(each.map(|(at, (it, terms))| (promise(it, terms), at, it)));
    all.sort_by(|(a, ..), (b, ..)| b.total_cmp(a));

    let (mut chosen, mut bytes) = (Vec::new(), 0);
    for (_, at, quotable) in all {
        if bytes > BYTES_A_QUERY * queries.len().min(MOST_QUERIES) {
            break;
        }
        let gist = gist(quotable);
        bytes += gist.len();
        chosen.push((at, gist));
    }
    chosen
}

/// A sentence seldom names its subject, so it is read under its innermost heading and after its
/// lead.
fn gist(
    Quotable {
        evidence,
        text,
        lead,
        ..
    }: &Quotable,
) -> String {
    let heading = evidence
        .hit
        .passage
        .titles()
        .last()
        .map(|it| format!("{it:.80}:"));
    let parts = [heading.as_deref().unwrap_or_default(), lead, text];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" ")
}
