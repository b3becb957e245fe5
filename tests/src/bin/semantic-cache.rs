//! How often the semantic cache hits, rightly and wrongly, with a real embedding model.

use std::collections::BTreeSet;

use serde_json::json;
use whorl_e2e::actor::{self, Block};
use whorl_e2e::models::{self, json_lines};
use whorl_e2e::{App, Client, Provider, benchmark_data, root};

/// The earlier question whose reply was served, if any. The provider answers a question with
/// itself.
async fn ask(client: &Client, system: &str, question: &str) -> Option<String> {
    let messages =
        json!([{"role": "system", "content": system}, {"role": "user", "content": question}]);
    let reply = client
        .post("/v1/chat/completions", json!({"messages": messages}))
        .await;
    reply.header("x-whorl-cache").and(
        reply.ok()["choices"][0]["message"]["content"]
            .as_str()
            .map(str::to_owned),
    )
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let echo = |_, request: &whorl_e2e::provider::Received| {
        actor::reply(
            request,
            &[Block::Text(
                request.body["messages"][1]["content"]
                    .as_str()
                    .unwrap()
                    .to_owned(),
            )],
        )
    };
    let provider = Provider::start(echo).await;
    let (_server, real) = models::serve().await;
    let app = App::start(&format!(
        "embedding_model = \"real\"\n{}{real}",
        provider.config("openai_compat")
    ))
    .await;
    let client = app
        .tenant("measured", json!({"cache": {"semantic": true}}))
        .await;

    let mut hits = [Vec::new(), Vec::new()];
    for (number, pair) in json_lines(root().join("fixtures/question-pairs.jsonl"))
        .iter()
        .enumerate()
    {
        let [first, second] = ["first", "second"].map(|field| pair[field].as_str().unwrap());
        ask(&client, &number.to_string(), first).await;
        let hit = ask(&client, &number.to_string(), second).await.is_some();
        hits[usize::from(pair["same"] == true)].push(hit);
        if hit && pair["same"] == false {
            println!("wrong hit: {first} / {second}");
        }
    }
    for (name, hits) in ["pairs with different answers", "pairs with the same answer"]
        .iter()
        .zip(hits)
    {
        println!(
            "{name}: {} hits of {}",
            hits.iter().filter(|hit| **hit).count(),
            hits.len()
        );
    }
    if let Some(path) = benchmark_data("verification/scifact.jsonl") {
        let texts = BTreeSet::from_iter(
            json_lines(path)
                .iter()
                .map(|line| line["claim"].as_str().unwrap().to_owned()),
        );
        let mut wrong = 0;
        for text in &texts {
            wrong += ask(&client, "distinct", text)
                .await
                .inspect(|other| println!("hit: {other} / {text}"))
                .iter()
                .count();
        }
        println!("distinct texts: {wrong} hits of {}", texts.len());
    }
    assert!(!app.log().contains("could not"), "{}", app.log());
}
