//! What reaches the client.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use whorl_e2e::provider::Step;
use whorl_e2e::{eventually, scripts};

use super::*;

fn call(arguments: Value) -> Block {
    Block::Call {
        id: "call_1",
        name: "weather".into(),
        arguments,
    }
}

#[tokio::test]
async fn a_banned_word_that_arrives_in_pieces_never_reaches_the_client() {
    let provider = writing(|request| match request.body.to_string() {
        asked if asked.contains("in reasoning") => {
            vec![Block::Thinking("A bluefinch."), Block::Text("Fine.".into())]
        }
        asked if asked.contains("in arguments") => vec![call(json!({"city": "x\nBlueFinch"}))],
        _ => vec![Block::Text("It is a bluefinch".into())],
    })
    .await;
    let (_app, client) = app_for(&provider, banning("block")).await;
    for (protocol, model, stream) in directions() {
        for place in ["in text", "in reasoning", "in arguments"] {
            let reply = say(
                &client,
                protocol,
                place,
                json!({"model": model, "stream": stream}),
            )
            .await;
            assert_blocked(&reply, "output");
            let seen = format!("{:?}{}", gather(protocol, &reply.text), reply.text).to_lowercase();
            assert!(
                !seen.contains("blue"),
                "{protocol} from {model}, {place}: {seen}"
            );
        }
    }
}

#[tokio::test]
async fn redaction_leaves_a_well_formed_reply_with_its_last_word() {
    let text = Block::Text("A bluefinch is blue".into());
    let blocks = vec![
        Block::Thinking("Say bluefinch"),
        text,
        call(json!({"city": "Bluefinch"})),
    ];
    let provider = writing(move |_| blocks.clone()).await;
    let (_app, client) = app_for(&provider, banning("redact")).await;
    for (protocol, model, stream) in directions() {
        let reply = say(
            &client,
            protocol,
            "Hi",
            json!({"model": model, "stream": stream}),
        )
        .await;
        let expected = Gathered {
            text: "A [REDACTED] is blue".into(),
            reasoning: "Say [REDACTED]".into(),
            calls: vec![(
                "call_1".into(),
                "weather".into(),
                json!({"city": "[REDACTED]"}),
            )],
            total_tokens: Some(47),
            ..Gathered::default()
        };
        assert_eq!(
            gather(protocol, &reply.text),
            expected,
            "{protocol} from {model}: {}",
            reply.text
        );
        for seal in reply.text.split("whorl1.").skip(1) {
            let sealed = BASE64_URL_SAFE_NO_PAD
                .decode(seal.split('"').next().unwrap())
                .unwrap();
            assert!(
                !String::from_utf8(sealed).unwrap().contains("finch"),
                "{protocol} from {model}, {stream}"
            );
        }
        if protocol == "responses" && stream {
            let numbers: Vec<_> = reply
                .events()
                .iter()
                .map(|(_, event)| event["sequence_number"].clone())
                .collect();
            assert_eq!(numbers, (0..numbers.len()).collect::<Vec<_>>());
        }
    }
}

#[tokio::test]
async fn text_flows_while_the_provider_writes_and_a_block_hangs_up_on_it() {
    let held = |parts| {
        Script::stream(scripts::openai(parts, (40, 7))).after(scripts::PREAMBLE + 1, Step::Hold)
    };
    let provider = Provider::in_turn([
        held(&["The sky is blue", "."]),
        held(&["A bluefinch sings", "."]),
    ])
    .await;
    let (app, client) = app_for(&provider, banning("block")).await;
    let body = request("chat", "Hi", json!({"stream": true}));
    client
        .leave_at(&route("chat"), body.clone(), "\"The sky is \"")
        .await;
    assert_blocked(&client.post(&route("chat"), body).await, "output");
    eventually("both calls have ended", async || {
        (provider.open_replies() == 0).then_some(())
    })
    .await;
    eventually("both are charged", async || {
        (usage_rows(&app).await.len() == 2).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_cached_reply_is_checked_again_and_tokens_are_not_given_out() {
    let provider = answering("A bluefinch.").await;
    let (app, client) = app_for(&provider, json!({"cache": {"exact": true}})).await;
    say(&client, "chat", "Hi", json!({})).await.ok();
    app.admin
        .patch("/v1/admin/tenants/acme", banning("redact"))
        .await
        .ok();
    let reply = say(&client, "chat", "Hi", json!({})).await;
    assert_eq!(
        (gather("chat", &reply.text).text.as_str(), provider.calls()),
        ("A [REDACTED].", 1)
    );
    say(&client, "chat", "Hi", json!({"logprobs": true}))
        .await
        .refused(400, "logprobs");
}

#[tokio::test]
async fn instructions_that_name_a_banned_word_are_not_echoed() {
    let provider = answering("Fine.").await;
    let settings = json!({"guardrails": [{"kind": "blocklist", "terms": ["bluefinch"], "stages": ["output"]}]});
    let (_app, client) = app_for(&provider, settings).await;
    for stream in [false, true] {
        let reply = say(
            &client,
            "responses",
            "Hi",
            json!({"instructions": "Never say bluefinch.", "stream": stream}),
        )
        .await;
        assert!(
            gather("responses", &reply.text).text == "Fine." && !reply.text.contains("bluefinch"),
            "{}",
            reply.text
        );
    }
}
