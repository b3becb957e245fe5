//! The exact and the semantic cache.

use serde_json::{Value, json};
use whorl_e2e::actor::GREETING;
use whorl_e2e::gather::gather;
use whorl_e2e::{Launch, Script, eventually};

use super::*;
use crate::support::{ask, store, tenant_with_help};

fn exact() -> Value {
    json!({"cache": {"exact": true}})
}

fn semantic() -> Value {
    json!({"cache": {"semantic": true}})
}

async fn hit(client: &Client, text: &str, more: Value) -> Option<String> {
    let reply = say(client, "chat", text, more).await;
    assert_eq!(reply.status, 200, "{}", reply.text);
    reply.header("x-whorl-cache").map(str::to_owned)
}

/// To this embedder every text means the same, unless it is about shipping.
async fn with_blunt_embedder() -> Provider {
    let embed = |text: &str| {
        if text.contains("parcel") {
            vec![0.0, 1.0]
        } else {
            vec![3.0, 0.0]
        }
    };
    Provider::start(move |_, request| {
        if request.path.ends_with("/embeddings") {
            actor::embeddings(request, embed)
        } else {
            actor::act(request)
        }
    })
    .await
}

#[tokio::test]
async fn a_hit_is_the_same_reply_streamed_or_not_and_costs_nothing() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, exact()).await;
    for (protocol, model, stream) in directions() {
        let text = format!("{protocol} {model} {stream}");
        let options =
            |stream| json!({"model": model, "stream": stream, "tools": weather_tools(protocol)});
        let live = gather(
            protocol,
            &say(&client, protocol, &text, options(stream)).await.text,
        );
        let before = (provider.calls(), client.tokens_today().await);
        // A chat reply that passes through with Gemini's signature cannot change its form without
        // losing it.
        for stream in [stream, !stream]
            .into_iter()
            .take(if (protocol, model) == ("chat", "chat") {
                1
            } else {
                2
            })
        {
            let reply = say(&client, protocol, &text, options(stream)).await;
            assert_eq!(reply.header("x-whorl-cache"), Some("exact"), "{text}");
            assert_eq!(gather(protocol, &reply.text), live, "{text}");
            assert!(
                reply.header("x-whorl-cost-usd") == Some("0")
                    || reply.text.contains(r#""cost_usd":"0"}"#)
            );
        }
        assert_eq!((provider.calls(), client.tokens_today().await), before);
    }
}

#[tokio::test]
async fn any_field_that_can_change_the_reply_misses_and_so_does_another_tenant() {
    let provider = acting().await;
    let (app, client) = app_for(&provider, exact()).await;
    assert_eq!(hit(&client, "Hi", json!({})).await, None);
    assert_eq!(
        gather(
            "chat",
            &say(&client, "chat", "Hi", json!({"stream": true}))
                .await
                .text
        )
        .text,
        GREETING
    );
    assert_eq!(provider.calls(), 1);
    for more in [
        json!({"temperature": 0.5}),
        json!({"max_tokens": 99}),
        json!({"model": "messages"}),
        json!({"seed": 1}),
        json!({"min_p": 0.1}),
    ] {
        assert_eq!(hit(&client, "Hi", more.clone()).await, None, "{more}");
    }
    assert_eq!(
        hit(
            &client.with_header("cache-control", "no-cache"),
            "Hi",
            json!({})
        )
        .await,
        None
    );
    assert_eq!(
        hit(&app.tenant("other", exact()).await, "Hi", json!({})).await,
        None
    );
    let without = app.tenant("without", json!({})).await;
    assert_eq!(
        [
            hit(&without, "Hi", json!({})).await,
            hit(&without, "Hi", json!({})).await
        ],
        [None, None]
    );
}

#[tokio::test]
async fn a_failed_reply_is_not_kept() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, exact()).await;
    for _ in 0..2 {
        assert!(
            gather(
                "chat",
                &say(&client, "chat", "break off", json!({"stream": true}))
                    .await
                    .text
            )
            .failed
        );
    }
    assert_eq!(provider.calls(), 2);
}

#[tokio::test]
async fn a_reply_expires_and_the_oldest_make_room_for_new_ones() {
    let provider = acting().await;
    let app = App::start(&format!(
        "cache = {{ ttl_seconds = 5, max_bytes = 1000 }}\n{}",
        actor::config(&provider)
    ))
    .await;
    let client = app.tenant("acme", exact()).await;
    for text in ["one", "two", "three", "four", "five"] {
        hit(&client, text, json!({})).await;
    }
    assert_eq!(
        [
            hit(&client, "five", json!({})).await,
            hit(&client, "one", json!({})).await
        ],
        [Some("exact".into()), None]
    );
    eventually("it has expired", async || {
        hit(&client, "one", json!({})).await.is_none().then_some(())
    })
    .await;
}

#[tokio::test]
async fn only_the_last_question_is_compared_by_meaning_and_near_twins_miss() {
    let provider = with_blunt_embedder().await;
    let (_app, client) = app_for(&provider, semantic()).await;
    let (asked, reworded) = ("How long do refunds take?", "When will my money come back?");
    assert_eq!(hit(&client, asked, json!({})).await, None);
    let before = client.tokens_today().await;
    assert_eq!(
        hit(&client, reworded, json!({"stream": true}))
            .await
            .as_deref(),
        Some("semantic")
    );
    assert_eq!(
        client.tokens_today().await - before,
        3,
        "only the question's embedding is charged"
    );

    for other in [
        "How long do returns take?",
        "How long do 2 refunds take?",
        "When will my parcel come?",
    ] {
        assert_eq!(hit(&client, other, json!({})).await, None, "{other}");
    }
    let after = |first: Value| json!({"messages": [first, {"role": "user", "content": reworded}]});
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}});
    for more in [
        after(json!({"role": "system", "content": "Be brief."})),
        after(json!({"role": "assistant", "content": "Hello."})),
        json!({"messages": [{"role": "user", "content": [image, {"type": "text", "text": reworded}]}]}),
        json!({"tools": weather_tools("chat")}),
        json!({"response_format": {"type": "json_object"}}),
        json!({"model": "messages"}),
    ] {
        assert_eq!(hit(&client, reworded, more.clone()).await, None, "{more}");
    }
}

#[tokio::test]
async fn another_embedding_model_or_other_evidence_misses() {
    let provider = with_blunt_embedder().await;
    let app = App::start(&actor::config(&provider)).await;
    let client = tenant_with_help(&app, "acme", semantic()).await;
    let answer = async |client: &Client, query: &str| {
        ask(client, json!({"query": query})).await.ok()["cache"].take()
    };
    assert_eq!(
        answer(&client, "How long do refunds take?").await,
        json!(null)
    );
    assert_eq!(
        answer(&client, "how long do refunds take").await,
        "semantic"
    );
    store(
        &client,
        "help",
        json!([{"id": "refunds", "text": "Refunds take 10 days."}]),
    )
    .await;
    assert_eq!(
        answer(&client, "how long do refunds take, please").await,
        json!(null)
    );

    let app = Launch::new(&(actor::config(&provider) + "upstream = \"another\""))
        .start_in(app.kill())
        .await;
    let client = client.at(&app.url);
    assert_eq!(
        answer(&client, "Hi, how long do refunds take?").await,
        json!(null)
    );
    assert_eq!(
        answer(&client, "Hi, how long do refunds take?").await,
        "exact"
    );
    client
        .delete("/v1/memory/help/documents/shipping")
        .await
        .ok();
    assert_eq!(
        answer(&client, "Hi, how long do refunds take?").await,
        "exact"
    );
    client
        .delete("/v1/memory/help/documents/refunds")
        .await
        .ok();
    store(
        &client,
        "help",
        json!([{"id": "refunds", "text": "Refunds take 10 days."}]),
    )
    .await;
    assert_eq!(
        answer(&client, "Hi, how long do refunds take?").await,
        json!(null)
    );
}

#[tokio::test]
async fn a_failing_embedder_or_a_broken_cache_leads_to_a_live_call() {
    let refusal = Script::json(400, json!({"error": {"message": "no"}}));
    let provider = Provider::start(move |_, request| {
        if request.path.ends_with("/embeddings") {
            refusal.clone()
        } else {
            actor::act(request)
        }
    })
    .await;
    let (app, client) = app_for(&provider, semantic()).await;
    assert_eq!(hit(&client, "Hi", json!({})).await, None);
    let break_it = "UPDATE records SET value = x'ff' WHERE path LIKE 'acme/%';
                    CREATE TRIGGER broken BEFORE INSERT ON records BEGIN SELECT raise(FAIL, 'broken'); END";
    app.database().execute_batch(break_it).unwrap();
    assert_eq!(hit(&client, "Hi", json!({})).await, None);
    assert!(
        app.log().contains("the cache could not be read")
            && app.log().contains("could not be cached")
    );

    let plain = App::start("").await;
    plain
        .admin
        .put("/v1/admin/tenants/acme", semantic())
        .await
        .refused(400, "`embedding_model`");
}
