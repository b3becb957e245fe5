//! The word-overlap checker.
//!
//! A claim is supported when one sentence of the evidence, or two in a row, hold most of its terms
//! and all of its numbers, and agree on negation. It reads no meaning: it misses a paraphrase, and
//! passes a false claim that only rearranges the evidence's words.

use std::cmp::Reverse;

use whorl_text::{sentences, words};
use whorl_types::answers::{Claim, Evidence, Status, Verdict, Verification};

use crate::claims::{Statement, statements};
use crate::content::Content;
use crate::prompt::NOT_FOUND;

/// The share of a claim's terms that its evidence must hold.
const ENOUGH: f64 = 0.75;

/// One sentence of a passage, or two neighbours.
struct Stretch {
    marker: u32,
    is_pair: bool,
    content: Content,
}

pub fn check(answer: &str, evidence: &[Evidence]) -> Verification {
    let statements = statements(answer);
    if matches!(statements.as_slice(), [only] if words(&only.plain) == words(NOT_FOUND)) {
        return Verification { status: Status::NotFound, claims: Vec::new() };
    }
    let stretches: Vec<Stretch> = evidence.iter().flat_map(stretches).collect();
    let claims: Vec<Claim> = statements.into_iter().map(|statement| judge(statement, &stretches)).collect();
    Verification { status: status(&claims), claims }
}

fn stretches(evidence: &Evidence) -> Vec<Stretch> {
    let singles: Vec<Content> = sentences(&evidence.hit.passage.text).iter().map(|it| Content::of(it.text)).collect();
    let pairs: Vec<Content> =
        singles.iter().zip(singles.iter().skip(1)).map(|(first, second)| first.and(second)).collect();
    let stretch = |is_pair| move |content| Stretch { marker: evidence.marker, is_pair, content };
    singles.into_iter().map(stretch(false)).chain(pairs.into_iter().map(stretch(true))).collect()
}

fn judge(statement: Statement, stretches: &[Stretch]) -> Claim {
    let claim = Content::of(&statement.plain);
    let held = |stretch: &Stretch| {
        (
            claim.terms.intersection(&stretch.content.terms).count(),
            claim.numbers.intersection(&stretch.content.numbers).count(),
        )
    };
    // The stretch that is most about the claim decides: a pair only where no one sentence holds as
    // many terms, and then the one that says the least besides. The model's markers only break ties.
    let best = stretches.iter().min_by_key(|stretch| {
        let (terms, numbers) = held(stretch);
        (
            Reverse((terms, !stretch.is_pair, numbers)),
            stretch.content.terms.len(),
            !statement.cited.contains(&stretch.marker),
        )
    });
    let (terms, numbers) = best.map_or((0, 0), held);
    let verdict = match best {
        Some(Stretch { content, .. }) if terms + numbers > 0 && terms as f64 >= claim.terms.len() as f64 * ENOUGH => {
            match (numbers == claim.numbers.len(), claim.negated == content.negated) {
                (true, true) => Verdict::Supported,
                // Only a different number contradicts. Silence does not.
                (false, _) if content.numbers.len() == numbers => Verdict::Unsupported,
                _ => Verdict::Contradicted,
            }
        }
        _ => Verdict::Unsupported,
    };
    Claim {
        text: statement.piece.text.to_owned(),
        start: statement.piece.code_points.start,
        end: statement.piece.code_points.end,
        verdict,
        score: (terms + numbers) as f64 / (claim.terms.len() + claim.numbers.len()).max(1) as f64,
        evidence: best.filter(|_| verdict != Verdict::Unsupported).map(|best| best.marker).into_iter().collect(),
    }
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
    fn the_sentence_that_is_most_about_a_claim_decides() {
        let passages = evidence(&[
            "Delivery is free from 40 euros. Express delivery costs 12 euros.",
            "Sale items cannot be returned to the store. Items can be returned to the store.",
        ]);
        assert_eq!(check("Express delivery costs 40 euros.", &passages).status, Status::Contradicted);
        assert_eq!(check("Items can be returned to the store.", &passages).status, Status::Supported);
    }

    #[test]
    fn the_ways_in_which_models_phrase_a_true_answer_change_no_verdict() {
        for answer in [
            "No. Gift cards are non-refundable [S1].",
            "No, refunds take 30 days (S1).",
            "Yes! Refunds take 30 days [1].",
            "According to S1, refunds take 30 days.",
            "## Refunds\nRefunds take 30 days.",
        ] {
            assert_eq!(check(answer, &evidence(PASSAGES)).status, Status::Supported, "{answer}");
        }
    }

    #[test]
    fn a_claim_cannot_hide_in_a_heading_and_the_not_found_sentence_is_no_claim() {
        let status = |answer| check(answer, &evidence(PASSAGES)).status;
        assert_eq!(status("Refunds take 30 days.\n# We pay in gold bars."), Status::PartlySupported);
        assert_eq!(status("The documents do not answer this question [S1]"), Status::NotFound);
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
