//! The most tokens that a request can use, known without a tokeniser.

use serde_json::Value;
use whorl_types::settings::Model;

use super::media::{self, Medium};
use crate::json::Json;
use crate::{Dialect, Result};

/// What a local server's chat template adds. The JSON around each message covers its role markers.
const TEMPLATE_TOKENS: u64 = 64;

/// The hidden prompt that explains tools or an output format.
const SCAFFOLD_TOKENS: u64 = 1024;

/// The definition of a tool that the provider knows and the client runs, such as `bash`.
const BUILT_IN_TOOL_TOKENS: u64 = 4096;

const LOW_DETAIL_TOKENS: u64 = 3000;

/// At 6 kbit/s a second of audio is 1,000 characters of base64, and at most 32 tokens.
const AUDIO_CHARACTERS_A_TOKEN: u64 = 30;

/// Tools that the client runs. Any other may make the provider run the model again.
const CLIENT_TOOLS: &[&str] =
    &["function", "custom", "namespace", "bash", "text_editor", "computer", "memory", "local_shell", "apply_patch"];

/// Fields that make the provider search, fetch or summarise.
const SERVER_WORK: &[&str] = &["web_search_options", "search_parameters", "plugins", "mcp_servers"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Demand {
    /// The size of the request without its media. No tokeniser makes more than one token of a byte.
    pub prompt_bytes: u64,
    pub media_count: u64,
    pub prompt_bound: u64,
    pub output_bound: u64,
    /// The most searches that a reranker may bill.
    pub searches: u64,
    /// What in the request has no bound, if anything.
    pub unbounded: Option<String>,
    /// The service tiers that it asks for.
    pub tiers: Vec<String>,
}

impl Demand {
    pub(super) fn of(dialect: Dialect, body: &Value, model: &Model, output: u64) -> Result<Self> {
        let media = media::find(dialect, body, model)?;
        let prompt_bytes = size(body).saturating_sub(media.iter().map(|found| found.encoded_bytes).sum());
        let tools = body.list("tools");
        let has_format =
            body.has("response_format") || body.at("text").has("format") || body.at("output_config").has("format");
        let mut bound =
            prompt_bytes + TEMPLATE_TOKENS + if has_format || !tools.is_empty() { SCAFFOLD_TOKENS } else { 0 };
        bound += BUILT_IN_TOOL_TOKENS
            * tools.iter().filter(|tool| !matches!(tool.kind(), "" | "function" | "custom" | "namespace")).count()
                as u64;

        let mut unbounded = None;
        for found in &media {
            match &found.medium {
                Medium::Image { low_detail: true } if dialect != Dialect::Messages => bound += LOW_DETAIL_TOKENS,
                Medium::Image { .. } => bound += u64::from(model.image_tokens),
                Medium::Audio => bound += found.encoded_bytes.div_ceil(AUDIO_CHARACTERS_A_TOKEN),
                Medium::Document => unbounded = Some("a PDF".to_owned()),
                Medium::Other(kind) => unbounded = Some(format!("a part of type `{kind}`")),
            }
        }
        if let Some(context) = model.context_tokens.map(u64::from) {
            // Whatever a medium holds, one pass of the model reads no more than its context.
            let fills_context = unbounded.take_if(|_| model.allowance_tokens.is_none()).is_some();
            bound = if fills_context { context } else { bound.min(context) };
        }
        // Predicted tokens are billed as output when the model rejects them.
        let predicted = body.get("prediction").map_or(0, size);
        let tiers = ["service_tier", "speed", "inference_geo"].iter().filter_map(|field| body.text(field));
        Ok(Self {
            prompt_bytes,
            media_count: media.len() as u64,
            prompt_bound: bound,
            output_bound: output + predicted,
            searches: 0,
            unbounded: server_work(body).or(unbounded),
            tiers: tiers.map(|tier| format!("{tier:.60}")).collect(),
        })
    }
}

fn server_work(body: &Value) -> Option<String> {
    let runs_on_client = |kind: &str| kind.is_empty() || CLIENT_TOOLS.iter().any(|known| kind.starts_with(known));
    let tool = body.list("tools").iter().map(Json::kind).find(|kind| !runs_on_client(kind));
    let edits = body.at("context_management").list("edits").iter().chain(body.list("context_management"));
    let compaction = edits.map(Json::kind).find(|kind| kind.starts_with("compact"));
    let field = SERVER_WORK.iter().copied().find(|field| body.has(field));
    tool.or(compaction).or(field).map(|what| format!("`{what:.60}`"))
}

/// About the length of the JSON, without the escapes that a model never sees.
fn size(value: &Value) -> u64 {
    match value {
        Value::String(text) => text.len() as u64 + 2,
        Value::Array(items) => items.iter().map(|item| size(item) + 1).sum::<u64>() + 1,
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| name.len() as u64 + size(value) + 4).sum::<u64>() + 1
        }
        scalar => scalar.to_string().len() as u64,
    }
}
