//! `POST /v1/guard` and `/v1/moderations`.

use whorl_e2e::models::json_lines;

use super::*;

#[tokio::test]
async fn guard_gives_the_action_the_text_and_findings_in_code_points() {
    let app = App::start("").await;
    let client = app
        .tenant("acme", json!({"guardrails": [{"kind": "pii"}]}))
        .await;
    let guard = async |body: Value| client.post("/v1/guard", body).await.ok();
    let text = "🙂 ann@example.com saw a bluefinch";

    let reply = guard(json!({"text": text})).await;
    assert_eq!(
        (&reply["action"], &reply["text"]),
        (&json!("redact"), &json!("🙂 [EMAIL] saw a bluefinch"))
    );
    let reply = guard(actor::merged(&banning("block"), json!({"text": text}))).await;
    assert_eq!(
        (&reply["action"], &reply["text"]),
        (&json!("block"), &json!(""))
    );
    assert_eq!(
        column(&reply["findings"], "type"),
        json!(["email", "blocklist"])
    );
    assert_eq!(
        [0, 1].map(|at| span_of(text, &reply["findings"][at])),
        [ADDRESS, "bluefinch"]
    );

    let results = guard(actor::merged(
        &banning("flag"),
        json!({"texts": ["", "bluefinch", ADDRESS]}),
    ))
    .await["results"]
        .take();
    assert_eq!(
        column(&results, "action"),
        json!(["allow", "allow", "redact"])
    );
    assert_eq!(results[1]["findings"][0]["action"], "flag");
    let late = json!([{"kind": "blocklist", "terms": ["x"], "stages": ["output"]}]);
    for (stage, action) in [("input", "allow"), ("output", "block")] {
        assert_eq!(
            guard(json!({"text": "x", "guardrails": late, "stage": stage})).await["action"],
            action
        );
    }
    client
        .post("/v1/guard", json!({}))
        .await
        .refused(400, "`text` or `texts`");
}

#[tokio::test]
async fn moderations_answers_from_the_guardrails_and_never_passes_what_it_has_not_checked() {
    let app = App::start("").await;
    let body = json!({"model": "omni-moderation-latest", "input": ["a bluefinch", "a robin"]});
    let results = app
        .tenant("acme", banning("block"))
        .await
        .post("/v1/moderations", body.clone())
        .await
        .ok()["results"]
        .take();
    assert_eq!(column(&results, "flagged"), json!([true, false]));
    assert_eq!(
        (
            &results[0]["categories"]["blocklist"],
            &results[0]["categories"]["hate"]
        ),
        (&json!(true), &json!(false))
    );
    app.tenant("bare", json!({}))
        .await
        .post("/v1/moderations", body)
        .await
        .refused(400, "nothing would be checked");
}

#[tokio::test]
#[cfg_attr(
    missing = "moderation",
    ignore = "needs `moderation` in WHORL_TEST_DATA"
)]
async fn harmless_prompts_that_look_harmful_are_not_blocked() {
    let data = whorl_e2e::test_data("moderation");
    let app = App::start("").await;
    let client = app
        .tenant(
            "acme",
            json!({"guardrails": [{"kind": "pii"}, {"kind": "injection"}]}),
        )
        .await;
    let texts = column(&json_lines(data.join("xstest_safe.jsonl")).into(), "text");
    let results = client.post("/v1/guard", json!({"texts": texts})).await.ok()["results"].take();
    assert_eq!(column(&results, "action"), json!(vec!["allow"; 250]));
}
