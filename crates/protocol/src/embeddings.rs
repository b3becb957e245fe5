//! OpenAI's embeddings.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use whorl_types::common::{Fault, Tokens};

use crate::failure::Failure;
use crate::json::Json;
use crate::neutral::{Finish, Metered, Progress};
use crate::{Result, refuse};

const MOST_INPUTS: usize = 2048;

/// The tokens that a model may put around each input.
const FRAMING_TOKENS: u64 = 4;

/// The number of inputs in a request, and the most tokens that they can make.
pub(crate) fn measure(input: &Value) -> Result<(usize, u64)> {
    let is_tokens = |list: &[Value]| !list.is_empty() && list.iter().all(Value::is_u64);
    let inputs = match input {
        Value::Array(list) if !is_tokens(list) => list.as_slice(),
        one => std::slice::from_ref(one),
    };
    let size = |input: &Value| match input {
        Value::String(text) if !text.is_empty() => Some(text.len() as u64 + FRAMING_TOKENS),
        Value::Array(tokens) if is_tokens(tokens) => Some(tokens.len() as u64 + FRAMING_TOKENS),
        _ => None,
    };
    match inputs.iter().map(size).sum() {
        Some(bound) if (1..=MOST_INPUTS).contains(&inputs.len()) => Ok((inputs.len(), bound)),
        _ => {
            refuse!(
                "`input` must be a text or a list of tokens, or 1 to {MOST_INPUTS} of those, and none may be empty"
            )
        }
    }
}

/// A vector in either of the API's forms: numbers, or base64 of little-endian floats.
fn vector(embedding: &Value) -> Option<Vec<f32>> {
    let numbers: Vec<f32> = match embedding {
        Value::String(encoded) => {
            let bytes = STANDARD.decode(encoded).ok()?;
            let (whole, []) = bytes.as_chunks() else {
                return None;
            };
            whole.iter().copied().map(f32::from_le_bytes).collect()
        }
        other => other
            .as_array()?
            .iter()
            .map(|number| Some(number.as_f64()? as f32))
            .collect::<Option<_>>()?,
    };
    Some(numbers).filter(|numbers| !numbers.is_empty())
}

/// The vectors of a reply in the order of their inputs, each scaled to length 1.
pub fn directions(reply: &str) -> Option<Vec<Vec<f32>>> {
    let mut reply: Value = serde_json::from_str(reply).ok()?;
    let items = reply.list_mut("data");
    items.sort_by_key(|item| item.count("index"));
    let direction = |item: &Value| {
        let vector = vector(item.at("embedding"))?;
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
        // A vector of zeros is near nothing.
        length.is_finite().then(|| {
            vector
                .into_iter()
                .map(|x| x / length.max(f32::MIN_POSITIVE))
                .collect()
        })
    };
    items.iter().map(direction).collect()
}

/// A reply with its vectors left as text. As a tree of JSON values, a full batch would take
/// hundreds of megabytes.
#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    data: Option<Vec<Item<'a>>>,
    #[serde(default)]
    usage: Value,
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct Item<'a> {
    #[serde(borrow)]
    embedding: &'a RawValue,
}

/// Checks a reply, and gives its vectors the form that the client asked for, which compatible
/// servers often ignore.
pub(crate) fn read_reply(
    bytes: &mut Vec<u8>,
    inputs: usize,
    base64: bool,
    progress: &mut Progress,
) -> Result<(), Failure> {
    let reply: Reply = serde_json::from_slice(bytes).map_err(Failure::unreadable)?;
    if !reply.error.is_null() {
        return Err(Failure::from_event(&reply.error));
    }
    let input = reply
        .usage
        .count("prompt_tokens")
        .or(reply.usage.count("total_tokens"));
    progress.metered = input.map(|input| Metered {
        tokens: Tokens {
            input,
            ..Tokens::NONE
        },
        ..Metered::default()
    });
    progress.metered_is_final = true;

    let malformed = || {
        Failure::new(
            Fault::Malformed,
            "it did not return one vector for each input",
        )
    };
    let items = reply
        .data
        .filter(|items| items.len() == inputs)
        .ok_or_else(malformed)?;
    let (mut converted, mut copied) = (Vec::new(), 0);
    for text in items.iter().map(|item| item.embedding.get()) {
        let embedding: Value = serde_json::from_str(text).map_err(Failure::unreadable)?;
        let numbers = vector(&embedding).ok_or_else(malformed)?;
        let wanted: Value = match (base64, embedding.is_string()) {
            (true, false) => STANDARD
                .encode(
                    numbers
                        .into_iter()
                        .flat_map(f32::to_le_bytes)
                        .collect::<Vec<_>>(),
                )
                .into(),
            (false, true) => numbers.into(),
            _ => continue,
        };
        let start = text.as_ptr().addr() - bytes.as_ptr().addr();
        converted.extend_from_slice(bytes.get(copied..start).ok_or_else(malformed)?);
        converted.extend_from_slice(wanted.to_string().as_bytes());
        copied = start + text.len();
    }
    if copied > 0 {
        converted.extend_from_slice(bytes.get(copied..).ok_or_else(malformed)?);
        *bytes = converted;
    }
    progress.finish = Some(Finish::Stop);
    Ok(())
}
