//! `whorl import`.

use std::fs;

use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::app::whorl;
use whorl_e2e::{App, PROVIDER_KEY, Provider, Script, actor};

use crate::gateway::say;

/// A folder to run `whorl import` in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let dir = TempDir::new().unwrap();
        for (name, text) in files {
            fs::write(dir.path().join(name), text).unwrap();
        }
        Self(dir)
    }

    async fn import(&self, line: &str) -> (bool, String) {
        crate::cli::run(whorl(self.0.path()).arg("import").args(line.split(' '))).await
    }

    fn config(&self) -> String {
        fs::read_to_string(self.0.path().join("whorl.toml")).unwrap()
    }
}

/// The configuration, and what was printed.
async fn imported(yaml: &str) -> (String, String) {
    let folder = Folder::with(&[("config.yaml", yaml)]);
    let (ok, printed) = folder.import("litellm config.yaml").await;
    assert!(ok, "{printed}");
    (folder.config(), printed)
}

#[tokio::test]
async fn the_written_configuration_serves_its_pool_alias_and_fallback() {
    let provider = Provider::start(|_, request| match request.body["model"].as_str() {
        Some("small") => Script::json(429, json!({})),
        _ => actor::act(request),
    })
    .await;
    let url = &provider.url;
    let (config, printed) = imported(&format!(
        "model_list:
  - model_name: Team Model
    litellm_params: &own {{ model: openai/small, api_base: '{url}/a', api_key: os.environ/OPENAI_API_KEY, order: 0 }}
  - model_name: Team Model
    litellm_params: {{ <<: *own, api_base: '{url}/b/chat/completions', order: 1 }}
  - model_name: spare
    litellm_params: {{ <<: *own, model: openai/large, input_cost_per_token: 1e-6, output_cost_per_token: 0.000002 }}
router_settings: {{ fallbacks: [{{ Team Model: [spare] }}], model_group_alias: {{ team: Team Model }} }}"
    ))
    .await;
    assert!(!printed.contains("Not carried"), "{printed}");

    let app = App::start(&config).await;
    let client = app.tenant("acme", json!({})).await;
    let reply = say(&client, "chat", "Hi", json!({"model": "team"})).await;
    assert_eq!(reply.header("x-whorl-model"), Some("spare"));
    assert_eq!(reply.header("x-whorl-cost-usd"), Some("0.000054"));
    let calls = provider.received();
    assert_eq!(
        Vec::from_iter(
            calls
                .iter()
                .map(|it| it.path.trim_end_matches("/chat/completions"))
        ),
        ["/a", "/b", "/a"]
    );
    assert_eq!(
        calls[0].headers["authorization"],
        format!("Bearer {PROVIDER_KEY}")
    );
    assert_eq!(
        client.get("/v1/models/Team%20Model").await.ok()["id"],
        "Team Model"
    );
}

#[tokio::test]
async fn what_is_not_carried_is_named_and_no_key_is_repeated() {
    let (config, printed) = imported(
        "model_list:
  - { model_name: main, litellm_params: { model: gpt-4o, api_key: made-up-literal-key, novel: made-up-literal-key } }
  - { model_name: draw, litellm_params: { model: dall-e-3 } }
  - { model_name: '*', litellm_params: { model: 'openai/*' } }
general_settings: { master_key: made-up-literal-key }
litellm_settings: { max_budget: 100 }
guardrails: [{ guardrail_name: g, litellm_params: { guardrail: lakera } }]",
    )
    .await;
    for named in [
        "model_list[0].litellm_params.novel",
        "model_list[1] (draw)",
        "model_list[2] (*)",
        "litellm_settings.max_budget",
        "NOT ENFORCED",
    ] {
        assert!(printed.contains(named), "{named}: {printed}");
    }
    assert!(!(config + &printed).contains("made-up-literal-key"));
}

#[tokio::test]
async fn each_form_of_an_azure_address_becomes_its_endpoint() {
    for (model, base, endpoint) in [
        (
            "azure/x",
            "openai-eu.example/",
            "openai-eu.example/openai/v1",
        ),
        (
            "azure/x",
            "a.example/openai/deployments/x?api-version=1",
            "a.example/openai/v1",
        ),
        (
            "azure_ai/x",
            "models.example/models/chat/completions",
            "models.example/openai/v1",
        ),
        (
            "azure_ai/claude-haiku-4-5",
            "a.example/anthropic/v1/messages",
            "a.example/anthropic",
        ),
    ] {
        let params = json!({"model": model, "api_base": format!("https://{base}")});
        let yaml = json!({"model_list": [{"model_name": "m", "litellm_params": params}]});
        let (config, _) = imported(&yaml.to_string()).await;
        assert!(
            config.contains(&format!("\"https://{endpoint}\"")),
            "{config}"
        );
    }
}

#[tokio::test]
async fn an_existing_configuration_is_not_replaced_unasked() {
    let yaml = "model_list: [{ model_name: m, litellm_params: { model: gpt-4o } }]";
    let folder = Folder::with(&[("config.yaml", yaml), ("whorl.toml", "# Mine")]);
    let (ok, printed) = folder.import("litellm config.yaml").await;
    assert!(!ok && printed.contains("--force"));
    assert_eq!(folder.config(), "# Mine");
}

#[tokio::test]
async fn prices_are_filled_in_and_all_else_stays_as_it_was_written() {
    let config = "default_model = 'new'\n\n[providers.groq] # Quick\n\n\
                  [models.agreed]\nprovider = 'groq'\nprice = { input = 9 }\n\n\
                  [models.new]\nprovider = 'groq'\n";
    let entry = json!({"litellm_provider": "groq", "mode": "chat", "input_cost_per_token": 5.9e-7, "output_cost_per_token": 7.9e-7});
    let table = json!({"groq/agreed": entry, "groq/new": entry}).to_string();
    let folder = Folder::with(&[("whorl.toml", config), ("prices.json", &table)]);

    let (ok, printed) = folder.import("prices prices.json").await;
    assert!(ok, "{printed}");
    assert_eq!(
        folder.config(),
        format!("{config}price = {{ input = 0.59, output = 0.79 }}\n")
    );
}
