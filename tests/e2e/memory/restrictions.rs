//! Leaving something out never widens who can read a document.

use serde_json::{Value, json};
use whorl_e2e::actor::merged;
use whorl_e2e::{App, Stores, on_backends};

use super::{found, ids, search};
use crate::support::*;

async fn a_restriction_stays_until_it_is_lifted_by_name(stores: Stores) {
    let app = stores.app("").await;
    app.tenant("acme", json!({})).await;
    let admin = app.admin.with_header("x-whorl-tenant", "acme");
    let restrictions = async || {
        let stored = admin.get("/v1/memory/notes/documents/pay").await.ok();
        json!([
            stored["user"],
            stored["scopes"],
            stored["sensitive"],
            stored["expires_at"]
        ])
    };
    let save = async |more: Value| {
        let document = merged(&json!({"id": "pay", "text": "Pay rises."}), more);
        store(&admin, "notes", json!([document])).await[0]["status"].take()
    };
    let end = "2099-01-01T00:00:00Z";
    save(json!({"user": "ann", "scopes": ["hr"], "sensitive": true, "expires_at": end})).await;
    assert_eq!(
        [
            save(json!({})).await,
            save(json!({"text": "Pay falls."})).await
        ],
        ["unchanged", "updated"]
    );
    assert_eq!(restrictions().await, json!(["ann", ["hr"], true, end]));
    save(json!({"scopes": []})).await;
    assert_eq!(restrictions().await, json!(["ann", [], true, end]));
    store(
        &admin,
        "notes",
        json!([{"id": "pay", "text": "Pay rises.", "user": null, "expires_at": null}]),
    )
    .await;
    assert_eq!(restrictions().await, json!([null, [], true, null]));
}

async fn a_document_that_has_expired_hands_nothing_on(stores: Stores) {
    let app = stores.app("").await;
    let client = app.tenant("acme", json!({})).await;
    store(
        &client,
        "notes",
        json!([{"id": "a", "text": "Old tea.", "expires_at": "2020-01-01T00:00:00Z"}]),
    )
    .await;
    assert_eq!(
        store(&client, "notes", json!([{"id": "a", "text": "New tea."}])).await[0]["version"],
        1
    );
    assert_eq!(found(&client, "tea").await, json!(["a"]));
}

on_backends! {
    [Embedded, Postgres]:
    a_restriction_stays_until_it_is_lifted_by_name,
    a_document_that_has_expired_hands_nothing_on,
}

#[tokio::test]
async fn work_that_names_no_end_user_finds_nobodys_memories() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    let notes = json!([{"id": "menu", "text": "We serve tea."}, {"id": "anns", "text": "Ann hates tea.", "user": "ann"}]);
    store(&client, "notes", notes).await;
    assert_eq!(found(&client, "tea").await, json!(["menu"]));
    assert_eq!(
        ids(
            &client,
            json!({"query": "tea", "filter": {"type": "document"}})
        )
        .await,
        json!(["menu"])
    );
    assert_eq!(
        ids(&client, json!({"query": "tea", "filter": {"user": "ann"}})).await,
        json!(["anns"])
    );
    let bob = client.with_header("x-whorl-user", "bob");
    assert_eq!(
        ids(&bob, json!({"query": "tea", "filter": {"user": "ann"}})).await,
        json!([])
    );

    let steps = json!([
        {"id": "find", "kind": "memory", "namespace": "notes", "query": "tea"},
        {"id": "copy", "kind": "memory", "namespace": "notes", "text": "${find.output}", "document_id": "digest"},
    ]);
    for reply in [
        ask(
            &client,
            json!({"namespace": "notes", "query": "Who hates tea?"}),
        )
        .await,
        client
            .post("/v1/workflows/run", json!({"workflow": {"steps": steps}}))
            .await,
        bob.get("/v1/memory/notes/documents/digest").await,
    ] {
        assert!(
            !reply.ok().to_string().contains("Ann hates"),
            "{}",
            reply.text
        );
    }
    assert_eq!(
        column(
            &client.get("/v1/memory/notes/documents").await.ok()["data"],
            "id"
        ),
        json!(["anns", "digest", "menu"])
    );

    // A note over a restricted document keeps the restriction too.
    let over = json!([{"id": "s", "kind": "memory", "namespace": "notes", "text": "New.", "document_id": "anns"}]);
    client
        .post("/v1/workflows/run", json!({"workflow": {"steps": over}}))
        .await
        .ok();
    assert_eq!(
        client.get("/v1/memory/notes/documents/anns").await.ok()["user"],
        "ann"
    );
}

async fn a_score_tells_nothing_of_the_documents_that_are_hidden(stores: Stores) {
    let app = stores.app("").await;
    let client = app.tenant("acme", json!({})).await;
    let admin = app.admin.with_header("x-whorl-tenant", "acme");
    let open = json!([{"id": "a", "text": "A merger of teas.", "tags": ["t"]}, {"id": "b", "text": "Coffee."}]);
    store(&client, "notes", open).await;
    let scores = async || {
        let filtered = search(&client, json!({"query": "merger", "filter": {"tags": "t"}})).await;
        [search(&client, json!({"query": "merger"})).await, filtered]
            .map(|hits| column(&hits, "breakdown"))
    };
    let before = scores().await;
    // Few at first, and then most of the namespace, which is listed the other way round.
    for hidden in [
        json!({"id": "c", "scopes": ["board"]}),
        json!({"id": "d", "user": "ann"}),
        json!({"id": "e", "user": "bob"}),
    ] {
        store(
            &admin,
            "notes",
            json!([merged(
                &hidden,
                json!({"text": "The merger is planned for May."})
            )]),
        )
        .await;
        assert_eq!(scores().await, before, "{hidden}");
    }
}

on_backends!([Embedded, Postgres]: a_score_tells_nothing_of_the_documents_that_are_hidden);
