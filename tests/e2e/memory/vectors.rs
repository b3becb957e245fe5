//! Vector and hybrid search, and a change of model.

use serde_json::{Value, json};
use whorl_e2e::app::whorl;
use whorl_e2e::{App, Provider, Script, Stores, on_backends};

use super::{embed, ids, search, with_vectors};
use crate::cli::run;
use crate::support::{column, store};

fn by_vector(query: &str, more: Value) -> Value {
    whorl_e2e::actor::merged(
        &json!({"query": query, "strategy": "vector", "limit": 3}),
        more,
    )
}

async fn a_filter_applies_before_the_top_is_cut_and_embedding_is_batched_and_paid_once(
    stores: Stores,
) {
    let provider = Provider::start(|_, request| embed(request)).await;
    let app = stores.app(&with_vectors(&provider, "plain", "")).await;
    let client = app.tenant("acme", json!({})).await;
    let red = (0..500).map(
        |n| json!({"id": format!("red{n}"), "text": format!("note note {}", f64::from(n) / 10.0), "tags": ["red"]}),
    );
    let blue = (170..173)
        .map(|n| json!({"id": format!("blue{n}"), "text": format!("a much longer note {n}"), "tags": ["blue"]}));
    let notes: Value = red.chain(blue).collect();
    for _ in 0..2 {
        store(&client, "notes", notes.clone()).await;
        assert_eq!((provider.calls(), client.tokens_today().await), (16, 503));
    }
    let hits = search(&client, by_vector("20.01", json!({}))).await;
    assert_eq!(
        column(&hits, "document_id"),
        json!(["red200", "red201", "red199"])
    );
    for strategy in ["vector", "keyword", "hybrid"] {
        let query = by_vector(
            "note 0",
            json!({"strategy": strategy, "filter": {"tags": ["blue"]}}),
        );
        assert_eq!(
            ids(&client, query).await,
            json!(["blue170", "blue171", "blue172"]),
            "{strategy}"
        );
    }
}

async fn an_index_too_large_to_scan_exactly_stays_right_through_updates_and_deletions(
    stores: Stores,
) {
    let provider = Provider::start(|_, request| embed(request)).await;
    let app = stores
        .app(&with_vectors(&provider, "plain", "embedding_batch = 500"))
        .await;
    let client = app.tenant("acme", json!({})).await;
    // Whichever release is installed, it is taken for the first that may have an index.
    let pgvector = |version: &str| {
        let claim = format!(
            "CREATE EXTENSION IF NOT EXISTS vector; UPDATE pg_extension SET extversion = '{version}' WHERE extname = 'vector'"
        );
        stores
            .postgres
            .iter()
            .for_each(|postgres| drop(postgres.query(&claim)));
    };
    pgvector("0.8.4");
    let note = |n: u32, degrees: f64| json!({"id": n.to_string(), "text": degrees.to_string(), "metadata": {"n": n}});
    for batch in 0..6 {
        store(
            &client,
            "notes",
            (0..1000)
                .map(|n| note(batch * 1000 + n, f64::from(batch * 1000 + n) / 20.0))
                .collect(),
        )
        .await;
    }
    assert_eq!(
        ids(&client, by_vector("100.01", json!({"limit": 1}))).await,
        json!(["2000"])
    );
    let gap = json!({"filter": {"metadata": {"n": {"gte": 1000, "lt": 2900}}}});
    store(&client, "notes", json!([note(7, 150.02)])).await;
    assert_eq!(
        ids(&client, by_vector("150.02", json!({"limit": 1}))).await,
        json!(["7"])
    );
    let indexes = || {
        stores
            .postgres
            .as_ref()
            .map(|it| it.query("SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%hnsw%'"))
    };
    assert!(indexes().is_none_or(|count| count == "1"));
    if let Some(postgres) = &stores.postgres {
        // As a crash during its build leaves it, and with as little patience as it has for a
        // million vectors.
        let own = "indexrelid::REGCLASS::TEXT LIKE 'nearest%'";
        postgres.query(&format!(
            "UPDATE pg_index SET indisvalid = FALSE WHERE {own}"
        ));
        postgres.query("ALTER DATABASE postgres SET hnsw.max_scan_tuples = 1");
        postgres.query(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE client_port > 0",
        );
        for (degrees, is_valid) in [(200.03, "f"), (200.02, "t")] {
            store(&client, "notes", json!([note(8, degrees)])).await;
            assert_eq!(
                postgres.query(&format!("SELECT indisvalid FROM pg_index WHERE {own}")),
                is_valid
            );
            postgres.query("DO $$ BEGIN FOR i IN 1..10000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$");
        }
    }
    let far = json!({"filter": {"metadata": {"n": {"gte": 900}}}});
    assert_eq!(
        ids(&client, by_vector("20", far)).await,
        json!(["900", "901", "902"])
    );

    for (version, degrees, count) in [("0.8.3", 300.01, "0"), ("0.10.0", 300.02, "1")] {
        pgvector(version);
        store(&client, "notes", json!([note(9, degrees)])).await;
        assert!(indexes().is_none_or(|found| found == count), "{version}");
        assert_eq!(
            ids(&client, by_vector("300.01", json!({"limit": 1}))).await,
            json!(["9"])
        );
    }

    assert_eq!(
        client.post("/v1/memory/notes/delete", gap).await.ok()["deleted"],
        1900
    );
    assert_eq!(
        ids(&client, by_vector("100", json!({}))).await,
        json!(["2900", "2901", "2902"])
    );
    app.admin.delete("/v1/admin/tenants/acme").await.ok();
    assert!(indexes().is_none_or(|count| count == "0"));
}

async fn vectors_of_two_models_are_never_compared_and_no_note_is_lost(stores: Stores) {
    let provider = Provider::start(|_, request| embed(request)).await;
    let mut app = stores.app(&with_vectors(&provider, "plain", "")).await;
    let client = app.tenant("acme", json!({})).await;
    store(
        &client,
        "notes",
        (0..9)
            .map(|n| json!({"id": n.to_string(), "text": format!("note {}", n * 20)}))
            .collect(),
    )
    .await;
    for upstream in ["turned", "wide"] {
        app = stores
            .launch(&with_vectors(&provider, upstream, "embedding_batch = 1"))
            .start_in(app.kill())
            .await;
        let client = client.at(&app.url);
        let ask = async |query| {
            client
                .post(
                    "/v1/memory/notes/query",
                    by_vector(query, json!({"limit": 20})),
                )
                .await
                .ok()
        };
        let before = ask("note 41").await;
        assert!(
            before["warnings"][0].as_str().unwrap().contains("re-index"),
            "{before}"
        );
        assert_eq!(
            column(&column(&before["hits"], "breakdown"), "vector"),
            json!(vec![Value::Null; 9])
        );

        let slice = client
            .post("/v1/memory/notes/reindex", json!({}))
            .await
            .ok();
        assert_eq!([&slice["embedded"], &slice["remaining"]], [4, 5]);
        assert_eq!(ask("note 41").await["hits"].as_array().unwrap().len(), 9);
        let key = client.key.as_ref().unwrap();
        let (ok, printed) = run(whorl(&app.state_dir())
            .args(["reindex", "-n", "notes", "--url", &app.url, "--key", key]))
        .await;
        assert!(ok && printed.contains("5 chunks"), "{printed}");
        let after = ask("41").await;
        assert_eq!(
            (&after["hits"][0]["document_id"], &after["warnings"]),
            (&json!("2"), &json!([]))
        );
    }
}

#[tokio::test]
async fn hybrid_search_fuses_by_scores_or_ranks_and_outlives_its_embedder() {
    let down = Script::json(400, json!({}));
    let provider = Provider::start(move |_, request| {
        if request.body["input"][0] == "q: down fox" {
            down.clone()
        } else {
            embed(request)
        }
    })
    .await;
    let app = App::start(&with_vectors(
        &provider,
        "plain",
        "query_prefix = \"q: \"\ndocument_prefix = \"d: \"",
    ))
    .await;
    let client = app.tenant("acme", json!({})).await;
    store(
        &client,
        "notes",
        json!([{"id": "near", "text": "cat 1"}, {"id": "both", "text": "fox 60"}, {"id": "far", "text": "owl 90"}]),
    )
    .await;
    assert_eq!(provider.received()[0].body["input"][0], "d: cat 1");
    let relevance = async |query| {
        let shares = column(
            &column(&search(&client, query).await, "breakdown"),
            "relevance",
        );
        shares
            .as_array()
            .unwrap()
            .iter()
            .map(|share| (share.as_f64().unwrap() * 100.0).round() as u32)
            .collect::<Vec<_>>()
    };
    // `both` is first by keyword, and its cosine of 0.5 is second and halfway from the worst to the
    // best.
    assert_eq!(relevance(json!({"query": "fox"})).await, [75, 50, 0]);
    assert_eq!(
        relevance(json!({"query": "fox", "rrf_k": 1})).await,
        [83, 50, 25]
    );

    let degraded = client
        .post("/v1/memory/notes/query", json!({"query": "down fox"}))
        .await
        .ok();
    assert_eq!(
        (
            column(&degraded["hits"], "document_id"),
            degraded["warnings"].as_array().unwrap().len()
        ),
        (json!(["both"]), 1)
    );
    assert_eq!(
        client
            .post("/v1/memory/notes/query", by_vector("down fox", json!({})))
            .await
            .status,
        400
    );
}

#[tokio::test]
async fn embedding_stays_inside_the_budget() {
    let provider = Provider::start(|_, request| embed(request)).await;
    let app = App::start(&with_vectors(&provider, "plain", "")).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_tokens": 5}}))
        .await;
    let documents = json!({"documents": [{"id": "a", "text": "far too long for five tokens"}]});
    assert_eq!(
        client
            .post("/v1/memory/notes/documents", documents)
            .await
            .refused(429, "no document")["scope"],
        "tenant"
    );
    assert_eq!(provider.calls(), 0);
}

on_backends! {
    [Embedded, Postgres]:
    a_filter_applies_before_the_top_is_cut_and_embedding_is_batched_and_paid_once,
    an_index_too_large_to_scan_exactly_stays_right_through_updates_and_deletions,
    vectors_of_two_models_are_never_compared_and_no_note_is_lost,
}
