//! The loop: steps, retries, limits and events.

use whorl_e2e::eventually;

use super::*;

#[tokio::test]
async fn an_agent_calls_its_tools_and_answers_on_every_provider_protocol() {
    let (model, tool) = (acting().await, sunny().await);
    let declared = config(&model, &tool)
        .split_once("[tools.")
        .unwrap()
        .1
        .to_owned();
    let app = App::start(&format!("{}[tools.{declared}", actor::config(&model))).await;
    let client = app.tenant("acme", json!({})).await;
    for name in PROTOCOLS {
        let reply = run(&client, json!({"model": name, "user": "ann b"}))
            .await
            .ok();
        assert_eq!(
            (&reply["answer"], &reply["usage"]["total_tokens"]),
            (&json!("Sunny in both."), &json!(94))
        );
        assert_eq!(
            column(&reply["steps"][0]["tool_calls"], "output"),
            json!(vec![r#"{"sky":"sunny"}"#; 2])
        );
        let events = run(&client, json!({"model": name, "stream": true}))
            .await
            .events();
        assert_eq!(
            event_names(&events),
            [
                "reasoning",
                "text",
                "tool_arguments",
                "tool_call",
                "tool_result",
                "text",
                "done"
            ]
        );
    }
    let Received { headers, body, .. } = tool.received().remove(0);
    assert_eq!(
        [&headers["x-whorl-tenant"], &headers["x-whorl-user"]],
        ["acme", "ann%20b"]
    );
    assert!(
        headers["authorization"] == format!("Bearer {}", whorl_e2e::PROVIDER_KEY)
            && body["city"].is_string()
    );
}

#[tokio::test]
async fn bad_arguments_go_back_to_the_model_and_empty_ones_are_an_empty_object() {
    let raw = |index: usize, name: &str, arguments: &str| {
        let call = json!({"index": index, "id": format!("c{index}"), "function": {"name": name, "arguments": arguments}});
        scripts::openai_chunk(json!({"tool_calls": [call]}), None)
    };
    let calls = [
        raw(0, "weather", "{city:"),
        raw(1, "weather", r#"{"city": 7}"#),
        raw(2, "rm", "{}"),
        raw(3, "weather", ""),
    ];
    let first = Script::stream(
        calls
            .into_iter()
            .chain([scripts::openai_chunk(json!({}), Some("tool_calls"))]),
    );
    let (model, tool) = (
        Provider::in_turn([first, scripts::saying("Done.")]).await,
        sunny().await,
    );
    let (_app, client) = app_with(&model, &tool).await;
    let reply = run(&client, json!({})).await.ok();
    assert_eq!(
        column(&reply["steps"][0]["tool_calls"], "outcome"),
        json!(["refused", "refused", "refused", "ok"])
    );
    for (told, cause) in results(&model).iter().zip([
        "{city:",
        "'/city': want string",
        "no tool named rm",
        "sunny",
    ]) {
        assert!(told.contains(cause), "{told}");
    }
    assert_eq!((tool.calls(), last_sent(&tool)), (1, json!({})));
}

#[tokio::test]
async fn a_step_that_breaks_off_is_issued_again_and_no_tool_runs_twice() {
    let model = Provider::start(|number, request| match number {
        0 => actor::reply(request, &[call("c", "weather", json!({}))]),
        3 => scripts::saying("Sunny."),
        _ => breaking_off(),
    })
    .await;
    let tool = sunny().await;
    let (_app, client) = app_with(&model, &tool).await;
    let events = run(&client, json!({"stream": true})).await.events();
    assert_eq!(
        event_names(&events)[3..],
        ["text", "retry", "text", "retry", "text", "done"]
    );
    let done = &events.last().unwrap().1;
    assert_eq!(
        (
            &done["answer"],
            done["steps"].as_array().unwrap().len(),
            tool.calls()
        ),
        (&json!("Sunny."), 2, 1)
    );

    let error = run(&client, json!({"step_retries": 1}))
        .await
        .refused(502, "Overloaded");
    assert_eq!((&error["retryable"], model.calls()), (&json!(true), 6));
}

#[tokio::test]
async fn a_permanent_error_ends_the_run_at_once() {
    let (model, tool) = (acting().await, sunny().await);
    let (_app, client) = app_with(&model, &tool).await;
    let error = run(&client, json!({"input": "say 400", "stream": true}))
        .await
        .refused(400, "scripted refusal");
    assert_eq!((&error["retryable"], model.calls()), (&json!(false), 1));
}

#[tokio::test]
async fn the_last_step_allows_no_tools_and_calling_one_there_is_a_typed_error() {
    let (model, tool) = (
        playing(vec![vec![call("c", "weather", json!({}))]]).await,
        sunny().await,
    );
    let (_app, client) = app_with(&model, &tool).await;
    assert_eq!(
        run(&client, json!({"max_steps": 3}))
            .await
            .refused(422, "`max_steps` is 3")["code"],
        "MAX_STEPS_EXCEEDED"
    );
    let choices: Vec<_> = model
        .received()
        .iter()
        .map(|request| request.body["tool_choice"].clone())
        .collect();
    assert_eq!(
        (json!(choices), tool.calls()),
        (json!([null, null, "none"]), 2)
    );
    assert!(
        last_sent(&model)["messages"]
            .to_string()
            .contains("Answer now from what is known")
    );
}

#[tokio::test]
async fn a_run_stops_before_a_call_that_could_pass_its_own_cap() {
    // Each call may cost a little over $0.002, and does cost $0.001.
    let costly = |request: &Received| {
        let frames = actor::reply(request, &[call("c", "weather", json!({}))])
            .steps
            .into_iter();
        let priced = |step| match step {
            Step::Send(bytes) => String::from_utf8_lossy(&bytes)
                .replace("\"prompt_tokens\":40", "\"prompt_tokens\":986"),
            _ => String::new(),
        };
        Script::stream(frames.map(priced))
    };
    let (model, tool) = (
        Provider::start(move |_, request| costly(request)).await,
        sunny().await,
    );
    let (_app, client) = app_with(&model, &tool).await;
    let error = run(&client, json!({"max_usd": "0.004", "max_tokens": 300}))
        .await
        .refused(422, "`max_usd`");
    assert_eq!(
        (&error["code"], &error["usage"]["usd"]),
        (&json!("RUN_BUDGET_EXCEEDED"), &json!("0.002"))
    );
    assert_eq!(model.calls(), 2);
}

#[tokio::test]
async fn a_clients_tool_pauses_the_run_and_its_result_resumes_it_once() {
    let turns = vec![
        vec![
            call("a", "weather", json!({})),
            call("b", "confirm", json!({"what": "it"})),
        ],
        text("Booked."),
    ];
    let (model, tool) = (playing(turns).await, sunny().await);
    let (app, client) = app_with(&model, &tool).await;
    let confirm = json!({"name": "confirm", "parameters": {"type": "object"}});
    let paused = run(
        &client,
        json!({"tools": ["weather", confirm], "user": "ann"}),
    )
    .await
    .ok();
    assert_eq!(
        (
            &paused["status"],
            column(&paused["tool_calls"], "arguments")
        ),
        (&json!("requires_action"), json!([{"what": "it"}]))
    );
    assert!(
        !stored_bytes(&app).contains("How is it?"),
        "a stored run is sealed"
    );

    let path = format!("/v1/runs/{}/resume", paused["run_id"].as_str().unwrap());
    let yes = json!({"results": [{"id": "b", "output": "yes"}]});
    client
        .post(&path, json!({}))
        .await
        .refused(400, "lacks the calls b");
    client
        .with_header("x-whorl-user", "bob")
        .post(&path, yes.clone())
        .await
        .refused(404, "no stored run");
    app.tenant("other", json!({}))
        .await
        .post(&path, yes.clone())
        .await
        .refused(404, "no stored run");
    for _ in 0..2 {
        assert_eq!(
            client.post(&path, yes.clone()).await.ok()["answer"],
            "Booked."
        );
    }
    assert_eq!(
        (results(&model), model.calls(), tool.calls()),
        (vec![r#"{"sky":"sunny"}"#.into(), "yes".into()], 2, 1)
    );
}

#[tokio::test]
async fn an_agent_is_grounded_takes_media_and_answers_under_a_schema() {
    let (model, tool) = (
        playing(vec![
            text(r#"{"days": "30"}"#),
            text("```json\n{\"days\": 30}\n```"),
        ])
        .await,
        sunny().await,
    );
    let (_app, client) = app_with(&model, &tool).await;
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}});
    let schema = json!({"type": "object", "properties": {"days": {"type": "integer"}}});
    let more = json!({
        "input": [{"type": "text", "text": "How long do refunds take?"}, image],
        "namespace": "help",
        "response_format": {"type": "json_schema", "json_schema": {"schema": schema}},
    });
    assert_eq!(run(&client, more).await.ok()["output"], json!({"days": 30}));
    let sent = last_sent(&model).to_string();
    assert!(
        ["Refunds take 30 days", "base64,AAAA", "want integer"]
            .iter()
            .all(|part| sent.contains(part)),
        "{sent}"
    );
}

#[tokio::test]
async fn a_note_that_one_run_stores_is_found_by_the_same_user_alone() {
    let model = Provider::start(|_, request| {
        let turns = request.body["messages"].as_array().unwrap();
        actor::reply(
            request,
            &match turns.last().unwrap()["content"].as_str().unwrap() {
                "Remember" => vec![call("c", "memory_store", json!({"text": "Likes oolong."}))],
                "Recall" => vec![call("c", "memory_search", json!({"query": "oolong"}))],
                result => text(result),
            },
        )
    })
    .await;
    let (_app, client) = app_with(&model, &sunny().await).await;
    let ask = async |user, input| {
        let more = json!({"tools": ["memory_search", "memory_store"], "namespace": "notes", "user": user, "input": input});
        run(&client, more).await.ok()["answer"].to_string()
    };
    ask("ann", "Remember").await;
    assert!(
        ask("ann", "Recall").await.contains("Likes oolong.")
            && !ask("bob", "Recall").await.contains("oolong")
    );
}

#[tokio::test]
async fn guardrails_cover_a_tools_arguments_and_its_result() {
    let model = Provider::start(|number, request| {
        let asked = request.body["messages"][1]["content"].as_str().unwrap();
        actor::reply_in(
            request,
            &if number == 0 {
                vec![call("c", "weather", json!({"city": asked}))]
            } else {
                text("Done.")
            },
            actor::characters,
        )
    })
    .await;
    let tool = Provider::always(Script::json(
        200,
        json!({"owner": "bob@example.com", "bird": "bluefinch"}),
    ))
    .await;
    let (_app, client) = app_with(&model, &tool).await;
    let guardrails = json!([{"kind": "pii", "action": "mask"}, {"kind": "blocklist", "terms": ["bluefinch"], "stages": ["output"]}]);
    let reply = run(
        &client,
        json!({"input": "ann@example.com", "guardrails": guardrails, "stream": true}),
    )
    .await;
    assert_eq!(last_sent(&tool), json!({"city": "ann@example.com"}));
    assert!(
        reply.text.contains("event: done") && !reply.text.contains("bluefinch"),
        "{}",
        reply.text
    );
    assert!(!last_sent(&model).to_string().contains("@example"));
}

#[tokio::test]
async fn a_client_that_leaves_stops_the_run_and_is_charged() {
    let script = Script::stream(scripts::openai(&["Wait", "."], (40, 7)))
        .after(scripts::PREAMBLE + 1, Step::Hold);
    let model = Provider::always(script).await;
    let (app, client) = app_with(&model, &sunny().await).await;
    client
        .leave_at(RUN, task(json!({"stream": true})), "Wait")
        .await;
    assert_eq!(
        eventually("it is charged", async || usage_rows(&app).await.pop())
            .await
            .outcome,
        "abandoned"
    );
}

#[tokio::test]
async fn a_run_resumes_after_an_outage_with_its_tools_results_and_its_own_guardrails() {
    let model = Provider::start(|number, request| match number {
        0 => actor::reply(request, &[call("a", "weather", json!({}))]),
        1 => breaking_off(),
        _ => actor::reply(request, &text("Sunny, zebra.")),
    });
    let (model, tool) = (model.await, sunny().await);
    let (_app, client) = app_with(&model, &tool).await;
    let guardrails =
        json!([{"kind": "pii"}, {"kind": "blocklist", "terms": ["zebra"], "action": "redact"}]);
    let more =
        json!({"input": "I am ann@example.com", "guardrails": guardrails, "step_retries": 0});
    let error = run(&client, more).await.refused(502, "");
    let resumed = client
        .post(
            &format!("/v1/runs/{}/resume", error["run_id"].as_str().unwrap()),
            json!({}),
        )
        .await
        .ok();
    assert_eq!(
        (&resumed["answer"], tool.calls()),
        (&json!("Sunny, [REDACTED]."), 1)
    );
    assert_eq!(last_sent(&model)["messages"][1]["content"], "I am [EMAIL]");
}
