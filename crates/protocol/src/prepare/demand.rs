//! The most tokens that a request can use, known without a tokeniser.

use serde_json::Value;
use whorl_types::settings::{Feature, Model, Reasoning};

use crate::Dialect;
use crate::allow_list::{Hosted, Inventory, Medium, Work};
use crate::json::Json;

/// What a local server's chat template adds. The JSON around each message covers its role markers.
const TEMPLATE_TOKENS: u64 = 64;

/// The hidden prompt that explains tools or an output format.
const SCAFFOLD_TOKENS: u64 = 1024;

/// The definition of a tool that the provider knows and the client runs, such as `bash`.
const BUILT_IN_TOOL_TOKENS: u64 = 4096;

/// The definitions of a set of such tools, such as a browser's thirty.
const TOOLSET_TOKENS: u64 = 16_384;

const LOW_DETAIL_TOKENS: u64 = 3000;

/// At 6 kbit/s a second of audio is 1,000 characters of base64, and at most 32 tokens.
const AUDIO_CHARACTERS_A_TOKEN: u64 = 30;

/// What is reserved for a tool that searches and has no limit of its own.
const SEARCHES_A_TOOL: u64 = 10;

/// A service tier, a speed or a region, which may have a factor in the price.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tier {
    /// The field that chooses it, in a request and in a reply.
    pub field: &'static str,
    /// The field's value.
    pub name: String,
}

impl Tier {
    /// Those that `holder` names in these fields.
    pub(crate) fn all_in(holder: &Value, fields: &[&'static str]) -> Vec<Self> {
        fields
            .iter()
            .filter_map(|&field| {
                Some(Self {
                    field,
                    name: format!("{:.60}", holder.text(field)?),
                })
            })
            .collect()
    }
}

/// The most that a request can make its provider do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Demand {
    /// The size of the request without its media. No tokeniser makes more than one token of a byte.
    pub prompt_bytes: u64,
    /// How many images, recordings and PDFs it holds.
    pub media_count: u64,
    /// The most tokens that its prompt can have.
    pub prompt_bound: u64,
    /// The most tokens that its reply can have, over all choices.
    pub output_bound: u64,
    /// The part of `prompt_bound` that may be audio.
    pub audio_bound: u64,
    /// Whether the reply may be spoken.
    pub writes_audio: bool,
    /// Whether the reply may hold images.
    pub writes_images: bool,
    /// The searches to reserve for, or the most that a reranker may bill.
    pub searches: u64,
    /// What the provider is asked to do besides running the model once.
    pub hosted: Vec<Hosted>,
    /// What in the request has no bound, if anything.
    pub unbounded: Option<String>,
    /// The model may reason without showing all of it.
    pub hides_reasoning: bool,
    /// The tiers that it asks for.
    pub tiers: Vec<Tier>,
    /// The field whose tier it leaves to the default of the operator's account.
    pub open_tier: Option<&'static str>,
}

impl Demand {
    pub(super) fn of(
        dialect: Dialect,
        body: &Value,
        mut inventory: Inventory,
        model: &Model,
        output: u64,
    ) -> Self {
        // OpenAI's search models search whether or not they are asked to.
        if dialect == Dialect::Chat
            && ["-search-preview", "-search-api"]
                .iter()
                .any(|it| model.upstream.contains(it))
        {
            inventory.add_work("web_search_options", Work::Search);
        }
        let encoded_bytes = inventory
            .attachments
            .iter()
            .filter_map(|attachment| attachment.encoded_bytes)
            .sum();
        let prompt_bytes = size(body).saturating_sub(encoded_bytes);
        let media = Media::of(dialect, &inventory, model);
        let mut bound = prompt_bytes
            + hidden_prompt(body, &inventory)
            + media.image_tokens
            + media.audio_tokens;

        let mut unbounded = media.unbounded;
        if let Some(context) = model.context_tokens.map(u64::from) {
            // Whatever a medium holds, one pass of the model reads no more than its context.
            let fills_context = unbounded
                .take_if(|_| model.allowance_tokens.is_none())
                .is_some();
            bound = if fills_context {
                context
            } else {
                bound.min(context)
            };
        }

        let writes = |modality| {
            body.list("modalities")
                .iter()
                .any(|asked| asked == modality)
        };
        let tier_field = if dialect == Dialect::Messages {
            "inference_geo"
        } else {
            "service_tier"
        };
        Self {
            prompt_bytes,
            media_count: (inventory.attachments.len() + inventory.unknown_parts.len()) as u64,
            prompt_bound: bound,
            // Predicted tokens are billed as output when the model rejects them.
            output_bound: output + body.get("prediction").map_or(0, size),
            audio_bound: if media.has_audio_by_url {
                bound
            } else {
                media.audio_tokens.min(bound)
            },
            writes_audio: writes("audio") || body.has("audio"),
            writes_images: writes("image"),
            searches: searches(dialect, body, &inventory),
            unbounded: inventory
                .hosted
                .first()
                .map(|hosted| format!("`{:.60}`", hosted.name))
                .or(unbounded),
            hosted: inventory.hosted,
            hides_reasoning: hides_reasoning(body, model),
            tiers: Tier::all_in(body, &["service_tier", "speed", "inference_geo"]),
            open_tier: matches!(body.text(tier_field), None | Some("auto")).then_some(tier_field),
        }
    }

    /// Whether the provider is asked for work of this kind.
    pub fn asks_for(&self, work: Work) -> bool {
        self.hosted.iter().any(|hosted| hosted.work == work)
    }
}

/// The most that a request's media can add to its prompt.
#[derive(Default)]
struct Media {
    image_tokens: u64,
    audio_tokens: u64,
    has_audio_by_url: bool,
    unbounded: Option<String>,
}

impl Media {
    fn of(dialect: Dialect, inventory: &Inventory, model: &Model) -> Self {
        let unbounded = inventory
            .unknown_parts
            .first()
            .map(|kind| format!("a part of type `{kind:.60}`"));
        let mut media = Self {
            unbounded,
            ..Self::default()
        };
        for attachment in &inventory.attachments {
            match (attachment.medium, attachment.encoded_bytes) {
                (Medium::Image, _) if attachment.is_low_detail && dialect != Dialect::Messages => {
                    media.image_tokens += LOW_DETAIL_TOKENS;
                }
                (Medium::Image, _) => media.image_tokens += u64::from(model.image_tokens),
                (Medium::Audio, Some(bytes)) => {
                    media.audio_tokens += bytes.div_ceil(AUDIO_CHARACTERS_A_TOKEN)
                }
                (Medium::Audio, None) => {
                    media.has_audio_by_url = true;
                    media.unbounded = Some("audio by URL".into());
                }
                // Compression means that its size bounds nothing.
                (Medium::Pdf, _) => media.unbounded = Some("a PDF".into()),
            }
        }
        media
    }
}

/// What the provider adds to the prompt.
fn hidden_prompt(body: &Value, inventory: &Inventory) -> u64 {
    let has_format = body.has("response_format")
        || body.has("output_format")
        || body.at("text").has("format")
        || body.at("output_config").has("format");
    let scaffold = if has_format || !inventory.tools.is_empty() {
        SCAFFOLD_TOKENS
    } else {
        0
    };
    let definition = |kind: &String| match kind.as_str() {
        "" | "function" | "custom" | "namespace" => 0,
        kind if kind.contains("_toolset_") => TOOLSET_TOKENS,
        _ => BUILT_IN_TOOL_TOKENS,
    };
    TEMPLATE_TOKENS + scaffold + inventory.tools.iter().map(definition).sum::<u64>()
}

fn searches(dialect: Dialect, body: &Value, inventory: &Inventory) -> u64 {
    let is_asked = inventory
        .hosted
        .iter()
        .any(|hosted| hosted.work == Work::Search);
    match (dialect, body.count("max_tool_calls")) {
        _ if !is_asked => 0,
        (Dialect::Chat, _) => 1,
        (Dialect::Responses, Some(most)) => most,
        _ => inventory
            .search_limits
            .iter()
            .map(|limit| limit.unwrap_or(SEARCHES_A_TOOL))
            .sum(),
    }
}

fn hides_reasoning(body: &Value, model: &Model) -> bool {
    let effort = body
        .text("reasoning_effort")
        .or(body.at("reasoning").text("effort"));
    let is_off = effort == Some("none") || body.at("thinking").kind() == "disabled";
    let is_asked = effort.is_some() || body.has("reasoning") || body.has("thinking");
    match model.provider.reasoning {
        Reasoning::Shown => false,
        Reasoning::Hidden => !is_off,
        // A model that takes no temperature is one that reasons unasked.
        Reasoning::ByModel => !is_off && (is_asked || !model.has(Feature::Sampling)),
    }
}

/// About the length of the JSON, without the escapes that a model never sees.
fn size(value: &Value) -> u64 {
    match value {
        Value::String(text) => text.len() as u64 + 2,
        Value::Array(items) => items.iter().map(|item| size(item) + 1).sum::<u64>() + 1,
        Value::Object(fields) => {
            fields
                .iter()
                .map(|(name, value)| name.len() as u64 + size(value) + 4)
                .sum::<u64>()
                + 1
        }
        scalar => scalar.to_string().len() as u64,
    }
}
