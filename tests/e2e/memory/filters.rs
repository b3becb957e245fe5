//! Filters, in searches and in lists.

use serde_json::json;
use whorl_e2e::{Stores, on_backends};

use super::ids;
use crate::support::{column, store};

async fn each_kind_of_condition_selects_what_it_says(stores: Stores) {
    let app = stores.app("").await;
    let client = app.tenant("acme", json!({})).await;
    let documents = json!([
        {"id": "a", "text": "note", "tags": ["x", "y"], "importance": 0.2, "created_at": "2026-01-01T00:00:00Z",
         "metadata": {"year": 2020, "lang": "en", "by": {"team": "web"}, "big": 9_007_199_254_740_993_u64}},
        {"id": "b", "text": "note", "tags": ["y"], "type": "episodic", "user": "ann", "created_at": "2026-02-01T00:00:00Z",
         "metadata": {"year": 2021.0, "lang": ["de", "en"], "big": 9_007_199_254_740_992_u64}},
        {"id": "c", "text": "note", "tags": ["z"], "type": "workflow", "importance": 0.9, "metadata": {"year": "2021", "ok": true}},
    ]);
    store(&client, "notes", documents).await;
    for (filter, expected) in [
        (json!({"tags": ["x", "y"]}), json!(["a"])),
        (json!({"any_tags": ["x", "z"]}), json!(["a", "c"])),
        (json!({"type": ["episodic", "workflow"]}), json!(["b", "c"])),
        (json!({"user": "ann"}), json!(["b"])),
        (
            json!({"metadata": {"lang": "en", "by.team": "web"}}),
            json!(["a"]),
        ),
        (json!({"metadata": {"lang": "de"}}), json!(["b"])),
        (json!({"metadata": {"year": 2021}}), json!(["b"])),
        (
            json!({"metadata": {"year": [2020, "2021"]}}),
            json!(["a", "c"]),
        ),
        (
            json!({"metadata": {"year": {"gt": 2020, "lte": 2021}}}),
            json!(["b"]),
        ),
        (
            json!({"metadata": {"big": 9_007_199_254_740_993_u64}}),
            json!(["a"]),
        ),
        (
            json!({"metadata": {"ok": true, "a'; --?1": null}}),
            json!([]),
        ),
        (json!({"importance": {"gte": 0.5}}), json!(["b", "c"])),
        (
            json!({"created_at": {"gte": "2026-01-01T00:00:00Z", "lte": "2026-02-01T01:00:00+01:00"}}),
            json!(["a", "b"]),
        ),
    ] {
        assert_eq!(
            ids(
                &client.with_header("x-whorl-user", "ann"),
                json!({"query": "note", "filter": filter, "weights": {"relevance": 1}})
            )
            .await,
            expected,
            "{filter}"
        );
        let encoded = percent_encoding::percent_encode(
            filter.to_string().as_bytes(),
            percent_encoding::NON_ALPHANUMERIC,
        )
        .to_string();
        assert_eq!(
            column(
                &client
                    .get(&format!("/v1/memory/notes/documents?filter={encoded}"))
                    .await
                    .ok()["data"],
                "id"
            ),
            expected
        );
    }
    for (filter, cause) in [
        (json!({"type": "note"}), "filter.type"),
        (json!({"importance": {}}), "needs `gte`"),
        (json!({"tag": "x"}), "`tag`"),
    ] {
        client
            .post(
                "/v1/memory/notes/query",
                json!({"query": "note", "filter": filter}),
            )
            .await
            .refused(400, cause);
    }
}

on_backends! {
    [Embedded, Postgres]:
    each_kind_of_condition_selects_what_it_says,
}
