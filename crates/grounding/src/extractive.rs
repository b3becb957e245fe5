//! The built-in model: it quotes the sentences of the evidence that best match the question.

use std::collections::{BTreeMap, BTreeSet};

use whorl_text::{sentences, terms};
use whorl_types::answers::Evidence;
use whorl_types::questions::FinishReason;

use crate::prompt::{NOT_FOUND, defuse};

/// What a client is told whenever this model answers.
pub const NOTICE: &str = "the built-in model `extractive` quotes the evidence: it writes nothing \
    of its own, spends no tokens and has no use for `temperature` or `instructions`";

const MOST_SENTENCES: usize = 3;

/// A further sentence is quoted only if it scores this share of the best.
const WEAKEST_SHARE: f64 = 0.7;

/// A passage that holds no more than this of the question's terms is about something else.
const LEAST_COVERAGE: f64 = 0.3;

/// A sentence that may be quoted.
struct Quotable<'a> {
    text: &'a str,
    evidence: &'a Evidence,
    terms: BTreeSet<String>,
}

/// The answer word by word, and why it ended. A word counts as one token.
pub fn quote(
    queries: &[String],
    evidence: &[Evidence],
    max_tokens: Option<u32>,
    stop: &[String],
) -> (Vec<String>, FinishReason) {
    let quotable = quotable(evidence);
    let mut seen = BTreeSet::new();
    let chosen = queries.iter().flat_map(|query| best(query, &quotable));
    let quotes: Vec<_> = chosen.filter(|it| seen.insert(it.text)).map(cite).collect();

    let mut answer = if quotes.is_empty() {
        NOT_FOUND.to_owned()
    } else {
        quotes.join("\n")
    };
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

fn cite(chosen: &Quotable) -> String {
    let unwrapped = chosen.text.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{} [S{}]", defuse(&unwrapped), chosen.evidence.marker)
}

fn quotable(all: &[Evidence]) -> Vec<Quotable<'_>> {
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for evidence in all {
        for text in sentences(&evidence.hit.passage.text)
            .into_iter()
            .map(|it| it.text)
        {
            // Headings and questions match a query well, and answer nothing.
            if !text.starts_with('#') && !text.ends_with(['?', '？']) && seen.insert(text) {
                found.push(Quotable {
                    text,
                    evidence,
                    terms: terms(text).into_iter().collect(),
                });
            }
        }
    }
    found
}

/// Scores a sentence by the query's terms in it, rare ones more, and by its passage's relevance.
fn best<'a>(query: &str, quotable: &'a [Quotable<'a>]) -> Vec<&'a Quotable<'a>> {
    let weigh = |term: String| {
        let holding = quotable
            .iter()
            .filter(|it| it.terms.contains(&term))
            .count();
        (
            term,
            (quotable.len() as f64 / holding.max(1) as f64).ln_1p(),
        )
    };
    let weights: BTreeMap<_, _> = BTreeSet::from_iter(terms(query))
        .into_iter()
        .map(weigh)
        .collect();
    let score = |sentence: &Quotable| {
        let matched = sentence.terms.iter().filter_map(|term| weights.get(term));
        matched.sum::<f64>() * sentence.evidence.hit.breakdown.relevance.sqrt()
    };

    let mut scored: Vec<_> = quotable.iter().map(|it| (score(it), it)).collect();
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let Some((top_score, _)) = scored
        .first()
        .filter(|(_, top)| is_about(top.evidence, &weights))
    else {
        return Vec::new();
    };

    // Where only a title or a heading matched, all score nothing, and the first ones are quoted.
    let floor = top_score * WEAKEST_SHARE;
    let good = scored.into_iter().take_while(|(score, _)| *score >= floor);
    good.take(MOST_SENTENCES)
        .map(|(_, sentence)| sentence)
        .collect()
}

/// Whether a passage was found by its meaning, or holds enough of a query's terms.
fn is_about(Evidence { hit, .. }: &Evidence, query: &BTreeMap<String, f64>) -> bool {
    let title = hit.passage.attributes.title.as_deref().unwrap_or_default();
    let own = BTreeSet::from_iter(terms(&hit.passage.text).into_iter().chain(terms(title)));
    let held = query.keys().filter(|term| own.contains(*term)).count();
    hit.breakdown.vector.is_some() || held as f64 > query.len() as f64 * LEAST_COVERAGE
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::evidence;

    fn answer(max_tokens: Option<u32>, stop: &[String]) -> (String, FinishReason) {
        let passages = evidence(&[
            "Parcels ship daily.",
            "# Refunds\nHow long do refunds take? Refunds take\n30 days. Ask us.",
        ]);
        let (parts, finish) = quote(
            &["how long does a refund take".into()],
            &passages,
            max_tokens,
            stop,
        );
        (parts.concat(), finish)
    }

    #[test]
    fn the_matching_sentence_is_quoted_with_its_marker() {
        assert_eq!(
            answer(None, &[]),
            ("Refunds take 30 days. [S2]".into(), FinishReason::Stop)
        );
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
        assert_eq!(
            answer(Some(2), &[]),
            ("Refunds take ".into(), FinishReason::Length)
        );
        assert_eq!(
            answer(None, &[" days".into()]),
            ("Refunds take 30".into(), FinishReason::Stop)
        );
    }
}
