//! The word-overlap checker.
//!
//! A claim is supported when one sentence of the evidence, or two in a row, hold most of its terms
//! and all of its numbers, and agree on negation. It reads no meaning: it misses a paraphrase, and
//! passes a false claim that only rearranges the evidence's words.

use std::collections::BTreeSet;

use whorl_text::{is_stop_word, sentences, stem, words};
use whorl_types::answers::{Claim, Evidence, Status, Verdict, Verification};

use crate::claims::{Statement, statements};

/// The share of a claim's terms that its evidence must hold.
const ENOUGH: f64 = 0.75;

/// `t` is what is left of "n't".
const NEGATIONS: &[&str] = &["no", "not", "never", "cannot", "none", "neither", "nor", "without", "t"];

#[derive(Clone, Default)]
struct Content {
    terms: BTreeSet<String>,
    numbers: BTreeSet<String>,
    negated: bool,
}

impl Content {
    fn of(text: &str) -> Self {
        let mut content = Self::default();
        for word in words(text) {
            if NEGATIONS.contains(&word.as_str()) {
                content.negated = true;
            } else if word.contains(char::is_numeric) {
                content.numbers.insert(word);
            } else if !is_stop_word(&word) {
                content.terms.insert(stem(&word));
            }
        }
        content
    }

    fn and(&self, other: &Self) -> Self {
        Self {
            terms: &self.terms | &other.terms,
            numbers: &self.numbers | &other.numbers,
            negated: self.negated || other.negated,
        }
    }
}

/// How one stretch of evidence bears on a claim.
struct Match {
    marker: u32,
    verdict: Verdict,
    /// The share of the claim's terms and numbers that it holds.
    score: f64,
}

pub fn check(answer: &str, evidence: &[Evidence]) -> Verification {
    let stretches: Vec<(u32, Content)> = evidence.iter().flat_map(stretches).collect();
    let claims: Vec<Claim> = statements(answer).into_iter().map(|statement| judge(statement, &stretches)).collect();
    Verification { status: status(&claims), claims }
}

/// Each sentence of a passage, then each pair of neighbours.
fn stretches(evidence: &Evidence) -> Vec<(u32, Content)> {
    let singles: Vec<Content> = sentences(&evidence.hit.passage.text).iter().map(|it| Content::of(it.text)).collect();
    let pairs: Vec<Content> =
        singles.iter().zip(singles.iter().skip(1)).map(|(first, second)| first.and(second)).collect();
    singles.into_iter().chain(pairs).map(|content| (evidence.marker, content)).collect()
}

fn judge(statement: Statement, stretches: &[(u32, Content)]) -> Claim {
    let claim = Content::of(&statement.plain);
    let matches = stretches.iter().map(|(marker, stretch)| compare(&claim, *marker, stretch));
    // The model's markers only break ties. After them, the earliest and shortest stretch wins.
    let rank = |it: &Match| (it.verdict != Verdict::Unsupported, it.score, statement.cited.contains(&it.marker));
    let best = matches.reduce(|best, next| if rank(&next) > rank(&best) { next } else { best });
    let (verdict, score) = best.as_ref().map_or((Verdict::Unsupported, 0.0), |best| (best.verdict, best.score));
    Claim {
        text: statement.piece.text.to_owned(),
        start: statement.piece.code_points.start,
        end: statement.piece.code_points.end,
        verdict,
        score,
        evidence: best.filter(|_| verdict != Verdict::Unsupported).map(|best| best.marker).into_iter().collect(),
    }
}

fn compare(claim: &Content, marker: u32, stretch: &Content) -> Match {
    let terms = claim.terms.intersection(&stretch.terms).count();
    let numbers = claim.numbers.intersection(&stretch.numbers).count();
    let score = (terms + numbers) as f64 / (claim.terms.len() + claim.numbers.len()).max(1) as f64;
    let same_subject = score > 0.0 && terms as f64 >= claim.terms.len() as f64 * ENOUGH;
    let verdict = if !same_subject {
        Verdict::Unsupported
    } else if numbers < claim.numbers.len() {
        // Only a different number contradicts. Silence does not.
        if stretch.numbers.len() > numbers { Verdict::Contradicted } else { Verdict::Unsupported }
    } else if claim.negated == stretch.negated {
        Verdict::Supported
    } else {
        Verdict::Contradicted
    };
    Match { marker, verdict, score }
}

fn status(claims: &[Claim]) -> Status {
    let count = |verdict| claims.iter().filter(|claim| claim.verdict == verdict).count();
    match (count(Verdict::Supported), count(Verdict::Unsupported), count(Verdict::Contradicted)) {
        (_, _, 1..) => Status::Contradicted,
        (0, _, _) => Status::Unsupported,
        (_, 0, _) => Status::Supported,
        _ => Status::PartlySupported,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::evidence;

    const PASSAGES: &[&str] = &["Refunds take 30 days. Gift cards are not refundable.", "Parcels ship on weekdays."];

    fn verdict(answer: &str) -> (Verdict, Vec<u32>) {
        let claim = check(answer, &evidence(PASSAGES)).claims.remove(0);
        (claim.verdict, claim.evidence)
    }

    #[test]
    fn a_wrong_invented_or_missing_marker_is_corrected() {
        for answer in ["A refund takes 30 days [S2].", "A refund takes 30 days. [S9]", "A refund takes 30 days."] {
            assert_eq!(verdict(answer), (Verdict::Supported, vec![1]), "{answer}");
        }
    }

    #[test]
    fn a_marker_is_no_proof() {
        assert_eq!(verdict("Every order comes with a free hat [S1]."), (Verdict::Unsupported, vec![]));
    }

    #[test]
    fn another_number_or_a_flipped_negation_contradicts() {
        assert_eq!(verdict("Refunds take 60 days [S1]."), (Verdict::Contradicted, vec![1]));
        assert_eq!(verdict("Gift cards are refundable."), (Verdict::Contradicted, vec![1]));
        assert_eq!(verdict("Parcels never ship on weekdays."), (Verdict::Contradicted, vec![2]));
    }

    #[test]
    fn a_number_that_the_evidence_lacks_is_unsupported() {
        assert_eq!(verdict("Parcels ship on 5 weekdays."), (Verdict::Unsupported, vec![]));
    }

    #[test]
    fn the_status_sums_up_the_verdicts() {
        let status = |answer| check(answer, &evidence(PASSAGES)).status;
        assert_eq!(status("Refunds take 30 days."), Status::Supported);
        assert_eq!(status("Refunds take 30 days. Hats are free."), Status::PartlySupported);
        assert_eq!(status("Refunds take 30 days. Refunds take 9 days."), Status::Contradicted);
        assert_eq!(status(""), Status::Unsupported);
    }
}
