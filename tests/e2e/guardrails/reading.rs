//! Guardrails read what a person or a model would read, however the wire holds it.

use super::*;

#[tokio::test]
async fn a_tools_parameter_is_read_whatever_it_is_called() {
    let provider = answering("Fine.").await;
    let (_app, client) = app_for(&provider, json!({"guardrails": [{"kind": "pii"}]})).await;
    let parameter = json!({"type": "string", "description": format!("Such as {ADDRESS}")});
    let properties =
        json!({"name": parameter, "id": parameter, "type": parameter, "data": parameter});
    let schema = json!({"type": "object", "properties": properties});
    for (protocol, model, stream) in directions() {
        let tool = match protocol {
            "chat" => {
                json!({"type": "function", "function": {"name": "mail", "parameters": schema}})
            }
            "responses" => json!({"type": "function", "name": "mail", "parameters": schema}),
            _ => json!({"name": "mail", "input_schema": schema}),
        };
        let reply = say(
            &client,
            protocol,
            "Hi",
            json!({"model": model, "stream": stream, "tools": [tool]}),
        )
        .await;
        let sent = last_sent(&provider).to_string();
        assert!(
            reply.status == 200 && sent.matches("Such as [EMAIL]").count() == 4,
            "{protocol} to {model}: {sent}"
        );
    }
}

#[tokio::test]
async fn what_is_escaped_or_looks_like_media_is_redacted_in_both_directions() {
    const TEXT: &str =
        "data:x;base64,4111111111111111 /?email=wren%40example.com ０９０ー１２３４ー５６７８";
    const REDACTED: &str = "data:x;base64,[CREDIT_CARD] /?email=[EMAIL] [PHONE]";
    let provider = answering(TEXT).await;
    let (_app, client) = app_for(&provider, json!({"guardrails": [{"kind": "pii"}]})).await;
    for (protocol, model, stream) in directions() {
        let reply = say(
            &client,
            protocol,
            TEXT,
            json!({"model": model, "stream": stream}),
        )
        .await;
        assert_eq!(gather(protocol, &reply.text).text, REDACTED);
        assert!(last_sent(&provider).to_string().contains(REDACTED));
    }
    say(&client, "chat", "data:x;base64,4111111111111111", json!({}))
        .await
        .ok();
    assert_eq!(
        last_sent(&provider)["messages"][0]["content"],
        "data:x;base64,[CREDIT_CARD]"
    );
}

#[tokio::test]
async fn a_word_across_two_blocks_of_a_request_is_blocked() {
    let provider = answering("Fine.").await;
    let (_app, client) = app_for(&provider, banning("block")).await;
    for protocol in PROTOCOLS {
        let (field, kind) = if protocol == "responses" {
            ("input", "input_text")
        } else {
            ("messages", "text")
        };
        let content = ["blue", "finch"].map(|text| json!({"type": kind, "text": text}));
        assert_blocked(
            &say(
                &client,
                protocol,
                "",
                json!({field: [{"role": "user", "content": content}]}),
            )
            .await,
            "input",
        );
    }
    assert_eq!(provider.calls(), 0);
}

#[tokio::test]
async fn a_word_across_blocks_of_a_reply_never_reaches_the_client() {
    let provider = writing(|_| {
        ["A blue", "fin", "ch is blue"]
            .map(|text| Block::Text(text.into()))
            .into()
    })
    .await;
    let (app, redacting) = app_for(&provider, banning("redact")).await;
    let blocking = app.tenant("blocking", banning("block")).await;
    // A reply in chat has one text.
    for (protocol, model, stream) in
        directions().filter(|(_, model, _)| ["messages", "responses"].contains(model))
    {
        let options = json!({"model": model, "stream": stream});
        let reply = say(&redacting, protocol, "Hi", options.clone()).await;
        assert_eq!(
            gather(protocol, &reply.text).text,
            "A [REDACTED] is blue",
            "{protocol} from {model}: {}",
            reply.text
        );
        assert!(
            !reply.text.contains("A blue") && !reply.text.contains("\"fin\""),
            "{}",
            reply.text
        );

        let reply = say(&blocking, protocol, "Hi", options).await;
        assert_blocked(&reply, "output");
        assert!(
            !gather(protocol, &reply.text).text.contains("blue"),
            "{}",
            reply.text
        );
    }
}

#[tokio::test]
async fn a_placeholder_is_restored_when_the_model_has_upper_cased_or_escaped_it() {
    let provider = writing(|request| {
        let to = masking::placeholders(&request.body).remove(0);
        let escaped = to
            .replace('[', r"\[")
            .replace('_', r"\_")
            .replace(']', r"\]");
        let call = Block::Call {
            id: "call_1",
            name: "mail".into(),
            arguments: json!({"to": escaped}),
        };
        vec![
            Block::Text(format!("{} {escaped}", to.to_uppercase())),
            call,
        ]
    })
    .await;
    let (_app, client) = app_for(
        &provider,
        json!({"guardrails": [{"kind": "pii", "action": "mask"}]}),
    )
    .await;
    for (protocol, model, stream) in directions() {
        let got = gather(
            protocol,
            &say(
                &client,
                protocol,
                ADDRESS,
                json!({"model": model, "stream": stream}),
            )
            .await
            .text,
        );
        assert_eq!(
            (got.text, &got.calls[0].2),
            (format!("{ADDRESS} {ADDRESS}"), &json!({"to": ADDRESS}))
        );
    }
}

#[tokio::test]
async fn an_allowed_address_passes_and_a_request_cannot_allow_one_for_itself() {
    let provider = answering("Write to help@example.com, not bob@example.com.").await;
    let (_app, client) = app_for(
        &provider,
        json!({"guardrails": [{"kind": "pii", "allow": ["help@example.com"]}]}),
    )
    .await;
    let own = json!({"stream": true, "guardrails": [{"kind": "pii", "allow": ["@example.com"]}]});
    let reply = say(&client, "chat", "help@example.com or ann@example.com?", own).await;
    assert_eq!(
        gather("chat", &reply.text).text,
        "Write to help@example.com, not [EMAIL]."
    );
    assert_eq!(
        last_sent(&provider)["messages"][0]["content"],
        "help@example.com or [EMAIL]?"
    );
    for (allow, cause) in [(" ", "`allow` lists"), ("*@example.com", "no wildcards")] {
        let body = json!({"text": "", "guardrails": [{"kind": "pii", "allow": [allow]}]});
        client.post("/v1/guard", body).await.refused(400, cause);
    }
}

#[tokio::test]
#[cfg_attr(
    missing = "provider-replies",
    ignore = "needs `provider-replies` in WHORL_TEST_DATA"
)]
async fn in_real_providers_replies_all_the_text_is_read_and_nothing_else() {
    let folder = whorl_e2e::test_data("provider-replies");
    let recordings = folder.clone();
    let provider = Provider::start(move |_, request| {
        let content = &request.body["messages"][0]["content"];
        let file = content.as_str().or(content[0]["text"].as_str()).unwrap();
        Script::stream([std::fs::read_to_string(recordings.join(file)).unwrap()])
    })
    .await;
    // Most of the protocols' own words have this letter too.
    let every_s =
        json!({"kind": "regex", "pattern": "s", "action": "redact", "stages": ["output"]});
    let (app, guarded) = app_for(&provider, json!({"guardrails": [every_s]})).await;
    let unguarded = app.tenant("unguarded", json!({})).await;

    let manifest = whorl_e2e::models::json_lines(folder.join("manifest.jsonl"));
    for file in manifest
        .iter()
        .filter(|entry| entry["status"] == 200)
        .map(|entry| entry["file"].as_str().unwrap())
    {
        let model = if file.starts_with("anthropic/") {
            "messages"
        } else {
            "chat"
        };
        for protocol in PROTOCOLS {
            let options = json!({"model": model, "stream": file.ends_with(".sse")});
            let plain = gather(
                protocol,
                &say(&unguarded, protocol, file, options.clone()).await.text,
            );
            let reply = say(&guarded, protocol, file, options).await;
            let read = gather(protocol, &reply.text);
            if plain.failed {
                assert!(read.failed, "{file} to {protocol}");
                continue;
            }
            let redact = |text: &str| text.replace('s', "[REDACTED]");
            let names = |it: &Gathered| {
                it.calls
                    .iter()
                    .map(|(_, name, _)| name.clone())
                    .collect::<Vec<_>>()
            };
            assert_eq!(
                (names(&read), read.total_tokens),
                (names(&plain), plain.total_tokens),
                "{file} to {protocol}"
            );
            assert_eq!(
                (read.text, read.reasoning),
                (redact(&plain.text), redact(&plain.reasoning)),
                "{file}"
            );
        }
    }
}
