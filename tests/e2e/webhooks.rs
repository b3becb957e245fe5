//! Signed messages at 80% and 100% of a cap.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use whorl_e2e::{App, Provider, Script, Stores, eventually, on_backends};

use crate::caps::{at_a_cent, spend, spendthrift};

const SECRET: &str = "made-up-webhook-secret";

async fn app_telling(stores: &Stores, provider: &Provider, receiver: &Provider) -> App {
    let config = format!(
        "{}[webhook]\nurl = \"{}/hook\"\nsecret = \"hook\"",
        at_a_cent(provider),
        receiver.url
    );
    stores
        .launch(&config)
        .variable("secrets", &json!({"hook": SECRET}).to_string())
        .start()
        .await
}

async fn each_threshold_is_told_once_with_a_signature(stores: Stores) {
    let (provider, receiver) = (
        spendthrift(false).await,
        Provider::always(Script::json(200, json!({}))).await,
    );
    let app = app_telling(&stores, &provider, &receiver).await;
    let client = app
        .tenant("acme", json!({"user_limits": {"daily_usd": 0.10}}))
        .await
        .with_header("x-whorl-user", "ann");
    for (cents, told) in [(7, 0), (1, 1), (1, 1), (2, 2), (1, 2), (1, 2)] {
        spend(&client, cents, json!({})).await;
        eventually("it is delivered", async || {
            (receiver.calls() == told).then_some(())
        })
        .await;
    }
    assert_eq!(
        app.admin
            .post("/v1/admin/maintenance", json!({}))
            .await
            .ok()["webhooks_delivered"],
        0
    );

    let told = |message: whorl_e2e::provider::Received| {
        let header = |name| message.headers[name].to_str().unwrap();
        let signed = Hmac::<sha2::Sha256>::new_from_slice(SECRET.as_bytes()).unwrap();
        let signed = signed
            .chain_update(format!(
                "{}.{}.",
                header("webhook-id"),
                header("webhook-timestamp")
            ))
            .chain_update(&message.bytes);
        assert_eq!(
            header("webhook-signature"),
            format!(
                "v1,{}",
                BASE64_STANDARD.encode(signed.finalize().into_bytes())
            )
        );
        json!(["threshold", "percent", "spent", "user"].map(|field| &message.body["data"][field]))
    };
    assert_eq!(
        receiver.received().into_iter().map(told).collect::<Value>(),
        json!([[80, 80, "0.08", "ann"], [100, 90, "0.09", "ann"]])
    );
}

on_backends!([Embedded, Redis, Postgres]: each_threshold_is_told_once_with_a_signature);

#[tokio::test]
async fn a_message_that_fails_is_sent_again_with_its_id() {
    let receiver =
        Provider::in_turn([500, 200].map(|status| Script::json(status, json!({})))).await;
    let provider = spendthrift(false).await;
    let app = app_telling(&Stores::EMBEDDED, &provider, &receiver).await;
    spend(
        &app.tenant("acme", json!({"limits": {"daily_usd": 0.10}}))
            .await,
        9,
        json!({}),
    )
    .await
    .ok();
    let maintain = async || {
        app.admin
            .post("/v1/admin/maintenance", json!({}))
            .await
            .ok();
        (receiver.calls() == 2).then_some(())
    };
    eventually("it is sent again", maintain).await;
    let received = receiver.received();
    assert_eq!(
        received[0].headers["webhook-id"],
        received[1].headers["webhook-id"]
    );
}
