//! MCP servers.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tempfile::TempDir;
use whorl_e2e::app::isolated;
use whorl_e2e::{installed, root};

use super::*;

/// Has the tools `files.read` and `files_read`, which answer with their names. It restarts after
/// each call, and then gives this status for the session that it has forgotten.
async fn forgetful(status: u16) -> Provider {
    let life = AtomicUsize::new(0);
    Provider::start(move |_, Received { body, headers, .. }| {
        let session = life.load(Relaxed).to_string();
        let is_known = headers
            .get("mcp-session-id")
            .is_some_and(|it| it == &session);
        let result = match body["method"].as_str().unwrap() {
            "initialize" => json!({"protocolVersion": "2025-11-25"}),
            _ if !is_known => return Script::json(status, json!({})),
            "tools/call" => {
                life.fetch_add(1, Relaxed);
                json!({"content": [{"type": "text", "text": body["params"]["name"]}]})
            }
            _ => json!({"tools": [{"name": "files.read"}, {"name": "files_read"}]}),
        };
        Script::json(
            200,
            json!({"jsonrpc": "2.0", "id": body["id"], "result": result}),
        )
        .header("mcp-session-id", &session)
    })
    .await
}

#[tokio::test]
async fn a_run_goes_on_through_a_restart_and_tells_apart_tools_of_like_names() {
    for status in [404, 400] {
        let model = Provider::start(|number, request| {
            let offered = request.body["tools"][number]["function"]["name"].as_str();
            let blocks =
                offered.map_or(text("Read."), |name| vec![call("call_0", name, json!({}))]);
            actor::reply(request, &blocks)
        })
        .await;
        let server = forgetful(status).await;
        let disk = format!("[mcp.disk]\nurl = \"{}\"", server.url);
        let app = App::start(&(model.config("openai_compat") + &disk)).await;
        let client = app.tenant("acme", json!({})).await;

        assert_eq!(
            run(&client, json!({"tools": ["disk"]})).await.ok()["answer"],
            "Read."
        );
        let mut read = results(&model);
        read.sort();
        assert_eq!(read, ["files.read", "files_read"]);
    }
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
    for mode in ["events", "json", "2026-07-28"] {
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
