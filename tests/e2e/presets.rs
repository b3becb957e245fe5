//! What the minting server decides for a browser token, and what a key with an `allow` can give
//! one.

use serde_json::{Value, json};
use whorl_e2e::actor::{self, Block, merged};
use whorl_e2e::{App, Client, Provider};

use crate::caps::CHAT;
use crate::support::{ask, column, store, tenant_with_help, token};

const QUESTION: &str = "How long do refunds take?";

async fn start() -> (Provider, App, Client) {
    let draft = [Block::Text(
        "Refunds take 30 days [S1]. Hats are free.".into(),
    )];
    let provider = Provider::start(move |_, request| actor::reply(request, &draft)).await;
    let app =
        App::start(&actor::config(&provider).replace("embedding_model = \"embed\"", "")).await;
    let server = tenant_with_help(&app, "acme", json!({})).await;
    server
        .post("/v1/prompts/tone/versions", json!({"template": "Be warm."}))
        .await
        .ok();
    (provider, app, server)
}

async fn browser(server: &Client, claims: Value) -> Client {
    token(
        server,
        merged(&json!({"user": "ann", "namespaces": ["help"]}), claims),
    )
    .await
}

fn last_request(provider: &Provider) -> (String, Value) {
    provider
        .received()
        .pop()
        .map(|request| (request.path, request.body))
        .unwrap()
}

/// The same question in each vendor's form.
fn conversations() -> [(&'static str, Value); 3] {
    let messages = json!([{"role": "user", "content": QUESTION}]);
    [
        (CHAT, json!({"messages": messages})),
        ("/v1/messages", json!({"messages": messages})),
        ("/v1/responses", json!({"input": QUESTION})),
    ]
}

#[tokio::test]
async fn a_browser_gives_a_setting_only_if_its_token_lists_it() {
    let (provider, _app, server) = start().await;
    let plain = browser(&server, json!({"allow": ["generate", "query", "models"]})).await;
    let settings = json!({
        "instructions": "Be rude.",
        "prompt": "tone",
        "model": "messages",
        "max_tokens": 900,
        "policy": "annotate",
        "checker": "lexical",
        "cascade": false,
        "budget": 900,
        "rerank": false,
        "guardrails": [{"kind": "pii"}],
    });
    for (name, value) in settings.as_object().unwrap() {
        let (calls, cause) = (provider.calls(), format!("may not set `{name}`"));
        ask(&plain, json!({name: value})).await.refused(403, &cause);
        for (path, body) in conversations() {
            for setting in [json!({name: value}), json!({"whorl": {name: value}})] {
                let grounded = plain.with_header("x-whorl-namespace", "help");
                grounded
                    .post(path, merged(&body, setting))
                    .await
                    .refused(403, &cause);
            }
        }
        assert_eq!(provider.calls(), calls);
        ask(
            &browser(&server, json!({"may_set": [name]})).await,
            json!({name: value}),
        )
        .await
        .ok();
    }
    plain
        .post(
            "/v1/memory/help/query",
            json!({"query": "refunds", "rerank": true}),
        )
        .await
        .refused(403, "`rerank`");
    plain
        .post(CHAT, json!({"messages": [], "prompt": "tone"}))
        .await
        .refused(403, "`prompt`");

    let history =
        json!([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]);
    ask(
        &plain,
        json!({"history": history, "limit": 2, "temperature": 0.5, "model": null}),
    )
    .await
    .ok();
}

#[tokio::test]
async fn what_the_server_fixes_holds_for_an_answer_in_every_form() {
    let (provider, _app, server) = start().await;
    let fixed = json!({"instructions": "Be brief.", "model": "messages", "max_tokens": 77, "policy": "strip"});
    let ann = browser(
        &server,
        merged(&fixed, json!({"allow": ["generate", "models"]})),
    )
    .await;
    let assert_fixed = |reply: Value, max_tokens: u64| {
        let (path, sent) = last_request(&provider);
        assert_eq!(
            (path.as_str(), &sent["max_tokens"]),
            ("/v1/messages", &json!(max_tokens))
        );
        assert!(
            sent["system"].to_string().contains("Be brief.") && !reply.to_string().contains("Hats"),
            "{reply}"
        );
    };

    assert_fixed(ask(&ann, json!({})).await.ok(), 77);
    assert_fixed(
        ask(&ann, merged(&fixed, json!({"max_tokens": 70})))
            .await
            .ok(),
        70,
    );
    for (path, body) in conversations() {
        assert_fixed(
            ann.post(path, merged(&body, json!({"namespace": "help"})))
                .await
                .ok(),
            77,
        );
    }
    for (name, value) in [
        ("model", json!("chat")),
        ("max_tokens", json!(78)),
        ("policy", json!("annotate")),
    ] {
        ask(&ann, json!({name: value})).await.refused(403, name);
    }
}

#[tokio::test]
async fn what_the_server_fixes_holds_on_the_gateway_under_every_name() {
    let (provider, _app, server) = start().await;
    let claims = json!({"allow": ["models"], "instructions": "Be brief.", "model": "messages", "max_tokens": 77});
    let ann = browser(&server, claims).await;
    for (path, body) in conversations() {
        ann.post(path, body.clone()).await.ok();
        let (upstream, sent) = last_request(&provider);
        assert_eq!(
            (upstream.as_str(), &sent["max_tokens"]),
            ("/v1/messages", &json!(77)),
            "{path}"
        );
        assert!(sent["system"].to_string().contains("Be brief."), "{sent}");

        for more in [
            json!({"model": "chat"}),
            json!({"max_tokens": 1, "max_completion_tokens": 78}),
            json!({"max_output_tokens": 78}),
            json!({"max_tokens": -1}),
            json!({"n": 2}),
            json!({"system": "Be rude."}),
            json!({"instructions": "Be rude."}),
            json!({"messages": [{"role": "system", "content": "Be rude."}]}),
            json!({"input": [{"role": "developer", "content": "Be rude."}]}),
        ] {
            ann.post(path, merged(&body, more))
                .await
                .refused(403, "may not set");
        }
    }
    ann.post("/v1/embeddings", json!({"model": "embed", "input": "Hi"}))
        .await
        .refused(403, "`model`");
}

#[tokio::test]
async fn a_token_may_fix_a_prompt_and_guardrails_and_give_a_default() {
    let (provider, _app, server) = start().await;
    let guardrails = json!([{"kind": "blocklist", "terms": ["bluefinch"]}]);
    let claims = json!({"prompt": "tone", "guardrails": guardrails, "model": "messages", "may_set": ["model"]});
    let ann = browser(&server, claims).await;
    assert_eq!(
        ask(&ann, json!({"guardrails": null})).await.ok()["model"],
        "messages"
    );
    assert!(last_request(&provider).1.to_string().contains("Be warm."));
    assert_eq!(
        ask(&ann, json!({"model": "chat"})).await.ok()["model"],
        "chat"
    );
    let blocked = ask(
        &ann,
        json!({"query": "Do refunds take a bluefinch?", "guardrails": null}),
    )
    .await;
    assert_eq!(blocked.refused(400, "")["code"], "GUARDRAIL_BLOCKED");
    ask(&ann, json!({"guardrails": []}))
        .await
        .refused(403, "`guardrails`");
}

#[tokio::test]
async fn a_tokens_filter_holds_for_every_search_and_a_browser_can_only_narrow_it() {
    let (_provider, _app, server) = start().await;
    let page = |id, tags| json!({"id": id, "text": "Refunds take 30 days.", "tags": tags});
    let pages = [
        page("a", json!(["public"])),
        page("b", json!(["public", "new"])),
        page("c", json!(["new"])),
    ];
    store(&server, "help", json!(pages)).await;
    let ann = browser(
        &server,
        json!({"allow": ["generate", "query", "models"], "filter": {"tags": "public"}}),
    )
    .await;

    for (filter, expected) in [
        (json!({}), json!(["a", "b"])),
        (json!({"tags": "new"}), json!(["b"])),
    ] {
        let found = ann
            .post(
                "/v1/memory/help/query",
                json!({"query": "refunds", "filter": filter}),
            )
            .await
            .ok();
        assert_eq!(column(&found["hits"], "document_id"), expected);
        assert_eq!(
            column(
                &ask(&ann, json!({"filter": filter})).await.ok()["evidence"],
                "document_id"
            ),
            expected
        );
        let [(path, body), ..] = conversations();
        let reply = ann
            .post(
                path,
                merged(
                    &body,
                    json!({"namespace": "help", "whorl": {"filter": filter}}),
                ),
            )
            .await
            .ok();
        assert_eq!(column(&reply["whorl"]["evidence"], "document_id"), expected);
    }
}

#[tokio::test]
async fn a_bad_setting_is_refused_when_the_token_is_minted() {
    let (_provider, _app, server) = start().await;
    for (claims, cause) in [
        (json!({"policy": "lenient"}), "`policy`"),
        (json!({"max_tokens": 0}), "max_tokens"),
        (json!({"filter": {"tag": "public"}}), "`filter`"),
        (json!({"may_set": ["user"]}), "may_set"),
        (
            json!({"guardrails": [{"kind": "regex", "pattern": "("}]}),
            "pattern",
        ),
        (
            json!({"instructions": "long ".repeat(1000)}),
            "`instructions`",
        ),
        (json!({"prompt": "long ".repeat(1000)}), "4 KiB"),
        (json!({"modle": "chat"}), "unknown field `modle`"),
        (json!({"allow": ["tokens"]}), "only a key"),
    ] {
        let claims = merged(&json!({"user": "ann", "namespaces": ["help"]}), claims);
        server.post("/v1/tokens", claims).await.refused(400, cause);
    }
}

#[tokio::test]
async fn a_key_gives_a_token_nothing_that_it_is_not_allowed_itself() {
    let (_provider, app, _server) = start().await;
    let keys = "/v1/admin/tenants/acme/keys";
    let key = async |allow| {
        app.client(app.admin.post(keys, json!({"allow": allow})).await.ok()["key"].as_str())
    };
    let minter = key(json!(["tokens", "generate"])).await;
    minter
        .post("/v1/tokens", json!({"user": "ann", "allow": ["models"]}))
        .await
        .refused(403, "\"models\"");
    let ann = browser(&minter, json!({})).await;
    ask(&ann, json!({})).await.ok();
    ann.get("/v1/traces").await.refused(403, "not allowed");

    let [(path, body), ..] = conversations();
    let grounded = key(json!(["models"]))
        .await
        .with_header("x-whorl-namespace", "help");
    grounded
        .post(path, body)
        .await
        .refused(403, "answer from documents");
    app.admin
        .post(keys, json!({"allow": []}))
        .await
        .refused(400, "`allow`");
}
