//! Text, tools and signed reasoning in every direction.

use serde_json::{Value, json};
use whorl_e2e::actor::{self, Block, GREETING, SIGNATURE, THOUGHT};
use whorl_e2e::gather::gather;
use whorl_e2e::{Provider, Script, scripts};

use super::*;
use crate::support::{column, stored_bytes};

#[tokio::test]
async fn text_usage_model_and_cost_arrive_in_every_direction() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({"limits": {"daily_tokens": 100_000}})).await;
    for (protocol, model, stream) in directions() {
        let reply = say(
            &client,
            protocol,
            "Hi",
            json!({"model": model, "stream": stream}),
        )
        .await;
        let read = gather(protocol, &reply.text);
        assert_eq!(
            (read.text.as_str(), read.total_tokens),
            (GREETING, Some(47)),
            "{protocol} to {model}: {}",
            reply.text
        );
        assert_eq!(reply.header("x-whorl-model"), Some(model));
        // 40 tokens at $1 and 7 at $2 a million.
        if stream {
            let notes: Vec<_> = reply
                .events()
                .into_iter()
                .filter_map(|(_, data)| data.get("whorl").cloned())
                .collect();
            assert_eq!(notes, [json!({"model": model, "cost_usd": "0.000054"})]);
        } else {
            assert_eq!(reply.header("x-whorl-cost-usd"), Some("0.000054"));
        }
        let trace = client
            .get(&format!(
                "/v1/traces/{}",
                reply.header("x-whorl-trace-id").unwrap()
            ))
            .await
            .ok();
        assert_eq!(
            (&trace["route"], &trace["usage"]["total_tokens"]),
            (&json!(route(protocol)), &json!(47))
        );
    }
    assert_eq!(client.tokens_today().await, 18 * 47);
}

#[tokio::test]
async fn reasoning_and_parallel_tool_calls_arrive_in_every_direction() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let expected = [("call_1", "Oslo"), ("call_2", "Rome")]
        .map(|(id, city)| (id.to_owned(), "weather".to_owned(), json!({"city": city})));
    for (protocol, model, stream) in directions() {
        let reply = say(
            &client,
            protocol,
            "Weather?",
            json!({"model": model, "stream": stream, "tools": weather_tools(protocol)}),
        )
        .await;
        let read = gather(protocol, &reply.text);
        assert_eq!(
            (read.reasoning.as_str(), read.text.as_str()),
            (THOUGHT, "Checking."),
            "{protocol} to {model}: {}",
            reply.text
        );
        assert_eq!(read.calls, expected, "{protocol} to {model}");
    }
}

#[tokio::test]
async fn anthropics_blocks_one_and_two_are_an_openai_clients_calls_zero_and_one_in_wire_order() {
    let call = |id| Block::Call {
        id,
        name: "f".into(),
        arguments: json!({"a": 1}),
    };
    let provider = Provider::start(move |_, request| {
        actor::reply(request, &[Block::Text("Hi".into()), call("x"), call("y")])
    })
    .await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let events = say(
        &client,
        "chat",
        "Go",
        json!({"model": "messages", "stream": true}),
    )
    .await
    .events();
    let deltas = events
        .iter()
        .filter_map(|(_, chunk)| chunk.pointer("/choices/0/delta/tool_calls/0"));
    let deltas: Value = deltas
        .map(|call| json!([call["index"], call["id"], call["function"]["arguments"]]))
        .collect();
    let expected = json!([
        [0, "x", ""],
        [0, null, "{\"a\":"],
        [0, null, "1}"],
        [1, "y", ""],
        [1, null, "{\"a\":"],
        [1, null, "1}"]
    ]);
    assert_eq!(deltas, expected);
    assert_eq!(events.last().unwrap().1, "[DONE]");
}

#[tokio::test]
async fn a_replayed_turn_gives_anthropic_the_same_blocks_in_order_and_both_results_in_one_turn() {
    let call = |id| Block::Call {
        id,
        name: "weather".into(),
        arguments: json!({"city": "Oslo"}),
    };
    let blocks = [
        Block::Thinking("private thought"),
        call("toolu_first"),
        Block::Redacted("opaque"),
        call("toolu_second"),
    ];
    let provider = Provider::start(move |_, request| actor::reply(request, &blocks)).await;
    let (app, client) = app_for(&provider, json!({})).await;
    let stranger = app.tenant("stranger", json!({})).await;
    let options = json!({"model": "messages", "tools": weather_tools("chat")});
    let returned =
        say(&client, "chat", "Go", options.clone()).await.ok()["choices"][0]["message"].take();
    let rebuilt =
        json!({"role": "assistant", "content": null, "tool_calls": returned["tool_calls"]});

    let tool_use =
        |id| json!({"type": "tool_use", "id": id, "name": "weather", "input": {"city": "Oslo"}});
    let thinking =
        json!({"type": "thinking", "thinking": "private thought", "signature": SIGNATURE});
    let whole = json!([thinking, tool_use("toolu_first"), {"type": "redacted_thinking", "data": "opaque"}, tool_use("toolu_second")]);
    let bare = json!([tool_use("toolu_first"), tool_use("toolu_second")]);
    // Whorl keeps the reasoning for the tenant that it was written for, and for no other.
    let other = app.tenant("other", json!({})).await;
    for (client, turn, expected) in [
        (&stranger, &returned, &whole),
        (&client, &rebuilt, &whole),
        (&other, &rebuilt, &bare),
    ] {
        let result = |id| json!({"role": "tool", "tool_call_id": id, "content": "fine"});
        let messages = json!([{"role": "user", "content": "Go"}, turn, result("toolu_first"), result("toolu_second")]);
        client
            .post(
                &route("chat"),
                actor::merged(&options, json!({"messages": messages})),
            )
            .await
            .ok();
        let sent = last_sent(&provider)["messages"].take();
        assert_eq!(column(&sent, "role"), json!(["user", "assistant", "user"]));
        assert_eq!(&sent[1]["content"], expected);
        assert_eq!(
            column(&sent[2]["content"], "tool_use_id"),
            json!(["toolu_first", "toolu_second"])
        );
    }
    assert!(!stored_bytes(&app).contains("whorl1.") && !stored_bytes(&app).contains("toolu_first"));
}

#[tokio::test]
async fn a_stream_cut_at_every_byte_reads_the_same_in_every_direction_with_lf_and_crlf() {
    let provider = Provider::start(|number, request| {
        let frames = actor::act(request)
            .steps
            .into_iter()
            .filter_map(|step| match step {
                whorl_e2e::provider::Step::Send(bytes) => String::from_utf8(bytes.into()).ok(),
                _ => None,
            });
        let whole = frames
            .collect::<String>()
            .replace('\n', ["\n", "\r\n"][number % 2]);
        Script::stream(whole.bytes().map(|byte| vec![byte]))
    })
    .await;
    let (_app, client) = app_for(&provider, json!({})).await;
    for (protocol, model, _) in directions() {
        let read = gather(
            protocol,
            &say(
                &client,
                protocol,
                "Hi",
                json!({"model": model, "stream": true}),
            )
            .await
            .text,
        );
        assert_eq!(
            (read.text.as_str(), read.total_tokens),
            (GREETING, Some(47)),
            "{protocol} to {model}"
        );
    }
}

#[tokio::test]
async fn cached_tokens_are_priced_at_their_own_rates() {
    let anthropic =
        json!({"input_tokens": 100, "cache_creation_input_tokens": 10_000, "output_tokens": 1});
    let openai = json!({
        "prompt_tokens": 10_000,
        "completion_tokens": 100,
        "total_tokens": 10_100,
        "prompt_tokens_details": {"cached_tokens": 8000},
    });
    let openai = json!({"choices": [{"index": 0, "message": {"content": "x"}, "finish_reason": "stop"}], "usage": openai});
    for (kind, script, price, usd, tokens) in [
        (
            "anthropic",
            Script::stream([
                scripts::anthropic_start(anthropic),
                scripts::anthropic_end("end_turn", 200),
            ]),
            "input = 3, cache_write = 3.75, output = 15",
            "0.0408",
            10_300,
        ),
        (
            "openai_compat",
            Script::json(200, openai),
            "input = 2, cache_read = 0.20, output = 8",
            "0.0064",
            10_100,
        ),
    ] {
        let provider = Provider::always(script).await;
        let app = App::start(
            &provider
                .config(kind)
                .replace("input = 1.0, output = 2.0", price),
        )
        .await;
        for protocol in PROTOCOLS {
            let client = app.tenant(protocol, json!({})).await;
            let reply = say(&client, protocol, "Hi", json!({})).await;
            assert_eq!(
                (
                    reply.header("x-whorl-cost-usd"),
                    gather(protocol, &reply.text).total_tokens
                ),
                (Some(usd), Some(tokens))
            );
            assert_eq!(client.get("/v1/usage").await.ok()["day"]["usd"], usd);
        }
    }
}

#[tokio::test]
async fn what_has_no_equivalent_is_refused_before_any_call_and_a_hint_is_left_out_with_a_warning() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    say(
        &client,
        "chat",
        "Hi",
        json!({"model": "messages", "seed": 7}),
    )
    .await
    .refused(400, "`seed` has no equivalent");
    say(
        &client,
        "responses",
        "Hi",
        json!({"conversation": "conv_1"}),
    )
    .await
    .refused(400, "`conversation`");
    say(&client, "chat", "Hi", json!({"model": "unlisted"}))
        .await
        .refused(400, "`unlisted`");
    assert_eq!(provider.calls(), 0);

    let reply = say(
        &client,
        "chat",
        "Hi",
        json!({"model": "messages", "prompt_cache_key": "k", "max_tokens": 9000}),
    )
    .await;
    let warnings: Vec<_> = reply
        .headers
        .get_all("x-whorl-warning")
        .iter()
        .map(|value| value.to_str().unwrap())
        .collect();
    assert!(
        warnings[0].contains("prompt_cache_key")
            && warnings[1].contains("lowered from 9000 to 4096"),
        "{warnings:?}"
    );
}

#[tokio::test]
async fn tokens_are_counted_by_anthropic_for_free_and_estimated_elsewhere() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({"limits": {"daily_tokens": 0}})).await;
    let count = async |model| {
        client
            .post(
                "/v1/messages/count_tokens",
                json!({"model": model, "messages": [{"role": "user", "content": "word ".repeat(100)}]}),
            )
            .await
    };
    assert_eq!(count("messages").await.ok(), json!({"input_tokens": 12}));
    assert_eq!(last_sent(&provider).get("max_tokens"), None);
    let estimated = count("chat").await;
    assert!((100..=500).contains(&estimated.ok()["input_tokens"].as_u64().unwrap()));
    assert!(
        estimated
            .header("x-whorl-warning")
            .unwrap()
            .contains("estimate")
    );
    assert_eq!((provider.calls(), client.tokens_today().await), (1, 0));
}
