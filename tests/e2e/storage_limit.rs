//! All that a tenant keeps at will counts toward its storage limit, and can be deleted.

use futures::future::join_all;
use serde_json::{Value, json};
use whorl_e2e::{App, Provider, Stores, on_backends, scripts};

use crate::caps::spend;
use crate::support::*;

const FULL: &str = "storage limit of 10000 bytes";

fn limited() -> Value {
    json!({"storage": {"max_bytes": 10_000}})
}

async fn whatever_fills_a_tenants_storage_shuts_out_the_rest_until_it_is_deleted(stores: Stores) {
    let app = stores.app("").await;
    let client = app.tenant("acme", limited()).await;
    store(&client, "help", json!([{"id": "seed", "text": "Tea."}])).await;
    let (large, find) = (
        "word ".repeat(1200),
        json!({"id": "s", "kind": "memory", "namespace": "help", "query": "x"}),
    );
    let workflow = json!({"description": large, "steps": [find]});
    let cases = json!([{"id": "a", "input": large, "expect": {"contains": "a"}}]);
    let suite =
        json!({"name": "s", "target": {"kind": "generate", "namespace": "help"}, "cases": cases});
    let writes = [
        (
            "POST",
            "/v1/prompts/p/versions",
            json!({"template": large}),
            "/v1/prompts/p",
        ),
        (
            "PUT",
            "/v1/agents/a",
            json!({"instructions": large}),
            "/v1/agents/a",
        ),
        (
            "PUT",
            "/v1/workflows/w",
            workflow.clone(),
            "/v1/workflows/w",
        ),
        (
            "POST",
            "/v1/workflows/run",
            json!({"workflow": workflow, "run_id": "r"}),
            "/v1/runs/r",
        ),
        (
            "POST",
            "/v1/evals",
            json!({"suite": suite}),
            "/v1/evals/{id}",
        ),
        (
            "POST",
            "/v1/memory/n/documents",
            json!({"documents": [{"id": "d", "text": large}]}),
            "/v1/memory/n",
        ),
    ];
    let write = async |(method, path, body, _): &(&str, &str, Value, &str)| {
        client
            .send(method.parse().unwrap(), path, body.to_string())
            .await
    };
    for first in &writes {
        let stored = write(first).await.ok();
        for other in writes.iter().filter(|other| other.1 != first.1) {
            write(other).await.refused(413, FULL);
        }
        let route = first
            .3
            .replace("{id}", stored["id"].as_str().unwrap_or_default());
        client.delete(&route).await.ok();
        assert_eq!(client.delete(&route).await.status, 404, "{route}");
    }
    assert_eq!(
        column(&client.get("/v1/memory").await.ok()["data"], "id"),
        json!(["help"])
    );
}

async fn writes_at_once_do_not_pass_it_together(stores: Stores) {
    let app = stores.app("").await;
    let client = app.tenant("acme", limited()).await;
    let save = async |n| {
        client
            .put(
                &format!("/v1/agents/a{n}"),
                json!({"instructions": "x".repeat(3000)}),
            )
            .await
            .status
    };
    let mut statuses = join_all((0..16).map(save)).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [vec![200; 3], vec![413; 13]].concat());
}

on_backends! {
    [Embedded, Redis, Postgres]:
    whatever_fills_a_tenants_storage_shuts_out_the_rest_until_it_is_deleted,
    writes_at_once_do_not_pass_it_together,
}

#[tokio::test]
async fn empty_namespaces_count_too() {
    let app = App::start("").await;
    let client = app
        .tenant("acme", json!({"storage": {"max_bytes": 1000}}))
        .await;
    let mut statuses = Vec::new();
    for n in 0..6 {
        let route = format!("/v1/memory/n{n}/documents");
        statuses.push(
            client
                .post(&route, json!({"documents": [{"id": "a", "text": "A"}]}))
                .await
                .status,
        );
        client.delete(&format!("{route}/a")).await;
    }
    assert_eq!(statuses, [200, 200, 200, 200, 413, 413]);
    assert_eq!(
        client.get("/v1/memory").await.ok()["data"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}

#[tokio::test]
async fn a_full_tenant_can_still_roll_back_and_shrink() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    client
        .put("/v1/agents/a", json!({"instructions": "x".repeat(3000)}))
        .await
        .ok();
    for version in [1, 2] {
        client
            .post(
                "/v1/prompts/p/versions",
                json!({"template": format!("Number {version}.")}),
            )
            .await
            .ok();
        client
            .put("/v1/prompts/p/labels/live", json!({"version": version}))
            .await
            .ok();
    }
    app.admin
        .patch(
            "/v1/admin/tenants/acme",
            json!({"storage": {"max_bytes": 10}}),
        )
        .await
        .ok();
    assert_eq!(
        client
            .post("/v1/prompts/p/labels/live/rollback", json!({}))
            .await
            .ok()["version"],
        1
    );
    client
        .put("/v1/agents/a", json!({"instructions": "Less."}))
        .await
        .ok();
    client.delete("/v1/prompts/p/labels/live").await.ok();
    assert_eq!(client.get("/v1/prompts/p").await.ok()["labels"], json!({}));
}

#[tokio::test]
async fn a_prompt_that_takes_a_deleted_ones_name_has_none_of_its_proofs() {
    let provider = Provider::always(scripts::saying("Yes.")).await;
    let (_app, client) = app_on(&provider, "openai_compat").await;
    let add = async |template| {
        client
            .post("/v1/prompts/p/versions", json!({"template": template}))
            .await
            .ok()
    };
    let cases = json!([{"id": "a", "input": "A", "expect": {"contains": "Yes"}}]);
    let suite = json!({"suite": {"name": "s", "target": {"kind": "prompt", "prompt": "p"}, "cases": cases}});
    let begin = async || {
        format!(
            "/v1/evals/{}/advance",
            client.post("/v1/evals", suite.clone()).await.ok()["id"]
                .as_str()
                .unwrap()
        )
    };
    add("The first.").await;
    let (finished, unfinished) = (begin().await, begin().await);
    client.post(&finished, json!({})).await.ok();

    client.delete("/v1/prompts/p").await.ok();
    assert_eq!(add("Another.").await["version"], 1);
    client.post(&unfinished, json!({})).await.ok();
    let promotion = json!({"version": 1, "requires": {"suite": "s"}});
    client
        .put("/v1/prompts/p/labels/live", promotion)
        .await
        .refused(409, "there is none");
}

#[tokio::test]
async fn a_refused_call_leaves_no_record_that_lasts() {
    let provider = Provider::always(scripts::saying("Yes.")).await;
    let app = App::start(&provider.config("openai_compat")).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_tokens": 1}}))
        .await;
    for n in 0..5 {
        spend(&client, 9, json!({"user": format!("user{n}")}))
            .await
            .refused(429, "1 tokens");
    }
    let lasting = "SELECT count(*) FROM records WHERE path GLOB 'acme/*' AND expires_at IS NULL";
    assert_eq!(
        app.database()
            .query_row(lasting, [], |row| row.get::<_, i64>(0))
            .unwrap(),
        0
    );
}
