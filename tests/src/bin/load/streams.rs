//! Many streams at once, which their provider or their client keeps waiting.

use std::time::{Duration, Instant};

use futures::future::join_all;
use http::Method;
use serde_json::json;
use tokio::time::sleep;
use whorl_e2e::instant::{CHAT, SENTENCE, TOKENS_A_CALL, USAGE, chat};
use whorl_e2e::provider::Step;
use whorl_e2e::{App, Client, Launch, Provider, Script, eventually, scripts};

use crate::books::{TENANT, settled_and_open};

const STREAMS: usize = 2000;
/// In a burst Spin makes an instance for each request.
const MAPS_OF_AN_INSTANCE: usize = 50;

/// The breaker stays closed, so that every call meets the provider.
async fn serve(
    provider: &Provider,
    runtime: &str,
    timeout_seconds: u32,
    at_once: usize,
) -> (App, Client) {
    let config = format!(
        "timeout_seconds = {timeout_seconds}\nmax_output_tokens = 1_000_000\nbreaker.failures = 1000\n{}",
        provider.config("openai_compat")
    );
    let app = Launch::new(&config).runtime(runtime).start().await;
    let limits = json!({"daily_tokens": 1_000_000_000, "concurrent_requests": at_once});
    let client = app.tenant(TENANT, json!({"limits": limits})).await;
    (app, client)
}

pub async fn held_open(runtime: &str) -> String {
    let steadily = hold_all(runtime, Duration::from_millis(10)).await;
    let most_maps: usize = std::fs::read_to_string("/proc/sys/vm/max_map_count")
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    let burst = if runtime == "spin" && most_maps < STREAMS * MAPS_OF_AN_INSTANCE {
        format!("not tried, since `vm.max_map_count` is {most_maps}")
    } else {
        format!("{:.0} MiB", hold_all(runtime, Duration::ZERO).await)
    };
    format!(
        "{STREAMS} open at once, all whole and charged. At 100 a second: {steadily:.0} MiB. In one burst: {burst}"
    )
}

/// Gives the MiB that the app holds while all streams are open.
async fn hold_all(runtime: &str, gap: Duration) -> f64 {
    let script = Script::stream(scripts::openai(&["Thirty ", "days."], USAGE));
    let provider = Provider::always(script.clone().after(script.find("days"), Step::Hold)).await;
    let (app, client) = serve(&provider, runtime, 120, STREAMS).await;
    let hold = async {
        eventually("all streams are open", async || {
            (provider.open_replies() == STREAMS).then_some(())
        })
        .await;
        sleep(Duration::from_secs(5)).await;
        let mib = app.process.proportional_mib();
        provider.release();
        mib
    };
    let streams = join_all((0..STREAMS as u32).map(async |earlier| {
        sleep(gap * earlier).await;
        let reply = client.post(CHAT, chat(1, true)).await;
        assert!(
            reply.text.contains("days.") && reply.text.ends_with("[DONE]\n\n"),
            "{}",
            reply.text
        );
    }));
    let (mib, _) = tokio::join!(hold, streams);
    assert_eq!(client.tokens_today().await, STREAMS as u64 * TOKENS_A_CALL);
    mib
}

pub async fn from_bad_providers(runtime: &str) -> String {
    const CALLS: usize = 100;
    let word = || Step::Send(scripts::openai_chunk(json!({"content": SENTENCE}), None).into());
    let trickle = (0..1000).flat_map(|_| [word(), Step::Pause(Duration::from_millis(500))]);
    let mut reports = Vec::new();
    for (habit, steps, error) in [
        ("hangs", vec![word(), Step::Hold], "sent nothing for 2 s"),
        ("trickles", trickle.collect(), "had not ended after 20 s"),
        (
            "never ends",
            vec![word(); 20_000],
            "far past the output limit",
        ),
    ] {
        let provider = Provider::always(Script {
            steps,
            ..Script::stream([""])
        })
        .await;
        let ((app, client), began) = (serve(&provider, runtime, 2, CALLS).await, Instant::now());
        for reply in join_all((0..CALLS).map(|_| client.post(CHAT, chat(1, true)))).await {
            assert!(
                reply.text.contains(error),
                "{:.300}",
                reply.text.rsplit("data: ").next().unwrap()
            );
        }
        reports.push(format!("{habit} in {:.0} s", began.elapsed().as_secs_f64()));
        eventually("the provider is hung up on", async || {
            (provider.open_replies() == 0).then_some(())
        })
        .await;
        assert_eq!(settled_and_open(&app).await, (provider.calls() as u64, 0));
    }
    format!(
        "{CALLS} calls at once ended with an error and were settled, for a provider that {}",
        reports.join(", ")
    )
}

pub async fn never_read(runtime: &str) -> String {
    const CLIENTS: usize = 20;
    let page = SENTENCE.repeat(1000);
    let provider = Provider::always(Script::stream(scripts::openai(
        &[page.as_str(); 800],
        USAGE,
    )))
    .await;
    let (app, client) = serve(&provider, runtime, 5, CLIENTS).await;
    let mut body = chat(1, true);
    body["max_tokens"] = 1_000_000.into();
    let began = Instant::now();
    let unread =
        join_all((0..CLIENTS).map(|_| client.open(Method::POST, CHAT, body.to_string()))).await;
    eventually("the calls are settled", async || {
        (settled_and_open(&app).await == (CLIENTS as u64, 0)).then_some(())
    })
    .await;
    let (settled_after, mib) = (began.elapsed().as_secs(), app.process.proportional_mib());
    client
        .get("/v1/usage")
        .await
        .refused(429, "concurrent_requests");
    // Not 30 s, when the app closes an idle connection just as the client takes it up again.
    sleep(Duration::from_secs(25)).await;
    eventually("a slot is free", async || {
        (client.get("/v1/usage").await.status == 200).then_some(())
    })
    .await;
    let dropped_after = began.elapsed().as_secs();
    sleep(Duration::from_secs(20)).await;
    for late in unread {
        assert!(
            late.bytes().await.is_err(),
            "a stream that was cut short ended as if it were whole"
        );
    }
    format!(
        "{CLIENTS} clients that never read 29 MB each took {mib:.0} MiB, were charged after {settled_after} s, \
         and lost their slots after {dropped_after} s"
    )
}
