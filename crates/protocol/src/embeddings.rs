//! OpenAI's embeddings.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use whorl_types::common::{Fault, Tokens};

use crate::failure::Failure;
use crate::json::Json;
use crate::neutral::{Event, Finish, Metered, Progress};
use crate::relay::Read;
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
            refuse!("`input` must be a text or a list of tokens, or 1 to {MOST_INPUTS} of those, and none may be empty")
        }
    }
}

/// A vector in either of the API's forms: numbers, or base64 of little-endian floats.
fn vector(embedding: &Value) -> Option<Vec<f32>> {
    let numbers: Vec<f32> = match embedding {
        Value::String(encoded) => {
            let bytes = STANDARD.decode(encoded).ok()?;
            let (whole, []) = bytes.as_chunks() else { return None };
            whole.iter().copied().map(f32::from_le_bytes).collect()
        }
        other => other.as_array()?.iter().map(|number| Some(number.as_f64()? as f32)).collect::<Option<_>>()?,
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
        length.is_finite().then(|| vector.into_iter().map(|x| x / length.max(f32::MIN_POSITIVE)).collect())
    };
    items.iter().map(direction).collect()
}

/// Gives the client the form that it asked for, which compatible servers often ignore.
pub(crate) struct Reader {
    pub inputs: usize,
    pub base64: bool,
    pub converted: bool,
}

impl Read for Reader {
    fn whole(&mut self, reply: &mut Value, progress: &mut Progress, _: &mut Vec<Event>) -> Result<(), Failure> {
        if reply.has("error") {
            return Err(Failure::from_event(reply));
        }
        let input = reply.at("usage").count("prompt_tokens").or(reply.at("usage").count("total_tokens"));
        progress.metered =
            input.map(|input| Metered { tokens: Tokens { input, ..Tokens::NONE }, ..Metered::default() });
        progress.metered_is_final = true;
        let malformed = || Failure::new(Fault::Malformed, "it did not return one vector for each input");
        if reply.list("data").len() != self.inputs {
            return Err(malformed());
        }
        for item in reply.list_mut("data") {
            let numbers = vector(item.at("embedding")).ok_or_else(malformed)?;
            match (self.base64, item.at("embedding").is_string()) {
                (true, false) => item.set(
                    "embedding",
                    STANDARD.encode(numbers.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>()),
                ),
                (false, true) => item.set("embedding", numbers),
                _ => continue,
            }
            self.converted = true;
        }
        progress.finish = Some(Finish::Stop);
        Ok(())
    }

    fn take_repaired(&mut self) -> bool {
        self.converted
    }
}
