//! The built-in model: it quotes the sentences of the evidence that best match the question.

use std::collections::BTreeSet;

use whorl_protocol::neutral::Finish;
use whorl_text::{sentences, terms};
use whorl_types::answers::Evidence;

use crate::prompt::{NOT_FOUND, defuse};

const MOST_SENTENCES: usize = 3;

/// A further sentence is quoted only if it scores this share of the best.
const WEAKEST_SHARE: f64 = 0.7;

/// A passage that holds no more than this of the question's terms is about something else.
const LEAST_COVERAGE: f64 = 0.3;

struct Candidate<'a> {
    text: &'a str,
    source: &'a Evidence,
    terms: BTreeSet<String>,
}

/// The answer word by word, and why it ended. A word counts as one token.
pub fn quote(
    queries: &[String],
    evidence: &[Evidence],
    max_tokens: Option<u32>,
    stop: &[String],
) -> (Vec<String>, Finish) {
    let cite = |chosen: &Candidate| {
        let unwrapped = chosen.text.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("{} [S{}]", defuse(&unwrapped), chosen.source.marker)
    };
    let candidates = candidates(evidence);
    let mut seen = BTreeSet::new();
    let chosen = queries.iter().flat_map(|query| best(query, &candidates));
    let quotes: Vec<String> = chosen.filter(|it| seen.insert(it.text)).map(cite).collect();
    let mut answer = if quotes.is_empty() { NOT_FOUND.to_owned() } else { quotes.join("\n") };
    if let Some(at) = stop.iter().filter_map(|sequence| answer.find(sequence)).min() {
        answer.truncate(at);
    }
    let mut words = answer.split_inclusive([' ', '\n']).map(str::to_owned);
    let parts = words.by_ref().take(max_tokens.map_or(usize::MAX, |most| most as usize)).collect();
    (parts, if words.next().is_some() { Finish::Length } else { Finish::Stop })
}

/// Headings and questions match a query well, and answer nothing.
fn candidates(evidence: &[Evidence]) -> Vec<Candidate<'_>> {
    let mut seen = BTreeSet::new();
    let all = evidence
        .iter()
        .flat_map(|source| sentences(&source.hit.passage.text).into_iter().map(move |s| (s.text, source)));
    all.filter(|(text, _)| !text.starts_with('#') && !text.ends_with(['?', '？']) && seen.insert(*text))
        .map(|(text, source)| Candidate { text, source, terms: terms(text).into_iter().collect() })
        .collect()
}

/// Scores a sentence by the query's terms in it, rare ones more, and by how well its passage ranked.
fn best<'a>(query: &str, candidates: &'a [Candidate<'a>]) -> Vec<&'a Candidate<'a>> {
    let weigh = |term: String| {
        let holding = candidates.iter().filter(|candidate| candidate.terms.contains(&term)).count();
        (term, (candidates.len() as f64 / holding.max(1) as f64).ln_1p())
    };
    let weights: Vec<(String, f64)> = BTreeSet::from_iter(terms(query)).into_iter().map(weigh).collect();
    let score = |candidate: &Candidate| {
        let matched = weights.iter().filter(|(term, _)| candidate.terms.contains(term)).map(|(_, weight)| weight);
        matched.sum::<f64>() * candidate.source.hit.breakdown.relevance.sqrt()
    };
    let mut scored: Vec<_> = candidates.iter().map(|candidate| (score(candidate), candidate)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_near = |(_, top): &(f64, &Candidate)| {
        let passage = &top.source.hit.passage;
        let around = BTreeSet::from_iter(
            terms(&passage.text).into_iter().chain(terms(passage.attributes.title.as_deref().unwrap_or_default())),
        );
        weights.iter().filter(|(term, _)| around.contains(term)).count() as f64 > weights.len() as f64 * LEAST_COVERAGE
            || top.source.hit.breakdown.vector.is_some()
    };
    if !scored.first().is_some_and(is_near) {
        return Vec::new();
    }
    // Where only a title or a heading matched, all score nothing, and the opening sentences are quoted.
    let floor = scored.first().map_or(0.0, |(top, _)| top * WEAKEST_SHARE);
    scored.into_iter().take_while(|(score, _)| *score >= floor).take(MOST_SENTENCES).map(|(_, it)| it).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::evidence;

    fn answer(max_tokens: Option<u32>, stop: &[String]) -> (String, Finish) {
        let passages =
            evidence(&["Parcels ship daily.", "# Refunds\nHow long do refunds take? Refunds take\n30 days. Ask us."]);
        let (parts, finish) = quote(&["how long does a refund take".into()], &passages, max_tokens, stop);
        (parts.concat(), finish)
    }

    #[test]
    fn the_matching_sentence_is_quoted_with_its_marker() {
        assert_eq!(answer(None, &[]), ("Refunds take 30 days. [S2]".into(), Finish::Stop));
    }

    #[test]
    fn a_passage_that_shares_one_common_word_is_not_quoted() {
        let (parts, _) = quote(
            &["How long does it take to fly to Mars?".into()],
            &evidence(&["We keep invoices as long as we must."]),
            None,
            &[],
        );
        assert_eq!(parts.concat(), NOT_FOUND);
    }

    #[test]
    fn max_tokens_and_stop_end_the_quotation() {
        assert_eq!(answer(Some(2), &[]), ("Refunds take ".into(), Finish::Length));
        assert_eq!(answer(None, &[" days".into()]), ("Refunds take 30".into(), Finish::Stop));
    }
}
