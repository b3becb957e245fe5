//! The accuracy and speed of the claim checkers, through `POST /v1/verify`.
//!
//! Arguments choose among `lexical` and `nli`. With `tuning`, it measures the splits that may be
//! tuned on.

use std::time::Instant;

use serde_json::{Value, json};
use whorl_e2e::models::{self, json_lines};
use whorl_e2e::{App, Client, benchmark_data};

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Some(data) = benchmark_data("verification") else {
        return;
    };
    let has = |word: &str| std::env::args().any(|argument| argument == word);
    let (_server, real) = models::serve().await;
    let app = App::start(&format!("answers.nli_model = \"real\"\n{real}")).await;
    let client = app.tenant("measured", json!({})).await;
    let cases = |name: &str, splits: [&str; 2]| {
        let all = json_lines(data.join(format!("{name}.jsonl"))).into_iter();
        all.filter(|case| case["split"] == splits[usize::from(has("tuning"))])
            .collect::<Vec<_>>()
    };
    let (scifact, expertqa) = (
        cases("scifact", ["dev", "train"]),
        cases("expertqa", ["test", "val"]),
    );

    println!(
        "| Checker | Set | Claims | Balanced accuracy | Unsupported called supported | Sent to a model |\n|---|---|---|---|---|---|"
    );
    if has("lexical") || !has("nli") {
        measure(&client, "lexical", false, "SciFact", &scifact).await;
        measure(&client, "lexical", false, "ExpertQA", &expertqa).await;
    }
    if has("nli") || !has("lexical") {
        for cascade in [false, true] {
            measure(&client, "nli", cascade, "SciFact", &scifact).await;
        }
    }
    time(&client, &scifact).await;
}

async fn measure(client: &Client, checker: &str, cascade: bool, set: &str, cases: &[Value]) {
    // By whether it is supported, then by whether it is called so.
    let (mut counts, mut sent) = ([[0.0; 2]; 2], 0.0);
    for case in cases {
        let body = json!({"claims": [case["claim"]], "evidence": case["evidence"], "checker": checker, "cascade": cascade});
        let claim = client.post("/v1/verify", body).await.ok()["claims"][0].take();
        assert_eq!(claim["checker_failed"], false);
        counts[usize::from(case["label"] == "supported")]
            [usize::from(claim["verdict"] == "supported")] += 1.0;
        sent += f64::from(claim["checker"] != "lexical");
    }
    let [wrongly, rightly] = counts.map(|[no, yes]| 100.0 * yes / (no + yes));
    let (name, sent) = (
        if cascade {
            "the same, in a cascade".into()
        } else {
            format!("`{checker}`")
        },
        100.0 * sent / cases.len() as f64,
    );
    println!(
        "| {name} | {set} | {} | {:.1} | {wrongly:.0}% | {sent:.0}% |",
        cases.len(),
        (rightly + 100.0 - wrongly) / 2.0
    );
}

/// The whole request, so HTTP and reading the evidence are in it.
async fn time(client: &Client, cases: &[Value]) {
    let median_ms = async |claims: usize, passages: usize| {
        let mut times = Vec::new();
        for first in 0..21 {
            let some = |field: &str, count| {
                Value::from_iter(
                    cases[first..]
                        .iter()
                        .take(count)
                        .map(|case| case[field].get(0).unwrap_or(&case[field]).clone()),
                )
            };
            let (body, start) = (
                json!({"claims": some("claim", claims), "evidence": some("evidence", passages)}),
                Instant::now(),
            );
            client.post("/v1/verify", body).await.ok();
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
        times.sort_by(f64::total_cmp);
        times[10]
    };
    let (answer, small, large) = (
        median_ms(10, 5).await,
        median_ms(10, 30).await,
        median_ms(10, 300).await,
    );
    println!(
        "\n`lexical`: {:.2} ms a claim; ten times the evidence takes {:.1} times as long.",
        answer / 10.0,
        large / small
    );
}
