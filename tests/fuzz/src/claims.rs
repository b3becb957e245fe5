//! The claim parser, the release of a draft, and the lexical checker.

use std::collections::BTreeSet;

use whorl_grounding::check::examine;
use whorl_grounding::index::Index;
use whorl_grounding::release::{Progress, Release, Rules};
use whorl_grounding::statements::{self, Assertion, Statement};
use whorl_grounding::{Decision, markers};
use whorl_ports::TimeSlice;
use whorl_testing::Simulated;
use whorl_types::answers::{Quotation, Verdict, Verification};
use whorl_types::common::{Checker, Policy};

/// Stands for whatever the evidence does not support. No pleasantry or marker holds it.
const LIE: char = 'ж';

fn span(text: &str, start: u32, end: u32) -> String {
    text.chars()
        .take(end as usize)
        .skip(start as usize)
        .collect()
}

/// Markers are apart and in order, statements cover the answer, and no word is outside them.
pub fn statements(answer: &str) {
    let mut end = 0;
    for marker in markers::find(answer) {
        assert!(end <= marker.bytes.start && answer.get(marker.bytes.clone()).is_some());
        end = marker.bytes.end;
    }
    assert_eq!(markers::blank(answer).len(), answer.len());

    let (mut covered, mut outside) = (0, String::new());
    for Statement {
        whole, sentence, ..
    } in statements::parse(answer, "")
    {
        assert_eq!(whole.start, covered);
        assert!(
            whole.start <= sentence.start
                && sentence.start < sentence.end
                && sentence.end <= whole.end
        );
        outside += &answer[whole.start..sentence.start];
        outside += &answer[sentence.end..whole.end];
        covered = whole.end;
    }
    assert!(covered == 0 || covered == answer.len());

    assert_no_word(&(outside + &answer[covered..]));
}

/// Only a marker has letters, and it is removed with all of them.
fn assert_no_word(between: &str) {
    assert!(
        !markers::remove(between).contains(char::is_alphabetic),
        "{between}"
    );
}

/// However a draft is cut, `strip` shows no claim that failed, and each claim has its exact place.
pub fn release(draft: &str) {
    for chunks in [vec![draft], draft.split_inclusive(|_| true).collect()] {
        for policy in [Policy::Annotate, Policy::Strip, Policy::Refuse] {
            let (shown, verification) = shown(policy, &chunks);
            for claim in &verification.claims {
                let spanned = span(&shown, claim.start, claim.end);
                assert!(is_the_same(&spanned, &claim.text), "{spanned}");
                assert!(policy == Policy::Annotate || claim.verdict == Verdict::Supported);
            }
            assert!(policy != Policy::Annotate || shown == draft);
        }
    }
}

/// But for markers. One after a stray backtick counts as code, and is not found as a marker.
fn is_the_same(spanned: &str, claim: &str) -> bool {
    let bare = |text: &str| markers::remove(text).replace(" [S1]", "");
    bare(spanned) == bare(claim)
}

/// A draft that comes a character at a time is checked and shown as it is whole.
pub fn streaming(draft: &str) {
    let characters: Vec<_> = draft.split_inclusive(|_| true).collect();
    assert_eq!(
        shown(Policy::Strip, &characters),
        shown(Policy::Strip, &[draft])
    );
}

/// Also holds that every word is in a statement that was handed out for checking.
fn shown(policy: Policy, chunks: &[&str]) -> (String, Verification) {
    let mut release = Release::new(Rules {
        policy,
        by_sentence: false,
        question: "Is tea hot?".into(),
        not_found: None,
    });
    let mut pieces = Vec::new();
    let (draft, mut checked) = (chunks.concat(), 0);
    for chunk in chunks.iter().map(Some).chain([None]) {
        pieces.extend(release.add(chunk.into_iter().map(|it| (*it).to_owned()).collect()));
        loop {
            let due = release.due(if chunk.is_some() {
                Progress::Writing
            } else {
                Progress::Ended
            });
            if due.is_empty() {
                break;
            }
            for Statement { sentence, .. } in &due {
                assert_no_word(&draft[checked..sentence.start]);
                checked = sentence.end;
            }
            let decided = due.into_iter().map(|it| {
                let decision = it.assertion.as_ref().map(decide);
                (it, decision)
            });
            pieces.extend(release.pass(decided.collect()));
        }
    }

    assert_no_word(&draft[checked..]);
    let end = release.finish();
    (
        pieces
            .into_iter()
            .chain(end.pieces)
            .map(|piece| piece.text)
            .collect(),
        end.verification,
    )
}

fn decide(assertion: &Assertion) -> Decision {
    Decision {
        verdict: if assertion.text.contains(LIE) {
            Verdict::Unsupported
        } else {
            Verdict::Supported
        },
        score: 1.0,
        quotations: vec![Quotation {
            marker: 1,
            start: 0,
            end: 0,
            text: String::new(),
        }],
        checker: Checker::Lexical,
        failure: None,
    }
}

/// The first line is an answer, and the rest its evidence. A verdict quotes that exactly.
pub fn verdicts(text: &str) {
    thread_local!(static SYSTEM: &'static Simulated = Simulated::new(0));
    let system = SYSTEM.with(|system| *system);
    let (answer, evidence) = text.split_once('\n').unwrap_or((text, text));

    system.run(async {
        let slice = &mut TimeSlice::start(system);
        let index = Index::of_texts(vec![evidence.to_owned()], slice).await;
        for statement in statements::parse(answer, "").chain(statements::parse(evidence, "")) {
            let Some(assertion) = statement.assertion else {
                continue;
            };
            let examined = examine(&assertion, &BTreeSet::new(), &index, slice).await;
            let Some(decision) = examined.decide_by_words(&index, 0.5) else {
                continue;
            };

            assert!((0.0..=1.0).contains(&decision.score));
            assert_eq!(
                decision.quotations.is_empty(),
                decision.verdict == Verdict::Unsupported
            );
            for quotation in decision.quotations {
                assert!(!quotation.text.is_empty());
                assert_eq!(
                    span(evidence, quotation.start, quotation.end),
                    quotation.text
                );
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    /// What the parser tells apart, and a few things that it should not.
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "Tea is hot", "ж", "Yes", "No", "not ", "茶热", "é", ".", ". ", "。", "!", "?", ":", ",", " ",
        "\n", "\n\n", "\r\n", "[S1]", "[S", "[1]", "(S2)", "[", "]", "(", ")", "S1", "2", "30 days",
        "According to ", " that ", ": source=", "Dr. ", "A. ", "- ", "1. ", "# ", "|", "|---|", "`",
        "```", "\n```\n", "*", "\"", "$", "twenty-", "\u{a0}", "\u{301}",
    ];

    fn mix() -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(PIECES), 0..16)
            .prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(whorl_testing::seeded(2000))]

        #[test]
        fn statements_cover_any_answer(text in mix()) {
            super::statements(&text);
        }

        #[test]
        fn no_word_of_any_draft_is_shown_unchecked(text in mix()) {
            super::release(&text);
        }

        #[test]
        fn any_draft_is_released_the_same_however_it_is_cut(text in mix()) {
            super::streaming(&text);
        }

        #[test]
        fn any_verdict_quotes_its_evidence_exactly(text in mix()) {
            super::verdicts(&text);
        }
    }
}
