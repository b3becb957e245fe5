//! The steps from a client's request to the provider's, in their order.

use serde_json::Value;
use whorl_types::calls::Protocol;
use whorl_types::settings::{Feature, Model, ProviderKind};

use super::demand::Demand;
use super::limit::OpenLimit;
use super::prepared::{Api, Client, Prepared};
use super::{calls, features, fit, limit, pairs, sampling, strict};
use crate::json::{Fields, Json};
use crate::neutral::{Request, Role};
use crate::relay::KnownCalls;
use crate::{
    Dialect, Refusal, Result, allow_list, chat, embeddings, messages, moderation, refuse, rerank,
    responses, scoring, tool_names,
};

/// A vector takes four times the bytes as numbers that it takes as base64.
const MOST_INPUTS_AS_FLOATS: usize = 64;

/// No fewer than an estimate assumes.
const BYTES_A_TOKEN: u64 = 4;

/// The fields that Whorl itself acts on before it knows the model.
pub struct Envelope {
    /// Absent for the operator's default.
    pub model: Option<String>,
    /// Whether the client wants events.
    pub stream: bool,
}

impl Envelope {
    /// Refuses a body that is no object, or has one of these in the wrong type.
    pub fn of(body: &Value) -> Result<Self> {
        match (body.at("model"), body.at("stream")) {
            _ if !body.is_object() => refuse!("the body must be a JSON object"),
            (Value::Null | Value::String(_), Value::Null | Value::Bool(_)) => {}
            (Value::Null | Value::String(_), _) => refuse!("`stream` must be true or false"),
            _ => refuse!("`model` must be a string"),
        }
        let model = body
            .text("model")
            .filter(|name| !name.is_empty())
            .map(|name| format!("{name:.256}"));
        Ok(Self {
            model,
            stream: body.at("stream") == true,
        })
    }
}

/// Makes a client's request into that of the model's provider, or refuses it.
pub fn prepare(protocol: Protocol, mut body: Value, model: &Model) -> Result<Prepared> {
    let dialect = match protocol {
        Protocol::Embeddings => return prepare_embeddings(body, model),
        Protocol::Rerank => {
            return Ok(Prepared::bare(
                Api::Scoring("/rerank"),
                rerank::request(&body, model)?,
            ));
        }
        Protocol::Predict => {
            return Ok(Prepared::bare(
                Api::Scoring("/predict"),
                scoring::predict(&body),
            ));
        }
        Protocol::Moderations => {
            return Ok(Prepared::bare(
                Api::Scoring("/moderations"),
                moderation::request(&body, model)?,
            ));
        }
        Protocol::Analyze => {
            return Ok(Prepared::bare(
                Api::Scoring("/analyze"),
                moderation::analysis(body),
            ));
        }
        conversation @ (Protocol::Chat
        | Protocol::Responses
        | Protocol::Messages
        | Protocol::CountTokens
        | Protocol::Neutral) => Dialect::of(conversation),
    };
    let mut client = Client {
        dialect,
        stream: body.at("stream") == true,
        include_usage: body.at("stream_options").at("include_usage") == true,
        echo: if dialect == Some(Dialect::Responses) {
            responses::write_reply::Writer::echo_of(&body)
        } else {
            Value::Null
        },
        calls: KnownCalls {
            ids: calls::ids(dialect, &mut body),
            ..KnownCalls::default()
        },
        upstream: model.upstream.clone(),
    };
    let target = target(dialect, &body, model);
    let names_limit = limit::is_named(dialect, &body);
    let (passes_through, mut warnings) = (dialect == Some(target), Vec::new());
    dialect.map_or(Ok(()), |dialect| require_turns(dialect, &body))?;
    if model.drop_params {
        sampling::drop_unsupported(&mut body, model, !passes_through, &mut warnings);
    }
    let mut body = if passes_through {
        fit::for_replay(target, body)
    } else {
        translate(&mut client, target, body, model, &mut warnings)?
    };
    calls::fit(target, &mut body, model, &mut warnings);
    sampling::keep_temperature_or_top_p(&mut body, model, &mut warnings);

    let inventory = allow_list::check(target, &mut body, model)?;
    features::check(target, &body, model)?;
    features::check_media(&inventory.attachments, model)?;
    strict::apply(target, &mut body)?;
    body.set("model", model.upstream.as_str());
    let counts_only = protocol == Protocol::CountTokens;
    let output = if counts_only {
        0
    } else {
        fit::for_provider(target, &mut body, model, &mut warnings)?
    };
    let demand = Demand::of(target, &body, inventory, model, output);
    let api = if counts_only {
        Api::CountTokens
    } else {
        Api::Talk(target)
    };
    Ok(Prepared {
        api,
        open_limit: OpenLimit::of(&body).filter(|_| !names_limit),
        body,
        client,
        demand,
        warnings,
        passes_through,
    })
}

fn require_turns(dialect: Dialect, body: &Value) -> Result<()> {
    let turns = dialect.turns_field();
    if body.list(turns).is_empty() && !(dialect == Dialect::Responses && body.at(turns).is_string())
    {
        refuse!("`{turns}` must be a list with at least one entry");
    }
    Ok(())
}

/// OpenAI speaks two dialects. It is called in the client's, unless the model takes tools only in
/// one.
fn target(client: Option<Dialect>, body: &Value, model: &Model) -> Dialect {
    // With their reasoning off, such models take tools in chat too.
    let needs_responses = !model.has(Feature::ChatTools)
        && !body.list("tools").is_empty()
        && body.at("reasoning_effort") != "none";
    match model.provider.kind {
        ProviderKind::Anthropic => Dialect::Messages,
        ProviderKind::OpenaiResponses => Dialect::Responses,
        ProviderKind::Openai if client == Some(Dialect::Responses) || needs_responses => {
            Dialect::Responses
        }
        ProviderKind::Openai | ProviderKind::OpenaiCompat | ProviderKind::Tei => Dialect::Chat,
    }
}

fn translate(
    client: &mut Client,
    to: Dialect,
    body: Value,
    model: &Model,
    warnings: &mut Vec<String>,
) -> Result<Value> {
    let mut left_out = Vec::new();
    let fields = |body| Fields::new(String::new(), body);
    let mut request: Request = match client.dialect {
        Some(Dialect::Chat) => chat::read_request::read(fields(body)?, &mut left_out)?,
        Some(Dialect::Responses) => responses::read_request::read(fields(body)?, &mut left_out)?,
        Some(Dialect::Messages) => {
            messages::read_request::read(fields(body)?, model, &mut left_out)?
        }
        None => serde_json::from_value(body).map_err(|error| Refusal(error.to_string()))?,
    };
    if request
        .messages
        .iter()
        .all(|message| message.role == Role::System)
    {
        refuse!("the conversation needs a message from the user");
    }
    if to == Dialect::Messages
        && request
            .messages
            .iter()
            .skip(1)
            .any(|message| message.role == Role::System)
    {
        warnings.push("a system message inside the conversation was moved to its start".into());
    }
    if request.has_reasoning_foreign_to(to) {
        left_out.push("another provider's reasoning".into());
    }
    pairs::complete(&mut request, warnings);
    client.calls.own_names = tool_names::fit(&mut request);

    let body = match to {
        Dialect::Chat => chat::write_request::write(request, model)?,
        Dialect::Responses => responses::write_request::write(request)?,
        Dialect::Messages => {
            messages::mend::request(&mut request, warnings);
            messages::write_request::write(request, model, &mut left_out)?
        }
    };
    left_out.dedup();
    if !left_out.is_empty() {
        warnings.push(format!(
            "left out, having no equivalent at the provider: {}",
            left_out.join(", ")
        ));
    }
    Ok(body)
}

fn prepare_embeddings(mut body: Value, model: &Model) -> Result<Prepared> {
    if model.provider.kind == ProviderKind::Anthropic {
        refuse!("the provider of model `{}` has no embeddings", model.name);
    }
    let (inputs, bound) = embeddings::measure(body.at("input"))?;
    allow_list::check_embeddings(&mut body, model)?;
    let base64 = embeddings::wants_base64(&body)?;
    // Some compatible servers refuse base64, so they are asked for it only where numbers would be a
    // burden.
    if base64
        && model.provider.kind == ProviderKind::OpenaiCompat
        && inputs <= MOST_INPUTS_AS_FLOATS
    {
        body.set("encoding_format", "float");
    }
    body.set("model", model.upstream.as_str());
    // A list of tokens has no text to estimate from, and each of its entries is a whole token.
    let is_text = body.at("input").is_string() || body.list("input").iter().all(Value::is_string);
    let demand = Demand {
        prompt_bytes: if is_text {
            bound
        } else {
            bound * BYTES_A_TOKEN
        },
        prompt_bound: bound,
        ..Demand::default()
    };
    Ok(Prepared::bare(
        Api::Embeddings { inputs, base64 },
        (body, demand),
    ))
}
