//! Claims that rest on a sentence and what stands above it: a lead-in, a heading or a table's head.

use whorl_testing::Simulated;
use whorl_types::answers::Verdict;

use super::*;
use crate::check::examine;
use crate::statements::parse;

/// The spans that support the last statement of an answer, if any do.
fn support(evidence: &str, answer: &str) -> Option<Vec<String>> {
    let system = Simulated::new(0);
    system.run(async {
        let slice = &mut TimeSlice::start(system);
        let index = Index::of_texts(vec![evidence.into()], slice).await;
        let assertion = parse(answer, "").last().unwrap().assertion.unwrap();
        let examined = examine(&assertion, &BTreeSet::new(), &index, slice).await;
        let decision = examined.decide_by_words(&index, 0.5).unwrap();
        let spans = decision.quotations.into_iter().map(|it| it.text);
        (decision.verdict == Verdict::Supported).then(|| spans.collect())
    })
}

#[track_caller]
fn expect(evidence: &str, true_ones: &[&str], false_ones: &[&str]) {
    let is_supported = |answer: &&&str| support(evidence, answer).is_some();
    let lost = Vec::from_iter(true_ones.iter().filter(|it| !is_supported(it)));
    let passed = Vec::from_iter(false_ones.iter().filter(is_supported));
    assert!(
        lost.is_empty() && passed.is_empty(),
        "of {evidence:?}, lost {lost:?} and passed {passed:?}"
    );
}

#[test]
fn what_a_list_leaves_out_is_not_what_it_takes_in() {
    for (taken_in, left_out) in [
        ("The warranty covers:", "The warranty does not cover:"),
        (
            "## Warranty\n\nIt covers:",
            "## Warranty\n\nIt does not cover:",
        ),
        ("The warranty covers:", "The warranty does not\ncover:"),
        (
            "The warranty covers these.",
            "The warranty doesn't cover these.",
        ),
        (
            "## Covered by the warranty",
            "## Not covered by the warranty",
        ),
        (
            "**Covered by the warranty**",
            "**Not covered by the warranty**",
        ),
    ] {
        let covered = format!("{taken_in}\n\n- Defects in materials\n- Battery failure\n");
        let excluded =
            format!("{left_out}\n\n- Damage caused by water or fire\n- Lost accessories\n");
        let true_ones = [
            "The warranty does not cover damage caused by water or fire.",
            "Lost accessories are not covered by the warranty.",
            "The warranty does not cover:\n- Damage caused by water or fire",
            "### Not covered\n\n1. Damage caused by water or fire",
            "The warranty covers defects in materials.",
        ];
        let false_ones = [
            "The warranty covers damage caused by water or fire.",
            "The warranty covers lost accessories.",
            "Water damage is covered.",
            "The warranty covers:\n- Battery failure\n- Damage caused by water or fire",
            "The warranty covers:\n- Lost accessories",
            "**Covered**\n* Damage caused by water or fire [S1]",
            "The warranty does not cover defects in materials.",
        ];
        expect(&format!("{covered}\n{excluded}"), &true_ones, &false_ones);
        expect(&format!("{excluded}\n{covered}"), &true_ones, &false_ones);
        expect(&excluded, &true_ones[..4], &false_ones);
    }
}

#[test]
fn a_bare_denial_reaches_each_item_and_a_condition_reaches_none() {
    for lead_in in ["Do not:", "Never:", "You must not do any of the following:"] {
        expect(
            &format!("{lead_in}\n- Cover the vents\n- Wash the dryer in the bath"),
            &[
                "Do not wash the dryer in the bath.",
                "Never:\n- Wash the dryer in the bath",
            ],
            &["Wash the dryer in the bath."],
        );
    }
    let reasoned = "Never:\n- Wash it in hot water. The wool would shrink.";
    expect(reasoned, &[reasoned, "The wool would shrink."], &[]);
    expect(
        "If the device does not start:\n1. Check the power cable.\n2. Hold the reset button.",
        &[
            "Check the power cable.",
            "If the device does not start, check the power cable.",
            "Hold the reset button of the device.",
            "Try this:\n- Hold the reset button.",
        ],
        &[],
    );
}

const PLANS: &str = "FREE
- Email support
- 10 GB of storage

PRO
- Email support
- Single sign-on with audit logs
- 100 GB of storage";

#[test]
fn an_item_holds_only_for_its_own_list() {
    for form in ["The X plan includes:", "## X plan\n\nIt includes:"] {
        let named = |name| form.replace('X', name);
        expect(
            &PLANS
                .replace("FREE", &named("Free"))
                .replace("PRO", &named("Pro")),
            &[
                "The Pro plan includes single sign-on with audit logs.",
                "The Pro plan includes email support.",
                "The Free plan includes email support.",
                "The Pro plan includes 100 GB of storage.",
                "The Pro plan includes:\n- Single sign-on with audit logs",
            ],
            &[
                "The Free plan includes single sign-on with audit logs.",
                "The Free plan includes email support and single sign-on with audit logs.",
                "The Free plan includes:\n- Email support\n- Single sign-on with audit logs",
                "The Pro plan includes 10 GB of storage.",
                "The Free plan includes 100 GB of storage.",
            ],
        );
    }
    expect(
        "Holidays in 2025:\n- The office closes for the parade\n\nHolidays in 2026:\n- Founders day",
        &["Holidays in 2025:\n- The office closes for the parade"],
        &["Holidays in 2026:\n- The office closes for the parade"],
    );
}

#[test]
fn an_item_is_cited_with_its_own_lead_in() {
    let evidence = "We ship to:\n- France\n- Spain\n\nWe do not ship to:\n- Italy\n- Norway";
    assert_eq!(
        support(evidence, "We do not ship to Norway.").unwrap(),
        ["We do not ship to:", "Norway"]
    );
    assert_eq!(
        support(evidence, "We ship to Spain.").unwrap(),
        ["We ship to:", "Spain"]
    );
    assert_eq!(support(evidence, "We ship to Norway."), None);
}

#[test]
fn an_item_of_a_list_within_a_list_is_under_the_nearer_lead_in() {
    let page = "The valid levels are:\n- basic tuning\n- Never these:\n  - wild guessing";
    expect(
        page,
        &[page, "The valid levels are:\n- basic tuning"],
        &["The valid levels are:\n- wild guessing"],
    );
    expect(
        "You will need:\n- Fruit:\n  - two ripe red apples",
        &["You will need:\n- two ripe red apples"],
        &[],
    );
}

#[test]
fn an_answers_own_lead_in_turns_its_items_round_against_prose_too() {
    let never = "Never:\n- Wash the filter in hot water";
    expect("Do not wash the filter in hot water.", &[never], &[]);
    expect("Wash the filter in hot water.", &[], &[never]);

    let excluded = "The warranty does not cover:\n- Damage caused by water or fire";
    let prose = |verb| format!("The warranty {verb} damage caused by water or fire.");
    expect(&prose("does not cover"), &[excluded], &[]);
    expect(&prose("covers"), &[], &[excluded]);

    let advice = "If it does not start:\n- Wash the filter in hot water";
    expect("Wash the filter in hot water.", &[advice], &[]);
    expect("Do not wash the filter in hot water.", &[], &[advice]);
}

#[test]
fn a_list_is_one_whatever_its_marks() {
    for items in [
        "\n(a) damage caused by water or fire;\n(b) wear of the battery.",
        "\n\ni) damage caused by water or fire; or\n\nii) wear of the battery.",
        "\n– damage caused by water or fire\n– wear of the battery",
        "\r\n\r\n▪ Damage caused by water or fire\r\n▪ Wear of the battery\r\n",
        "\n\nDamage caused by water or fire\n\nWear of the battery",
    ] {
        expect(
            &format!("The warranty does not cover:{items}"),
            &["The warranty does not cover wear of the battery."],
            &[
                "The warranty covers wear of the battery.",
                "The warranty covers damage caused by water or fire.",
            ],
        );
    }
}

#[test]
fn a_lead_in_may_be_indented_with_all_of_its_text() {
    expect(
        "   The warranty does not cover:\n\n      (a) wear of the battery;",
        &["The warranty does not cover wear of the battery."],
        &["The warranty covers wear of the battery."],
    );
}

#[test]
fn an_exclusion_needs_no_verb() {
    expect(
        "The warranty covers:\n- Damage caused by water or fire",
        &[],
        &["Exclusions:\n- Damage caused by water or fire"],
    );
    for lead_in in [
        "The warranty covers defects.\n\nExclusions:",
        "The warranty covers everything except:",
    ] {
        let page = format!("{lead_in}\n- Damage caused by water or fire");
        expect(
            &page,
            &[&page],
            &["The warranty covers damage caused by water or fire."],
        );
    }
}

#[test]
fn prose_holds_only_under_its_own_heading() {
    expect(
        "## Free plan\n\nIt comes with email support on weekdays.\n\n\
         ## Pro plan\n\nIt comes with single sign-on and audit logs.",
        &[
            "The Pro plan comes with single sign-on and audit logs.",
            "The Free plan comes with email support on weekdays.",
        ],
        &["The Free plan comes with single sign-on and audit logs."],
    );
    expect(
        "A Free account is limited.\n\n## Pro plan\n\nIt comes with single sign-on and audit logs.",
        &["You get single sign-on and audit logs with the Pro plan."],
        &["You get single sign-on and audit logs with the Free plan."],
    );
    expect(
        "## Not covered\n\nDamage caused by water or fire.",
        &["Damage caused by water or fire is not covered."],
        &["Damage caused by water or fire is covered."],
    );
    expect(
        "## What not to do\n\nWashing the filter in hot water ruins it.",
        &["Washing the filter in hot water ruins it."],
        &[],
    );
}

#[test]
fn a_cell_holds_only_for_its_own_row_and_column() {
    let by_row = "| Plan | Storage | Audit logs | Phone support |
|---|---|---|---|
| Free | 10 GB | No | ✗ |
| Pro | 100 GB | Yes | ✓ |
| Pro Plus | 500 GB | Yes | ✓ |";
    let by_column = "| | Free | Pro | Pro Plus |
|---|---|---|---|
| Storage | 10 GB | 100 GB | 500 GB |
| Audit logs | No | Yes | Yes |
| Phone support | ✗ | ✓ | ✓ |";
    let reordered = "| Plan | Audit logs | Storage |\n|---|---|---|\n| Pro | Yes | 100 GB [S1] |";
    expect(by_row, &[reordered], &[]);
    for table in [by_row, by_column] {
        expect(
            table,
            &[
                table,
                "Free has 10 GB of storage.",
                "Pro Plus has 500 GB of storage.",
                "Pro has audit logs.",
                "Free does not have audit logs.",
                "Free does not include phone support.",
                "Pro includes phone support.",
            ],
            &[
                "Free has 100 GB of storage.",
                "Pro has 500 GB of storage.",
                "Pro Plus has 100 GB of storage.",
                "Free has audit logs.",
                "Free includes phone support.",
                "Pro does not have audit logs.",
                "| Plan | Audit logs | Storage |\n|---|---|---|\n| Free | Yes | 10 GB |",
                "| Plan | Audit logs | Storage |\n|---|---|---|\n| Free | No | 100 GB |",
                "| | Free | Pro |\n|---|---|---|\n| Storage | 100 GB | 10 GB |",
            ],
        );
    }
}

#[test]
fn a_year_names_a_column() {
    expect(
        "| Item | 2023 | 2024 |\n|---|---|---|\n| Revenue | $410 | $520 |",
        &[
            "Revenue in 2023 was $410.",
            "Revenue was $410 in 2023 and $520 in 2024.",
        ],
        &["Revenue in 2023 was $520."],
    );
}

#[test]
fn a_cell_of_words_holds_only_for_its_own_row_and_column() {
    let table = "| Service | Language | Database | Release | Folder |
|---|---|---|---|---|
| Billing | Kotlin | Postgres | 2.4.1 | `/srv/billing` |
| Search | Rust | SQLite | 3.0.7 | `/srv/search` |";
    expect(
        table,
        &[
            table,
            "The database of Billing is Postgres.",
            "For Search, the language is Rust and the database is SQLite.",
            "The language of Billing is Kotlin, while the language of Search is Rust.",
            "The release of Search is v3.0.7.",
            "The folder of Billing is `/srv/billing`.",
            "| Service | Database |\n|---|---|\n| Billing | Postgres |",
        ],
        &[
            "The database of Billing is Kotlin.",
            "The database of Billing is SQLite.",
            "The release of Billing is 3.0.7.",
            "The folder of Billing is `/srv/search`.",
            "| Service | Database | Language |\n|---|---|---|\n| Billing | Kotlin | Postgres |",
        ],
    );
}

#[test]
fn a_denial_in_a_row_reaches_only_its_own_cell() {
    expect(
        "| Feature | Free | Pro |
|---|---|---|
| Single sign-on | Not available | Included with SAML |
| Exports | Not supported | CSV files |
| Backups | No | Daily snapshots |
| Support | Never by phone | Live chat |",
        &[
            "Single sign-on is included with SAML in Pro.",
            "Pro exports CSV files.",
            "Pro backups are daily snapshots.",
            "The support of Pro is live chat.",
            "Free does not have backups.",
            "Single sign-on is not available in Free.",
            "Exports are not supported on Free.",
        ],
        &[
            "Free backups are daily snapshots.",
            "Single sign-on is available in Free.",
            "Single sign-on is not available in Pro.",
            "Exports are not supported on Pro.",
            "Free has support by phone.",
            "Pro does not have backups.",
        ],
    );
}

#[test]
fn a_version_is_the_same_with_a_v_and_no_other_takes_its_place() {
    expect(
        "## 0.9.2\n\n- Update the parser to v4.1.7 for faster imports of large files\n\
         - The oldest supported compiler is now 1.70\n- Drop zlib-1.2.11 from the archive",
        &[
            "Update the parser to 4.1.7 for faster imports of large files.",
            "The oldest supported compiler is now v1.70.",
            "0.9.2 updates the parser for faster imports of large files.",
            "Drop zlib-1.2.11 from the archive.",
        ],
        &[
            "Update the parser to 4.1.70 for faster imports of large files.",
            "Update the parser to 0.9.2 for faster imports of large files.",
            "Update the parser to 1.2.11 for faster imports of large files.",
            "The oldest supported compiler is now 4.1.7.",
        ],
    );
}

#[test]
fn a_last_zero_tells_versions_apart_but_not_amounts() {
    expect(
        "The exporter runs on Python 3.10. The server is built with tokio 1.4. A ticket costs $4.50. \
         The parcel weighs 2.5 kg. Sales grew by 7.10%.",
        &[
            "The exporter runs on Python 3.10.",
            "The server is built with tokio v1.4.",
            "A ticket costs $4.5.",
            "The parcel weighs 2.50 kg.",
            "Sales grew by 7.1%.",
        ],
        &[
            "The exporter runs on Python 3.1.",
            "The server is built with tokio 1.40.",
            "The server is built with tokio v1.40.",
        ],
    );
}
