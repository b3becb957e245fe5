//! Searches, stores and deletions that run at once.

use std::cell::Cell;

use futures::future::join_all;
use serde_json::json;
use whorl_e2e::{Provider, Stores, on_backends};

use super::{embed, ids, with_vectors};
use crate::support::*;

async fn a_search_finds_a_document_that_is_being_replaced(stores: Stores) {
    let provider = Provider::start(|_, request| embed(request)).await;
    let app = stores.app(&with_vectors(&provider, "plain", "")).await;
    let client = app.tenant("acme", json!({})).await;
    let save = async |n: u32| {
        store(
            &client,
            "notes",
            json!([{"id": "a", "text": format!("tea {n}"), "tags": ["t"]}]),
        )
        .await
    };
    save(0).await;
    let is_writing = Cell::new(true);
    let write = async {
        for n in 1..150 {
            save(n).await;
        }
        is_writing.set(false);
    };
    let queries = [
        json!({"query": "tea", "strategy": "keyword"}),
        json!({"query": "tea", "strategy": "keyword", "filter": {"tags": "t"}}),
        json!({"query": "tea", "strategy": "vector"}),
    ];
    let search = async |query: &serde_json::Value| {
        while is_writing.get() {
            assert_eq!(ids(&client, query.clone()).await, json!(["a"]), "{query}");
        }
    };
    tokio::join!(write, join_all(queries.iter().map(search)));
}

async fn storing_and_deleting_a_namespace_at_once_both_succeed(stores: Stores) {
    let app = stores.app("").await;
    let client = app.tenant("acme", json!({})).await;
    let writers = Cell::new(3);
    let write = async |writer: u32| {
        for n in 0..40 {
            store(
                &client,
                "notes",
                json!([{"id": format!("{writer}-{n}"), "text": "Tea."}]),
            )
            .await;
        }
        writers.update(|left| left - 1);
    };
    let delete = async {
        while writers.get() > 0 {
            let reply = client.delete("/v1/memory/notes").await;
            assert!([200, 404].contains(&reply.status), "{}", reply.text);
        }
    };
    tokio::join!(join_all((0..3).map(write)), delete);
}

async fn stores_at_once_over_one_restricted_document_each_get_a_version(stores: Stores) {
    let app = stores.app("").await;
    let client = app.tenant("acme", json!({})).await;
    store(
        &client,
        "notes",
        json!([{"id": "a", "text": "First.", "user": "ann"}]),
    )
    .await;
    join_all((0..12).map(|n| {
        store(
            &client,
            "notes",
            json!([{"id": "a", "text": format!("Number {n}.")}]),
        )
    }))
    .await;
    let latest = client.get("/v1/memory/notes/documents/a").await.ok();
    assert_eq!(
        (&latest["version"], &latest["user"]),
        (&json!(13), &json!("ann"))
    );
}

on_backends! {
    [Embedded, Postgres]:
    a_search_finds_a_document_that_is_being_replaced,
    storing_and_deleting_a_namespace_at_once_both_succeed,
    stores_at_once_over_one_restricted_document_each_get_a_version,
}
