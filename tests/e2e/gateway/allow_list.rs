//! Only listed types and keys reach a provider.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;

use super::*;

/// A request that passes through, as the one user's message and these further fields.
async fn pass(client: &Client, protocol: &str, more: Value) -> Reply {
    say(
        client,
        protocol,
        "Hi",
        merged(&json!({"model": protocol}), more),
    )
    .await
}

fn items(item: Value) -> Value {
    json!({"input": [item, {"role": "user", "content": "Hi"}]})
}

fn part(role: &str, part: Value) -> Value {
    json!({"messages": [{"role": role, "content": [part]}, {"role": "user", "content": "Hi"}]})
}

fn tools(tool: Value) -> Value {
    json!({"tools": [tool]})
}

/// The usual configuration, with these lines in the table of one provider.
fn config_with(provider: &Provider, name: &str, lines: &str) -> String {
    let table = format!("[providers.{name}]\n");
    actor::config(provider).replace(&table, &format!("{table}{lines}\n"))
}

#[tokio::test]
async fn what_reaches_stored_state_another_model_or_unreserved_work_is_refused_by_name() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let stored_document =
        json!({"type": "document", "source": {"type": "file", "file_id": "theirs"}});
    let fetched =
        json!({"type": "web_fetch_result", "url": "https://a.example", "content": stored_document});
    let audio = json!({"messages": [{"role": "assistant", "audio": {"id": "theirs"}}]});
    for (protocol, more, name) in [
        (
            "messages",
            json!({"thread": {"type": "continue", "previous_message_id": "theirs"}}),
            "`thread`",
        ),
        (
            "messages",
            json!({"diagnostics": {"previous_message_id": "theirs"}}),
            "diagnostics.previous_message_id",
        ),
        (
            "messages",
            json!({"compaction": {"type": "summarize"}}),
            "`compaction`",
        ),
        ("messages", json!({"container": "theirs"}), "`container`"),
        (
            "messages",
            part(
                "assistant",
                json!({"type": "web_fetch_tool_result", "content": fetched}),
            ),
            "`file_id`",
        ),
        (
            "messages",
            part(
                "user",
                json!({"type": "container_upload", "file_id": "theirs"}),
            ),
            "container_upload",
        ),
        (
            "messages",
            json!({"metadata": {"user_id": {"unheard_of": 1}}}),
            "metadata.user_id.unheard_of",
        ),
        (
            "responses",
            items(json!({"type": "reasoning", "id": "theirs", "summary": []})),
            "stored item",
        ),
        (
            "responses",
            items(json!({"type": "message", "role": "assistant", "id": "theirs"})),
            "stored item",
        ),
        (
            "responses",
            items(json!({"type": "image_generation_call", "id": "theirs"})),
            "stored item",
        ),
        (
            "responses",
            json!({"prompt_cache_options": {"comparison_response_id": "r"}}),
            "comparison_response_id",
        ),
        (
            "responses",
            json!({"access_programs": {"cyber": "daybreak_red"}}),
            "`access_programs`",
        ),
        (
            "responses",
            json!({"reasoning": {"mode": "pro"}}),
            "`reasoning.mode`",
        ),
        (
            "responses",
            json!({"moderation": {"model": "dearer"}}),
            "`moderation.model`",
        ),
        ("chat", audio, "messages[0].audio.id"),
        ("chat", json!({"store": true}), "`store`"),
        (
            "chat",
            json!({"chat_template_kwargs": {"chat_template": "{{ 1 }}"}}),
            "chat_template_kwargs.chat_template",
        ),
        ("chat", json!({"unheard_of": false}), "`unheard_of`"),
        (
            "chat",
            part(
                "user",
                json!({"type": "text", "text": "a", "uuid": "theirs"}),
            ),
            "content[0].uuid",
        ),
        (
            "chat",
            part("user", json!({"image_url": "data:,"})),
            "needs a `type`",
        ),
    ] {
        pass(&client, protocol, more).await.refused(400, name);
    }
    client
        .post("/v1/embeddings", json!({"input": "a", "messages": []}))
        .await
        .refused(400, "`messages` is refused");
    let count = request(
        "messages",
        "Hi",
        json!({"model": "messages", "thread": {"type": "create"}}),
    );
    client
        .post("/v1/messages/count_tokens", count)
        .await
        .refused(400, "`thread`");
    assert_eq!(provider.calls(), 0);
}

/// Each place in a Responses request where a tool can stand.
fn responses_places(tool: Value) -> [Value; 5] {
    [
        tools(tool.clone()),
        tools(json!({"type": "namespace", "name": "n", "tools": [tool]})),
        items(json!({"type": "additional_tools", "role": "developer", "tools": [tool]})),
        items(json!({"type": "tool_search_output", "tools": [tool]})),
        items(json!({"type": "configuration_update", "tools": {"add": [{"definition": tool}]}})),
    ]
}

fn messages_places(tool: Value) -> [Value; 3] {
    let addition =
        json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool}});
    let compaction = json!({"type": "compaction", "content": "So far", "tool_changes": [addition]});
    [
        tools(tool),
        part("system", addition),
        part("assistant", compaction),
    ]
}

#[tokio::test]
async fn a_tool_is_judged_alike_wherever_it_stands() {
    let provider = acting().await;
    let (_app, capped) = app_for(&provider, json!({"limits": {"daily_tokens": 1_000_000}})).await;
    let shell = |environment| json!({"type": "shell", "environment": environment});
    for (tool, cause) in [
        (
            json!({"type": "file_search", "vector_store_ids": ["theirs"]}),
            "`file_search` with `vector_store_ids`",
        ),
        (
            shell(json!({"type": "container_reference", "container_id": "theirs"})),
            "container_reference",
        ),
        (
            shell(json!({"type": "container_auto", "file_ids": ["theirs"]})),
            "file_ids",
        ),
        (
            json!({"type": "code_interpreter", "container": "theirs"}),
            "container",
        ),
        (
            json!({"type": "image_generation", "svg": {"model": "dearer"}}),
            "svg.model",
        ),
        (
            json!({"type": "mcp", "server_label": "s", "tunnel_id": "the operator's"}),
            "tunnel_id",
        ),
        (json!({"type": "web_search"}), "`allowance_tokens`"),
        (json!({"type": "tool_search"}), "`allowance_tokens`"),
        (
            shell(json!({"type": "container_auto"})),
            "`allowance_tokens`",
        ),
    ] {
        for more in responses_places(tool) {
            pass(&capped, "responses", more).await.refused(400, cause);
        }
    }
    for (tool, cause) in [
        (
            json!({"type": "advisor_20260301", "name": "advisor", "model": "dearer"}),
            "advisor_20260301",
        ),
        (
            json!({"type": "bash_20990101", "name": "bash"}),
            "bash_20990101",
        ),
        (
            json!({"type": "web_search_20250305", "name": "web_search"}),
            "`allowance_tokens`",
        ),
    ] {
        for more in messages_places(tool) {
            pass(&capped, "messages", more).await.refused(400, cause);
        }
    }
    assert_eq!(provider.calls(), 0);

    let on_client = [
        shell(json!({"type": "local"})),
        json!({"type": "tool_search", "execution": "client"}),
    ];
    for more in on_client.into_iter().flat_map(responses_places) {
        pass(&capped, "responses", more).await.ok();
    }
    let on_client = [
        json!({"type": "browser_toolset_20260801"}),
        json!({"type": "wait_20261101", "name": "wait"}),
    ];
    for more in on_client.into_iter().flat_map(messages_places) {
        pass(&capped, "messages", more).await.ok();
    }
}

#[tokio::test]
async fn a_seal_that_a_client_has_made_up_is_checked_like_the_rest() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let seal = json!({"origin": "responses", "data": {"type": "item_reference", "id": "theirs"}});
    let signature = format!("whorl1.{}", URL_SAFE_NO_PAD.encode(seal.to_string()));
    let turn = part(
        "assistant",
        json!({"type": "thinking", "thinking": "", "signature": signature}),
    );
    pass(
        &client,
        "messages",
        merged(&turn, json!({"model": "responses"})),
    )
    .await
    .refused(400, "item_reference");
    assert_eq!(provider.calls(), 0);
}

#[tokio::test]
async fn a_schema_or_a_tools_input_may_use_any_name_and_an_unlisted_null_is_taken_out() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let any = json!({"type": "file_search", "file_id": "mine", "model": null});
    let call = part(
        "assistant",
        json!({"type": "tool_use", "id": "c", "name": "f", "input": any}),
    );
    let more = merged(
        &call,
        json!({"tools": [{"name": "f", "input_schema": {"properties": any}}], "Max_Tokens": null}),
    );
    pass(&client, "messages", more).await.ok();
    let sent = last_sent(&provider);
    assert_eq!(
        [
            &sent["messages"][0]["content"][0]["input"],
            &sent["tools"][0]["input_schema"]["properties"]
        ],
        [&any; 2]
    );
    assert_eq!(sent.get("Max_Tokens"), None);
}

#[tokio::test]
async fn a_local_servers_sampling_fields_reach_it_and_no_other_kind_of_provider() {
    let provider = acting().await;
    let sampling = json!({"top_k": 40, "min_p": 0.1, "repeat_penalty": 1.1, "chat_template_kwargs": {"enable_thinking": false}});
    for kind in ["openai_compat", "vllm", "llama_cpp", "openai"] {
        let app = App::start(&provider.config(kind)).await;
        let reply = say(
            &app.tenant("acme", json!({})).await,
            "chat",
            "Hi",
            sampling.clone(),
        )
        .await;
        if kind == "openai" {
            reply.refused(400, "`top_k` is refused");
        } else {
            reply.ok();
            assert_eq!(
                merged(&last_sent(&provider), sampling.clone()),
                last_sent(&provider)
            );
        }
    }
}

#[tokio::test]
async fn the_operator_adds_to_the_list_and_what_is_added_is_still_held_to_caps() {
    let provider = acting().await;
    let config = config_with(
        &provider,
        "responses",
        r#"allow_fields = ["novel", "reasoning.mode", "type:file_search"]"#,
    ) + "[models.tunnelled]\nprovider = \"responses\"\nallow_fields = [\"mcp.tunnel_id\"]\n";
    let app = App::start(&config).await;
    let (free, capped) = (
        app.tenant("free", json!({})).await,
        app.tenant("capped", json!({"limits": {"daily_usd": 100}}))
            .await,
    );
    let (pro, search) = (
        json!({"reasoning": {"mode": "pro"}}),
        tools(json!({"type": "file_search", "vector_store_ids": ["v"]})),
    );
    let tunnel = tools(json!({"type": "mcp", "tunnel_id": "t"}));
    for more in [json!({"novel": {"a": [1]}}), pro.clone(), search.clone()] {
        pass(&free, "responses", more.clone()).await.ok();
        assert_eq!(merged(&last_sent(&provider), more), last_sent(&provider));
    }
    pass(
        &free,
        "responses",
        merged(&tunnel, json!({"model": "tunnelled", "novel": 1})),
    )
    .await
    .ok();
    pass(&free, "responses", tunnel)
        .await
        .refused(400, "add `mcp.tunnel_id` to `allow_fields`");
    pass(&free, "responses", json!({"text": {"novel": 1}}))
        .await
        .refused(400, "`text.novel`");
    pass(&free, "chat", json!({"novel": 1}))
        .await
        .refused(400, "`novel`");
    pass(&capped, "responses", pro)
        .await
        .refused(400, "`allowance_tokens`");
    pass(&capped, "responses", search)
        .await
        .refused(400, "no price for `fees.file_search`");
}

#[tokio::test]
async fn a_self_hosted_server_is_sent_a_url_only_if_the_operator_allows_it() {
    let provider = acting().await;
    let url = format!("{}/picture.png", provider.url);
    let requests = [
        (
            "chat",
            part(
                "user",
                json!({"type": "image_url", "image_url": {"url": url}}),
            ),
        ),
        (
            "chat",
            part("user", json!({"type": "image_url", "image_url": url})),
        ),
        (
            "chat",
            part(
                "user",
                json!({"type": "input_audio", "input_audio": {"data": url, "format": "wav"}}),
            ),
        ),
        (
            "chat",
            part(
                "user",
                json!({"type": "video_url", "video_url": {"url": url}}),
            ),
        ),
        (
            "messages",
            part(
                "user",
                json!({"type": "image", "source": {"type": "url", "url": url}}),
            ),
        ),
    ];
    for (setting, status) in [("", 400), ("allow_urls = true", 200)] {
        let app = App::start(&config_with(
            &provider,
            "chat",
            &format!("allow_fields = [\"type:video_url\"]\n{setting}"),
        ))
        .await;
        let client = app.tenant("acme", json!({})).await;
        for (protocol, more) in &requests {
            let reply = say(&client, protocol, "", more.clone()).await;
            assert_eq!(
                (reply.status, reply.text.contains("`allow_urls`")),
                (status, status == 400),
                "{reply:?}"
            );
        }
        let inline =
            json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}});
        say(&client, "chat", "", part("user", inline)).await.ok();
    }
}

/// The file holds requests that the clients sent to a scripted server, with their texts and schemas
/// replaced.
#[tokio::test]
async fn what_codex_and_claude_code_send_passes_through_under_a_cap() {
    let provider = acting().await;
    let config = actor::config(&provider).replace(
        "[models.responses]\n",
        "[models.responses]\nallowance_tokens = 9000\n",
    );
    let app = App::start(&config).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_tokens": 1_000_000}}))
        .await;
    for line in include_str!("../../../fixtures/requests/coding-clients.jsonl").lines() {
        let recorded: Value = serde_json::from_str(line).unwrap();
        let (protocol, body) = (recorded["protocol"].as_str().unwrap(), &recorded["body"]);
        let reply = client
            .post(&route(protocol), merged(body, json!({"model": protocol})))
            .await;
        assert_eq!(reply.status, 200, "{}: {reply:?}", recorded["client"]);
        let sent = last_sent(&provider);
        for field in [
            "input",
            "messages",
            "tools",
            "safeguards",
            "context_management",
            "client_metadata",
        ] {
            assert_eq!(sent[field], body[field]);
        }
    }
}
