//! nDCG@10 on collections in BEIR's layout.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use whorl_e2e::actor::merged;
use whorl_e2e::models::{self, json_lines};
use whorl_e2e::{App, Backend, Client, Launch, Stores, benchmark_data};

pub async fn run() {
    let Some(data) = benchmark_data("retrieval") else {
        return;
    };
    let postgres = Stores::start(Backend::Postgres).await;
    let (_server, real) = models::serve().await;
    let (with_vectors, keyword) = (
        format!("embedding_model = \"real\"\n{real}"),
        json!({"strategy": "keyword"}),
    );
    let scifact = [
        ("keyword", keyword.clone()),
        ("vector", json!({"strategy": "vector"})),
        ("hybrid, by scores", json!({})),
        ("hybrid, by reciprocal rank", json!({"fusion": "rrf"})),
    ];
    println!("| nDCG@10 | SQLite | Postgres |\n|---|---|---|");
    for (name, config, searches) in [
        ("scifact", with_vectors.as_str(), scifact.as_slice()),
        ("xquad-de", "", &[("keyword", keyword.clone())]),
        ("xquad-zh", "", &[("keyword", keyword.clone())]),
    ] {
        let (folder, apps) = (
            data.join(name),
            [
                Stores::EMBEDDED.app(config).await,
                postgres.app(config).await,
            ],
        );
        let clients = [
            load(&apps[0], name, &folder).await,
            load(&apps[1], name, &folder).await,
        ];
        for (search, options) in searches {
            let (embedded, shared) = (
                ndcg(&clients[0], &folder, options).await,
                ndcg(&clients[1], &folder, options).await,
            );
            println!("| {name}, {search} | {embedded:.3} | {shared:.3} |");
        }
    }
}

/// With no provider, and the default strategy. SciFact's vectors take about twenty minutes.
pub async fn built_in() {
    let Some(data) = benchmark_data("retrieval") else {
        return;
    };
    let app = Launch::new("").with_models().start().await;
    println!("\n| With the built-in model | nDCG@10 |\n|---|---|");
    for name in ["xquad-de", "xquad-zh", "scifact"] {
        let client = load(&app, name, &data.join(name)).await;
        models::reindex(&client, "corpus").await;
        println!(
            "| {name} | {:.3} |",
            ndcg(&client, &data.join(name), &json!({})).await
        );
    }
}

async fn load(app: &App, name: &str, folder: &Path) -> Client {
    let client = app.tenant(name, json!({})).await;
    for batch in json_lines(folder.join("corpus.jsonl")).chunks(200) {
        let documents: Value = batch
            .iter()
            .map(|it| json!({"id": it["_id"], "title": it["title"], "text": it["text"]}))
            .collect();
        let stored = client
            .post(
                "/v1/memory/corpus/documents",
                json!({"documents": documents}),
            )
            .await;
        assert!(
            stored.status == 200 && !stored.text.contains("\"failed\""),
            "{}",
            stored.text
        );
    }
    client
}

/// With linear gain, as trec_eval has it.
async fn ndcg(client: &Client, folder: &Path, options: &Value) -> f64 {
    let mut judged = BTreeMap::<String, BTreeMap<String, f64>>::new();
    for line in std::fs::read_to_string(folder.join("qrels.tsv"))
        .unwrap()
        .lines()
        .skip(1)
    {
        let [query, document, gain] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        judged
            .entry(query.into())
            .or_default()
            .insert(document.into(), gain.parse().unwrap());
    }
    let dcg = |gains: Vec<f64>| {
        gains
            .iter()
            .zip(2..12)
            .map(|(gain, place)| gain / f64::from(place).log2())
            .sum::<f64>()
    };
    let mut sum = 0.0;
    for query in json_lines(folder.join("queries.jsonl")) {
        let Some(gains) = judged.get(query["_id"].as_str().unwrap()) else {
            continue;
        };
        let search = merged(
            &json!({"query": query["text"], "one_per_document": true}),
            options.clone(),
        );
        let reply = client.post("/v1/memory/corpus/query", search).await.ok();
        let mut warnings = reply["warnings"].as_array().unwrap().iter();
        assert!(
            warnings.all(|it| it.to_string().contains("not in English")),
            "{}",
            reply["warnings"]
        );
        let found = reply["hits"].as_array().unwrap().iter().map(|hit| {
            gains
                .get(hit["document_id"].as_str().unwrap())
                .copied()
                .unwrap_or(0.0)
        });
        let mut ideal: Vec<_> = gains.values().copied().collect();
        ideal.sort_by(|a, b| b.total_cmp(a));
        sum += dcg(found.collect()) / dcg(ideal);
    }
    sum / judged.len() as f64
}
