//! HTTP tools and MCP servers.

use tempfile::TempDir;
use whorl_e2e::app::isolated;
use whorl_e2e::{PROVIDER_KEY, eventually, installed, root};

use super::*;

fn cities(names: &[&str]) -> Vec<Vec<Block>> {
    let calls = names
        .iter()
        .map(|name| call((*name).to_owned().leak(), "weather", json!({"city": name})));
    vec![calls.collect(), text("Done.")]
}

#[tokio::test]
async fn parallel_calls_run_together() {
    let tool = Provider::always(Script::json(200, json!("sunny")).after(0, Step::Hold)).await;
    let (_app, client) = app_with(&playing(cities(&["Oslo", "Rome"])).await, &tool).await;
    let release = async {
        eventually("both are under way", async || {
            (tool.calls() == 2).then_some(())
        })
        .await;
        tool.release();
    };
    assert_eq!(
        tokio::join!(run(&client, json!({})), release).0.ok()["answer"],
        "Done."
    );
}

#[tokio::test]
async fn a_result_is_bounded_in_size_and_time_and_a_failure_is_a_turn() {
    let tool = Provider::start(|_, request| match request.path.as_str() {
        "/weather?city=long" => Script::stream(vec!["é".repeat(5000); 100]),
        "/weather?city=slow" => Script::json(200, json!("late")).after(0, Step::Hold),
        "/weather?city=cut" => Script::stream(["half"])
            .after(1, Step::Pause(std::time::Duration::from_millis(100)))
            .after(2, Step::Reset),
        _ => Script::json(
            500,
            json!(format!("{} has no {PROVIDER_KEY}", request.path)),
        ),
    })
    .await;
    let model = playing(cities(&["long", "slow", "cut", "a&b=../c"])).await;
    let app = App::start(
        &(config(&model, &tool) + "method = \"GET\"\ntimeout_seconds = 3\nmax_result_bytes = 101"),
    )
    .await;
    assert_eq!(
        run(&app.tenant("acme", json!({})).await, json!({}))
            .await
            .ok()["answer"],
        "Done."
    );
    let expected = [
        &format!("{}\n[cut after 101 bytes]", "é".repeat(50)),
        "The tool failed.\n\nit did not answer within 3 s",
        "The tool failed.\n\nits answer broke off",
        "The tool failed.\n\nit answered 500: \"/weather?city=a%26b%3D..%2Fc has no [REDACTED]\"",
    ];
    assert_eq!(results(&model), expected);
}

#[tokio::test]
async fn a_tool_may_be_kept_to_some_tenants() {
    let model = playing(vec![text("Hi.")]).await;
    let app = App::start(&(config(&model, &sunny().await) + "tenants = [\"acme\"]")).await;
    run(&app.tenant("acme", json!({})).await, json!({}))
        .await
        .ok();
    run(&app.tenant("other", json!({})).await, json!({}))
        .await
        .refused(400, "declared no tool `weather`");
}

#[tokio::test]
async fn every_page_of_an_mcp_listing_is_read_and_an_endless_one_is_refused_soon() {
    let server = Provider::start(|_, Received { path, body, .. }| {
        let page: usize = body["params"]["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let tools: Value = (2 * page..5)
            .take(2)
            .map(|at| json!({"name": format!("t{at}"), "inputSchema": {"type": "object"}}))
            .collect();
        let next = if path == "/endless" { Some(1) } else { Some(page + 1).filter(|next| *next < 3) };
        let result =
            json!({"protocolVersion": "2025-06-18", "tools": tools, "nextCursor": next.map(|it| it.to_string())});
        Script::json(200, json!({"jsonrpc": "2.0", "id": body["id"], "result": result}))
    })
    .await;
    let model = playing(vec![text("Hi.")]).await;
    let servers = format!(
        "[mcp.paged]\nurl = \"{0}/paged\"\n[mcp.endless]\nurl = \"{0}/endless\"",
        server.url
    );
    let app = App::start(&(model.config("openai_compat") + &servers)).await;
    let client = app.tenant("acme", json!({})).await;
    let offered = || column(&column(&last_sent(&model)["tools"], "function"), "name");

    run(&client, json!({"tools": ["paged"]})).await.ok();
    assert_eq!(
        offered(),
        json!(["paged_t0", "paged_t1", "paged_t2", "paged_t3", "paged_t4"])
    );
    run(&client, json!({"tools": ["paged.t3"]})).await.ok();
    assert_eq!(offered(), json!(["paged_t3"]));
    run(&client, json!({"tools": ["paged.t9"]}))
        .await
        .refused(400, "no tool `paged.t9`");
    let before = server.calls();
    run(&client, json!({"tools": ["endless"]}))
        .await
        .refused(502, "the same cursor");
    assert_eq!((server.calls() - before, model.calls()), (4, 2));
}

#[tokio::test]
#[cfg_attr(missing = "python", ignore = "needs the Python packages")]
async fn an_agent_uses_a_server_written_with_the_official_sdk() {
    let python = installed("target/sdk-venv/bin/python");
    for mode in ["events", "json"] {
        let mut command = isolated(&python, &root().join("tests/sdk"));
        command.args(["mcp_server.py", mode]);
        let server = App::spawn(command, TempDir::new().unwrap()).await;
        let calls = vec![
            call("a", "sums_add", json!({"a": 19, "b": 23})),
            call("b", "sums_divide", json!({"a": 1, "b": 0})),
        ];
        let model = playing(vec![calls, text("It is 42.")]).await;
        let app = App::start(&format!(
            "{}[mcp.sums]\nurl = \"{}\"",
            model.config("openai_compat"),
            server.url
        ))
        .await;
        let reply = run(
            &app.tenant("acme", json!({})).await,
            json!({"tools": ["sums"]}),
        )
        .await
        .ok();
        assert_eq!(
            column(&reply["steps"][0]["tool_calls"], "outcome"),
            json!(["ok", "failed"])
        );
        assert_eq!(
            (
                results(&model)[0].as_str(),
                &last_sent(&model)["tools"][0]["function"]["description"]
            ),
            ("42", &json!("Adds two numbers."))
        );
    }
}
