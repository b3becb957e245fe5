//! An agent's answer, checked against the passages that it has found.

use super::*;

const HALF_TRUE: &str = "Refunds take 30 days. Hats are free.";

#[tokio::test]
async fn under_strip_nothing_unchecked_reaches_the_client() {
    let searching = vec![
        Block::Text("Hats, let me look.".into()),
        call("a", "memory_search", json!({"query": "refunds"})),
    ];
    let model = playing(vec![searching, text(HALF_TRUE)]).await;
    let (_app, client) = app_with(&model, &sunny().await).await;

    let more =
        json!({"tools": ["memory_search"], "namespace": "help", "policy": "strip", "stream": true});
    let reply = run(&client, more).await;
    assert!(!reply.text.contains("Hats"), "{}", reply.text);

    let events = reply.events();
    let texts = Vec::from_iter(
        events
            .iter()
            .filter(|(name, _)| name == "text")
            .map(|(_, it)| &it["text"]),
    );
    let done = &events.last().unwrap().1;
    assert_eq!(
        (texts, &done["answer"]),
        (vec![&done["answer"]], &json!("Refunds take 30 days [S1]. "))
    );
    let check = &done["verification"];
    assert_eq!(
        json!([
            check["status"],
            check["withheld"],
            check["sources"],
            check["evidence"][0]["document_id"]
        ]),
        json!(["partly_supported", 1, ["refunds"], "refunds"])
    );
    assert_eq!(
        span_of(REFUNDS, &check["claims"][0]["spans"][0]),
        "Refunds take 30 days."
    );
}

#[tokio::test]
async fn passages_from_before_a_clients_tool_still_count_when_the_run_resumes() {
    let model = playing(vec![vec![call("a", "confirm", json!({}))], text(HALF_TRUE)]).await;
    let (_app, client) = app_with(&model, &sunny().await).await;
    let more = json!({"input": "Refunds?", "tools": [{"name": "confirm"}], "namespace": "help", "checker": "lexical"});
    let waiting = run(&client, more).await.ok();

    let route = format!("/v1/runs/{}/resume", waiting["run_id"].as_str().unwrap());
    let done = client
        .post(&route, json!({"results": [{"id": "a", "output": "ok"}]}))
        .await
        .ok();
    assert_eq!(
        (
            &done["answer"],
            column(&done["verification"]["claims"], "verdict")
        ),
        (&json!(HALF_TRUE), json!(["supported", "unsupported"]))
    );
}

#[tokio::test]
async fn a_check_that_could_not_be_made_is_refused_before_any_call() {
    let model = playing(vec![text(HALF_TRUE)]).await;
    let (_app, client) = app_with(&model, &sunny().await).await;
    for (more, cause) in [
        (json!({"policy": "strip"}), "needs passages"),
        (
            json!({"namespace": "help", "checker": "judge"}),
            "`judge_model`",
        ),
        (
            json!({"namespace": "help", "policy": "strip", "response_format": {"type": "json_object"}}),
            "no claims",
        ),
    ] {
        run(&client, more).await.refused(400, cause);
    }
    assert_eq!(model.calls(), 0);
}
