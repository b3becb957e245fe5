//! Workflows.

use whorl_e2e::{Stores, eventually, on_backends};

use super::*;

const START: &str = "/v1/workflows/run";

fn ai(id: &str, input: &str) -> Value {
    json!({"id": id, "kind": "ai", "input": input})
}

fn order(steps: Value) -> Value {
    json!({"workflow": {"steps": steps}, "run_id": "job-1"})
}

fn asked(request: &Received) -> &str {
    request.body["messages"].as_array().unwrap().last().unwrap()["content"]
        .as_str()
        .unwrap()
}

fn echo(request: &Received) -> Script {
    scripts::saying(&format!("<{}>", asked(request)))
}

#[tokio::test]
async fn independent_steps_run_together_and_outputs_are_put_in_once() {
    let model = Provider::start(|_, request| echo(request).after(0, Step::Hold)).await;
    let (_app, client) = app_with(&model, &sunny().await).await;
    let settings = json!({"temperature": 0.25, "max_tokens": 33, "model": "small"});
    let steps = json!([
        merged(&ai("c", "${a.output} $${x} ${b.output}"), settings),
        ai("a", "${inputs.x}"),
        ai("b", "B")
    ]);
    client
        .put(
            "/v1/workflows/w",
            json!({"inputs": {"x": {}}, "steps": steps, "output": "${c.output}"}),
        )
        .await
        .ok();
    let release = async {
        eventually("both are under way", async || {
            (model.calls() == 2).then_some(())
        })
        .await;
        model.release();
    };
    let (reply, ()) = tokio::join!(
        client.post(
            START,
            json!({"workflow": "w", "inputs": {"x": "${b.output}"}})
        ),
        release
    );
    assert_eq!(reply.ok()["output"], "<<${b.output}> ${x} <B>>");
    assert_eq!(
        (
            &last_sent(&model)["temperature"],
            &last_sent(&model)["max_tokens"]
        ),
        (&json!(0.25), &json!(33))
    );
    client
        .post(START, json!({"workflow": "w"}))
        .await
        .refused(400, "`x` is missing");
}

#[tokio::test]
async fn cycles_and_unknown_references_are_refused_on_saving() {
    let (_app, client) = app_with(&acting().await, &sunny().await).await;
    for (steps, cause) in [
        (
            json!([ai("a", "${b.output}"), ai("b", "${a.output}"), ai("c", "x")]),
            "a cycle holds up these steps: a, b",
        ),
        (
            json!([merged(&ai("a", "x"), json!({"needs": ["a"]}))]),
            "cycle",
        ),
        (
            json!([ai("a", "${z.output}")]),
            "step `a`: `z.output` is neither",
        ),
        (json!([ai("a", "${inputs.z}")]), "`inputs.z` is neither"),
        (json!([ai("a", "${a.output")]), "never closed"),
        (json!([ai("a", "x"), ai("a", "y")]), "two steps"),
        (
            json!([merged(&ai("a", "x"), json!({"model": "absent"}))]),
            "step `a`: model `absent`",
        ),
        (
            json!([merged(&ai("a", "x"), json!({"temprature": 1}))]),
            "temprature",
        ),
        (
            json!([{"id": "a", "kind": "agent", "agent": "absent", "input": "x"}]),
            "no agent `absent`",
        ),
        (json!([]), "1 to 64"),
    ] {
        client
            .put("/v1/workflows/w", json!({"steps": steps}))
            .await
            .refused(400, cause);
    }
}

#[tokio::test]
async fn an_outage_and_a_spent_budget_are_retryable_and_finished_steps_are_not_paid_again() {
    let model = Provider::start(|number, request| {
        if number == 1 {
            breaking_off()
        } else {
            echo(request)
        }
    })
    .await;
    let (app, client) = app_with(&model, &sunny().await).await;
    let body = order(json!([
        ai("a", "A"),
        merged(&ai("b", "${a.output}"), json!({"step_retries": 0}))
    ]));
    assert_eq!(
        client
            .post(START, body.clone())
            .await
            .refused(502, "Overloaded")["retryable"],
        true
    );
    assert_eq!(
        column(&client.get("/v1/runs/job-1").await.ok()["steps"], "status"),
        json!(["completed", "unfinished"])
    );

    app.admin
        .patch(
            "/v1/admin/tenants/acme",
            json!({"limits": {"daily_tokens": 1}}),
        )
        .await
        .ok();
    assert_eq!(
        client
            .post("/v1/runs/job-1/resume", json!({}))
            .await
            .refused(429, "needs up to")["retryable"],
        true
    );
    app.admin
        .patch("/v1/admin/tenants/acme", json!({"limits": null}))
        .await
        .ok();
    for _ in 0..2 {
        assert_eq!(
            client.post(START, body.clone()).await.ok()["output"],
            "<<A>>"
        );
    }
    assert_eq!(model.calls(), 3);
}

#[tokio::test]
async fn a_rejection_and_a_block_are_permanent_and_cost_no_second_call() {
    let model = acting().await;
    let (_app, client) = app_with(&model, &sunny().await).await;
    let guardrails = json!([{"kind": "blocklist", "terms": ["world"], "stages": ["output"]}]);
    for (id, input, cause) in [
        ("one", "say 400", "scripted refusal"),
        ("two", "Hi", "blocked the output"),
    ] {
        let body = merged(
            &order(json!([ai("a", input), ai("b", "${a.output}")])),
            json!({"run_id": id, "guardrails": guardrails}),
        );
        let before = model.calls();
        assert_eq!(
            client.post(START, body.clone()).await.refused(400, cause)["retryable"],
            false
        );
        client.post(START, body).await.refused(409, cause);
        assert_eq!(model.calls() - before, 1);
    }
}

on_backends!([Embedded, Both]: a_crashed_run_resumes_and_reports_a_tool_whose_outcome_is_unknown);

async fn a_crashed_run_resumes_and_reports_a_tool_whose_outcome_is_unknown(stores: Stores) {
    let calls = [
        call("x", "weather", json!({"city": "quick"})),
        call("y", "weather", json!({"city": "stuck"})),
    ];
    let model = playing(vec![text("A"), calls.into(), text("Partly known.")]).await;
    let tool = Provider::start(|_, request| {
        let reply = Script::json(200, json!("sunny"));
        if request.body["city"] == "stuck" {
            reply.after(0, Step::Hold)
        } else {
            reply
        }
    })
    .await;
    let launch = stores.launch(&config(&model, &tool));
    let app = stores.app(&config(&model, &tool)).await;
    let client = app.tenant("acme", json!({})).await;
    let agent = merged(
        &task(json!({"input": "${a.output}"})),
        json!({"id": "b", "kind": "agent"}),
    );
    let _pending = client
        .open(
            http::Method::POST,
            START,
            merged(
                &order(json!([ai("a", "A"), agent])),
                json!({"stream": true}),
            )
            .to_string(),
        )
        .await;
    let quick = async || {
        client.get("/v1/runs/job-1").await.ok()["steps"][1]["steps"][0]["tool_calls"][0]["outcome"]
            .as_str()
            .map(drop)
    };
    eventually("one result is stored", quick).await;
    assert_eq!(
        client
            .post("/v1/runs/job-1/resume", json!({}))
            .await
            .refused(409, "at work")["code"],
        "BUSY"
    );

    let app = launch.start_in(app.kill()).await;
    let resume = async || {
        Some(
            client
                .at(&app.url)
                .post("/v1/runs/job-1/resume", json!({}))
                .await,
        )
        .filter(|it| it.status != 409)
    };
    let reply = eventually("the dead run's lease has lapsed", resume)
        .await
        .ok();
    assert_eq!(
        (&reply["output"], model.calls(), tool.calls()),
        (&json!("Partly known."), 3, 2)
    );
    assert_eq!(
        column(&reply["steps"][1]["steps"][0]["tool_calls"], "outcome"),
        json!(["ok", "unknown"])
    );
    assert!(
        reply["warnings"][0]
            .as_str()
            .unwrap()
            .contains("outcome is unknown")
    );
}

#[tokio::test]
async fn a_sub_agents_events_are_in_the_parents_trace_and_its_cost_in_the_parents_project() {
    let (model, tool) = (
        playing(vec![
            vec![call("c", "weather", json!({}))],
            text("Refunds are slow."),
        ])
        .await,
        sunny().await,
    );
    let (app, _) = app_with(&model, &tool).await;
    let key = app
        .admin
        .post("/v1/admin/tenants/acme/keys", json!({"project": "web"}))
        .await
        .ok();
    let client = app.client(key["key"].as_str());
    client
        .put("/v1/agents/helper", task(json!({"input": null})))
        .await
        .ok();
    let steps = json!([
        {"id": "found", "kind": "memory", "namespace": "help", "query": "refunds"},
        {"id": "sub", "kind": "agent", "agent": "helper", "input": "${found.output.0.text}"},
        {"id": "kept", "kind": "memory", "namespace": "notes", "text": "${sub.output}", "document_id": "n"},
    ]);
    let events = client
        .post(START, merged(&order(steps), json!({"stream": true})))
        .await
        .events();
    assert!(
        events
            .iter()
            .any(|(name, event)| name == "tool_result" && event["workflow_step"] == "sub")
    );
    assert_eq!(asked(&model.received()[0]), REFUNDS);
    assert_eq!(
        client.get("/v1/memory/notes/documents/n").await.ok()["text"],
        "Refunds are slow."
    );

    let trace = client
        .get(&format!(
            "/v1/traces/{}",
            events.last().unwrap().1["trace_id"].as_str().unwrap()
        ))
        .await
        .ok();
    let spans = trace["spans"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|span| span["attributes"]["workflow_step"] == "sub");
    assert_eq!(
        column(&spans.cloned().collect(), "name"),
        json!([
            "provider",
            "step",
            "tool",
            "provider",
            "step",
            "workflow_step"
        ])
    );
    let line = app.admin.get("/v1/admin/usage?by=project").await.ok()["data"][0].take();
    assert_eq!(
        (&line["project"], &line["total_tokens"]),
        (&json!("web"), &json!(94))
    );
}
