//! Answers and verdicts with no provider.

use serde_json::json;
use whorl_e2e::models::reindex;
use whorl_e2e::{Provider, Script, scripts};

use super::{app, store_help_centre};
use crate::support::{ask, column, history, right_answer, store};

#[tokio::test]
async fn extractive_answers_a_question_in_other_words_and_says_when_nothing_is_near() {
    let (_app, client) = app("").await;
    store_help_centre(&client).await;
    let table = "# Kettles\n\n| Model | Litres |\n|---|---|\n| TK-450 | 1.2 |\n| TK-460 | 1.7 |";
    store(&client, "help", json!([{"id": "kettles", "text": table}])).await;
    reindex(&client, "help").await;

    for (query, beginning) in [
        (
            "When will I get my money back?",
            "A refund takes up to 10 business days",
        ),
        (
            "How long does delivery take?",
            "Standard delivery costs 4.90 euros and arrives in 2 to 4",
        ),
        ("I can't remember my login", "To reset your password"),
        (
            "How much water does the TK-460 hold?",
            "| Model | Litres |\n|---|---|\n| TK-460 | 1.7 [S",
        ),
    ] {
        let reply = ask(&client, json!({"query": query, "policy": "strip"}))
            .await
            .ok();
        assert!(
            reply["answer"].as_str().unwrap().starts_with(beginning),
            "{}",
            reply["answer"]
        );
        assert_eq!(reply["status"], "supported");
    }

    let steps = ask(
        &client,
        json!({"query": "What are the steps to send an item back?"}),
    )
    .await
    .ok();
    let answer = steps["answer"].as_str().unwrap();
    assert!(
        answer.contains("To start a return:") && answer.contains("3. Hand the parcel"),
        "{answer}"
    );

    for query in ["Can I pay in bitcoin?", "Are you hiring?"] {
        assert_eq!(
            ask(&client, json!({"query": query})).await.ok()["status"],
            "not_found",
            "{query}"
        );
    }
    assert_eq!(client.tokens_today().await, 0);
}

#[tokio::test]
async fn a_chat_model_is_given_a_far_passage_only_if_one_of_its_sentences_is_near() {
    let provider = Provider::always(right_answer(scripts::openai)).await;
    let (_app, client) = app(&provider.config("openai")).await;
    store_help_centre(&client).await;
    reindex(&client, "help").await;

    let near = ask(&client, json!({"query": "How much is postage?"}))
        .await
        .ok();
    assert!(
        column(&near["evidence"], "document_id")
            .as_array()
            .unwrap()
            .contains(&json!("shipping"))
    );
    let far = ask(&client, json!({"query": "Who founded the company?"}))
        .await
        .ok();
    assert_eq!((&far["status"], provider.calls()), (&json!("not_found"), 1));
}

#[tokio::test]
async fn the_model_checks_by_default_and_outweighs_no_missing_literal() {
    let (_app, client) = app("").await;
    let evidence = [
        "A man is playing a guitar on a stage.",
        "The `--listen` option sets the address.",
        "Shipping is free on large orders. Express delivery costs €12.",
    ];
    let endless = format!(
        "{} The moon is cheese.",
        "A man is playing a guitar. ".repeat(50)
    );
    let cases = [
        ("A man is making music on a stage.", "supported", "nli"),
        (
            "A man is playing a guitar on a stage.",
            "supported",
            "lexical",
        ),
        ("The man is asleep in his bed.", "unsupported", "nli"),
        (
            "The `--port` option sets the address.",
            "unsupported",
            "lexical",
        ),
        ("Express delivery is free.", "unsupported", "nli"),
        (&endless, "unsupported", "nli"),
    ];
    let request = json!({"claims": cases.map(|(claim, ..)| claim), "evidence": evidence});
    let claims = client.post("/v1/verify", request).await.ok()["claims"].take();
    assert_eq!(
        json!([column(&claims, "verdict"), column(&claims, "checker")]),
        json!([
            cases.map(|(_, verdict, _)| verdict),
            cases.map(|(.., checker)| checker)
        ]),
        "{claims}"
    );
}

#[tokio::test]
async fn a_follow_up_is_resolved_by_meaning_and_a_new_topic_drops_the_old() {
    let (_app, client) = app("").await;
    store_help_centre(&client).await;
    reindex(&client, "help").await;

    let refunds = ["Can I get my money back?", "Yes."];
    let shipping = [
        "Do you deliver parcels abroad?",
        "Yes.",
        "Thanks",
        "You're welcome.",
    ];
    for (earlier, query, source) in [
        (&refunds[..], "How long does it take?", Some("refunds")),
        (&shipping, "How long does it take?", Some("shipping")),
        (
            &refunds,
            "How hot should the water be for green tea?",
            Some("brewing"),
        ),
        (&refunds, "Who founded the company?", None),
    ] {
        let reply = ask(
            &client,
            json!({"query": query, "history": history(earlier)}),
        )
        .await
        .ok();
        let marker = &reply["claims"][0]["evidence"][0];
        let opening = reply["evidence"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["marker"] == *marker);
        assert_eq!(
            opening.and_then(|it| it["document_id"].as_str()),
            source,
            "{query}: {}",
            reply["answer"]
        );
    }
}

#[tokio::test]
async fn strip_withholds_what_a_draft_has_moved_to_another_list_heading_or_column() {
    let page = "# Kettle club

## Warranty

The warranty covers:

- Defects in materials
- Failure of the heating element

The warranty does not cover:

(a) damage caused by limescale or hard water;
(b) lost lids and filters.

## Free plan

It comes with a monthly newsletter by email.

## Pro plan

It comes with a yearly service at your home.

## Compared

| | Free | Pro |
|---|---|---|
| Spare filters | 2 | 12 |
| Phone support | No | Yes |";
    let true_ones = [
        "The warranty covers failure of the heating element.",
        "The warranty does not cover damage caused by limescale or hard water.",
        "The Pro plan comes with a yearly service at your home.",
        "The Pro plan has 12 spare filters.",
        "Pro includes phone support.",
    ];
    let false_ones = [
        "The warranty covers damage caused by limescale or hard water.",
        "Lost lids and filters are covered by the warranty.",
        "The warranty does not cover defects in materials.",
        "The Free plan comes with a yearly service at your home.",
        "The Free plan has 12 spare filters.",
        "Free includes phone support.",
        "\n\nThe warranty covers:\n\n- Damage caused by limescale or hard water",
    ];
    let draft = [true_ones.join(" "), false_ones.join(" ")].join(" ");
    let provider = Provider::always(Script::stream(scripts::openai(&[&draft], (400, 120)))).await;
    let (_app, client) = app(&provider.config("openai")).await;
    store(&client, "help", json!([{"id": "club", "text": page}])).await;
    reindex(&client, "help").await;

    let query = "What does the warranty cover, and which plan has a yearly service at home, spare filters or phone support?";
    let reply = ask(&client, json!({"query": query, "policy": "strip"}))
        .await
        .ok();
    assert_eq!(column(&reply["claims"], "text"), json!(true_ones));
    assert_eq!(reply["withheld"], false_ones.len());
}

#[tokio::test]
async fn the_model_lifts_no_claim_that_has_another_cells_words_denial_or_version() {
    let page = "| Service | Language | Database | Backups | Release |
|---|---|---|---|---|
| Billing | Kotlin | Postgres | Daily snapshots | 2.4.1 |
| Search | Rust | SQLite | Not available | 3.0.7 |

The importer needs version 4.1.7 of the parser. The exporter runs on Python 3.10.";
    let (_app, client) = app("").await;
    for (claim, is_true) in [
        ("The database of Billing is Postgres.", true),
        ("The database of Search is SQLite.", true),
        ("The release of Search is v3.0.7.", true),
        ("The importer needs v4.1.7 of the parser.", true),
        ("The database of Billing is Kotlin.", false),
        ("The database of Billing is SQLite.", false),
        ("Search does not have a database.", false),
        ("Backups are available for Search.", false),
        ("The release of Billing is 3.0.7.", false),
        ("The importer needs version 4.1.8 of the parser.", false),
        ("The importer needs version 2.4.1 of the parser.", false),
        ("The exporter runs on Python 3.1.", false),
    ] {
        let body = json!({"claims": [claim], "evidence": [page]});
        let reply = client.post("/v1/verify", body).await.ok();
        assert_eq!(reply["status"] == "supported", is_true, "{claim}: {reply}");
    }
}

#[tokio::test]
async fn an_item_is_quoted_and_checked_under_a_lead_in_that_is_chunks_away() {
    let fillers = (1..=60).map(|n| format!("- Claims under section {n} of the schedule of fees\n"));
    let page = format!(
        "The policy does not cover:\n\n{}- Bicycles that are stolen from a shed",
        String::from_iter(fillers)
    );
    let draft = "The policy covers bicycles that are stolen from a shed.";
    let provider = Provider::always(Script::stream(scripts::openai(&[draft], (400, 12)))).await;
    let (_app, client) = app(&provider.config("openai")).await;
    store(&client, "help", json!([{"id": "policy", "text": page}])).await;
    reindex(&client, "help").await;

    let query = "Are bicycles stolen from a shed insured?";
    let quoted = ask(&client, json!({"query": query, "model": "extractive"}))
        .await
        .ok();
    let answer = quoted["answer"].as_str().unwrap();
    assert!(
        answer.starts_with("The policy does not cover:") && answer.contains("- Bicycles"),
        "{answer}"
    );
    assert_eq!(quoted["status"], "supported");

    let written = ask(&client, json!({"query": query})).await.ok();
    assert_eq!(written["status"], "unsupported");
    let prompt = provider.received()[0].body.to_string();
    assert!(
        prompt.contains("Listed under: The policy does not cover:"),
        "{prompt}"
    );
}
