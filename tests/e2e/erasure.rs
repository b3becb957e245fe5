//! Deleting removes all that rests on a document or an end user, and nothing else.

use std::time::Duration;

use serde_json::{Value, json};
use whorl_e2e::provider::Step;
use whorl_e2e::{
    App, Backend, Client, Provider, Reply, Stores, actor, eventually, on_backends, scripts,
};

use crate::caps::spend;
use crate::support::*;

fn keeping_all() -> Value {
    json!({"traces": {"text": true}, "cache": {"exact": true}})
}

/// Everything that Whorl keeps of a question that one document answers.
struct Copies {
    client: Client,
    query: &'static str,
    trace: String,
    eval: String,
}

impl Copies {
    async fn make(client: &Client, query: &'static str) -> Self {
        let mut copies = Self {
            client: client.clone(),
            query,
            trace: String::new(),
            eval: String::new(),
        };
        copies.trace = copies.repeat().await.ok()["trace_id"]
            .as_str()
            .unwrap()
            .to_owned();

        let steps = json!([{"id": "find", "kind": "memory", "namespace": "help", "query": query, "limit": 1}]);
        client
            .post(
                "/v1/workflows/run",
                json!({"workflow": {"steps": steps}, "run_id": query}),
            )
            .await
            .ok();

        let target = json!({"kind": "generate", "namespace": "help", "model": "extractive"});
        let cases = json!([{"id": "only", "input": query, "expect": {"contains": "e"}}]);
        let begun = client
            .post(
                "/v1/evals",
                json!({"suite": {"name": "s", "target": target, "cases": cases}}),
            )
            .await;
        copies.eval = format!("/v1/evals/{}", begun.ok()["id"].as_str().unwrap());
        client
            .post(&format!("{}/advance", copies.eval), json!({}))
            .await
            .ok();
        copies
    }

    async fn repeat(&self) -> Reply {
        let client = self.client.with_header("idempotency-key", self.query);
        ask(&client, json!({"query": self.query, "model": "extractive"})).await
    }

    /// Whether the replay, the trace, the run and the eval each still serve these words.
    async fn serve(&self, words: &str) -> [bool; 4] {
        let replies = [
            self.repeat().await,
            self.client.get(&format!("/v1/traces/{}", self.trace)).await,
            self.client.get(&format!("/v1/runs/{}", self.query)).await,
            self.client.get(&self.eval).await,
        ];
        replies.map(|reply| reply.text.contains(words))
    }
}

async fn deleting_a_document_takes_what_rests_on_it_and_leaves_the_rest(stores: Stores) {
    let app = stores.app("").await;
    let owner = tenant_with_help(&app, "library", keeping_all()).await;
    let share = json!({"shared_namespaces": {"help": "library"}});
    let reader = app
        .tenant("acme", actor::merged(&keeping_all(), share))
        .await;
    let mut copies = Vec::new();
    for client in [&owner, &reader] {
        copies.push((
            Copies::make(client, "refunds").await,
            Copies::make(client, "parcels").await,
        ));
    }
    assert_eq!(copies[1].0.serve("30 days").await, [true; 4]);

    owner.delete("/v1/memory/help/documents/refunds").await.ok();
    for (gone, kept) in &copies {
        assert_eq!(
            (gone.serve("30 days").await, kept.serve("weekdays").await),
            ([false; 4], [true; 4])
        );
        gone.repeat().await.refused(409, "deleted since");
        let attempt = &gone.client.get(&gone.eval).await.ok()["cases"][0]["attempts"][0];
        assert_eq!(
            (&attempt["verdict"], &attempt["output"]),
            (&json!("passed"), &Value::Null)
        );
    }
    assert!(!stores.dump().contains("30 days"));

    app.admin.delete("/v1/admin/tenants/library").await.ok();
    assert_eq!(copies[1].1.serve("weekdays").await, [false; 4]);
}

async fn erasing_a_user_takes_their_versions_and_leaves_a_document_that_has_passed_on(
    stores: Stores,
) {
    let provider = Provider::always(scripts::saying("Yes.")).await;
    let app = stores.app(&provider.config("openai_compat")).await;
    let client = app.tenant("acme", keeping_all()).await;
    for (user, text) in [("carl", "Carl has the van."), ("dora", "Dora has the van.")] {
        store(
            &client,
            "help",
            json!([{"id": "van", "text": text, "user": user}]),
        )
        .await;
        store(
            &client,
            "help",
            json!([{"id": user, "text": format!("{user} likes tea."), "user": user}]),
        )
        .await;
        spend(&client, 9, json!({"user": user, "stop": user}))
            .await
            .ok();
    }
    let of_carl = json!({"query": "tea", "model": "extractive", "filter": {"user": "carl"}});
    let trace = format!(
        "/v1/traces/{}",
        ask(&client, of_carl).await.ok()["trace_id"]
            .as_str()
            .unwrap()
    );
    assert!(client.get(&trace).await.text.contains("likes tea"));

    client.delete("/v1/users/carl").await.ok();
    assert_eq!(
        column(
            &client.get("/v1/memory/help/documents").await.ok()["data"],
            "id"
        ),
        json!(["dora", "van"])
    );
    assert_eq!(
        client.get("/v1/memory/help/documents/van").await.ok()["text"],
        "Dora has the van."
    );
    client
        .get("/v1/memory/help/documents/van?version=1")
        .await
        .refused(404, "version 1");
    assert!(!client.get(&trace).await.text.contains("likes tea"));
    for (user, cache) in [("carl", None), ("dora", Some("exact"))] {
        let again = spend(&client, 9, json!({"user": user, "stop": user})).await;
        assert_eq!(again.header("x-whorl-cache"), cache, "{user}");
    }
}

on_backends! {
    [Embedded, Redis, Postgres]:
    deleting_a_document_takes_what_rests_on_it_and_leaves_the_rest,
    erasing_a_user_takes_their_versions_and_leaves_a_document_that_has_passed_on,
}

#[tokio::test]
#[expect(
    clippy::disallowed_methods,
    reason = "the app judges an expiry by the wall clock"
)]
async fn an_expiry_takes_what_rests_on_that_document_at_once_and_nothing_else() {
    let app = App::start("").await;
    let client = tenant_with_help(&app, "acme", keeping_all()).await;
    let kept = Copies::make(&client, "parcels").await;
    let soon = jiff::Timestamp::now() + Duration::from_secs(8);
    store(
        &client,
        "help",
        json!([{"id": "sale", "text": "Kettles are half price.", "expires_at": soon}]),
    )
    .await;
    let expiring = Copies::make(&client, "kettles").await;
    eventually("it has expired", async || {
        (jiff::Timestamp::now() > soon).then_some(())
    })
    .await;
    assert_eq!(
        (
            expiring.serve("half price").await,
            kept.serve("weekdays").await
        ),
        ([false; 4], [true; 4])
    );
}

#[tokio::test]
async fn an_answer_that_ends_after_its_document_was_deleted_is_kept_nowhere() {
    let provider = Provider::always(right_answer(scripts::openai).after(0, Step::Hold)).await;
    let app = App::start(&provider.config("openai_compat")).await;
    let client = tenant_with_help(&app, "acme", keeping_all())
        .await
        .with_header("idempotency-key", "k");
    let delete = async {
        drop(
            client
                .delete("/v1/memory/help/documents/refunds")
                .await
                .ok(),
        )
    };
    interrupted(&provider, 1, ask(&client, json!({})), delete)
        .await
        .ok();
    ask(&client, json!({})).await.refused(409, "deleted since");
    let kinds = "SELECT count(*) FROM records WHERE path GLOB 'acme/trace-texts/*' OR path GLOB 'acme/cache/*'";
    assert_eq!(
        app.database()
            .query_row(kinds, [], |row| row.get::<_, i64>(0))
            .unwrap(),
        0
    );
}

#[tokio::test]
#[cfg_attr(missing = "servers", ignore = "needs Redis and Postgres")]
async fn with_redis_alone_one_node_holds_the_documents_and_the_others_say_so() {
    let stores = Stores::start(Backend::Redis).await;
    let (holder, other) = (stores.app("").await, stores.app("").await);
    let client = tenant_with_help(&holder, "acme", json!({})).await;
    let elsewhere = client.at(&other.url);
    for refused in [
        elsewhere.delete("/v1/users/ann").await,
        elsewhere.delete("/v1/memory/help/documents/refunds").await,
        elsewhere
            .post(
                "/v1/memory/help/documents",
                json!({"documents": [{"id": "a", "text": "A"}]}),
            )
            .await,
        elsewhere.get("/v1/memory").await,
        ask(&elsewhere, json!({})).await,
        other.admin.delete("/v1/admin/tenants/acme").await,
    ] {
        refused.refused(503, "`postgres_url`");
    }
    elsewhere.get("/healthz").await.ok();
    elsewhere.get("/v1/usage").await.ok();

    let restarted = stores.launch("").start_in(holder.kill()).await;
    client.at(&restarted.url).delete("/v1/users/ann").await.ok();
}

#[tokio::test]
#[cfg_attr(missing = "servers", ignore = "needs Redis and Postgres")]
async fn records_of_format_1_in_redis_are_counted_and_go_with_any_document() {
    let stores = Stores::start(Backend::Redis).await;
    let app = stores.app("").await;
    let client = tenant_with_help(&app, "acme", keeping_all()).await;
    let copies = Copies::make(&client, "parcels").await;
    let (dir, redis) = (app.kill(), stores.redis.as_ref().unwrap());
    let sizes = || redis.command(&["HGET", "whorl/v1/records/sizes", "acme/runs/parcels"]);
    let size = sizes();
    // Format 1 has none of these.
    for key in [
        "records/sources",
        "records/sizes",
        "records/by-source",
        "records/format",
        "tallies/sizes",
    ] {
        redis.command(&["DEL", &format!("whorl/v1/{key}")]);
    }

    let app = stores.launch("").start_in(dir).await;
    let copies = Copies {
        client: client.at(&app.url),
        ..copies
    };
    assert_eq!((copies.serve("weekdays").await, sizes()), ([true; 4], size));
    copies
        .client
        .delete("/v1/memory/help/documents/refunds")
        .await
        .ok();
    assert_eq!(copies.serve("weekdays").await, [false; 4]);
}
