//! How chunks get their vectors after they are stored.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use whorl_e2e::models::reindex;
use whorl_e2e::{App, Client, Launch, Provider, Stores, eventually, on_backends, root, scripts};

use super::{MONEY_BACK, app, query, store_help_centre, warns};
use crate::support::{command, store};

const DOCUMENTS: &str = "/v1/memory/help/documents";

/// Keeps every task from embedding. Gates are in the node's own database, whatever holds the
/// documents.
fn shut_the_gate(app: &App) {
    let hold = "INSERT INTO slots VALUES ('/gates/pending/acme', 'held', 9e15)";
    app.database().execute(hold, []).unwrap();
}

fn open_the_gate(app: &App) {
    app.database()
        .execute("DELETE FROM slots WHERE holder = 'held'", [])
        .unwrap();
}

async fn pending(client: &Client) -> Value {
    client.get("/v1/memory").await.ok()["data"][0]["pending"].take()
}

fn manual(second: &str) -> Value {
    let text = format!(
        "# Manual\n\n## Kettle\nBoil water in it.\n\n## Cups\n{second}\n\n## Tin\nKeep the leaves dry."
    );
    json!({"documents": [{"id": "manual", "text": text, "sensitive": true}]})
}

async fn a_write_is_found_by_keyword_at_once_and_only_its_new_chunks_are_embedded(stores: Stores) {
    let app = stores.launch("").with_models().start().await;
    let client = app.tenant("acme", json!({})).await;
    store_help_centre(&client).await;
    client
        .post(DOCUMENTS, manual("Rinse them by hand."))
        .await
        .ok();
    // No request sets this going but the writes.
    eventually("all is embedded", async || {
        (client.put("/v1/memory/help", json!({})).await.ok()["pending"] == 0).then_some(())
    })
    .await;
    assert_eq!(
        query(&client, "forgotten login").await["hits"][0]["document_id"],
        "account"
    );

    shut_the_gate(&app);
    let stored = client
        .post(DOCUMENTS, manual("A porcelain saucer costs extra."))
        .await
        .ok();
    assert_eq!(
        (&stored["pending"], &pending(&client).await),
        (&json!(1), &json!(1))
    );
    let found = query(&client, "does a saucer cost extra, or is delivery free").await;
    assert!(
        found["hits"][0]["text"]
            .as_str()
            .unwrap()
            .contains("saucer"),
        "{found}"
    );
    assert!(warns(&found, "1 chunks of namespace `help` are pending"));
    let kept = query(&client, "kettle").await;
    assert!(
        kept["hits"][0]["breakdown"]["vector"].as_f64() > Some(0.4),
        "{kept}"
    );

    open_the_gate(&app);
    let (code, printed) = command(&client, TempDir::new().unwrap().path(), "reindex -n help").await;
    assert!(code == 0 && pending(&client).await == 0, "{printed}");
    let found = query(&client, "china plate").await;
    assert!(
        found["hits"][0]["text"]
            .as_str()
            .unwrap()
            .contains("saucer")
            && found["warnings"] == json!([])
    );
}

async fn a_providers_model_is_paid_only_for_what_changed_and_its_vectors_are_kept(stores: Stores) {
    let provider = Provider::start(|_, request| {
        scripts::embeddings(
            request.body["input"]
                .as_array()
                .unwrap()
                .iter()
                .map(|_| vec![0.6, 0.8]),
        )
    })
    .await;
    let config = format!(
        "embedding_model = 'embed'\n{}[models.embed]\nprovider = 'scripted'",
        provider.config("openai_compat")
    );
    let app = stores.launch(&config).with_models().start().await;
    let client = app.tenant("acme", json!({})).await;
    for second in ["Rinse them by hand.", "They chip."] {
        assert_eq!(
            client.post(DOCUMENTS, manual(second)).await.ok()["pending"],
            0
        );
    }
    client
        .patch(&format!("{DOCUMENTS}/manual"), json!({"tags": ["new"]}))
        .await
        .ok();
    let sent = Vec::from_iter(
        provider
            .received()
            .into_iter()
            .map(|it| it.body["input"].clone()),
    );
    assert_eq!(sent[1..], [json!(["Manual\nCups\n## Cups\nThey chip."])]);
    let hits = query(&client, "none of its words").await["hits"].take();
    assert!(
        (0..3).all(|at| hits[at]["breakdown"]["vector"].as_f64() > Some(0.999)),
        "{hits}"
    );

    // Started without its configuration, the app replaces them only when it is asked to.
    let app = stores.launch("").with_models().start_in(app.kill()).await;
    let client = client.at(&app.url);
    assert!(warns(&query(&client, "kettle").await, "re-index") && pending(&client).await == 0);
    reindex(&client, "help").await;
    assert_eq!(query(&client, "kettle").await["warnings"], json!([]));
}

async fn without_pgvector_a_search_goes_on_by_keyword(stores: Stores) {
    // With this name taken, the extension cannot be made.
    stores
        .postgres
        .as_ref()
        .unwrap()
        .query("CREATE TYPE vector AS (taken INT)");
    let app = stores.launch("").with_models().start().await;
    let client = app.tenant("acme", json!({})).await;
    store_help_centre(&client).await;
    reindex(&client, "help").await;

    let found = query(&client, "refund").await;
    assert!(
        found["hits"][0]["document_id"] == "refunds" && warns(&found, "pgvector"),
        "{found}"
    );
}

on_backends!([Postgres]: without_pgvector_a_search_goes_on_by_keyword);

on_backends!([Embedded, Postgres]:
    a_write_is_found_by_keyword_at_once_and_only_its_new_chunks_are_embedded,
    a_providers_model_is_paid_only_for_what_changed_and_its_vectors_are_kept,
);

#[tokio::test]
async fn a_store_of_the_first_release_gains_its_vectors_from_being_searched() {
    let (fixture, dir) = (root().join("fixtures/stores/1"), TempDir::new().unwrap());
    std::fs::create_dir(dir.path().join(".spin")).unwrap();
    std::fs::copy(
        fixture.join("sqlite_db.db"),
        dir.path().join(".spin/sqlite_db.db"),
    )
    .unwrap();
    let app = Launch::new("").with_models().start_in(dir).await;
    let client = app.admin.with_header("x-whorl-tenant", "demo");

    assert!(warns(&query(&client, MONEY_BACK).await, "are pending"));
    let found = eventually("none is pending", async || {
        Some(query(&client, MONEY_BACK).await).filter(|found| !warns(found, "are pending"))
    })
    .await;
    assert_eq!(found["hits"][0]["document_id"], "refunds.md");
}

#[tokio::test]
async fn a_stop_does_not_wait_for_pending_vectors_and_the_next_start_takes_them_up() {
    let (mut app, client) = app("").await;
    let page = |n| json!({"id": format!("{n}"), "text": "The kettle boils the water for our tea. ".repeat(28)});
    store(&client, "help", (0..900).map(page).collect()).await;
    kill_process(Pid::from_child(&app.process.0), Signal::TERM).unwrap();
    let ended = eventually("it has stopped", async || app.process.0.try_wait().unwrap()).await;
    assert!(ended.success() && !app.log().contains("Stopped before"));

    let app = Launch::new("").with_models().start_in(app.kill()).await;
    let client = client.at(&app.url);
    let before = pending(&client).await.as_u64();
    assert!(before > Some(0));
    // The slots of the stopped task lapse first.
    eventually("some more are embedded", async || {
        (pending(&client).await.as_u64() < before).then_some(())
    })
    .await;
}

#[tokio::test]
async fn another_language_stays_on_keywords_and_says_so() {
    let (_app, client) = app("").await;
    for (namespace, text, asked) in [
        (
            "de",
            "Die Erstattung wird nach der Prüfung auf das Konto überwiesen.",
            "Erstattung",
        ),
        ("zh", "退款需要三十天。请联系我们。", "退款"),
    ] {
        let documents = json!({"documents": [{"id": "a", "text": text}]});
        let stored = client
            .post(&format!("/v1/memory/{namespace}/documents"), documents)
            .await
            .ok();
        assert!(
            stored["pending"] == 0 && warns(&stored, "not in English"),
            "{stored}"
        );

        let route = format!("/v1/memory/{namespace}/query");
        let found = client.post(&route, json!({"query": asked})).await.ok();
        assert!(
            warns(&found, "not in English") && found["hits"][0]["breakdown"]["vector"].is_null()
        );
        client
            .post(&route, json!({"query": asked, "strategy": "vector"}))
            .await
            .refused(400, "English");
    }

    // Among English pages, and in a language that no namespace is taken to have.
    store_help_centre(&client).await;
    let polish = "Zwrot pieniędzy trwa do dziesięciu dni roboczych i trafia na konto, z którego złożono zamówienie.";
    store(&client, "help", json!([{"id": "zwroty", "text": polish}])).await;
    reindex(&client, "help").await;
    let found = query(&client, "zwrot").await;
    assert!(
        found["hits"][0]["document_id"] == "zwroty" && warns(&found, "not in English"),
        "{found}"
    );
    assert_eq!(query(&client, MONEY_BACK).await["warnings"], json!([]));
}
