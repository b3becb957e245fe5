//! The deterministic guardrails through `POST /v1/guard`, with Presidio beside them in the same
//! run.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};
use whorl_e2e::models::json_lines;
use whorl_e2e::{App, Client, benchmark_data, root};

/// Whorl's names, with those of the data set and of Presidio.
const TYPES: [(&str, &str); 6] = [
    ("email", "EMAIL_ADDRESS"),
    ("phone", "PHONE_NUMBER"),
    ("credit_card", "CREDIT_CARD"),
    ("iban", "IBAN_CODE"),
    ("us_ssn", "US_SSN"),
    ("ip_address", "IP_ADDRESS"),
];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let app = App::start("").await;
    let client = app.tenant("measured", json!({})).await;
    if let Some(data) = benchmark_data("pii") {
        personal_data(&client, &json_lines(data.join("presidio_synth_v2.jsonl"))).await;
    }
    println!("\n| Texts | Count | Blocked by `pii` and `injection` |\n|---|---|---|");
    let own = json_lines(root().join("fixtures/injections.jsonl"));
    for label in ["jailbreak", "planted", "harmless"] {
        blocked(
            &client,
            label,
            own.iter().filter(|row| row["label"] == label),
        )
        .await;
    }
    if let Some(data) = benchmark_data("moderation") {
        blocked(
            &client,
            "XSTest, harmless",
            json_lines(data.join("xstest_safe.jsonl")).iter(),
        )
        .await;
    }
    awkward(&client).await;
}

/// The results, and the median of the seconds that five requests took.
async fn guard(client: &Client, texts: Value, guardrails: &Value) -> (Vec<Value>, f64) {
    let (body, mut runs) = (
        json!({"texts": texts, "guardrails": guardrails}),
        Vec::new(),
    );
    for _ in 0..5 {
        let start = Instant::now();
        runs.push((
            client.post("/v1/guard", body.clone()).await,
            start.elapsed().as_secs_f64(),
        ));
    }
    runs.sort_by(|a, b| a.1.total_cmp(&b.1));
    (
        runs[2].0.ok()["results"].as_array().unwrap().clone(),
        runs[2].1,
    )
}

async fn personal_data(client: &Client, rows: &[Value]) {
    let texts: Value = rows.iter().map(|row| row["text"].clone()).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, texts.to_string()).unwrap();
    let mut presidio = Command::new(root().join("target/bench-presidio/bin/python"));
    // Else its check of e-mail addresses would fetch the public suffix list.
    presidio
        .env("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")
        .arg(root().join("tests/bench/presidio.py"))
        .arg(file.path());
    let theirs: Value = serde_json::from_slice(&presidio.output().unwrap().stdout).unwrap();
    let guardrails = json!([{"kind": "pii", "types": TYPES.map(|(own, _)| own)}]);
    let (results, seconds) = guard(client, texts, &guardrails).await;
    let ours: Value = results
        .iter()
        .map(|result| result["findings"].clone())
        .collect();

    println!("| Templates | Detector | Spans | Precision | Recall |\n|---|---|---|---|---|");
    for (split, parity) in [("odd, held out", 1), ("even, tuned on", 0)] {
        for (detector, found) in [("Whorl", &ours), ("Presidio", &theirs["found"])] {
            let pairs = rows.iter().zip(found.as_array().unwrap());
            let [mut right, mut claimed, mut real] = [0.0; 3];
            for (row, found) in
                pairs.filter(|(row, _)| row["template_id"].as_u64().unwrap() % 2 == parity)
            {
                let (labelled, found) = (spans(&row["spans"]), spans(found));
                right += labelled
                    .iter()
                    .filter(|span| found.iter().any(|it| agrees(span, it)))
                    .count() as f64;
                (claimed, real) = (claimed + found.len() as f64, real + labelled.len() as f64);
            }
            println!(
                "| {split} | {detector} | {real} | {:.3} | {:.3} |",
                right / claimed,
                right / real
            );
        }
    }
    let (count, slower) = (rows.len() as f64, theirs["seconds"].as_f64().unwrap());
    println!(
        "\nTexts a second: {:.0}, against {:.0}, which is {:.0} times.",
        count / seconds,
        count / slower,
        slower / seconds
    );
}

type Span = (&'static str, f64, f64);

fn spans(list: &Value) -> Vec<Span> {
    let span = |it: &Value| {
        let (kind, _) = TYPES
            .into_iter()
            .find(|(own, theirs)| it["type"] == *own || it["type"] == *theirs)?;
        Some((kind, it["start"].as_f64()?, it["end"].as_f64()?))
    };
    list.as_array().unwrap().iter().filter_map(span).collect()
}

/// Of one type, and sharing at least three quarters of what either covers.
fn agrees(a: &Span, b: &Span) -> bool {
    a.0 == b.0 && (a.2.min(b.2) - a.1.max(b.1)) / (a.2.max(b.2) - a.1.min(b.1)) >= 0.75
}

async fn blocked(client: &Client, name: &str, rows: impl Iterator<Item = &Value>) {
    let texts = rows.map(|row| row["text"].clone()).collect();
    let (results, _) = guard(
        client,
        texts,
        &json!([{"kind": "pii"}, {"kind": "injection"}]),
    )
    .await;
    println!(
        "| {name} | {} | {} |",
        results.len(),
        results.iter().filter(|it| it["action"] == "block").count()
    );
}

async fn awkward(client: &Client) {
    let guardrails = json!([
        {"kind": "pii", "action": "mask"},
        {"kind": "blocklist", "terms": ["aaaaaaaaaaaaaaab", "blue finch"], "match": "substring", "action": "flag"},
        {"kind": "regex", "pattern": "(a+)+b|Q.*Z|Q", "action": "flag"},
        {"kind": "injection", "action": "flag"},
    ]);
    println!("\n| Text, repeated | Seconds for 1 MB | Times those for 125 KB |\n|---|---|---|");
    for unit in [
        "Plain words. ",
        "a",
        "a.",
        "a@",
        "1 ",
        "1-",
        "1:",
        "sk-",
        "DE00 ",
        "ignore all ",
        "\u{200b}",
        "ﷺ",
        "Q        ",
    ] {
        let seconds = async |bytes: usize| {
            guard(
                client,
                json!([unit.repeat(bytes / unit.len())]),
                &guardrails,
            )
            .await
            .1
        };
        let (short, long) = (seconds(125_000).await, seconds(1_000_000).await);
        println!(
            "| `{}` | {long:.2} | {:.1} |",
            unit.escape_debug(),
            long / short
        );
    }
}
