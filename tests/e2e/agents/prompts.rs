//! The prompt registry.

use whorl_e2e::{Stores, on_backends};

use super::*;

async fn add(client: &Client, name: &str, template: &str) -> Value {
    client
        .post(
            &format!("/v1/prompts/{name}/versions"),
            json!({"template": template}),
        )
        .await
        .ok()["version"]
        .take()
}

async fn render(client: &Client, reference: Value) -> Reply {
    client.post("/v1/prompts/p/render", reference).await
}

on_backends!([Embedded, Redis, Postgres]: versions_never_change_and_labels_roll_back);

async fn versions_never_change_and_labels_roll_back(stores: Stores) {
    let app = stores.app("").await;
    let client = app.tenant("acme", json!({})).await;
    assert_eq!(
        [
            add(&client, "p", "one").await,
            add(&client, "p", "two").await,
            add(&client, "p", "two").await
        ],
        [1, 2, 2]
    );
    client
        .put("/v1/prompts/p/versions/10", json!({"template": "ten"}))
        .await
        .ok();
    add(&client, "p2", "another").await;
    for template in ["ten", "other"] {
        client
            .put("/v1/prompts/p/versions/10", json!({"template": template}))
            .await
            .refused(409, "never changes");
    }
    assert_eq!(
        column(
            &client.get("/v1/prompts/p/versions").await.ok()["data"],
            "template"
        ),
        json!(["one", "two", "ten"])
    );
    assert_eq!(
        [
            render(&client, json!({})).await.ok()["text"].take(),
            render(&client, json!({"version": 1})).await.ok()["text"].take()
        ],
        ["ten", "one"]
    );
    client
        .get("/v1/prompts/p/versions/3")
        .await
        .refused(404, "no version 3");

    let label = "/v1/prompts/p/labels/production";
    for version in [1, 2, 10, 10] {
        client.put(label, json!({"version": version})).await.ok();
    }
    client
        .put(label, json!({"version": 3}))
        .await
        .refused(404, "no version 3");
    for expected in ["two", "one"] {
        client
            .post(&format!("{label}/rollback"), json!({}))
            .await
            .ok();
        assert_eq!(
            render(&client, json!({"label": "production"})).await.ok()["text"],
            expected
        );
    }
    client
        .post(&format!("{label}/rollback"), json!({}))
        .await
        .refused(409, "no earlier version");
    let history = client.get("/v1/prompts/p").await.ok()["labels"]["production"]["history"].take();
    assert_eq!(column(&history, "version"), json!([1, 2, 10, 10, 2, 1]));
}

#[tokio::test]
async fn variables_are_typed_and_put_in_once() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    let variables = json!({"s": {}, "i": {"type": "integer", "default": 2}, "n": {"type": "number", "default": 0.5}, "b": {"type": "boolean", "default": true}});
    let template = r#"{{s}} {{ i }} {{n}} {{b}} {"a": {"b": 1}} {s} {{not one}} {{{s}}} {{"#;
    client
        .post(
            "/v1/prompts/p/versions",
            json!({"template": template, "variables": variables}),
        )
        .await
        .ok();
    let text = render(&client, json!({"variables": {"s": "{{i}}"}}))
        .await
        .ok()["text"]
        .take();
    assert_eq!(
        text,
        r#"{{i}} 2 0.5 true {"a": {"b": 1}} {s} {{not one}} {{{i}}} {{"#
    );
    for (given, cause) in [
        (json!({}), "`s` is missing"),
        (json!({"s": 1}), "`s` must be a string"),
        (json!({"s": "", "i": 1.5}), "`i` must be an integer"),
        (json!({"s": "", "b": "true"}), "`b` must be true or false"),
        (json!({"s": "", "x": 1}), "`x` is given, and not declared"),
    ] {
        render(&client, json!({"variables": given}))
            .await
            .refused(400, cause);
    }
    client
        .post("/v1/prompts/p/versions", json!({"template": "{{x}}"}))
        .await
        .refused(400, "uses `{{x}}`");
}

#[tokio::test]
async fn an_arm_follows_from_the_name_and_the_unit_by_fnv_1a() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    for template in ["one", "two"] {
        add(&client, "p", template).await;
    }
    let arms = |a: u32, b: u32| json!([{"name": "a", "version": 1, "weight": a}, {"name": "b", "version": 2, "weight": b}]);
    for unit in (0..40).map(|number| format!("user-{number}")) {
        let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = format!("p:{unit}").bytes().fold(0xcbf2_9ce4_8422_2325, fnv);
        let expected = if ((hash >> 32) ^ (hash & 0xffff_ffff)) % 4 < 3 {
            "a"
        } else {
            "b"
        };
        assert_eq!(
            render(&client, json!({"experiment": arms(3, 1), "unit": unit}))
                .await
                .ok()["arm"],
            expected
        );
    }
    for (reference, cause) in [
        (
            json!({"experiment": arms(1, 1), "unit": "u", "version": 1}),
            "cannot go with an `experiment`",
        ),
        (
            json!({"experiment": arms(0, 0), "unit": "u"}),
            "sum to zero",
        ),
        (json!({"experiment": arms(1, 1)}), "needs a `unit`"),
    ] {
        render(&client, reference).await.refused(400, cause);
    }
}

#[tokio::test]
async fn the_operators_prompts_are_inherited_until_a_tenant_has_its_own() {
    let app = App::start("").await;
    let (acme, other) = (
        app.tenant("acme", json!({})).await,
        app.tenant("other", json!({})).await,
    );
    add(&app.admin, "p", "the operator's").await;
    acme.put("/v1/prompts/p/labels/production", json!({"version": 1}))
        .await
        .refused(403, "inherited");
    add(&acme, "p", "acme's").await;
    for (client, text, is_inherited) in [
        (&acme, "acme's", false),
        (&other, "the operator's", true),
        (&app.admin, "the operator's", false),
    ] {
        assert_eq!(render(client, json!({})).await.ok()["text"], text);
        assert_eq!(
            column(&client.get("/v1/prompts").await.ok()["data"], "inherited"),
            json!([is_inherited])
        );
    }
}

#[tokio::test]
async fn every_kind_of_call_can_use_a_prompt_and_traces_and_usage_record_its_version_and_arm() {
    let provider = acting().await;
    let (app, client) = app_for(&provider, json!({})).await;
    store(&client, "help", json!([{"id": "a", "text": REFUNDS}])).await;
    let prompt = json!({"template": "Speak {{tone}}.", "variables": {"tone": {}}, "model": "messages", "max_tokens": 77});
    client.post("/v1/prompts/p/versions", prompt).await.ok();
    let experiment = json!([{"name": "b", "version": 1, "weight": 1}]);
    let using = json!({"prompt": {"name": "p", "experiment": experiment, "unit": "u", "variables": {"tone": "softly"}}});
    let chat = |protocol| {
        (
            route(protocol),
            request(protocol, "Hi", merged(&using, json!({"max_tokens": null}))),
        )
    };
    let others = [
        (RUN.into(), merged(&using, json!({"input": "Hi"}))),
        (GENERATE.into(), question(using.clone())),
    ];
    for (path, body) in PROTOCOLS.map(chat).into_iter().chain(others) {
        let reply = client.post(&path, body).await;
        reply.ok();
        let sent = last_sent(&provider);
        assert!(
            sent["system"].to_string().contains("Speak softly.") && sent["max_tokens"] == 77,
            "{path}: {sent}"
        );
        let trace = client
            .get(&format!(
                "/v1/traces/{}",
                reply.header("x-whorl-trace-id").unwrap()
            ))
            .await
            .ok();
        assert_eq!(
            trace["prompt"],
            json!({"name": "p", "version": 1, "arm": "b"})
        );
    }
    let lines = app.admin.get("/v1/admin/usage?by=prompt,model").await.ok()["data"].take();
    let line = lines
        .as_array()
        .unwrap()
        .iter()
        .find(|line| line["model"] == "messages")
        .unwrap();
    assert_eq!(
        (&line["prompt"], &line["calls"]),
        (&json!("p@1:b"), &json!(5))
    );
}
