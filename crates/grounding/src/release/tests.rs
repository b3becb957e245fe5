use proptest::prelude::*;
use whorl_types::answers::Quotation;
use whorl_types::common::Checker;

use super::*;
use crate::markers;
use crate::statements::{Assertion, Form};

/// Passage 1 supports an assertion unless it holds the word "lie", or stands under "Wrong". No
/// title is a claim.
fn decide(assertion: &Assertion) -> Option<Decision> {
    let mut above = assertion.lead_ins.iter().chain(&assertion.head);
    let is_false = assertion.text.contains("lie")
        || above.any(|it| it.contains("Wrong"))
        || assertion.form == Form::CutOff;
    let is_aside = matches!(assertion.form, Form::Title | Form::Offer);
    (is_false || !is_aside).then(|| Decision {
        verdict: if is_false {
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
    })
}

fn rules(policy: Policy) -> Rules {
    Rules {
        policy,
        by_sentence: false,
        question: String::new(),
        not_found: None,
    }
}

fn released(rules: Rules, chunks: Vec<String>, end: Progress) -> (String, Verification) {
    let mut release = Release::new(rules);
    let mut pieces = Vec::new();
    for chunk in chunks.into_iter().map(Some).chain([None]) {
        let progress = if chunk.is_some() {
            Progress::Writing
        } else {
            end
        };
        pieces.extend(release.add(chunk.into_iter().collect()));
        while let due @ [_, ..] = release.due(progress).as_slice() {
            let decided = |it: &Statement| (it.clone(), it.assertion.as_ref().and_then(decide));
            pieces.extend(release.pass(due.iter().map(decided).collect()));
        }
    }

    let end = release.finish();
    let pieces = pieces.into_iter().chain(end.pieces);
    (pieces.map(|piece| piece.text).collect(), end.verification)
}

fn shown(policy: Policy, chunks: Vec<String>) -> (String, Verification) {
    released(rules(policy), chunks, Progress::Ended)
}

fn letters(draft: &str) -> Vec<String> {
    draft.chars().map(String::from).collect()
}

/// What `strip` leaves, without markers, whether the draft comes at once or letter by letter.
fn stripped(draft: &str) -> String {
    let whole = shown(Policy::Strip, vec![draft.into()]).0;
    assert_eq!(shown(Policy::Strip, letters(draft)).0, whole);
    markers::remove(&whole.replace("```\n[S1]", "```"))
        .trim_end()
        .to_owned()
}

#[test]
fn strip_drops_a_claim_with_its_list_mark_and_corrects_the_markers_of_the_rest() {
    let draft = "Hi! Tea is hot [S9]. A lie.\n- one more lie [S1]\n- Soup is cold. [S2]";
    assert_eq!(
        shown(Policy::Strip, vec![draft.into()]).0,
        "Hi! Tea is hot [S1]. \n- Soup is cold [S1]."
    );
    assert_eq!(shown(Policy::Refuse, vec![draft.into()]).0, WITHHELD);
}

#[test]
fn an_introduction_stands_or_falls_with_what_follows() {
    for (draft, expected) in [
        ("For example:\n```\ntea\n```", "For example:\n```\ntea\n```"),
        (
            "Tea is hot. For example:\n\n```\nlie\n```\n\nSoup is cold.",
            "Tea is hot. \n\nSoup is cold.",
        ),
        (
            "We sell:\n- a big old lie\n- some very hot tea",
            "We sell:\n- some very hot tea",
        ),
        ("We sell:\n- a lie\n\nTea is hot.", "Tea is hot."),
        (
            "# Menu\n## Soup\nA lie.\n## Tea\nTea is hot.\n## Cake\nA lie.",
            "# Menu\n## Tea\nTea is hot.",
        ),
        ("| Dish |\n|---|\n| lie |\n\nTea is hot.", "Tea is hot."),
        (
            "| Dish |\n|---|\n| lie |\n| tea |",
            "| Dish |\n|---|\n| tea |",
        ),
        (
            "Here is how:\n\nOn Linux:\n- a lie\n\nOn Mac:\n- brew",
            "Here is how:\n\nOn Mac:\n- brew",
        ),
        (
            "Hello! Here is how:\n- a lie\n\nI hope this helps!",
            WITHHELD,
        ),
        ("Yes, you can.", WITHHELD),
    ] {
        assert_eq!(stripped(draft), expected);
    }
}

#[test]
fn what_is_left_of_a_list_is_numbered_without_a_gap() {
    for (draft, expected) in [
        (
            "1. A lie.\n2. Boil it.\n3. A lie.\n4. Pour it.",
            "1. Boil it.\n2. Pour it.",
        ),
        (
            "1. A lie. Boil it.\n2. Pour it.",
            "1. Boil it.\n2. Pour it.",
        ),
        ("1. Run:\n```\nlie\n```\n2. Pour it.", "1. Pour it."),
        (
            "1. Boil it.\n   1. A lie.\n   2. Wait.\n2. Pour it.",
            "1. Boil it.\n   1. Wait.\n2. Pour it.",
        ),
        ("Step 1: A lie.\n\nStep 2: Pour it.", "Step 1: Pour it."),
        ("7. Boil it.\n8. Pour it.", "7. Boil it.\n8. Pour it."),
    ] {
        assert_eq!(stripped(draft), expected);
    }
}

#[test]
fn a_long_list_is_read_to_its_end_and_each_item_with_its_lead_in() {
    let draft = format!("A lie has:\n{}", "- tea\n".repeat(100));
    let (text, verification) = shown(Policy::Strip, vec![draft + "\nTea is hot."]);
    assert_eq!(
        (text.as_str(), verification.withheld),
        ("Tea is hot [S1].", 101)
    );
}

#[test]
fn a_statement_is_read_under_what_was_released_before_it() {
    for draft in [
        "Tea is hot.\n\nWrong:\n\n- Soup is always served cold\n(b) Bread is never served warm",
        "Tea is hot.\n\n## Wrong\n\nThese:\n1. Soup is always served cold",
        "Tea is hot.\n\n| Wrong | Heat |\n|---|---|\n| Soup | cold |\n| Bread | warm |\n",
    ] {
        assert_eq!(stripped(draft), "Tea is hot.", "{draft}");
    }
}

#[test]
fn an_echo_of_the_prompts_frame_is_not_shown() {
    let block =
        |text| format!("[S1: source=a@1 span=0-9]\nTitle: Menu\nSection: Drinks\n\n{text}\n\n");
    let draft = block("Tea is hot.") + &block("Title: The Art of Tea.");
    assert_eq!(stripped(&draft), "Tea is hot.\n\nTitle: The Art of Tea.");
}

#[test]
fn a_sentence_is_not_left_tied_to_one_that_was_dropped() {
    assert_eq!(stripped("A lie. However, tea is hot."), "Tea is hot.");
    assert_eq!(
        stripped("Tea is hot.\n```\nlie\n```\nThis boils it."),
        "Tea is hot."
    );
}

#[test]
fn a_sentence_that_goes_on_after_a_full_stop_is_checked_whole() {
    let draft = "Tea is hot. It took 2 min. 30 seconds is a lie. Soup is cold.";
    assert_eq!(stripped(draft), "Tea is hot. Soup is cold.");
}

#[test]
fn a_statement_that_was_cut_off_is_not_supported() {
    for (end, status) in [
        ("Soup is cold.", Status::Supported),
        ("Soup is cold", Status::PartlySupported),
        ("Soup costs 3.", Status::PartlySupported),
        ("\n```\nsoup\n", Status::PartlySupported),
    ] {
        let draft = format!("Tea is hot. {end}");
        let (text, verification) = released(rules(Policy::Strip), vec![draft], Progress::CutOff);
        assert_eq!(verification.status, status, "{end}");
        assert_eq!(text.contains("oup"), status == Status::Supported);
    }
}

#[test]
fn reasoning_that_a_template_has_opened_counts_for_nothing() {
    for policy in [Policy::Annotate, Policy::Strip, Policy::Refuse] {
        let (_, verification) = shown(
            policy,
            letters("A lie.\n\nOne more lie.\n</think>\nTea is hot."),
        );
        assert_eq!(
            (
                verification.status,
                verification.claims.len(),
                verification.withheld
            ),
            (Status::Supported, 1, 0)
        );
    }
}

#[test]
fn the_tenants_text_stands_wherever_there_is_no_answer() {
    let own = |policy| Rules {
        not_found: Some("Leider nicht.".into()),
        ..rules(policy)
    };
    let nearly = "The documents do not answer this question. Tea is hot [S1].";
    for (policy, draft, expected, status) in [
        (
            Policy::Annotate,
            NOT_FOUND,
            "Leider nicht.",
            Status::NotFound,
        ),
        (Policy::Annotate, nearly, nearly, Status::Supported),
        (Policy::Annotate, "The", "The", Status::Unsupported),
        (
            Policy::Strip,
            "I could not find that.",
            "Leider nicht.",
            Status::NotFound,
        ),
        (
            Policy::Refuse,
            "A lie.",
            "Leider nicht.",
            Status::Unsupported,
        ),
    ] {
        let (text, verification) = released(own(policy), letters(draft), Progress::Ended);
        assert_eq!((text.as_str(), verification.status), (expected, status));
    }
}

const DRAFT: &str = concat!(
    r"(Tea is hot\. |A lie\. |Dr\. Lie paid 3\.5 |\[S2\] |\n\n|\n- soup |\n2\. lie |We take:\n",
    r"|茶热。|\n\| a \| lie \|\n|\n\|---\|\n|\n```\nx\n```\n){1,10}",
);

proptest! {
    #![proptest_config(whorl_testing::seeded(512))]

    #[test]
    fn every_way_of_cutting_a_draft_releases_the_same_and_no_unsupported_word(
        draft in DRAFT,
        size in 1_usize..9,
    ) {
        let characters: Vec<_> = draft.chars().collect();
        let cut = shown(Policy::Strip, characters.chunks(size).map(String::from_iter).collect());
        prop_assert_eq!(&cut, &shown(Policy::Strip, vec![draft]));

        let (text, verification) = cut;
        for claim in verification.claims {
            let (start, end) = (claim.start as usize, claim.end as usize);
            let spanned: String = text.chars().take(end).skip(start).collect();
            prop_assert!(markers::remove(&spanned) == claim.text && !spanned.contains("lie"), "{spanned}");
        }
    }
}
