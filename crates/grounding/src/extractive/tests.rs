//! What is quoted with what. No model is here, so the words decide.

use proptest::prelude::*;

use super::*;
use crate::testing::evidence;

fn quoted(query: &str, found: &[Evidence]) -> String {
    let quotable = Vec::from_iter(found.iter().flat_map(quotable::of));
    let terms = Vec::from_iter(quotable.iter().map(Terms::of));
    let ranked = by_words::rank(
        &by_words::query_terms(query, &terms),
        &quotable,
        &terms,
        0.3,
    );
    layout::write(&Vec::from_iter(ranked.into_iter().map(|at| &quotable[at])))
}

#[test]
fn the_matching_sentence_is_quoted_and_its_question_is_not() {
    let found = evidence(&[
        "Parcels ship daily.",
        "# Refunds\nHow long do refunds take? Refunds take\n30 days. Ask us.",
    ]);
    assert_eq!(
        quoted("how long does a refund take", &found),
        "Refunds take 30 days. [S2]"
    );
}

#[test]
fn a_passage_that_shares_one_common_word_is_not_quoted() {
    let found = evidence(&["We keep invoices as long as we must."]);
    assert_eq!(quoted("How long does it take to fly to Mars?", &found), "");
}

#[test]
fn a_lead_in_and_its_list_come_together_whichever_matches() {
    let found = evidence(&[
        "We like tea. To start a return:\n\n1. Open the order.\n2. Print the\n   label.\n\nBye.",
    ]);
    for query in ["start a return", "print label"] {
        assert_eq!(
            quoted(query, &found),
            "To start a return: [S1]\n\n1. Open the order. [S1]\n2. Print the label. [S1]"
        );
    }
}

#[test]
fn a_lead_in_that_has_lost_its_list_and_a_line_of_contents_are_not_quoted() {
    let found = evidence(&["Returns . . . . . . 12\n\nTo start a return:"]);
    assert_eq!(quoted("start a return", &found), "");
}

#[test]
fn rows_come_under_one_head_also_where_the_passage_begins_below_it() {
    let rows = "| Mini | 3 euros |\n| Plus | 9 euros |\n| Maxi | 20 euros |";
    let expected = "| Plan | Fee |\n|---|---|\n| Mini | 3 euros | [S1]\n| Maxi | 20 euros | [S1]";
    let whole = evidence(&[&format!("| Plan | Fee |\n|--|--|\n{rows}")]);
    assert_eq!(quoted("maxi or mini", &whole), expected);

    let mut later = evidence(&[rows]);
    later[0].hit.passage.table_head = Some("| Plan | Fee |".into());
    assert_eq!(quoted("maxi or mini", &later), expected);
}

#[test]
fn items_come_under_one_lead_in_also_where_the_passage_begins_below_it() {
    let mut later = evidence(&["Lost lids\n- Lost filters\n\nAsk us about lost cords."]);
    later[0].hit.passage.lead_in = Some("We do not cover:".into());
    assert_eq!(
        quoted("lids or filters", &later),
        "We do not cover: [S1]\n\n- Lost lids [S1]\n- Lost filters [S1]"
    );
    assert_eq!(quoted("cords", &later), "Ask us about lost cords. [S1]");
}

#[test]
fn an_item_of_indented_plain_text_is_quoted_from_the_margin() {
    let found = evidence(&["      You must:\n\n      (a) give a copy;\n\n      (b) keep notices."]);
    assert_eq!(
        quoted("notices", &found),
        "You must: [S1]\n\n(a) give a copy; [S1]\n(b) keep notices. [S1]"
    );
}

#[test]
fn code_keeps_its_lines_and_the_end_of_an_earlier_block_opens_none() {
    let found =
        evidence(&["install tail\n```\n\nInstall it so:\n\n```sh\nget tea\n\n# brew\n```\nDone."]);
    assert_eq!(
        quoted("install", &found),
        "Install it so: [S1]\n\n```sh\nget tea\n\n# brew\n```"
    );
}

#[test]
fn a_sentence_brings_the_one_that_it_goes_on_from() {
    let found = evidence(&[
        "Delivery costs 5 euros. It is free for members.",
        "Is it vegan? Yes. All teas are.",
    ]);
    assert_eq!(
        quoted("free members", &found),
        "Delivery costs 5 euros. [S1]\nIt is free for members. [S1]"
    );
    assert_eq!(quoted("vegan", &found), "Yes. [S2]\nAll teas are. [S2]");
}

#[test]
fn what_only_announces_a_subject_is_matched_and_not_quoted() {
    let found = evidence(&[
        "This page covers kettles. Boil fresh water.",
        "This page is confidential.",
    ]);
    assert_eq!(quoted("kettles", &found), "Boil fresh water. [S1]");
    assert_eq!(
        quoted("confidential", &found),
        "This page is confidential. [S2]"
    );
}

#[test]
fn a_label_is_quoted_with_what_follows_or_else_alone() {
    let found =
        evidence(&["macOS\n\n> Run the\n> installer.\n\nClosed on Sundays\n\n# More\nNothing."]);
    assert_eq!(
        quoted("macos", &found),
        "macOS [S1]\nRun the installer. [S1]"
    );
    assert_eq!(quoted("sundays", &found), "Closed on Sundays [S1]");
}

#[test]
fn an_item_of_an_endless_list_comes_with_its_lead_in_alone() {
    let found = evidence(&[&format!("We sell:\n{}- cups", "- tea\n".repeat(2000))]);
    assert_eq!(quoted("cups", &found), "We sell: [S1]\n\n- cups [S1]");
}

#[test]
fn max_tokens_and_stop_end_the_quotation() {
    let answer = |max_tokens, stop: &[String]| {
        let (words, reason) = write(Some("Refunds take 30 days. [S2]".into()), max_tokens, stop);
        (words.concat(), reason)
    };
    assert_eq!(
        answer(Some(2), &[]),
        ("Refunds take ".into(), FinishReason::Length)
    );
    assert_eq!(
        answer(None, &[" days".into()]),
        ("Refunds take 30".into(), FinishReason::Stop)
    );
}

proptest! {
    #![proptest_config(whorl_testing::seeded(512))]

    #[test]
    fn whatever_is_quoted_is_in_its_passage_and_forges_no_marker(
        text in r"(Tea|It is|é|\[S7\]|\. |\?|:|\n|\n\n|- |1\. |> |# |\||---|```| ){0,40}"
    ) {
        let found = evidence(&[&text]);
        let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
        for quotable in quotable::of(&found[0]) {
            prop_assert!(quotable.parts.iter().all(|part| letters(&text).contains(&letters(&part.text))));
            prop_assert!(!layout::write(&[&quotable]).contains("[S7"));
        }
    }
}
