//! `previous_response_id`, and getting and deleting a response.

use whorl_e2e::actor::GREETING;
use whorl_e2e::{Stores, on_backends};

use super::*;
use crate::support::*;

on_backends!([Embedded, Redis, Postgres]: a_conversation_is_its_end_users_alone_and_is_sealed_and_erased);

async fn respond(client: &Client, text: &str, more: Value) -> Value {
    let is_streamed = more["stream"] == true;
    let reply = say(client, "responses", text, more).await;
    if !is_streamed {
        return reply.ok();
    }
    let mut events = reply.events();
    let last = events.pop().unwrap().1["response"].take();
    assert_eq!(events[0].1["response"]["id"], last["id"]);
    last
}

fn after(response: &Value) -> Value {
    json!({"previous_response_id": response["id"]})
}

fn path(response: &Value) -> String {
    format!("/v1/responses/{}", response["id"].as_str().unwrap())
}

async fn assert_cannot_go_on(client: &Client, response: &Value) {
    let reply = say(client, "responses", "And?", after(response)).await;
    let error = reply.refused(400, "previous_response_id");
    assert_eq!(error["code"], "previous_response_not_found");
}

#[tokio::test]
async fn a_conversation_goes_on_across_providers_and_none_of_them_stores_it() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let mut last = respond(&client, "turn 0", json!({"instructions": "Only once."})).await;
    let turns = PROTOCOLS
        .into_iter()
        .flat_map(|it| [(it, false), (it, true)]);
    for (number, (model, stream)) in (1..).zip(turns) {
        let more = merged(&after(&last), json!({"model": model, "stream": stream}));
        let response = respond(&client, &format!("turn {number}"), more).await;
        assert_eq!(response["previous_response_id"], last["id"]);
        assert_eq!(client.get(&path(&response)).await.ok(), response);

        let sent = last_sent(&provider);
        assert_ne!(sent["store"], true);
        let sent = sent.to_string();
        let places =
            Vec::from_iter((0..=number).map(|it| sent.find(&format!("turn {it}")).unwrap()));
        assert!(places.is_sorted());
        assert_eq!(sent.matches(GREETING).count(), number);
        assert!(!sent.contains("previous_response_id") && !sent.contains("Only once."));
        last = response;
    }
}

async fn a_conversation_is_its_end_users_alone_and_is_sealed_and_erased(stores: Stores) {
    let provider = acting().await;
    let app = stores.app(&actor::config(&provider)).await;
    let server = app.tenant("acme", json!({})).await;
    let ann = server.with_header("x-whorl-user", "ann");
    let first = respond(&ann, "my locker is 4711", json!({})).await;
    let second = respond(&ann, "Which is it?", after(&first)).await;

    let held = stored_bytes(&app) + &stores.dump();
    assert!(!held.contains("my locker") && !held.contains(first["id"].as_str().unwrap()));

    let other = app
        .tenant("other", json!({}))
        .await
        .with_header("x-whorl-user", "ann");
    for stranger in [other, server.with_header("x-whorl-user", "bob")] {
        assert_eq!(stranger.get(&path(&first)).await.status, 404);
        assert_eq!(stranger.delete(&path(&first)).await.status, 404);
        assert_cannot_go_on(&stranger, &first).await;
    }
    assert_cannot_go_on(&server, &first).await;

    assert_eq!(ann.delete(&path(&first)).await.ok()["deleted"], true);
    assert_eq!(ann.get(&path(&first)).await.status, 404);
    assert_cannot_go_on(&ann, &second).await;

    server.get(&path(&second)).await.ok();
    server.delete("/v1/users/ann").await.ok();
    assert_eq!(server.get(&path(&second)).await.status, 404);
    assert_eq!(provider.calls(), 2);
}

#[tokio::test]
async fn nothing_is_kept_where_the_request_or_the_tenant_says_so() {
    let provider = acting().await;
    let (app, client) = app_for(&provider, json!({})).await;
    let stored = respond(&client, "Hi", json!({})).await;
    let unstored = respond(
        &client,
        "Hi",
        merged(&after(&stored), json!({"store": false})),
    )
    .await;
    assert_eq!(unstored["previous_response_id"], stored["id"]);
    assert_cannot_go_on(&client, &unstored).await;

    let forgetful = app
        .tenant("forgetful", json!({"response_retention_days": 0}))
        .await;
    let reply = say(&forgetful, "responses", "Hi", json!({"store": true})).await;
    assert!(
        reply
            .header("x-whorl-warning")
            .unwrap()
            .contains("response_retention_days")
    );
    assert_cannot_go_on(&forgetful, &reply.ok()).await;
}

#[tokio::test]
async fn a_response_expires() {
    let provider = acting().await;
    let (app, client) = app_for(&provider, json!({"response_retention_days": 2})).await;
    let response = respond(&client, "Hi", json!({})).await;
    let age = |days: i64| {
        let earlier = "UPDATE records SET expires_at = expires_at - ?1";
        app.database()
            .execute(earlier, [days * 86_400_000])
            .unwrap();
    };
    age(1);
    client.get(&path(&response)).await.ok();
    age(1);
    assert_eq!(client.get(&path(&response)).await.status, 404);
}

#[tokio::test]
async fn a_conversation_goes_with_a_document_that_one_of_its_turns_has_quoted() {
    let provider = acting().await;
    let (app, _) = app_for(&provider, json!({})).await;
    let client = tenant_with_help(&app, "shop", json!({})).await;
    let grounded = client.with_header("x-whorl-namespace", "help");
    let first = respond(&grounded, "How long do refunds take?", json!({})).await;
    let second = respond(&client, "Say that again", after(&first)).await;

    client
        .delete("/v1/memory/help/documents/refunds")
        .await
        .ok();
    for response in [first, second] {
        assert_eq!(client.get(&path(&response)).await.status, 404);
    }
}

#[tokio::test]
async fn guardrails_read_the_stored_turns_too() {
    let provider = acting().await;
    let masking = json!({"guardrails": [{"kind": "pii", "action": "mask"}]});
    let (_app, client) = app_for(&provider, masking).await;
    let first = respond(&client, "Write to ann@shop.example", json!({})).await;
    respond(&client, "Again", after(&first)).await;
    let sent = last_sent(&provider).to_string();
    assert!(
        sent.contains("Write to") && !sent.contains("ann@"),
        "{sent}"
    );
}

#[tokio::test]
async fn a_response_needs_its_makers_scopes_and_a_servers_is_kept_from_browsers() {
    let (app, plain) = app_for(&acting().await, json!({})).await;
    let keys = "/v1/admin/tenants/acme/keys";
    let made = app.admin.post(keys, json!({"scopes": ["hr"]})).await.ok();
    let cleared = app.client(made["key"].as_str());
    let browser = async |scopes: Value| {
        let claims =
            json!({"user": "ann", "namespaces": [], "allow": ["models"], "scopes": scopes});
        token(&cleared, claims).await
    };
    let (cleared_browser, plain_browser) = (browser(json!(["hr"])).await, browser(json!([])).await);

    let of_server = respond(&cleared, "Hi", json!({"user": "ann"})).await;
    let of_browser = respond(&cleared_browser, "Hi", json!({})).await;
    let plain = plain.with_header("x-whorl-user", "ann");
    for (client, response) in [
        (&plain, &of_server),
        (&cleared_browser, &of_server),
        (&plain_browser, &of_browser),
    ] {
        assert_eq!(client.get(&path(response)).await.status, 404);
        assert_cannot_go_on(client, response).await;
    }
    respond(&browser(json!(["hr"])).await, "And?", after(&of_browser)).await;
    cleared.get(&path(&of_browser)).await.ok();
}

#[tokio::test]
async fn a_prompt_and_a_tokens_instructions_hold_for_their_own_turn_alone() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let mut last = json!({});
    for turn in ["first", "second", "third"] {
        let prompt = json!({"template": format!("{turn} prompt")});
        client
            .post(&format!("/v1/prompts/{turn}/versions"), prompt)
            .await
            .ok();
        let claims = json!({
            "user": "ann", "namespaces": [], "allow": ["models"],
            "prompt": format!("{turn}@1"), "instructions": format!("{turn} instructions"),
        });
        last = respond(&token(&client, claims).await, turn, after(&last)).await;
    }
    let sent = &last_sent(&provider)["messages"];
    assert_eq!(
        column(sent, "content"),
        json!([
            "third prompt\n\nthird instructions",
            "first",
            GREETING,
            "second",
            GREETING,
            "third"
        ])
    );
}
