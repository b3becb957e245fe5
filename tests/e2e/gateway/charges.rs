//! All that a provider bills for is charged, whether or not the client waits for it.

use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use whorl_e2e::actor::Block;
use whorl_e2e::provider::Step;
use whorl_e2e::{Script, eventually, scripts};

use super::*;
use crate::support::{UsageRow, usage_rows};

/// Longer than Whorl takes to notice that a client has left, and to give up on a reply that it can
/// estimate.
const LONG_PAUSE: Step = Step::Pause(Duration::from_secs(11));

fn with_part(part: Value) -> Value {
    json!({"messages": [{"role": "user", "content": [part]}]})
}

fn pdf() -> Value {
    with_part(json!({"type": "file", "file": {"file_data": "data:application/pdf;base64,AAAA"}}))
}

/// The one model `small` at $1 in and $2 out, with further prices and settings.
async fn priced(provider: &Provider, kind: &str, prices: &str, settings: &str) -> App {
    App::start(
        &(provider
            .config(kind)
            .replace("output = 2.0", &format!("output = 2.0{prices}"))
            + settings),
    )
    .await
}

async fn rows(app: &App, count: usize) -> Vec<UsageRow> {
    eventually("all are settled", async || {
        Some(usage_rows(app).await).filter(|rows| rows.len() == count)
    })
    .await
}

async fn leave(client: &Client, more: Value) {
    client
        .leave_at(
            &route("chat"),
            request("chat", "Hi", merged(&more, json!({"stream": true}))),
            "Yes",
        )
        .await;
}

/// A chat stream that does something else between its answer and its end.
fn answer_then(step: Step, usage: (u64, u64)) -> Script {
    Script::stream(scripts::openai(&["Yes"], usage)).after(scripts::PREAMBLE + 1, step)
}

fn chat_reply(usage: Value) -> Script {
    Script::json(
        200,
        json!({"choices": [{"message": {"content": "Yes"}, "finish_reason": "stop"}], "usage": usage}),
    )
}

fn response(more: Value) -> Script {
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    Script::json(
        200,
        merged(
            &json!({"status": "completed", "output": [], "usage": usage}),
            more,
        ),
    )
}

fn cost(reply: &Reply) -> &str {
    reply
        .header("x-whorl-cost-usd")
        .unwrap_or_else(|| panic!("{reply:?}"))
}

#[tokio::test]
async fn a_client_that_leaves_before_the_usage_pays_the_count_of_hidden_reasoning_and_of_media() {
    let provider = Provider::always(answer_then(LONG_PAUSE, (800_000, 39_000))).await;
    let app = priced(&provider, "openai", "", "").await;
    let client = app.tenant("acme", json!({})).await;
    let image =
        with_part(json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}));
    let unseen = [
        json!({"reasoning_effort": "high"}),
        pdf(),
        image,
        json!({"web_search_options": {}}),
    ];
    join_all(unseen.map(|more| leave(&client, more))).await;
    for row in rows(&app, 4).await {
        assert_eq!(
            (row.outcome.as_str(), row.input, row.output),
            ("abandoned", 800_000, 39_000)
        );
    }
}

#[tokio::test]
async fn a_model_that_is_not_known_to_reason_is_read_on_if_it_was_slow_to_begin() {
    let slow = answer_then(LONG_PAUSE, (40, 3900)).after(0, Step::Pause(Duration::from_secs(4)));
    let provider = Provider::always(slow).await;
    let app = priced(&provider, "openai_compat", "", "").await;
    leave(&app.tenant("acme", json!({})).await, json!({})).await;
    assert_eq!(
        rows(&app, 1).await,
        [UsageRow {
            outcome: "abandoned".into(),
            input: 40,
            output: 3900,
            estimated: false
        }]
    );
}

#[tokio::test]
async fn reasoning_that_a_stream_announces_is_read_on_in_every_protocol() {
    let provider = Provider::start(|_, request| {
        let script = actor::reply(
            request,
            &[Block::Thinking("In short."), Block::Text("Yes".into())],
        );
        script.clone().after(script.find("Yes") + 1, LONG_PAUSE)
    })
    .await;
    let (app, client) = app_for(&provider, json!({})).await;
    join_all(PROTOCOLS.map(|model| leave(&client, json!({"model": model})))).await;
    for row in rows(&app, 3).await {
        assert_eq!(
            row,
            UsageRow {
                outcome: "abandoned".into(),
                input: 40,
                output: 7,
                estimated: false
            }
        );
    }
}

#[tokio::test]
async fn unseen_work_whose_count_never_comes_costs_its_reservation() {
    for ending in [Step::Reset, Step::Hold] {
        let provider = Provider::always(answer_then(ending, (1, 1))).await;
        let app = App::start(&format!(
            "timeout_seconds = 2\n{}context_tokens = 500_000",
            provider.config("openai")
        ))
        .await;
        let client = app.tenant("acme", json!({})).await;
        leave(&client, pdf()).await;
        let row = rows(&app, 1).await.remove(0);
        assert_eq!((row.input, row.output, row.estimated), (500_000, 100, true));
        assert_eq!(client.get("/v1/usage").await.ok()["day"]["usd"], "0.5002");
    }
}

#[tokio::test]
async fn a_whole_reply_that_times_out_costs_all_that_it_could_have_written() {
    let provider = Provider::always(chat_reply(json!({})).after(0, Step::Hold)).await;
    let app = App::start(&format!(
        "timeout_seconds = 1\n{}",
        provider.config("openai")
    ))
    .await;
    say(
        &app.tenant("acme", json!({})).await,
        "chat",
        "Hi",
        json!({"max_tokens": 3000}),
    )
    .await
    .refused(504, "nothing");
    assert_eq!(rows(&app, 1).await[0].output, 3000);
}

#[tokio::test]
async fn every_iteration_is_charged_once() {
    let step =
        |kind, input, output| json!({"type": kind, "input_tokens": input, "output_tokens": output});
    let iterations = [
        step("compaction", 180_000, 3500),
        step("message", 23_000, 1000),
    ];
    let usage = json!({"input_tokens": 23_000, "output_tokens": 1000, "iterations": iterations});
    let end =
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage});
    let provider = Provider::in_turn([
        Script::json(
            200,
            json!({"content": [], "stop_reason": "end_turn", "usage": usage}),
        ),
        Script::stream([
            scripts::anthropic_start(json!({"input_tokens": 9, "output_tokens": 1})),
            scripts::typed(end),
        ]),
    ])
    .await;
    let app = priced(&provider, "anthropic", "", "").await;
    let client = app.tenant("acme", json!({})).await;
    // 203,000 × $1 + 4,500 × $2, per million.
    assert_eq!(
        cost(&say(&client, "messages", "Hi", json!({})).await),
        "0.212"
    );
    say(&client, "messages", "Hi", json!({"stream": true})).await;
    assert_eq!(client.tokens_today().await, 2 * 207_500);
}

#[tokio::test]
async fn searches_are_charged_as_the_provider_counts_them_and_opening_a_page_is_none() {
    let calls = [
        "search",
        "open_page",
        "open_page",
        "find_in_page",
        "open_page",
    ]
    .map(|action| json!({"type": "web_search_call", "action": {"type": action}}));
    let provider = Provider::in_turn([
        response(json!({"output": calls})),
        response(json!({"output": calls, "tool_usage": {"web_search": {"num_requests": 3}}})),
        chat_reply(json!({"prompt_tokens": 100, "completion_tokens": 10})),
    ])
    .await;
    let app = priced(&provider, "openai", ", web_search = 10", "").await;
    let client = app.tenant("acme", json!({})).await;
    // The tokens cost $0.00012, and a search a cent.
    for expected in ["0.01012", "0.03012"] {
        assert_eq!(
            cost(
                &say(
                    &client,
                    "responses",
                    "Hi",
                    json!({"tools": [{"type": "web_search"}]})
                )
                .await
            ),
            expected
        );
    }
    assert_eq!(
        cost(&say(&client, "chat", "Hi", json!({"web_search_options": {}})).await),
        "0.01012"
    );
}

#[tokio::test]
async fn audio_images_and_a_tools_fee_have_their_own_prices() {
    let provider = Provider::in_turn([
        chat_reply(json!({
            "prompt_tokens": 100,
            "completion_tokens": 50,
            "prompt_tokens_details": {"audio_tokens": 80},
            "completion_tokens_details": {"audio_tokens": 40},
        })),
        response(
            json!({"tool_usage": {"image_gen": {"input_tokens": 200, "output_tokens": 4000}}}),
        ),
        response(json!({})),
    ])
    .await;
    let prices = ", audio_input = 30, audio_output = 60, image_input = 10, image_output = 40, fees.code_interpreter = 0.03";
    let app = priced(&provider, "openai", prices, "allowance_tokens = 10_000").await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_usd": 1}}))
        .await;
    // 20 × $1 + 80 × $30 + 10 × $2 + 40 × $60, per million.
    assert_eq!(
        cost(
            &say(
                &client,
                "chat",
                "Hi",
                json!({"modalities": ["text", "audio"]})
            )
            .await
        ),
        "0.00484"
    );
    // $0.00012 of text, and 200 × $10 + 4,000 × $40, per million.
    let drawing = json!({"tools": [{"type": "image_generation"}]});
    assert_eq!(
        cost(&say(&client, "responses", "Hi", drawing.clone()).await),
        "0.16212"
    );
    let running = json!({"tools": [{"type": "code_interpreter", "container": {"type": "auto"}}]});
    assert_eq!(
        cost(&say(&client, "responses", "Hi", running).await),
        "0.03012"
    );
    assert_eq!(client.tokens_today().await, 150 + 4310 + 110);

    // Each would fit at the price of text.
    let poor = app
        .tenant("poor", json!({"limits": {"daily_usd": 0.1}}))
        .await;
    say(&poor, "responses", "Hi", drawing)
        .await
        .refused(429, "needs up to");
    say(
        &poor,
        "chat",
        "Hi",
        json!({"modalities": ["audio"], "max_tokens": 4000}),
    )
    .await
    .refused(429, "needs up to");
}

#[tokio::test]
async fn work_that_has_no_price_is_refused_under_a_usd_cap_and_flagged_elsewhere() {
    let provider = acting().await;
    let app = priced(&provider, "openai", "", "allowance_tokens = 10_000").await;
    let (capped, free) = (
        app.tenant("capped", json!({"limits": {"monthly_usd": 100}}))
            .await,
        app.tenant("free", json!({})).await,
    );
    let tool = |kind| json!({"tools": [{"type": kind}]});
    for (protocol, more, key) in [
        (
            "chat",
            with_part(json!({"type": "input_audio", "input_audio": {"data": "AAAA"}})),
            "`audio_input`",
        ),
        (
            "chat",
            json!({"modalities": ["audio"], "audio": {"voice": "ash"}}),
            "`audio_output`",
        ),
        ("chat", json!({"web_search_options": {}}), "`web_search`"),
        ("responses", tool("web_search"), "`web_search`"),
        ("responses", tool("image_generation"), "`image_output`"),
        (
            "responses",
            tool("code_interpreter"),
            "`fees.code_interpreter`",
        ),
    ] {
        say(&capped, protocol, "Hi", more.clone())
            .await
            .refused(400, &format!("no price for {key}"));
        assert!(
            say(&free, protocol, "Hi", more)
                .await
                .header("x-whorl-warning")
                .unwrap()
                .contains(key)
        );
    }
    assert_eq!(provider.calls(), 6);
}

#[tokio::test]
async fn an_account_whose_default_tier_is_dearer_cannot_pass_the_cap() {
    let provider = Provider::start(|_, request| {
        let tier = request.body["service_tier"].as_str().unwrap_or("priority");
        response(
            json!({"service_tier": tier, "usage": {"input_tokens": 10, "output_tokens": 4000}}),
        )
    })
    .await;
    let (limits, long) = (
        json!({"limits": {"daily_usd": 0.01}}),
        json!({"max_output_tokens": 4000}),
    );
    let app = priced(&provider, "openai", ", tiers.priority = 2", "").await;
    let client = app.tenant("acme", limits.clone()).await;
    say(&client, "responses", "Hi", long.clone())
        .await
        .refused(429, "needs up to");
    assert_eq!(
        cost(
            &say(
                &client,
                "responses",
                "Hi",
                merged(&long, json!({"service_tier": "default"}))
            )
            .await
        ),
        "0.00801"
    );

    // With no price for a dearer tier, Whorl asks for the ordinary one.
    let app = priced(&provider, "openai", "", "").await;
    say(&app.tenant("acme", limits).await, "responses", "Hi", long)
        .await
        .ok();
    assert_eq!(last_sent(&provider)["service_tier"], "default");
}
