use whorl_types::settings::{Chunking, Feature};

use super::*;

const LOCAL: &str = r#"
[providers.local]
kind = "openai_compat"
endpoint = "http://127.0.0.1:11434/v1/"

[models.small]
provider = "local"
"#;

fn refusal(text: &str) -> String {
    load(text, &Secrets::default()).unwrap_err().to_string()
}

#[test]
fn an_empty_configuration_means_the_extractive_model() {
    let settings = load("", &Secrets::default()).unwrap();
    assert_eq!(settings.default_model, "extractive");
    assert_eq!(
        settings.memory.chunking,
        Chunking {
            size: 1200,
            overlap: 200
        }
    );
    assert_eq!(settings.caps, []);
}

#[test]
fn a_lone_model_is_the_default_and_gets_the_default_bounds() {
    let settings = load(LOCAL, &Secrets::default()).unwrap();
    let model = settings.model(&settings.default_model).unwrap();
    assert_eq!(
        (model.upstream.as_str(), model.max_output_tokens),
        ("small", 4096)
    );
    assert_eq!(model.provider.endpoint, "http://127.0.0.1:11434/v1");
    assert_eq!(model.provider.timeout_ms, 120_000);
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let windows = format!("\u{feff}{}", LOCAL.replace('\n', "\r\n"));
    assert_eq!(
        load(&windows, &Secrets::default()),
        load(LOCAL, &Secrets::default())
    );
}

#[test]
fn prices_become_whole_picodollars_a_token() {
    let text = format!("{LOCAL}price = {{ input = 3, output = \"15\", cache_read = 0.075 }}");
    let price = load(&text, &Secrets::default())
        .unwrap()
        .models
        .remove(0)
        .price
        .unwrap();
    assert_eq!(
        [
            price.input,
            price.output,
            price.cache_read,
            price.cache_write
        ],
        [3_000_000, 15_000_000, 75_000, 3_000_000]
    );
}

#[test]
fn naming_a_vendor_and_a_tier_is_enough() {
    let mut secrets = Secrets::default();
    secrets
        .add("anthropic_api_key", Secret::new("made-up".into()))
        .unwrap();
    let text =
        "aliases.quick = \"fast\"\n[providers.anthropic]\n[models.fast]\nprovider = \"anthropic\"";
    let settings = load(text, &secrets).unwrap();
    let model = settings.model("quick").unwrap();
    assert_eq!(
        (model.upstream.as_str(), model.provider.endpoint.as_str()),
        ("claude-haiku-5-5", "https://api.anthropic.com")
    );
    assert_eq!(model.price.as_ref().unwrap().output, 500_000);
    assert!(!model.has(Feature::Sampling) && !model.has(Feature::Audio) && model.has(Feature::Pdf));

    let overridden = load(
        &format!("{text}\nprice = {{ input = 7 }}\nlacks = []"),
        &secrets,
    )
    .unwrap()
    .models
    .remove(0);
    assert!(overridden.has(Feature::Sampling));
    assert_eq!(
        overridden.price.map(|price| (price.input, price.output)),
        Some((7_000_000, 500_000))
    );
}

#[test]
fn a_listed_price_does_not_apply_at_a_reseller() {
    let model = load(
        &format!("{LOCAL}upstream = \"gpt-6-luna\""),
        &Secrets::default(),
    )
    .unwrap()
    .models
    .remove(0);
    assert_eq!((model.price, model.context_tokens), (None, Some(922_000)));
}

#[test]
fn each_error_names_its_line_or_key() {
    for (text, expected) in [
        ("\n\ncolour = 1", "line 3: unknown field `colour`"),
        ("[limits]\ndaily_tokens = -1", "line 2: "),
        ("[limits]\ndaily_tokens = ", "line 2: "),
        ("max_output_tokens = 0", "line 1: "),
        (
            "[providers.p]\nkind = \"acme\"",
            "`providers.p.kind`: it must be one of anthropic, ",
        ),
        (
            "[providers.p]\nkind = \"openai_compat\"",
            "`providers.p.endpoint`",
        ),
        ("[models.m]\nprovider = \"nobody\"", "`models.m.provider`"),
        ("default_model = \"absent\"", "`default_model`"),
        ("embedding_model = \"absent\"", "`embedding_model`"),
        ("aliases.fast = \"absent\"", "`aliases.fast`"),
        ("cache.similarity = 2", "`cache.similarity`"),
        (
            "[providers.ollama]\nprompt_caching = false",
            "`providers.ollama.prompt_caching`",
        ),
        (
            &format!("{LOCAL}fallbacks = [\"small\"]"),
            "`models.small.fallbacks`",
        ),
        (
            "[memory]\nchunk_size = 200",
            "`memory.chunk_overlap`: 200 must be less than",
        ),
        (
            &format!("{LOCAL}price = {{ input = -1.0 }}"),
            "line 8: a price is",
        ),
        (
            &format!("{LOCAL}[models.large]\nprovider = \"local\""),
            "`default_model`",
        ),
    ] {
        let message = refusal(text);
        assert!(message.contains(expected), "{text:?} gave {message:?}");
    }
}

#[test]
fn plain_http_is_for_loopback_alone() {
    let with = |endpoint: &str| {
        load(
            &LOCAL.replace("http://127.0.0.1:11434/v1/", endpoint),
            &Secrets::default(),
        )
    };
    for endpoint in [
        "https://models.example",
        "http://localhost:1",
        "http://[::1]:1",
    ] {
        assert!(with(endpoint).is_ok(), "{endpoint}");
    }
    for endpoint in [
        "http://models.example",
        "http://localhost.example",
        "http://127.0.0.1.example",
        "ftp://localhost",
    ] {
        assert!(
            with(endpoint)
                .unwrap_err()
                .0
                .contains("must start with https://"),
            "{endpoint}"
        );
    }
}

#[test]
fn a_credential_is_refused_and_not_repeated() {
    for line in [
        "secret = \"sk-ant-api03-0123456789abcdef\"",
        "secret = \"abcdef0123456789abcdef0123456789\"",
        "# old key: sk-proj-0123456789abcdef",
        "api_key = \"0123456789\"",
        "endpoint = \"https://me:0123456789@models.example\"",
        "endpoint = \"https://models.example/?key=0123456789\"",
    ] {
        let message = refusal(&format!("[providers.p]\nkind = \"openai\"\n{line}"));
        assert!(
            message.contains("line 3") && message.contains("credential"),
            "{line} gave {message}"
        );
        assert!(!message.contains("0123456789"), "{message}");
    }
}

#[test]
fn the_value_of_a_secret_is_refused_whatever_it_looks_like() {
    let mut secrets = Secrets::default();
    secrets
        .add(
            "openai_api_key",
            Secret::new("correct horse battery".into()),
        )
        .unwrap();
    let message = load("default_model = \"correct horse battery\"", &secrets)
        .unwrap_err()
        .0;
    assert!(
        message.contains("credential") && !message.contains("horse"),
        "{message}"
    );
}

#[test]
fn a_provider_without_its_secret_is_named() {
    assert_eq!(
        refusal("[providers.claude]\nkind = \"anthropic\""),
        "provider `claude` needs the secret `anthropic_api_key`, which is not set: set SPIN_VARIABLE_ANTHROPIC_API_KEY"
    );
}

#[test]
fn a_provider_cannot_be_given_the_admin_token() {
    assert!(
        refusal("[providers.p]\nkind = \"openai\"\nsecret = \"admin_token\"")
            .contains("Whorl's own secret")
    );
}

#[test]
fn an_entry_of_allow_fields_that_could_match_nothing_is_an_error() {
    let load = |entry: &str| {
        let text = format!(
            "[providers.vllm]\nallow_fields = [\"{entry}\"]\n[models.m]\nprovider = \"vllm\""
        );
        load(&text, &Secrets::default()).map(drop)
    };
    assert_eq!(
        ["priority", "mcp.tunnel_id", "type:video_url"].map(load),
        [Ok(()), Ok(()), Ok(())]
    );
    for entry in ["", "*", "tools[0].model", "type:", "a..b"] {
        assert!(
            load(entry)
                .unwrap_err()
                .0
                .contains("line 2: `allow_fields` takes names"),
            "{entry}"
        );
    }
}
