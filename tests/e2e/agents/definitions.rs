//! Storing an agent's definition.

use super::*;

#[tokio::test]
async fn a_definition_is_stored_inherited_overridden_and_checked() {
    let (model, tool) = (playing(vec![text("Hi.")]).await, sunny().await);
    let (app, client) = app_with(&model, &tool).await;
    let yaml = app.admin.with_header("content-type", "application/yaml");
    let as_notepad_saves_it = "\u{feff}instructions: Greet.\r\ntemperature: 0.5\r\n";
    yaml.send(http::Method::PUT, "/v1/agents/greeter", as_notepad_saves_it)
        .await
        .ok();
    assert_eq!(
        column(&client.get("/v1/agents").await.ok()["data"], "inherited"),
        json!([true])
    );
    client
        .post(
            RUN,
            json!({"agent": "greeter", "input": "Hello", "max_tokens": 9}),
        )
        .await
        .ok();
    let sent = last_sent(&model);
    assert_eq!(
        (
            &sent["messages"][0]["content"],
            &sent["temperature"],
            &sent["max_tokens"]
        ),
        (&json!("Greet."), &json!(0.5), &json!(9))
    );
    client
        .delete("/v1/agents/greeter")
        .await
        .refused(403, "inherited");

    let doubling: Value = (0..40)
        .map(|at| {
            (
                at.to_string(),
                json!({"allOf": vec![json!({"$ref": format!("#/$defs/{}", at + 1)}); 2]}),
            )
        })
        .collect();
    for (more, cause) in [
        (json!({"max_steps": 0}), "`max_steps`"),
        (json!({"prompt": "reply"}), "exactly one"),
        (json!({"instructions": null}), "exactly one"),
        (json!({"tools": ["http://127.0.0.1/x"]}), "declared no tool"),
        (
            json!({"tools": [{"name": "x", "url": "http://127.0.0.1/x"}]}),
            "unknown field `url`",
        ),
        (
            json!({"tools": [{"name": "x", "parameters": {"$ref": "http://127.0.0.1/x"}}]}),
            "no usable JSON Schema",
        ),
        (
            json!({"tools": [{"name": "x", "parameters": {"$defs": doubling}}]}),
            "too large",
        ),
        (json!({"tools": ["memory_search"]}), "`namespace`"),
    ] {
        run(&client, more.clone()).await.refused(400, cause);
        client
            .put(
                "/v1/agents/bad",
                merged(&task(more), json!({"input": null})),
            )
            .await
            .refused(400, cause);
    }
    assert_eq!(model.calls(), 1);
}
