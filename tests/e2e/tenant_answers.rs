//! A tenant's settings for its own answers.

use serde_json::json;
use whorl_e2e::{App, Provider, scripts};

use crate::gateway::last_sent;
use crate::support::{ask, command, streamed_text, tenant_with_help};

#[tokio::test]
async fn a_tenants_settings_hold_unless_a_request_names_others() {
    let provider = Provider::always(scripts::saying("Refunds take 30 days. Hats are free.")).await;
    let app = App::start(&provider.config("openai_compat")).await;
    let answers = json!({"policy": "strip", "instructions": "Be brief.", "max_tokens": 77});
    let client = tenant_with_help(&app, "acme", json!({"answers": answers})).await;

    assert_eq!(ask(&client, json!({})).await.ok()["withheld"], 1);
    let sent = last_sent(&provider);
    assert!(sent["messages"][0].to_string().contains("Be brief.") && sent["max_tokens"] == 77);
    assert_eq!(
        ask(&client, json!({"policy": "annotate"})).await.ok()["withheld"],
        0
    );

    let change = json!({"answers": {"model": "extractive"}});
    let changed = app.admin.patch("/v1/admin/tenants/acme", change).await.ok();
    assert_eq!(changed["answers"]["policy"], "strip");
    assert_eq!(ask(&client, json!({})).await.ok()["model"], "extractive");

    let other = tenant_with_help(&app, "other", json!({})).await;
    assert_eq!(ask(&other, json!({})).await.ok()["withheld"], 0);
}

#[tokio::test]
async fn no_answer_is_told_in_the_tenants_words_and_the_questions_language() {
    let frames = scripts::openai(&["The documents do", " not answer this question."], (9, 9));
    let provider = Provider::always(whorl_e2e::Script::stream(frames)).await;
    let app = App::start(&provider.config("openai_compat")).await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    let folder = tempfile::TempDir::new().unwrap();
    let line = "tenant set acme --not-found de=Unbekannt. --not-found default=Sorry.";
    assert_eq!(command(&app.admin, folder.path(), line).await.0, 0);

    for (more, text) in [
        (
            json!({"query": "Kann ich mit Bitcoin zahlen?"}),
            "Unbekannt.",
        ),
        (json!({"query": "Do you accept bitcoin?"}), "Sorry."),
        (
            json!({"query": "Bitcoin?", "language": "de-AT"}),
            "Unbekannt.",
        ),
        (json!({"language": "fr"}), "Sorry."),
    ] {
        let reply = ask(&client, more).await.ok();
        assert_eq!(
            (&reply["answer"], &reply["status"]),
            (&json!(text), &json!("not_found"))
        );
    }
    assert_eq!(
        streamed_text(&ask(&client, json!({"stream": true})).await.events()),
        "Sorry."
    );
}

#[tokio::test]
async fn a_setting_that_would_fail_each_answer_is_refused() {
    let app = App::start("").await;
    for (answers, cause) in [
        (json!({"model": "large"}), "`large`"),
        (json!({"checker": "judge"}), "`judge_model`"),
        (json!({"not_found": {"German": "Nein."}}), "language tag"),
        (json!({"not_found": {"de": " "}}), "`answers.not_found.de`"),
        (json!({"polcy": "strip"}), "polcy"),
    ] {
        let reply = app
            .admin
            .put("/v1/admin/tenants/acme", json!({"answers": answers}))
            .await;
        reply.refused(400, cause);
    }
}
