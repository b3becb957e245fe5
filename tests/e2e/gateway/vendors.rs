//! Presets whose path, protocol or key depends on the model or the route.

use whorl_e2e::PROVIDER_KEY;

use super::*;

#[tokio::test]
async fn each_model_is_called_at_its_path_with_its_key_and_has_a_price() {
    let provider = acting().await;
    let calls = [
        (
            "bedrock",
            "anthropic.claude-haiku-4-5",
            "/anthropic/v1/messages",
            "authorization",
        ),
        (
            "bedrock",
            "openai.gpt-oss-120b",
            "/v1/chat/completions",
            "authorization",
        ),
        (
            "vertex",
            "google/gemini-2.5-pro",
            "/v1/chat/completions",
            "x-goog-api-key",
        ),
        (
            "cohere",
            "command-a-03-2025",
            "/compatibility/v1/chat/completions",
            "authorization",
        ),
        (
            "cohere",
            "embed-v4.0",
            "/compatibility/v1/embeddings",
            "authorization",
        ),
    ];
    let mut config = "default_model = 'embed-v4.0'\n".to_owned();
    for (kind, base) in [("bedrock", "v1"), ("vertex", "v1"), ("cohere", "v2")] {
        let url = &provider.url;
        config += &format!(
            "providers.{kind} = {{ endpoint = '{url}/{base}', secret = 'openai_api_key' }}\n"
        );
    }
    for (kind, model, ..) in calls {
        config += &format!("models.'{model}'.provider = '{kind}'\n");
    }
    let app = App::start(&config).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_usd": 1}}))
        .await;

    for (_, model, path, header) in calls {
        let reply = match path.ends_with("embeddings") {
            true => {
                client
                    .post("/v1/embeddings", json!({"model": model, "input": "Hi"}))
                    .await
            }
            false => say(&client, "chat", "Hi", json!({"model": model})).await,
        };
        reply.ok();
        assert!(reply.header("x-whorl-cost-usd").is_some_and(|it| it != "0"));

        let sent = provider.received().pop().unwrap();
        assert_eq!(
            (sent.path.as_str(), &sent.body["model"]),
            (path, &json!(model))
        );
        assert!(
            sent.headers[header]
                .to_str()
                .unwrap()
                .ends_with(PROVIDER_KEY)
        );
    }
}
