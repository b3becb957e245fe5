//! The flows of answering and verifying.

mod world;

use futures::channel::oneshot;
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};
use whorl_testing::Script;
use whorl_types::Error;
use whorl_types::answers::{Status, Verdict, Verification};
use whorl_types::common::{CachePolicy, Checker, Counted, Fault, Period, Policy, Quota, Scope};
use whorl_types::questions::{Checking, FinishReason, Question};

use self::world::{ENTAILED, REFUNDS, World, never};
use crate::prompt;
use crate::testing::hit;

const USUAL: Checking = Checking {
    checker: None,
    cascade: None,
};

fn question(text: &str, policy: Policy) -> Question {
    Question {
        policy: Some(policy),
        ..crate::testing::question(text)
    }
}

fn about_refunds(policy: Policy) -> Question {
    question("How long do refunds take?", policy)
}

fn words(draft: &str) -> Vec<String> {
    let event = |word| format!("data: {}\n\n", json!({"Text": word}));
    draft.split_inclusive(' ').map(event).collect()
}

fn judges(verdicts: Value) -> Script {
    let text = json!({"verdicts": verdicts}).to_string();
    Script::Whole(Ok(json!([{"Text": text}]).to_string()))
}

fn verdicts(verification: &Verification) -> Vec<Verdict> {
    verification
        .claims
        .iter()
        .map(|claim| claim.verdict)
        .collect()
}

#[test]
fn each_policy_shows_its_share_of_a_half_true_draft() {
    let draft = "Refunds take 30 days [S7]. Every buyer gets a hat [S1].";
    for (policy, expected, withheld) in [
        (Policy::Annotate, draft, 0),
        (Policy::Strip, "Refunds take 30 days [S1]. ", 1),
        (Policy::Refuse, crate::release::WITHHELD, 2),
    ] {
        let world = World::with_refunds([Script::Stream(words(draft))]);
        let (shown, ending) = world.answer(about_refunds(policy));
        let verification = ending.result.unwrap().verification;

        assert_eq!(shown, expected);
        assert_eq!(
            (verification.status, verification.withheld),
            (Status::PartlySupported, withheld)
        );
        assert_eq!(
            (
                ending.report.usage.tokens.total(),
                ending.report.sources.len()
            ),
            (1, 1)
        );
    }
}

#[test]
fn a_quotation_has_its_place_in_the_document_and_the_finish_reason_is_the_models() {
    let mut events = words("Refunds take 30 days.");
    events.push("data: {\"Finish\":\"Length\"}\n\n".into());
    let world = World::with_refunds([Script::Stream(events)]);
    let completion = world
        .answer(about_refunds(Policy::Annotate))
        .1
        .result
        .unwrap();

    let quotation = &completion.verification.claims[0].quotations[0];
    assert_eq!((quotation.start, quotation.end), (114, 135));
    assert_eq!(completion.finish_reason, FinishReason::Length);
}

#[test]
fn without_evidence_no_model_is_called() {
    let world = World::new(Vec::new(), []);
    let (shown, ending) = world.answer(about_refunds(Policy::Strip));

    assert_eq!(
        (shown.as_str(), world.models.calls().len()),
        (prompt::NOT_FOUND, 0)
    );
    assert_eq!(ending.result.unwrap().verification.status, Status::NotFound);
}

#[test]
fn a_blocked_question_or_a_refused_call_fails_before_the_answer_begins() {
    let refusal = Error::OverCeiling("too dear".into());
    let world = World::with_refunds([Script::Whole(Err(refusal.clone()))]).guarded();

    let blocked = world
        .start(question("What is a bluefinch?", Policy::Annotate), never())
        .err();
    assert!(matches!(blocked, Some(Error::Blocked(_))) && world.models.calls().is_empty());
    assert_eq!(
        world.start(about_refunds(Policy::Annotate), never()).err(),
        Some(refusal)
    );
}

#[test]
fn a_quotation_of_redacted_evidence_spans_all_of_its_passage() {
    let world = World::with_refunds([Script::Stream(words("Refunds take 30 days."))]).guarded();
    let answer = world
        .start(about_refunds(Policy::Annotate), never())
        .unwrap();
    assert_eq!(
        answer.evidence[0].hit.passage.text,
        "Write to [PERSON]. Refunds take 30 days."
    );

    world.machine.run(answer.pieces.concat());
    let verification = world
        .machine
        .run(answer.ending)
        .result
        .unwrap()
        .verification;
    let quotation = &verification.claims[0].quotations[0];
    assert_eq!((quotation.start, quotation.end), (100, 135));
}

#[test]
fn sensitive_evidence_passes_the_caches_by() {
    let mut sensitive = hit("refunds", 0, REFUNDS, 1.0);
    sensitive.passage.attributes.sensitive = true;
    let mut world = World::new(vec![sensitive], [Script::Stream(words("Hello."))]);
    world.caller.cache = CachePolicy {
        exact: true,
        semantic: true,
    };
    world.answer(about_refunds(Policy::Annotate));

    let (caller, _) = &world.models.calls()[0];
    assert_eq!((caller.cache, caller.sources.len()), (CachePolicy::OFF, 1));
}

#[test]
fn a_client_that_leaves_stops_the_model_and_is_still_charged() {
    let world = World::with_refunds([Script::Stall(words("Refunds take 30 "))]);
    let (client, left) = oneshot::channel::<()>();
    let mut answer = world
        .start(
            about_refunds(Policy::Annotate),
            left.map(drop).boxed_local(),
        )
        .unwrap();
    assert_eq!(
        world.machine.run(answer.pieces.next()).unwrap()[0].text,
        "Refunds "
    );

    drop((client, answer.pieces));
    let ending = world.machine.run(answer.ending);
    assert_eq!(ending.result, Err(Error::Abandoned));
    assert_eq!(
        (world.models.stopped(), ending.report.usage.tokens.total()),
        (1, 1)
    );
}

#[test]
fn a_judge_counts_only_as_far_as_it_quotes_the_evidence() {
    let supports =
        |claim, quote| json!({"claim": claim, "verdict": "supported", "quotes": [quote]});
    let quote = "Refunds  take\n30 days";
    let given = json!([
        supports(1, quote),
        supports(2, "Hats are free"),
        supports(3, quote)
    ]);
    let world = World::with_refunds([judges(given)]);

    let claims = [
        "Money comes back.",
        "Hats are free.",
        "Refunds take 60 days.",
        "It is silent on this.",
    ];
    let checking = Checking {
        checker: Some(Checker::Judge),
        cascade: Some(false),
    };
    let (verification, _) = world.verify(&claims, REFUNDS, checking);

    use Verdict::{Supported, Unsupported};
    assert_eq!(
        verdicts(&verification),
        [Supported, Unsupported, Unsupported, Unsupported]
    );
    assert_eq!(
        verification.claims[0].quotations[0].text,
        "Refunds take 30 days"
    );
    let failed: Vec<_> = verification
        .claims
        .iter()
        .map(|claim| claim.failure.is_some())
        .collect();
    assert_eq!(failed, [false, true, false, true]);
}

#[test]
fn a_cascade_spares_the_model_what_is_sure_and_fails_closed_on_the_rest() {
    let world = World::with_refunds([Script::Whole(Err(Error::provider(
        Fault::Unavailable,
        "down",
    )))]);
    let checking = Checking {
        checker: Some(Checker::Judge),
        cascade: Some(true),
    };
    let (verification, report) = world.verify(
        &["Refunds take 30 days.", "Money comes back."],
        REFUNDS,
        checking,
    );

    assert_eq!(
        verdicts(&verification),
        [Verdict::Supported, Verdict::Unsupported]
    );
    assert_eq!(
        world.models.calls()[0]
            .1
            .matches("Refunds take 30 days")
            .count(),
        1,
        "only as evidence"
    );
    assert_eq!(report.warnings.len(), 1);
}

const PARAPHRASE: &str = "Refunds arrive in 30 days.";

#[test]
fn the_built_in_model_checks_a_claim_while_the_next_is_written() {
    let draft = format!("{PARAPHRASE} Hats are ");
    let mut world = World::with_refunds([Script::Stall(words(&draft))]);
    let entailer = world.add_entailer(Ok(ENTAILED));

    let mut answer = world
        .start(about_refunds(Policy::Annotate), never())
        .unwrap();
    let mut shown = String::new();
    while shown != draft {
        let pieces = world.machine.run(answer.pieces.next()).unwrap();
        shown.extend(pieces.into_iter().map(|it| it.text));
    }
    // The clock passes a second with each reading, and jumps once every task waits.
    let hour = std::time::Duration::from_secs(3600);
    world.machine.run(world.ports.system.sleep(hour));
    assert_eq!(entailer.asked.get(), 1);
}

#[test]
fn a_busy_model_leaves_claims_to_their_words_and_a_broken_one_fails_closed() {
    let busy = Error::OverShare("busy".into());
    let broken = Error::Misconfigured("damaged".into());
    for (opinion, is_trial, expected) in [
        (
            Ok(ENTAILED),
            false,
            (Verdict::Supported, Checker::Nli, false, 0),
        ),
        (
            Err(busy.clone()),
            false,
            (Verdict::Unsupported, Checker::Lexical, false, 1),
        ),
        (
            Err(busy),
            true,
            (Verdict::Unsupported, Checker::Nli, true, 1),
        ),
        (
            Err(broken),
            false,
            (Verdict::Unsupported, Checker::Nli, true, 1),
        ),
    ] {
        let mut world = World::with_refunds([]);
        world.add_entailer(opinion);
        world.caller.is_trial = is_trial;

        let (verification, report) = world.verify(&[PARAPHRASE], REFUNDS, USUAL);
        let claim = &verification.claims[0];
        assert_eq!(
            (
                claim.verdict,
                claim.checker,
                claim.failure.is_some(),
                report.warnings.len()
            ),
            expected
        );
    }
}

#[test]
fn one_long_passage_is_read_to_its_end_and_yields_throughout() {
    const SENTENCES: usize = 5000;
    let world = World::with_refunds([]);
    let passage = "Tea is hot. ".repeat(SENTENCES) + REFUNDS;
    let (verification, _) = world.verify(&["Refunds take 30 days."], &passage, USUAL);

    assert_eq!(
        verification.claims[0].quotations[0].start as usize,
        12 * SENTENCES + 14
    );
    assert!(
        world.system.yields() >= SENTENCES,
        "{}",
        world.system.yields()
    );
}

#[test]
fn an_answer_past_its_quota_calls_no_model() {
    let mut world = World::with_refunds([]);
    world.caller.quotas.push(Quota {
        scope: Scope::Tenant,
        period: Period::Day,
        counted: Counted::Answers,
        limit: 0,
    });
    let refusal = world.start(about_refunds(Policy::Annotate), never()).err();
    assert!(matches!(refusal, Some(Error::QuotaExceeded(_))));
}
