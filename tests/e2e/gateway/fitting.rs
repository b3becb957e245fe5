//! What one provider or client has produced is fitted to the next provider's rules.

use std::collections::BTreeSet;

use whorl_e2e::Script;
use whorl_e2e::actor::Block;
use whorl_e2e::provider::Received;

use super::*;

/// The blocks of a Messages request that have this type.
fn blocks(body: &Value, kind: &str) -> Vec<Value> {
    let turns = body["messages"].as_array().unwrap().iter();
    let blocks = turns.filter_map(|it| it["content"].as_array()).flatten();
    blocks.filter(|it| it["type"] == kind).cloned().collect()
}

/// Why Anthropic would refuse a request, by the rules that its errors state.
fn anthropics_objection(body: &Value) -> Option<&'static str> {
    let ids = |kind, field: &str| -> Vec<String> {
        let id = |block: Value| block[field].as_str().unwrap().to_owned();
        blocks(body, kind).into_iter().map(id).collect()
    };
    let is_word = |text: &str| {
        text.chars()
            .all(|c| c.is_alphanumeric() || "_-".contains(c))
    };
    let calls = ids("tool_use", "id");
    let user = body["metadata"]["user_id"].as_str().unwrap_or_default();
    let rules = [
        (
            BTreeSet::from_iter(&calls).len() == calls.len(),
            "`tool_use` ids must be unique",
        ),
        (calls.iter().all(|id| is_word(id)), "an id is malformed"),
        (
            calls == ids("tool_result", "tool_use_id"),
            "each `tool_use` needs its `tool_result`",
        ),
        (
            blocks(body, "tool_use")
                .iter()
                .all(|it| it["input"].is_object()),
            "`input` must be an object",
        ),
        (
            body["temperature"].is_null() || body["top_p"].is_null(),
            "`temperature` and `top_p` cannot both be specified",
        ),
        (!user.contains('@'), "`user_id` is an e-mail address"),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map(|it| it.1)
}

fn claude(request: &Received) -> Script {
    match anthropics_objection(&request.body) {
        Some(message) => Script::json(400, json!({"error": {"message": message}})),
        None => actor::reply(request, &[Block::Text("Fine.".into())]),
    }
}

async fn app_on_claude(settings: &str) -> (Provider, App, Client) {
    let provider = Provider::start(|_, request| claude(request)).await;
    let app = App::start(&format!(
        "{settings}\n[providers.anthropic]\nendpoint = \"{}\"\nsecret = \"openai_api_key\"\n\
         [models.claude-sonnet-4-5]\nprovider = \"anthropic\"",
        provider.url
    ))
    .await;
    let client = app.tenant("acme", json!({})).await;
    (provider, app, client)
}

fn called(id: &str, arguments: &str) -> Value {
    let function = json!({"name": "weather", "arguments": arguments});
    json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]})
}

fn answered(id: &str, content: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": content})
}

fn asked(content: &str) -> Value {
    json!({"role": "user", "content": content})
}

async fn go_on(client: &Client, messages: Value) -> Reply {
    let body = json!({"messages": messages, "tools": weather_tools("chat")});
    client.post(&route("chat"), body).await
}

#[tokio::test]
async fn a_messages_client_gets_distinct_ids_from_a_provider_that_repeats_one() {
    let call = [Block::Call {
        id: "call_0",
        name: "weather".into(),
        arguments: json!({"city": "Oslo"}),
    }];
    let provider = Provider::start(move |_, request| actor::reply(request, &call)).await;
    let (_app, client) = app_for(&provider, json!({})).await;

    let mut messages = vec![asked("Weather?")];
    for stream in [false, true, false, true] {
        let more =
            json!({"messages": messages, "tools": weather_tools("messages"), "stream": stream});
        let reply = say(&client, "messages", "", more).await;
        let call = if stream {
            let mut starts = reply
                .events()
                .into_iter()
                .map(|(_, mut it)| it["content_block"].take());
            starts.find(|it| it["type"] == "tool_use").unwrap()
        } else {
            reply.ok()["content"][0].take()
        };
        let result = json!({"type": "tool_result", "tool_use_id": call["id"], "content": "rain"});
        messages.push(json!({"role": "assistant", "content": [call]}));
        messages.push(json!({"role": "user", "content": [result]}));
    }
    assert_eq!(anthropics_objection(&json!({"messages": messages})), None);
}

#[tokio::test]
async fn ids_that_anthropic_refuses_are_replaced_alike_in_every_turn() {
    let (provider, _app, client) = app_on_claude("").await;
    let mut messages = vec![asked("Weather?")];
    let mut earlier = Vec::new();
    for (id, result) in [
        ("call_0", "a"),
        ("call_0", "b"),
        ("functions.weather:0", "c"),
    ] {
        messages.extend([called(id, "{}"), answered(id, result)]);
        go_on(&client, json!(messages)).await.ok();

        let calls = blocks(&last_sent(&provider), "tool_use");
        assert!(calls.starts_with(&earlier), "a prompt cache would miss");
        earlier = calls;
    }
}

#[tokio::test]
async fn a_history_that_a_failure_has_left_broken_still_reaches_anthropic() {
    let (provider, _app, client) = app_on_claude("").await;
    let cut = r#"{"item": "la"#;
    for (turns, warning, shown) in [
        (
            vec![called("a", cut), answered("a", "bad arguments")],
            "no JSON object",
            json!(cut).to_string(),
        ),
        (
            vec![called("a", "{}")],
            "had no result",
            "interrupted".into(),
        ),
        (
            vec![answered("a", "it rains")],
            "no call before it",
            "it rains".into(),
        ),
    ] {
        let messages = [vec![asked("Weather?")], turns, vec![asked("And now?")]].concat();
        let reply = go_on(&client, json!(messages)).await;
        reply.ok();
        assert!(reply.header("x-whorl-warning").unwrap().contains(warning));
        assert!(last_sent(&provider).to_string().contains(&shown));
    }
}

#[tokio::test]
async fn claude_gets_only_one_of_temperature_and_top_p() {
    let (provider, _app, client) = app_on_claude("").await;
    for protocol in PROTOCOLS {
        for (temperature, top_p, sent, warns) in [
            (0.5, 1.0, json!([0.5, null]), false),
            (1.0, 0.9, json!([null, 0.9]), false),
            (0.5, 0.9, json!([0.5, null]), true),
        ] {
            let both = json!({"temperature": temperature, "top_p": top_p});
            let reply = say(&client, protocol, "Hi", both).await;
            reply.ok();
            let body = last_sent(&provider);
            assert_eq!(json!([body["temperature"], body["top_p"]]), sent);
            assert_eq!(reply.header("x-whorl-warning").is_some(), warns);
        }
    }
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_unless_the_operator_would_drop_it() {
    let seeded = json!({"seed": 7, "presence_penalty": 0.5});
    let (_provider, _app, client) = app_on_claude("").await;
    assert_eq!(say(&client, "chat", "Hi", seeded.clone()).await.status, 400);

    let (_provider, _app, client) = app_on_claude("drop_params = true").await;
    let reply = say(&client, "chat", "Hi", seeded).await;
    reply.ok();
    assert_eq!(
        reply.header("x-whorl-warning"),
        Some("left out under `drop_params`: seed, presence_penalty")
    );
}

#[tokio::test]
async fn a_provider_gets_one_pseudonym_for_an_address_and_an_opaque_id_as_it_is() {
    let provider = acting().await;
    let (app, client) = app_for(&provider, json!({})).await;
    let told = async |client: &Client, protocol: &str, model: &str, user: &str| {
        let mut more = match protocol {
            "messages" => json!({"metadata": {"user_id": user}}),
            _ => json!({"user": user}),
        };
        more["model"] = model.into();
        say(client, protocol, "Hi", more).await.ok();
        let sent = last_sent(&provider);
        let places = [
            &sent["user"],
            &sent["safety_identifier"],
            &sent["metadata"]["user_id"],
        ];
        places
            .into_iter()
            .find_map(Value::as_str)
            .unwrap()
            .to_owned()
    };

    let pseudonym = told(&client, "chat", "chat", "ann@shop.example").await;
    assert!(!pseudonym.contains("ann") && !pseudonym.contains('@'));
    for (protocol, model, _) in directions().filter(|(.., stream)| !stream) {
        assert_eq!(
            told(&client, protocol, model, "ann@shop.example").await,
            pseudonym
        );
        assert_eq!(told(&client, protocol, model, "u-17").await, "u-17");
    }
    let other = app.tenant("other", json!({})).await;
    assert_ne!(
        told(&other, "chat", "chat", "ann@shop.example").await,
        pseudonym
    );
}

#[tokio::test]
async fn a_tools_name_that_a_provider_refuses_is_changed_for_it_alone() {
    let provider = Provider::start(|_, request| {
        let name = request.body["tools"][0]["name"]
            .as_str()
            .unwrap()
            .to_owned();
        assert!(name.len() <= 64 && !name.contains('.'), "{name}");
        let arguments = json!({});
        actor::reply(
            request,
            &[Block::Call {
                id: "a",
                name,
                arguments,
            }],
        )
    })
    .await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let name = format!("files.{}", "read_".repeat(14));
    let tools = json!([{"type": "function", "function": {"name": name}}]);
    let reply = say(
        &client,
        "chat",
        "Hi",
        json!({"model": "responses", "tools": tools}),
    )
    .await;
    assert_eq!(
        reply.ok()["choices"][0]["message"]["tool_calls"][0]["function"]["name"],
        name
    );
}
