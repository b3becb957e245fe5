//! Refuses what the model is known to reject, or to ignore in silence.

use serde_json::Value;
use whorl_types::settings::{Feature, Model};

use crate::allow_list::{Attachment, Medium};
use crate::json::Json;
use crate::{Dialect, Result, refuse};

pub fn check(dialect: Dialect, body: &Value, model: &Model) -> Result<()> {
    let effort = body
        .text("reasoning_effort")
        .or(body.at("reasoning").text("effort"));
    let is_off_default = |name| body.has(name) && body.at(name).as_f64() != Some(1.0);
    // OpenAI's reasoning models sample when their reasoning is off.
    let samples = (is_off_default("temperature") || is_off_default("top_p") || body.has("top_k"))
        && effort != Some("none");
    let choice = body
        .text("tool_choice")
        .unwrap_or(body.at("tool_choice").kind());
    let ends_with_assistant = body
        .list("messages")
        .last()
        .is_some_and(|last| last.at("role") == "assistant");
    for (feature, is_used) in [
        (Feature::Sampling, samples),
        (
            Feature::Stop,
            body.has("stop") || body.has("stop_sequences"),
        ),
        (
            Feature::ForcedToolChoice,
            !matches!(choice, "" | "auto" | "none"),
        ),
        (
            Feature::Prefill,
            dialect == Dialect::Messages && ends_with_assistant,
        ),
        (
            Feature::JsonSchema,
            body.at("response_format").kind() == "json_schema",
        ),
        (
            Feature::SeveralChoices,
            body.count("n").is_some_and(|n| n > 1),
        ),
        (Feature::Logprobs, body.at("logprobs") == true),
        (
            Feature::ThinkingOff,
            effort == Some("none") || body.at("thinking").kind() == "disabled",
        ),
    ] {
        if is_used {
            require(feature, model)?;
        }
    }
    Ok(())
}

pub fn check_media(attachments: &[Attachment], model: &Model) -> Result<()> {
    for attachment in attachments {
        if let Some(role) = &attachment.foreign_role {
            refuse!(
                "a `{role}` message cannot carry media to this model's provider: put it in a user's message"
            );
        }
        let needs: &[Feature] = match attachment.medium {
            Medium::Image if attachment.encoded_bytes.is_none() => {
                &[Feature::Image, Feature::ImageUrl]
            }
            Medium::Image => &[Feature::Image],
            Medium::Audio => &[Feature::Audio],
            Medium::Pdf => &[Feature::Pdf],
        };
        needs
            .iter()
            .try_for_each(|feature| require(*feature, model))?;
    }
    Ok(())
}

fn require(feature: Feature, model: &Model) -> Result<()> {
    let what = match feature {
        _ if model.has(feature) => return Ok(()),
        Feature::Sampling => "a `temperature`, `top_p` or `top_k`",
        Feature::TemperatureWithTopP => "`temperature` beside `top_p`",
        Feature::Stop => "a stop sequence",
        Feature::ForcedToolChoice => "a `tool_choice` that forces a call",
        Feature::Prefill => "a conversation that ends with the assistant's turn",
        Feature::JsonSchema => "a JSON schema for its output",
        Feature::SeveralChoices => "`n` above 1",
        Feature::Logprobs => "`logprobs`",
        Feature::ThinkingOff => "turning its reasoning off",
        Feature::AdaptiveThinking => "adaptive thinking",
        Feature::ChatTools => "tools in a chat request",
        Feature::Image => "images",
        Feature::ImageUrl => "an image by URL: send it as base64",
        Feature::Audio => "audio",
        Feature::Pdf => "a PDF",
    };
    refuse!("model `{}` does not accept {what}", model.name)
}
