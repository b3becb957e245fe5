//! A label that requires a suite.

use whorl_e2e::Launch;

use super::*;

/// Three versions, of which the second fails the suite.
async fn prepare(desk: &Desk, owner: &Client) {
    for template in ["good", "bad", "good again"] {
        owner
            .post(
                "/v1/prompts/p/versions",
                json!({"template": template, "role": "user"}),
            )
            .await
            .ok();
    }
    owner
        .put(
            "/v1/prompts/p/labels/live",
            json!({"requires": {"suite": "s"}}),
        )
        .await
        .ok();
    desk.suite(
        json!([{"id": "a", "expect": {"contains": "good"}}]),
        json!({"target": {"kind": "prompt", "prompt": "p"}}),
    );
}

#[tokio::test]
async fn a_label_moves_only_to_a_version_that_has_passed_on_the_same_setup() {
    let provider = parrot().await;
    let mut desk = Desk::new(&provider, json!({})).await;
    prepare(&desk, &desk.client).await;
    desk.expect("prompt label p live --to 1", 1, "and there is none")
        .await;
    desk.expect("eval run s.yaml --prompt p@1", 0, "p@1").await;
    desk.expect(
        "eval compare s.yaml --prompt p@2 --prompt p@3",
        0,
        "pass rate",
    )
    .await;
    desk.expect("prompt label p live --to 3", 1, "and there is none")
        .await;
    desk.expect("prompt label p live --to 1", 0, "live").await;
    desk.expect("eval run s.yaml --prompt p@2", 1, "it lacks")
        .await;
    desk.expect(
        "eval run s.yaml --prompt p@2 --baseline b.json --update-baseline",
        1,
        "no case has passed",
    )
    .await;
    desk.expect("prompt label p live --to 2", 1, "has failed")
        .await;
    desk.expect("eval run s.yaml --model responses", 0, "p@3")
        .await;
    desk.expect("prompt label p live --to 3", 1, "would go live in: model")
        .await;
    desk.expect("prompt label p live --to 2 --override Urgent", 0, "live")
        .await;
    desk.expect("prompt rollback p live", 0, "1").await;
    let history = desk.client.get("/v1/prompts/p").await.ok()["labels"]["live"]["history"].take();
    assert_eq!(
        column(&history, "action"),
        json!(["require", "move", "override", "rollback"])
    );
    assert!(
        history[1]["run"].is_string()
            && history[2]["reason"] == "Urgent"
            && history[2]["by"].is_string()
    );

    let changed = format!(
        "memory.chunk_size = 900\n{}",
        actor::config(&provider).replace("upstream-small", "another")
    );
    desk.app = Launch::new(&changed).start_in(desk.app.kill()).await;
    desk.client = desk.client.at(&desk.app.url);
    desk.expect("prompt list", 0, "live=1 (drift in model, chunking)")
        .await;
    desk.expect(
        "prompt label p live --to 1",
        1,
        "differs from what would go live in: model, chunking",
    )
    .await;
}

#[tokio::test]
async fn only_the_operators_own_runs_promote_the_operators_prompt() {
    let desk = Desk::new(&parrot().await, json!({})).await;
    prepare(&desk, &desk.app.admin).await;
    let promote = async || {
        desk.app
            .admin
            .put("/v1/prompts/p/labels/live", json!({"version": 3}))
            .await
    };
    desk.expect("eval run s.yaml", 0, "PASSED").await;
    promote().await.refused(409, "there is none");
    assert_eq!(
        command(
            &desk.app.admin,
            desk.dir.path(),
            "eval run s.yaml --tenant acme"
        )
        .await
        .0,
        0
    );
    promote().await.ok();
}
