//! `POST /v1/rerank`, and requests that are too many for one call to their provider.

use super::*;
use crate::support::*;

async fn app_with(provider: &Provider, kind: &str, settings: Value) -> (App, Client) {
    let app = App::start(&format!(
        "memory.rerank_model = 'ranker'
         providers.p = {{ kind = '{kind}', endpoint = '{}' }}
         models.ranker = {{ provider = 'p', price = {{ input = 0, rerank = 2 }} }}",
        provider.url
    ))
    .await;
    let client = app.tenant("acme", settings).await;
    (app, client)
}

/// The longest, which the provider likes best, is the 41st.
fn fifty_texts() -> Vec<String> {
    (0..50_usize)
        .map(|at| "refund ".repeat(60 - at.abs_diff(40)))
        .collect()
}

fn ranking(more: Value) -> Value {
    merged(
        &json!({"model": "ranker", "query": "refund", "documents": fifty_texts()}),
        more,
    )
}

#[tokio::test]
async fn fifty_texts_are_ranked_as_one_list_by_a_provider_that_takes_32() {
    let provider = acting().await;
    let (_app, client) = app_with(&provider, "tei", json!({})).await;
    let all = client.post("/v1/rerank", ranking(json!({}))).await.ok();
    assert_eq!(all["results"].as_array().unwrap().len(), 50);
    assert_eq!(provider.calls(), 2);

    let best = ranking(json!({"top_n": 1, "return_documents": true}));
    assert_eq!(
        client.post("/v1/rerank", best).await.ok()["results"],
        json!([{"index": 40, "relevance_score": 0.42, "document": {"text": fifty_texts()[40]}}])
    );
}

#[tokio::test]
async fn a_search_reranks_fifty_hits_there_too() {
    let provider = acting().await;
    let (_app, client) = app_with(&provider, "tei", json!({})).await;
    let documents = fifty_texts().into_iter().enumerate();
    let documents = documents.map(|(id, text)| json!({"id": id.to_string(), "text": text}));
    store(&client, "help", documents.collect()).await;

    let query = json!({"query": "refund", "limit": 50, "rerank": true});
    let found = client.post("/v1/memory/help/query", query).await.ok();
    assert_eq!(found["hits"][0]["document_id"], "40", "{found}");
    assert_eq!(provider.calls(), 2);
}

#[tokio::test]
async fn a_search_unit_is_charged_and_a_cap_holds() {
    let provider = acting().await;
    let capped = json!({"limits": {"daily_usd": "0.003"}});
    let (_app, client) = app_with(&provider, "cohere", capped).await;
    let few = ranking(json!({"documents": ["a", {"text": "bb"}]}));

    let reply = client.post("/v1/rerank", few.clone()).await;
    assert_eq!(column(&reply.ok()["results"], "index"), json!([1, 0]));
    assert_eq!(reply.header("x-whorl-cost-usd"), Some("0.002"));
    assert_eq!(client.post("/v1/rerank", few).await.status, 429);
    assert_eq!(provider.calls(), 1);
}

#[tokio::test]
async fn no_chat_model_is_taken_for_the_reranker() {
    let (_app, client) = app_for(&acting().await, json!({})).await;
    let unnamed = json!({"query": "refund", "documents": ["a"]});
    client
        .post("/v1/rerank", unnamed)
        .await
        .refused(400, "rerank_model");
}

#[tokio::test]
async fn bad_input_is_refused_before_any_call() {
    let provider = acting().await;
    let (_app, client) = app_with(&provider, "cohere", json!({})).await;
    for (wrong, cause) in [
        (json!({"documents": []}), "documents"),
        (json!({"documents": vec!["a"; 1001]}), "documents"),
        (json!({"documents": [7]}), "document"),
        (json!({"query": ""}), "query"),
        (json!({"top_n": 0}), "top_n"),
        (json!({"model": "other"}), "other"),
    ] {
        client
            .post("/v1/rerank", ranking(wrong))
            .await
            .refused(400, cause);
    }
    assert_eq!(provider.calls(), 0);
}

#[tokio::test]
async fn embeddings_are_cut_into_batches_and_come_back_in_order() {
    let provider = acting().await;
    let (_app, client) = app_with(&provider, "tei", json!({})).await;
    let texts = fifty_texts();
    let body = json!({"model": "ranker", "input": texts});
    let reply = client.post("/v1/embeddings", body).await.ok();

    for (at, text) in texts.iter().enumerate() {
        let item = &reply["data"][at];
        assert_eq!(
            (&item["index"], &item["embedding"][0]),
            (&json!(at), &json!(text.len() as f64))
        );
    }
    assert_eq!(
        (provider.calls(), &reply["usage"]["prompt_tokens"]),
        (2, &json!(150))
    );
}
