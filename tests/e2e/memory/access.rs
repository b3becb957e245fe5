//! Scopes, end users, shared namespaces and sensitive documents.

use serde_json::json;
use whorl_e2e::{Provider, Stores, on_backends, scripts};

use super::{found, ids, search};
use crate::support::{ask, column, store, stored_bytes, token};

async fn a_reader_reaches_only_its_scopes_and_its_end_users_memories(stores: Stores) {
    let app = stores.app("").await;
    let plain = app.tenant("acme", json!({})).await;
    let hr = app.client(
        app.admin
            .post("/v1/admin/tenants/acme/keys", json!({"scopes": ["hr"]}))
            .await
            .ok()["key"]
            .as_str(),
    );
    store(
        &plain,
        "notes",
        json!([{"id": "open", "text": "old note", "scopes": ["hr"]}]),
    )
    .await;
    let documents = json!([
        {"id": "open", "text": "note", "scopes": []},
        {"id": "pay", "text": "note", "scopes": ["hr", "board"]},
        {"id": "ann", "text": "note", "user": "ann"},
        {"id": "bob", "text": "note", "user": "bob"},
    ]);
    store(&hr, "notes", documents).await;
    let claims = |scopes| json!({"user": "ann", "namespaces": ["notes"], "allow": ["query"], "scopes": scopes});
    for (client, expected) in [
        (plain.clone(), json!(["open"])),
        (
            hr.with_header("x-whorl-user", "bob"),
            json!(["open", "pay", "bob"]),
        ),
        (token(&hr, claims(json!([]))).await, json!(["open", "ann"])),
        (
            token(&hr, claims(json!(["hr"]))).await,
            json!(["open", "pay", "ann"]),
        ),
    ] {
        assert_eq!(
            ids(&client, json!({"query": "note", "expand_parents": true})).await,
            expected
        );
    }
    assert_eq!(
        ids(
            &token(&hr, claims(json!([]))).await,
            json!({"query": "note", "filter": {"user": "bob"}})
        )
        .await,
        json!([])
    );
    plain
        .post("/v1/tokens", claims(json!(["hr"])))
        .await
        .refused(403, "lacks the scope");

    for path in ["pay", "open?version=1"] {
        plain
            .get(&format!("/v1/memory/notes/documents/{path}"))
            .await
            .refused(404, "no document");
    }
    plain
        .delete("/v1/memory/notes/documents/pay")
        .await
        .refused(404, "no document");
    plain
        .post(
            "/v1/memory/notes/documents",
            json!({"documents": [{"id": "pay", "text": "mine"}]}),
        )
        .await
        .refused(403, "another scope");
    app.admin
        .patch("/v1/admin/tenants/acme", json!({"traces": {"text": true}}))
        .await
        .ok();
    let trace_id = ask(&hr, json!({"namespace": "notes", "query": "note"}))
        .await
        .ok()["trace_id"]
        .take();
    assert!(
        plain
            .get(&format!("/v1/traces/{}", trace_id.as_str().unwrap()))
            .await
            .ok()["text"]
            .is_null()
    );
    plain
        .delete("/v1/memory/notes")
        .await
        .refused(403, "scopes that this key lacks");
    assert_eq!(found(&hr, "note").await, json!(["pay"]));
}

async fn a_shared_namespace_is_read_only_and_shows_only_what_is_open_to_all(stores: Stores) {
    let app = stores.app("").await;
    let owner = app.tenant("library", json!({})).await;
    let documents = json!([{"id": "law", "text": "Refunds take 30 days."}, {"id": "own", "text": "Refunds", "user": "ann"}, {"id": "hr", "text": "Refunds", "scopes": ["hr"]}]);
    store(&owner, "help", documents).await;
    let reader = app
        .tenant(
            "acme",
            json!({"shared_namespaces": {"help": "library"}, "traces": {"text": true}}),
        )
        .await;
    store(
        &reader,
        "notes",
        json!([{"id": "note", "text": "Refunds are rare, as we see it here."}]),
    )
    .await;

    let as_admin = app
        .admin
        .with_header("x-whorl-tenant", "acme")
        .with_header("x-whorl-user", "ann");
    let hits = search(
        &as_admin,
        json!({"query": "refunds", "namespaces": ["help"]}),
    )
    .await;
    assert_eq!(column(&hits, "document_id"), json!(["law", "note"]));
    reader
        .delete("/v1/memory/help/documents/law")
        .await
        .refused(403, "read-only");
    assert_eq!(
        column(&reader.get("/v1/memory").await.ok()["data"], "shared"),
        json!([true, false])
    );

    let trace = format!(
        "/v1/traces/{}",
        ask(&reader, json!({})).await.ok()["trace_id"]
            .as_str()
            .unwrap()
    );
    assert!(reader.get(&trace).await.text.contains("30 days"));
    owner.delete("/v1/memory/help/documents/law").await.ok();
    assert!(!reader.get(&trace).await.text.contains("30 days"));
}

async fn a_sensitive_document_is_found_and_quoted_and_no_store_holds_its_words(stores: Stores) {
    let provider = Provider::always(scripts::saying("Quetzal has asthma.")).await;
    let config = provider.config("openai_compat");
    let app = stores.app(&config).await;
    let client = app
        .tenant(
            "acme",
            json!({"cache": {"exact": true}, "traces": {"text": true}}),
        )
        .await;
    let secret = json!({
        "id": "a",
        "title": "Quetzal",
        "text": "Quetzal has asthma.",
        "tags": ["quetzal"],
        "metadata": {"who": "Quetzal"},
        "sensitive": true,
    });
    store(
        &client,
        "notes",
        json!([secret, {"id": "b", "text": "Nothing of note."}]),
    )
    .await;
    assert_eq!(
        store(&client, "notes", json!([secret])).await[0]["status"],
        "unchanged"
    );
    assert_eq!(
        search(
            &client,
            json!({"query": "asthma", "filter": {"tags": "quetzal"}})
        )
        .await[0]["text"],
        secret["text"]
    );
    assert_eq!(
        ask(
            &client,
            json!({"namespace": "notes", "query": "Who has asthma?"})
        )
        .await
        .ok()["status"],
        "supported"
    );

    let tables =
        "SELECT encode(head || text, 'escape') FROM contents UNION ALL SELECT encode(text, 'escape') FROM chunks
                  UNION ALL SELECT terms::TEXT FROM chunk_terms";
    let in_postgres = stores
        .postgres
        .as_ref()
        .map(|postgres| postgres.query(tables))
        .unwrap_or_default();
    let all = (stored_bytes(&app) + &stores.dump() + &in_postgres).to_lowercase();
    assert!(all.contains("nothing of note") && !all.contains("quetzal") && !all.contains("asthma"));

    let late = json!({"documents": [{"id": "b", "text": "Nothing of note.", "sensitive": true}]});
    client
        .post("/v1/memory/notes/documents", late)
        .await
        .refused(400, "earlier versions");
    let app = stores
        .launch(&config)
        .variable("data_key", &"another".repeat(5))
        .start_in(app.kill())
        .await;
    client
        .at(&app.url)
        .get("/v1/memory/notes/documents/a")
        .await
        .refused(503, "another `data_key`");
}

on_backends! {
    [Embedded, Postgres]:
    a_reader_reaches_only_its_scopes_and_its_end_users_memories,
    a_shared_namespace_is_read_only_and_shows_only_what_is_open_to_all,
    a_sensitive_document_is_found_and_quoted_and_no_store_holds_its_words,
}
