//! From LiteLLM's `vendor/model` to a vendor, and that vendor's own name for the model.

use crate::import::vendors::{CLAUDE_ON_FOUNDRY, FOUNDRY, Vendor};

/// Parts of the names of models that speak, listen, draw or film.
const OTHER_MEDIA: [&str; 9] = [
    "dall-e",
    "gpt-image",
    "imagen",
    "whisper",
    "tts",
    "transcribe",
    "realtime",
    "sora",
    "veo-",
];

/// `named` is the deployment's `custom_llm_provider`. The error says why Whorl cannot call it.
pub fn of(
    model: &str,
    named: Option<&str>,
    has_address: bool,
) -> Result<(&'static Vendor, String), String> {
    let (prefix, name) = match (named, model.split_once('/')) {
        (Some(named), Some((prefix, name))) if prefix == named => (named, name),
        (Some(named), _) => (named, model),
        (None, Some(parts)) => parts,
        (None, None) => (
            maker(model, has_address).ok_or("its `model` names no vendor")?,
            model,
        ),
    };
    let vendor = Vendor::named(prefix).ok_or_else(|| {
        format!("Whorl has no preset for `{prefix:.40}`. If that speaks OpenAI's API, add it as `openai_compat`")
    })?;
    if name.contains('*') {
        return Err("a wildcard names no model: list those that tenants may use".into());
    }
    if OTHER_MEDIA.iter().any(|part| name.contains(part)) {
        return Err(NO_ROUTE.into());
    }

    if prefix == FOUNDRY && name.starts_with("claude") {
        return Ok((&CLAUDE_ON_FOUNDRY, name.to_owned()));
    }

    let upstream = match vendor.kind {
        // Whorl chooses between OpenAI's two APIs itself.
        "openai" | "azure" => ["responses/", "o_series/"]
            .iter()
            .fold(name, |name, it| name.trim_start_matches(it))
            .to_owned(),
        "bedrock" if prefix == "bedrock" => {
            on_mantle(name).ok_or("Bedrock's endpoint for API keys does not serve this model")?
        }
        "vertex" if name.starts_with("gemini") && !name.contains("embedding") => {
            format!("google/{name}")
        }
        "vertex" if name.ends_with("-maas") => name.to_owned(),
        "vertex" => return Err("Vertex serves this model only through an API of its own".into()),
        _ => name.to_owned(),
    };
    Ok((vendor, upstream))
}

pub const NO_ROUTE: &str = "Whorl has no route for images, audio or video";

/// As LiteLLM guesses it for a bare name.
fn maker(model: &str, has_address: bool) -> Option<&'static str> {
    let makers: [(&str, &[&str]); 3] = [
        ("anthropic", &["claude"]),
        ("cohere", &["command", "embed-", "rerank-"]),
        (
            "openai",
            &[
                "gpt-",
                "chatgpt",
                "o1",
                "o3",
                "o4",
                "text-embedding",
                "omni-",
                "dall-e",
                "whisper",
                "tts",
            ],
        ),
    ];
    let known = makers
        .iter()
        .find(|(_, starts)| starts.iter().any(|it| model.starts_with(it)));
    known
        .map(|(maker, _)| *maker)
        .or(has_address.then_some("openai"))
}

/// That endpoint names a model without its region, date and version.
fn on_mantle(id: &str) -> Option<String> {
    let id = id.rsplit('/').next()?;
    let id = ["us.", "eu.", "apac.", "global."]
        .iter()
        .find_map(|it| id.strip_prefix(it))
        .unwrap_or(id);
    // `-1:0` is a version, where a bare `-1` is part of the name.
    let id = ["-v1:0", "-1:0", "-v1"]
        .iter()
        .find_map(|it| id.strip_suffix(it))
        .unwrap_or(id);
    let undated = id
        .rsplit_once('-')
        .filter(|(_, last)| last.len() == 8 && last.starts_with("20"));
    let name = undated.map_or(id, |(name, _)| name);
    whorl_config::imported_entry("bedrock", name).map(|_| name.to_owned())
}
