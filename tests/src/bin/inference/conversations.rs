//! What `extractive` makes of people's own questions, with the built-in models and without.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use whorl_e2e::models::{json_lines, reindex};
use whorl_e2e::{Launch, benchmark_data};

pub async fn run() {
    let Some(data) = benchmark_data("conversations") else {
        return;
    };
    println!(
        "\n| Turns | Answerable: opens with a right passage | With another | Unanswerable: refused |"
    );
    println!("|---|---|---|---|");
    for (name, launch) in [
        ("by words", Launch::new("")),
        ("by meaning", Launch::new("").with_models()),
    ] {
        let app = launch.start().await;
        let client = app.tenant("acme", json!({})).await;
        let documents = json_lines(data.join("passages.jsonl"));
        client
            .post(
                "/v1/memory/corpus/documents",
                json!({"documents": documents}),
            )
            .await
            .ok();
        reindex(&client, "corpus").await;

        let mut outcomes = BTreeMap::<(bool, &str), u32>::new();
        for turn in json_lines(data.join("turns.jsonl")) {
            // The rest are answerable in part, or ask for more than they say.
            let is_answerable = match turn["answerability"].as_str() {
                Some("answerable") => true,
                Some("unanswerable") => false,
                _ => continue,
            };
            let question =
                json!({"namespace": "corpus", "query": turn["query"], "history": turn["history"]});
            let outcome = match opening_source(&client.post("/v1/generate", question).await.ok()) {
                None => "refused",
                Some(id) if turn["relevant"].as_array().unwrap().contains(id) => "right",
                Some(_) => "wrong",
            };
            *outcomes.entry((is_answerable, outcome)).or_default() += 1;
        }

        let share = |is_answerable: bool, outcome| {
            let all = outcomes
                .iter()
                .filter(|((kind, _), _)| *kind == is_answerable);
            let count = outcomes.get(&(is_answerable, outcome)).unwrap_or(&0);
            format!("{count} of {}", all.map(|(_, count)| count).sum::<u32>())
        };
        println!(
            "| {name} | {} | {} | {} |",
            share(true, "right"),
            share(true, "wrong"),
            share(false, "refused")
        );
    }
}

/// The document that an answer's first marker names.
fn opening_source(reply: &Value) -> Option<&Value> {
    let (_, after) = reply["answer"].as_str()?.split_once("[S")?;
    let marker = format!("S{}", after.split_once(']')?.0);
    let mut evidence = reply["evidence"].as_array()?.iter();
    evidence
        .find(|it| it["marker"] == marker.as_str())
        .map(|it| &it["document_id"])
}
