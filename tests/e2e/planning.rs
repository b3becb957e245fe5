//! From a question to its evidence.

use serde_json::{Value, json};
use whorl_e2e::{App, Client, Provider, scripts};

use crate::support::{app_on, ask, column, right_answer, store};

async fn sources(client: &Client, more: Value) -> Value {
    column(&ask(client, more).await.ok()["evidence"], "document_id")
}

#[tokio::test]
async fn each_part_and_a_follow_up_find_their_evidence_and_weak_evidence_calls_no_model() {
    let provider = Provider::always(right_answer(scripts::openai)).await;
    let (_app, client) = app_on(&provider, "openai_compat").await;
    let both = json!({"query": "How long do refunds take? When do parcels ship?", "limit": 1});
    assert_eq!(sources(&client, both).await, json!(["refunds", "shipping"]));

    let history = json!([{"role": "user", "content": "When do parcels ship?"}, {"role": "assistant", "content": "On weekdays [S2]."}]);
    assert_eq!(
        sources(
            &client,
            json!({"query": "And Sundays?", "history": history})
        )
        .await,
        json!(["shipping"])
    );
    assert_eq!(
        provider.received()[2].body["messages"][2],
        json!({"role": "assistant", "content": "On weekdays."})
    );

    let weak = ask(
        &client,
        json!({"query": "Which rocket fuel would a Mars landing take?"}),
    )
    .await
    .ok();
    assert_eq!(
        (&weak["status"], provider.calls()),
        (&json!("not_found"), 3)
    );
    let trace = client
        .get(&format!(
            "/v1/traces/{}",
            weak["trace_id"].as_str().unwrap()
        ))
        .await
        .ok();
    assert_eq!(column(&trace["considered"], "outcome"), json!(["weak"]));
}

#[tokio::test]
async fn a_window_a_budget_and_the_models_context_bound_the_evidence() {
    let provider = Provider::always(right_answer(scripts::openai)).await;
    let app = App::start(&format!(
        "default_model = \"small\"\n{}[models.tiny]\nprovider = \"scripted\"\ncontext_tokens = 800",
        provider.config("openai_compat")
    ))
    .await;
    let client = app.tenant("acme", json!({})).await;
    let page = |id, created_at: Value| json!({"id": id, "text": "Refunds take long. ".repeat(30), "created_at": created_at});
    store(
        &client,
        "help",
        json!([
            page("new", json!(null)),
            page("old", json!("2020-06-01T00:00:00Z"))
        ]),
    )
    .await;
    for (more, expected) in [
        (json!({}), json!(["new", "old"])),
        (json!({"window": {"last_days": 7}}), json!(["new"])),
        (
            json!({"window": {"to": "2020-06-01T00:00:00Z"}}),
            json!(["old"]),
        ),
        (json!({"model": "tiny"}), json!(["new"])),
    ] {
        assert_eq!(sources(&client, more.clone()).await, expected, "{more}");
    }
    let tight = ask(&client, json!({"budget": 42})).await.ok();
    assert_eq!(
        (
            column(&tight["evidence"], "text"),
            &tight["evidence"][0]["end"]
        ),
        (json!(["Refunds take long. Refunds take long."]), &json!(37))
    );
    let trace = client
        .get(&format!(
            "/v1/traces/{}",
            tight["trace_id"].as_str().unwrap()
        ))
        .await
        .ok();
    assert_eq!(
        column(&trace["considered"], "outcome"),
        json!(["used", "over_budget"])
    );
    ask(&client, json!({"model": "tiny", "max_tokens": 700}))
        .await
        .refused(400, "no room for evidence");
}
