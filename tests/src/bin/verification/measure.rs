//! The checkers as a client meets them.

use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use whorl_e2e::actor::merged;
use whorl_e2e::{App, Client, Launch, models};

use crate::data::{self, Confusion};

pub async fn built_in(folder: &Path) {
    let app = Launch::new("").with_models().start().await;
    let client = app.tenant("measured", json!({})).await;
    let scifact = data::claims(folder, "scifact", "dev");
    let expertqa = data::claims(folder, "expertqa", "test");

    print_head();
    for (name, options) in [
        ("with the model", json!({})),
        ("`lexical`", json!({"checker": "lexical"})),
    ] {
        measure_answers(&client, name, &options, &data::answers(folder)).await;
        measure_claims(
            &client,
            &format!("{name} | SciFact `dev`"),
            &options,
            &scifact,
        )
        .await;
        measure_claims(
            &client,
            &format!("{name} | ExpertQA `test`"),
            &options,
            &expertqa,
        )
        .await;
    }
    time(&client, &scifact).await;
}

pub async fn at_a_provider(folder: &Path) {
    let (_server, real) = models::serve().await;
    let app = App::start(&format!("answers.nli_model = \"real\"\n{real}")).await;
    let client = app.tenant("measured", json!({})).await;

    print_head();
    let options = json!({"checker": "nli"});
    measure_claims(
        &client,
        "`nli` | SciFact `dev`",
        &options,
        &data::claims(folder, "scifact", "dev"),
    )
    .await;
}

fn print_head() {
    println!(
        "| Checker | Set | {} | Sent to a model | ms a claim |",
        Confusion::COLUMNS
    );
    println!("|---|---|---|---|---|---|---|");
}

/// What some checks have cost.
#[derive(Default)]
struct Cost {
    claims: f64,
    sent: f64,
    ms: f64,
}

impl Cost {
    async fn verify(&mut self, client: &Client, body: Value) -> Value {
        let start = Instant::now();
        let reply = client.post("/v1/verify", body).await.ok();
        self.ms += start.elapsed().as_secs_f64() * 1e3;
        for claim in reply["claims"].as_array().unwrap() {
            assert_eq!(claim["checker_failed"], false);
            self.claims += 1.0;
            self.sent += f64::from(claim["checker"] != "lexical");
        }
        reply
    }

    fn cells(&self) -> String {
        format!(
            "{:.0}% | {:.1}",
            100.0 * self.sent / self.claims,
            self.ms / self.claims
        )
    }
}

async fn measure_claims(client: &Client, name: &str, options: &Value, cases: &[Value]) {
    let (mut confusion, mut cost) = (Confusion::default(), Cost::default());
    for case in cases {
        let body = json!({"claims": [case["claim"]], "evidence": case["evidence"]});
        let reply = cost.verify(client, merged(options, body)).await;
        confusion.add(case["label"] == "supported", reply["status"] == "supported");
    }
    println!("| {name} | {} | {} |", confusion.cells(), cost.cells());
}

/// A sentence is kept unless a claim in it is not supported, so one that is no claim is kept too.
async fn measure_answers(client: &Client, name: &str, options: &Value, answers: &[Value]) {
    let (mut confusion, mut cost) = (Confusion::default(), Cost::default());
    let (mut scored, mut right, mut contradicted) = (Vec::new(), 0.0, 0.0);
    for answer in answers {
        let body = json!({"answer": answer["answer"], "evidence": answer["evidence"]});
        let reply = cost.verify(client, merged(options, body)).await;
        let claims = reply["claims"].as_array().unwrap();

        for sentence in whorl_text::sentences(answer["answer"].as_str().unwrap()) {
            let mut own = claims
                .iter()
                .filter(|it| data::overlap(&data::place(it), &sentence.code_points));
            confusion.add(
                data::is_true(answer, &sentence.code_points),
                own.all(|it| it["verdict"] == "supported"),
            );
        }
        let score = |claim: &Value| {
            (
                claim["score"].as_f64().unwrap(),
                data::is_true(answer, &data::place(claim)),
            )
        };
        scored.extend(claims.iter().map(score));
        if answer["false_spans"] == json!([]) {
            right += 1.0;
            contradicted += f64::from(reply["status"] == "contradicted");
        }
    }

    println!(
        "| {name} | RAGTruth | {} | {} |",
        confusion.cells(),
        cost.cells()
    );
    println!(
        "  Right answers called contradicted: {:.1}%",
        100.0 * contradicted / right
    );
    println!(
        "  Mean score and true claims: {}",
        data::reliability(&scored)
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
                json!({"claims": some("claim", claims), "evidence": some("evidence", passages), "checker": "lexical"}),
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
