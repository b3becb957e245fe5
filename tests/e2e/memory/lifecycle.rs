//! Listing, expiry, deletion, storage limits and compaction.

use futures::future::join_all;
use serde_json::{Value, json};
use whorl_e2e::{App, Client, Provider, Stores, on_backends, scripts};

use super::found;
use crate::support::{ask, column, right_answer, store};

async fn listed(client: &Client) -> Value {
    column(
        &client.get("/v1/memory/notes/documents").await.ok()["data"],
        "id",
    )
}

async fn deleting_a_users_memories_keeps_the_others_and_their_cached_replies(stores: Stores) {
    let provider = Provider::always(right_answer(scripts::openai)).await;
    let app = stores.app(&provider.config("openai_compat")).await;
    let client = app.tenant("acme", json!({"cache": {"exact": true}})).await;
    store(
        &client,
        "notes",
        ["ann", "bob", "cy"]
            .map(|user| json!({"id": user, "text": format!("Refunds of {user}"), "user": user}))
            .into(),
    )
    .await;
    let cache = async || {
        ask(&client, json!({"namespace": "notes", "user": "bob"}))
            .await
            .ok()["cache"]
            .take()
    };
    assert_eq!(
        [cache().await, cache().await],
        [json!(null), json!("exact")]
    );

    assert_eq!(
        client
            .post(
                "/v1/memory/notes/delete",
                json!({"filter": {"user": "ann"}})
            )
            .await
            .ok()["deleted"],
        1
    );
    assert_eq!(
        (listed(&client).await, cache().await),
        (json!(["bob", "cy"]), json!("exact"))
    );
    for nothing in [
        json!({}),
        json!({"filter": {}}),
        json!({"filter": {"tags": [], "user": null}}),
    ] {
        client
            .post("/v1/memory/notes/delete", nothing)
            .await
            .refused(400, "delete the namespace");
    }
    client.delete("/v1/users/cy").await.ok();
    assert_eq!(listed(&client).await, json!(["bob"]));
    let stored = crate::support::stored_bytes(&app);
    let kept = ["ann", "bob", "cy"].map(|user| stored.contains(&format!("Refunds of {user}")));
    assert_eq!(kept, [false, stores.postgres.is_none(), false]);
    client.delete("/v1/memory/notes").await.ok();
    assert_eq!(client.get("/v1/memory").await.ok()["data"], json!([]));
}

async fn what_has_expired_is_hidden_at_once_and_swept_later(stores: Stores) {
    let app = stores.app("").await;
    let client = app.tenant("acme", json!({})).await;
    let note = |id, year| json!({"id": id, "text": "note", "expires_at": format!("{year}-01-01T00:00:00Z")});
    store(
        &client,
        "notes",
        json!([note("past", 2020), note("future", 2999)]),
    )
    .await;
    assert_eq!(
        [found(&client, "note").await, listed(&client).await],
        [json!(["future"]), json!(["future"])]
    );
    client
        .get("/v1/memory/notes/documents/past?version=1")
        .await
        .refused(404, "no document");
    app.admin
        .post("/v1/admin/maintenance", json!({}))
        .await
        .ok();
    assert_eq!(
        client.get("/v1/memory").await.ok()["data"][0]["documents"],
        1
    );
}

async fn writers_at_once_cannot_pass_a_storage_limit(stores: Stores) {
    let app = stores.app("memory.max_documents = 3").await;
    let client = app.tenant("acme", json!({})).await;
    let put = async |client: &Client, n: u32, text: &str| {
        client
            .post(
                &format!("/v1/memory/space{}/documents", n % 2),
                json!({"documents": [{"id": n.to_string(), "text": text}]}),
            )
            .await
    };
    let replies = join_all((0..12).map(|n| put(&client, n, "note"))).await;
    assert_eq!(
        [200, 413].map(|status| replies
            .iter()
            .filter(|reply| reply.status == status)
            .count()),
        [3, 9]
    );
    put(
        &client,
        replies
            .iter()
            .position(|reply| reply.status == 200)
            .unwrap() as u32,
        "changed",
    )
    .await
    .ok();

    let small = app
        .tenant("small", json!({"storage": {"max_bytes": 1000}}))
        .await;
    put(&small, 0, &"x".repeat(600)).await.ok();
    put(&small, 1, &"x".repeat(600))
        .await
        .refused(413, "1000 bytes");
    small.delete("/v1/memory/space0/documents/0").await.ok();
    put(&small, 1, &"x".repeat(600)).await.ok();
}

#[tokio::test]
async fn compaction_summarises_old_small_memories_of_one_user_and_nothing_else() {
    let provider = Provider::in_turn(
        ["I cannot.", r#"{"summary": "Ann likes tea and rain."}"#].map(scripts::saying),
    )
    .await;
    let app = App::start(&provider.config("openai_compat")).await;
    let client = app.tenant("acme", json!({})).await;
    let old = |id: &str, more| {
        let memory = json!({"id": id, "text": id, "type": "episodic", "user": "ann", "created_at": "2020-01-01T00:00:00Z"});
        whorl_e2e::actor::merged(&memory, more)
    };
    let memories = json!([
        old("tea", json!({"importance": 0.9})),
        old("rain", json!({})),
        old("bobs", json!({"user": "bob"})),
        old("long", json!({"text": "word ".repeat(300)})),
        old("new", json!({"created_at": null})),
        old("page", json!({"type": "document"})),
    ]);
    store(&client, "notes", memories).await;
    client
        .post("/v1/memory/notes/compact", json!({}))
        .await
        .refused(502, "memories are kept");
    let done = client
        .post("/v1/memory/notes/compact", json!({}))
        .await
        .ok();
    assert_eq!(
        (&done["compacted"], &done["next_cursor"]),
        (&json!(2), &json!(null))
    );
    assert_eq!(
        listed(&client).await,
        json!(["bobs", "long", "new", "page", done["summaries"][0]])
    );
    let summary =
        super::search(&client, json!({"query": "tea", "filter": {"user": "ann"}})).await[0].take();
    assert_eq!(
        ["text", "user", "importance"].map(|field| &summary[field]),
        [
            &json!("Ann likes tea and rain."),
            &json!("ann"),
            &json!(0.9)
        ]
    );
}

on_backends! {
    [Embedded, Postgres]:
    deleting_a_users_memories_keeps_the_others_and_their_cached_replies,
    what_has_expired_is_hidden_at_once_and_swept_later,
    writers_at_once_cannot_pass_a_storage_limit,
}
