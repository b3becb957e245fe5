//! How often the semantic cache hits, rightly and wrongly, with a real embedding model.
//!
//! Usage: `semantic-cache ENDPOINT MODEL PAIRS.jsonl [DISTINCT.jsonl FIELD]`, where `ENDPOINT` is an
//! OpenAI-compatible server on loopback. Every text in `DISTINCT.jsonl` must need a reply of its own.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use whorl_e2e::actor::{self, Block};
use whorl_e2e::{App, Client, Provider};

fn lines(path: &str) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The earlier question whose reply was served, if any. The provider answers a question with itself.
async fn ask(client: &Client, system: &str, question: &str) -> Option<String> {
    let messages = json!([{"role": "system", "content": system}, {"role": "user", "content": question}]);
    let reply = client.post("/v1/chat/completions", json!({"messages": messages})).await;
    reply.header("x-whorl-cache").and(reply.ok()["choices"][0]["message"]["content"].as_str().map(str::to_owned))
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [endpoint, model, pairs, distinct @ ..] = arguments.as_slice() else {
        panic!("see the top of this program's source")
    };
    let echo = |_, request: &whorl_e2e::provider::Received| {
        actor::reply(request, &[Block::Text(request.body["messages"][1]["content"].as_str().unwrap().to_owned())])
    };
    let provider = Provider::start(echo).await;
    let embedder = format!(
        "[providers.e]\nkind = \"openai_compat\"\nendpoint = \"{endpoint}\"\n[models.e]\nprovider = \"e\"\nupstream = \"{model}\""
    );
    let app = App::start(&format!("embedding_model = \"e\"\n{}{embedder}", provider.config("openai_compat"))).await;
    let client = app.tenant("measured", json!({"cache": {"semantic": true}})).await;

    let mut hits = [Vec::new(), Vec::new()];
    for (number, pair) in lines(pairs).iter().enumerate() {
        let [first, second] = ["first", "second"].map(|field| pair[field].as_str().unwrap());
        ask(&client, &number.to_string(), first).await;
        let hit = ask(&client, &number.to_string(), second).await.is_some();
        hits[usize::from(pair["same"] == true)].push(hit);
        if hit && pair["same"] == false {
            println!("wrong hit: {first} / {second}");
        }
    }
    for (name, hits) in ["pairs with different answers", "pairs with the same answer"].iter().zip(hits) {
        println!("{name}: {} hits of {}", hits.iter().filter(|hit| **hit).count(), hits.len());
    }
    if let [path, field] = distinct {
        let texts = BTreeSet::from_iter(lines(path).iter().map(|line| line[field].as_str().unwrap().to_owned()));
        let mut wrong = 0;
        for text in &texts {
            wrong +=
                ask(&client, "distinct", text).await.inspect(|other| println!("hit: {other} / {text}")).iter().count();
        }
        println!("distinct texts: {wrong} hits of {}", texts.len());
    }
    assert!(!app.log().contains("could not"), "{}", app.log());
}
