//! Chooses the evidence among the hits, and puts it in an order that depends on nothing else.

use whorl_text::sentences;
use whorl_types::answers::Evidence;
use whorl_types::documents::{Breakdown, Hit, Passage};

use whorl_types::questions::{Question, Selection};

/// A hit this far below the best shares only a common word with the query.
const WEAKEST_SHARE: f64 = 0.3;

/// Of a query's terms, rare ones counting more. With less, a passage is about something else.
const LEAST_COVERAGE: f64 = 0.25;
const LEAST_RERANK: f64 = 0.01;

const MOST_SEARCHES: usize = 8;

/// For the header of a block.
const HEADER_TOKENS: u32 = 24;

/// 2.5 bytes a token, which few models need.
pub fn tokens(text: &str) -> u32 {
    (text.len() as u32).saturating_mul(2).div_ceil(5)
}

/// One for each part, and for each question within one. A follow-up is also searched with the question before it.
pub fn searches(Question { parts, history, .. }: &Question) -> Vec<String> {
    let split = |part: &String| {
        let questions: Vec<_> = sentences(part).iter().map(|it| it.text.to_owned()).collect();
        let are_several =
            (2..=MOST_SEARCHES).contains(&questions.len()) && questions.iter().all(|it| it.ends_with(['?', '？']));
        if are_several && parts.len() == 1 { questions } else { vec![part.clone()] }
    };
    let earlier = history
        .iter()
        .rfind(|turn| turn.role == whorl_types::questions::Role::User)
        .map(|turn| format!("{:.1000}\n{:.4000}", turn.text, parts.join("\n")));
    parts.iter().flat_map(split).chain(earlier).collect()
}

/// Takes from each search in turn, best first, until `budget` tokens are spent.
pub fn consider(searches: Vec<Vec<Hit>>, min_similarity: f64, mut budget: u32) -> Vec<(Hit, Selection)> {
    let is_strong = |Breakdown { coverage, vector, rerank, .. }: Breakdown| {
        rerank.map_or(coverage >= LEAST_COVERAGE || vector >= Some(min_similarity), |score| score >= LEAST_RERANK)
    };
    let mut ranked = Vec::new();
    for hits in searches {
        let (best, has_strong) = (
            hits.iter().map(|hit| hit.breakdown.relevance).fold(0.0, f64::max),
            hits.iter().any(|hit| is_strong(hit.breakdown)),
        );
        ranked.extend(hits.into_iter().enumerate().map(|(rank, hit)| match hit.breakdown.relevance {
            _ if !has_strong => (rank, hit, Selection::Weak),
            relevance if relevance < best * WEAKEST_SHARE => (rank, hit, Selection::FarBelowBest),
            _ => (rank, hit, Selection::Used),
        }));
    }
    ranked.sort_by_key(|(rank, _, fate)| (*fate != Selection::Used, *rank));
    let mut considered = Vec::<(Hit, Selection)>::new();
    for (_, mut hit, mut fate) in ranked {
        if considered
            .iter()
            .any(|(seen, _)| (source(&seen.passage), seen.passage.start) == (source(&hit.passage), hit.passage.start))
        {
            continue;
        }
        let header = HEADER_TOKENS
            + tokens(&hit.passage.document_id)
            + tokens(hit.passage.attributes.title.as_deref().unwrap_or_default());
        if fate == Selection::Used {
            if considered.is_empty() {
                shorten(&mut hit.passage, budget.saturating_sub(header));
            }
            match budget.checked_sub(header + tokens(&hit.passage.text)) {
                Some(left) => budget = left,
                None => fate = Selection::OverBudget,
            }
        }
        considered.push((hit, fate));
    }
    considered
}

/// To the whole sentences that fit, if any does.
fn shorten(passage: &mut Passage, budget: u32) {
    let fits = |end: usize| tokens(passage.text.get(..end).unwrap_or_default()) <= budget;
    let last = sentences(&passage.text)
        .into_iter()
        .take_while(|it| fits(it.bytes.end))
        .last()
        .map(|it| (it.bytes.end, it.code_points.end));
    if let Some((bytes, code_points)) = last.filter(|_| !fits(passage.text.len())) {
        passage.text.truncate(bytes);
        passage.end = passage.start + code_points;
    }
}

/// With overlapping hits joined, numbered by source and start.
pub fn evidence(mut hits: Vec<Hit>) -> Vec<Evidence> {
    hits.sort_by(|a, b| (source(&a.passage), a.passage.start).cmp(&(source(&b.passage), b.passage.start)));
    hits.dedup_by(|next, kept| {
        let overlaps = source(&next.passage) == source(&kept.passage) && next.passage.start <= kept.passage.end;
        if overlaps {
            let repeated = (kept.passage.end - next.passage.start) as usize;
            kept.passage.text.extend(next.passage.text.chars().skip(repeated));
            kept.passage.end = kept.passage.end.max(next.passage.end);
            kept.score = kept.score.max(next.score);
        }
        overlaps
    });
    (1..).zip(hits).map(|(marker, hit)| Evidence { marker, hit }).collect()
}

fn source(passage: &Passage) -> (&str, &str, u32) {
    (&passage.document_id, &passage.namespace, passage.version)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::hit;

    fn summary(hits: Vec<Hit>) -> Vec<String> {
        let describe = |Evidence { marker, hit: Hit { passage: p, .. } }| {
            format!("S{marker} {} {}-{} {}", p.document_id, p.start, p.end, p.text)
        };
        evidence(hits).into_iter().map(describe).collect()
    }

    #[test]
    fn evidence_is_ordered_by_source_and_start_whatever_the_scores() {
        let hits = vec![hit("b", 0, "x", 3.0), hit("a", 100, "y", 2.0), hit("a", 20, "z", 1.0)];
        assert_eq!(summary(hits), ["S1 a 20-21 z", "S2 a 100-101 y", "S3 b 0-1 x"]);
    }

    #[test]
    fn overlapping_chunks_become_one_exact_span() {
        assert_eq!(summary(vec![hit("a", 2, "日🙂cd", 1.0), hit("a", 0, "aé日🙂", 1.0)]), ["S1 a 0-6 aé日🙂cd"]);
    }

    #[test]
    fn each_search_gets_its_turn_and_what_is_dropped_says_why() {
        let long = "word ".repeat(40);
        let unrelated =
            Hit { breakdown: Breakdown { coverage: 0.1, ..hit("", 0, "", 1.0).breakdown }, ..hit("weak", 0, "x", 1.0) };
        let searches = vec![
            vec![hit("a", 0, &long, 1.0), hit("b", 0, &long, 0.9), hit("far", 0, "x", 0.1)],
            vec![hit("c", 0, &long, 1.0)],
            vec![unrelated],
        ];
        let fates: Vec<_> = consider(searches, 0.3, 250)
            .into_iter()
            .map(|(hit, fate)| format!("{} {fate:?}", hit.passage.document_id))
            .collect();
        assert_eq!(
            fates,
            [
                "a Selection::Used",
                "c Selection::Used",
                "b Selection::OverBudget",
                "weak Selection::Weak",
                "far Selection::FarBelowBest"
            ]
        );
    }
}
