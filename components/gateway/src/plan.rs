//! Decides what is sent to the provider, and the most that it can cost.

use whorl_protocol::neutral::Request;
use whorl_protocol::{anthropic, openai};
use whorl_types::Error;
use whorl_types::settings::{Model, ProviderKind};

/// Role markers and whatever a local server's chat template adds.
const FRAMING_TOKENS: u64 = 64;

pub struct Plan {
    pub model: Model,
    pub url: String,
    pub body: Vec<u8>,
    /// The UTF-8 length of the prompt. No tokeniser makes more than one token of a byte.
    pub prompt_bytes: u64,
    pub max_output_tokens: u64,
    pub warnings: Vec<String>,
}

impl Plan {
    pub fn new(model: Model, body: &[u8]) -> Result<Self, Error> {
        let mut request: Request =
            serde_json::from_slice(body).map_err(|error| Error::InvalidRequest(error.to_string()))?;
        if request.temperature.is_some() && !model.sampling {
            return Err(Error::InvalidRequest(format!("model `{}` does not accept a `temperature`", model.name)));
        }
        let mut warnings = Vec::new();
        let asked = request.max_tokens.unwrap_or(model.max_output_tokens);
        let allowed = asked.min(model.max_output_tokens);
        if allowed < asked {
            warnings.push(format!(
                "max_tokens was lowered from {asked} to {allowed}, the max_output_tokens of `{}`",
                model.name
            ));
        }
        request.max_tokens = Some(allowed);

        let (path, body) = match model.provider.kind {
            ProviderKind::Anthropic => ("/v1/messages", anthropic::request::encode(&request, &model.upstream)),
            kind => ("/chat/completions", openai::request::encode(&request, &model.upstream, kind)),
        };
        Ok(Self {
            url: format!("{}{path}", model.provider.endpoint),
            body: body.to_string().into_bytes(),
            prompt_bytes: (request.system.len() + request.user.len()) as u64,
            max_output_tokens: allowed.into(),
            warnings,
            model,
        })
    }

    pub fn token_bound(&self) -> u64 {
        self.prompt_bytes + FRAMING_TOKENS + self.max_output_tokens
    }

    pub fn headers(&self, key: Option<String>) -> Vec<(&'static str, String)> {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        if self.model.provider.kind == ProviderKind::Anthropic {
            headers.push(("anthropic-version", anthropic::request::VERSION.to_owned()));
            headers.extend(key.map(|key| ("x-api-key", key)));
        } else {
            headers.extend(key.map(|key| ("authorization", format!("Bearer {key}"))));
        }
        headers
    }
}
