use whorl_types::answers::Verdict::{self, *};

use whorl_testing::Simulated;

use super::*;
use crate::check::examine;

fn rule(evidence: &[&str], claim: &str) -> (Verdict, Vec<String>) {
    let system = Simulated::new(0);
    system.run(async {
        let slice = &mut TimeSlice::start(system);
        let index = Index::of_texts(
            evidence.iter().map(|text| (*text).to_owned()).collect(),
            slice,
        )
        .await;
        let statement = crate::statements::parse(claim, "").next().unwrap();
        let examined = examine(
            &statement.assertion.unwrap(),
            &BTreeSet::new(),
            &index,
            slice,
        )
        .await;
        let decision = examined.decide_by_words(&index, 0.5).unwrap();
        (
            decision.verdict,
            decision.quotations.into_iter().map(|it| it.text).collect(),
        )
    })
}

#[track_caller]
fn expect(evidence: &str, claims: &[(&str, Verdict)]) {
    let wrong: Vec<_> = claims
        .iter()
        .map(|(claim, verdict)| (claim, verdict, rule(&[evidence], claim).0))
        .filter(|(_, a, b)| *a != b)
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn figures_are_compared_by_value_and_unit() {
    expect(
        "Refunds take 14 days, and cost €1,000.50. Parcels weigh up to 2 kg. \
         Delivery is free from 40 euros. Express delivery costs 12 euros.",
        &[
            ("A refund takes fourteen business days.", Supported),
            ("Refunds take two weeks.", Supported),
            ("Refunds cost 1000.5 euros.", Supported),
            ("Parcels weigh up to 2000 grams.", Supported),
            ("Refunds take 14 weeks.", Contradicted),
            ("Refunds cost $1,000.50.", Contradicted),
            ("Express delivery costs 40 euros.", Contradicted),
            ("Parcels weigh up to 2 kg in 5 boxes.", Unsupported),
        ],
    );
    expect(
        "退款需要三十天。",
        &[
            ("退款需要30天。", Supported),
            ("退款需要六十天。", Contradicted),
            ("退款不需要三十天。", Contradicted),
        ],
    );
}

#[test]
fn dates_and_names_must_agree() {
    expect(
        "The Oslo store opened on 2021-03-05. It is shut on Sundays. Form IL-6 is signed by Ada \
     Lund.",
        &[
            ("The Oslo store opened on 5th March 2021.", Supported),
            ("The Oslo store opened in April 2021.", Contradicted),
            ("It is shut on Mondays.", Contradicted),
            ("The Bergen store opened in 2021.", Unsupported),
            ("Form IL-8 is signed by Ada Lund.", Unsupported),
        ],
    );
}

#[test]
fn a_negation_or_an_opposite_reaches_only_its_own_clause() {
    expect(
        "Members get free shipping, but gift cards aren't refundable. Pets are forbidden. \
         Tea lowers stress. Do you ship to Mars? No.",
        &[
            ("Members get free shipping.", Supported),
            ("Gift cards are non-refundable.", Supported),
            ("Pets are not allowed.", Supported),
            ("Tea reduces stress.", Supported),
            ("Gift cards are refundable.", Contradicted),
            ("Members never get free shipping.", Contradicted),
            ("Tea increases stress.", Contradicted),
            ("We ship to Mars.", Contradicted),
        ],
    );
}

#[test]
fn a_swapped_word_an_added_clause_or_a_question_supports_nothing() {
    expect(
        "Approved refunds are paid in cash at any store. Are hats free? Refunds take 30 days.",
        &[
            ("Approved refunds are paid in gold.", Unsupported),
            (
                "Refunds take 30 days and include a golden ticket.",
                Unsupported,
            ),
            ("Hats are free.", Unsupported),
        ],
    );
}

#[test]
fn a_claim_may_rest_on_two_passages_and_their_figures_cannot_be_swapped() {
    let evidence = [
        "Hello. Refunds take 30 days.",
        "Shipping takes 5 days. Bye.",
    ];
    let (verdict, spans) = rule(&evidence, "Refunds take 30 days and shipping takes 5 days.");
    assert_eq!(
        (verdict, spans),
        (
            Supported,
            vec![
                "Refunds take 30 days.".to_owned(),
                "Shipping takes 5 days.".to_owned()
            ]
        )
    );
    assert_eq!(
        rule(&evidence, "Refunds take 5 days and shipping takes 30 days.").0,
        Contradicted
    );
}

#[test]
fn the_sentence_that_says_the_least_besides_decides() {
    expect(
        "Sale items cannot be returned to the store. Items can be returned to the store.",
        &[("Items can be returned to the store.", Supported)],
    );
}

#[test]
fn everyday_ways_to_say_the_same_or_the_reverse() {
    for (evidence, claim, verdict) in [
        (
            "You cannot return items without a receipt.",
            "You can return items without a receipt.",
            Contradicted,
        ),
        (
            "Dogs are allowed, cats are not.",
            "Cats are allowed.",
            Contradicted,
        ),
        (
            "All plans except Basic include phone support.",
            "Basic includes phone support.",
            Contradicted,
        ),
        (
            "The fee is 50 cents.",
            "The fee is 50 dollars.",
            Contradicted,
        ),
        (
            "Turn the device off before cleaning.",
            "Turn the device on before cleaning.",
            Contradicted,
        ),
        (
            "Employees may work remotely.",
            "Employees must work remotely.",
            Unsupported,
        ),
        (
            "We are open Monday to Friday.",
            "We are open on Tuesday.",
            Unsupported,
        ),
        (
            "A refund takes 10 days to reach you. Delivery is in 4 days.",
            "Delivery takes 10 days to reach you.",
            Unsupported,
        ),
        ("Revenue was $5M.", "Revenue was $5 million.", Supported),
        (
            "Support closes at 17:00.",
            "Support closes at 5 pm.",
            Supported,
        ),
        (
            "It has 250 users.",
            "It has two hundred fifty users.",
            Supported,
        ),
        (
            "There is no fee to cancel your subscription.",
            "You can cancel your subscription.",
            Supported,
        ),
    ] {
        expect(evidence, &[(claim, verdict)]);
    }
}

#[test]
fn a_literal_that_the_evidence_lacks_is_never_supported() {
    expect(
        "The `--listen` option sets the address. Run `spin up` in the folder of spin.toml. \
         The -f option names a file. Logs go to /var/log/spin, see https://spin.example/logs. \
         Set max_size to limit a body. `--quiet` hides the logs.",
        &[
            ("The `--listen` option sets the address.", Supported),
            ("The `--port` option sets the address.", Unsupported),
            ("The --list option sets the address.", Unsupported),
            ("The `--quiet` option sets the address.", Unsupported),
            ("The -F option names a file.", Unsupported),
            ("Run `spin logs` in the folder of spin.toml.", Unsupported),
            ("Run spin logs in the folder of spin.toml.", Unsupported),
            ("Run spin up in the folder of spin.toml.", Supported),
            ("Run `spin up` in the folder of spin.yaml.", Unsupported),
            ("Logs go to /var/spin/log.", Unsupported),
            (
                "Logs go to /var/log/spin, see https://spin.example/log.",
                Unsupported,
            ),
            ("Set size_max to limit a body.", Unsupported),
        ],
    );
}

#[test]
fn code_may_leave_out_lines_and_prompts_and_change_nothing() {
    expect(
        "```\n$ spin build\n# Then:\n$ spin up --listen 0.0.0.0:8080\n```",
        &[
            (
                "```sh\nspin build\nspin up --listen 0.0.0.0:8080\n```",
                Supported,
            ),
            ("```\nspin up --listen 0.0.0.0:80\n```", Unsupported),
            ("```\nspin up\nspin build\n```", Unsupported),
            ("```\n# Free forever\nspin build\n```", Unsupported),
        ],
    );
}

#[test]
fn only_a_conflict_about_the_same_thing_contradicts() {
    for (evidence, claim, verdict) in [
        (
            "In May the high is 58 degrees.",
            "In July the high is 69 degrees.",
            Unsupported,
        ),
        (
            "Refunds by card take 30 days.",
            "Gift vouchers by post take 5 days.",
            Unsupported,
        ),
        (
            "If you do not file, keep the records.",
            "Keep the records if you do not file.",
            Supported,
        ),
        (
            "Diet, rather than sleep, drives weight.",
            "Diet drives weight, not sleep.",
            Supported,
        ),
        (
            "The following goods can be returned.",
            "The following goods cannot be returned:",
            Contradicted,
        ),
        (
            "Wash it without soaking it.",
            "Wash it, and do not soak it.",
            Supported,
        ),
        (
            "Refunds are sent to your card within 30 days of our receiving the parcel.",
            "Refunds are sent within 60 days.",
            Contradicted,
        ),
    ] {
        expect(evidence, &[(claim, verdict)]);
    }
}

#[test]
fn a_short_claim_is_not_pieced_together_from_sentences_about_other_things() {
    expect(
        "Shipping is tracked. Returns are free. We have a teapot. It is blue.",
        &[
            ("Shipping is free.", Unsupported),
            ("The teapot is blue.", Supported),
            ("# Free teapots forever", Unsupported),
            ("# Gold bar payouts", Unsupported),
        ],
    );
}

#[test]
fn a_name_or_a_bound_is_not_taken_from_another_sentence() {
    expect(
        "The Pro plan includes single sign-on and costs $49 per month. The Basic plan has no phone \
         support. Shipping is free on orders over €50.",
        &[
            ("The Pro plan costs $49 per month.", Supported),
            ("The Basic plan includes single sign-on.", Unsupported),
            ("The Basic plan costs $49 per month.", Unsupported),
            ("Shipping is free on orders of more than €50.", Supported),
            ("Shipping is free on orders under €50.", Contradicted),
        ],
    );
}
