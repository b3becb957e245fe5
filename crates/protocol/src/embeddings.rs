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

/// Whether a request asks for its vectors in base64.
pub(crate) fn wants_base64(body: &Value) -> Result<bool> {
    if body.at("stream") == true {
        refuse!("embeddings cannot be streamed");
    }
    match body.at("encoding_format") {
        Value::Null => Ok(false),
        format if format == "float" || format == "base64" => Ok(format == "base64"),
        _ => refuse!("`encoding_format` must be `float` or `base64`"),
    }
}

/// A request to a model that takes only texts, and has one size of vector.
pub struct TextRequest {
    /// Its inputs.
    pub texts: Vec<String>,
    /// Whether the vectors are wanted in base64.
    pub base64: bool,
}

impl TextRequest {
    /// Refuses whatever such a model could not honour.
    pub fn read(body: &Value, dimensions: u64) -> Result<Self> {
        const FIELDS: [&str; 6] = [
            "model",
            "input",
            "encoding_format",
            "dimensions",
            "user",
            "stream",
        ];
        let mut fields = body.as_object().into_iter().flatten();
        if let Some((name, _)) =
            fields.find(|(name, value)| !FIELDS.contains(&name.as_str()) && !value.is_null())
        {
            refuse!("this model takes no `{name:.100}`");
        }
        if !body.at("dimensions").is_null() && body.at("dimensions") != dimensions {
            refuse!("this model's vectors have {dimensions} `dimensions`");
        }

        let input = body.at("input");
        measure(input)?;
        let inputs = input
            .as_array()
            .map_or(std::slice::from_ref(input), Vec::as_slice);
        let Some(texts) = inputs
            .iter()
            .map(|it| Some(it.as_str()?.to_owned()))
            .collect()
        else {
            refuse!("this model takes texts, and not another model's tokens");
        };
        Ok(Self {
            texts,
            base64: wants_base64(body)?,
        })
    }
}

/// The reply of a model that counts no tokens.
pub fn write_reply(model: &str, vectors: impl Iterator<Item = Vec<f32>>, base64: bool) -> String {
    let items = vectors.enumerate().map(|(index, vector)| {
        let embedding = if base64 {
            format!("\"{}\"", encode(vector))
        } else {
            serde_json::to_string(&vector).unwrap_or_default()
        };
        format!(r#"{{"object":"embedding","index":{index},"embedding":{embedding}}}"#)
    });
    let (data, usage) = (
        Vec::from_iter(items).join(","),
        r#"{"prompt_tokens":0,"total_tokens":0}"#,
    );
    format!(
        r#"{{"object":"list","data":[{data}],"model":{},"usage":{usage}}}"#,
        Value::from(model)
    )
}

fn encode(vector: Vec<f32>) -> String {
    STANDARD.encode(Vec::from_iter(
        vector.into_iter().flat_map(f32::to_le_bytes),
    ))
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
            (true, false) => encode(numbers).into(),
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
