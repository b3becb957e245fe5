//! Mends the ways in which compatible servers stray from OpenAI's replies, so that its SDKs can
//! read them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::json::Json;

#[derive(Default)]
pub struct Repair {
    /// The tool calls of each choice.
    calls: BTreeMap<u64, Vec<Call>>,
    pub is_streamed: bool,
    pub changed: bool,
}

/// A call as the server named it.
struct Call {
    id: String,
    index: Option<u64>,
}

impl Repair {
    /// `holder` is `delta` in a chunk and `message` in a whole reply. `seed` makes missing ids
    /// unique.
    pub fn choice(&mut self, choice: &mut Value, holder: &str, seed: &str) {
        let number = choice.count("index").unwrap_or(0);
        if let Some(message) = choice.get_mut(holder) {
            self.flatten_content(message);
            for call in message.list_mut("tool_calls") {
                self.place_call(number, call, seed);
            }
        }
        // Gemini says `stop` after its tool calls.
        if choice.at("finish_reason") == "stop" && self.calls.contains_key(&number) {
            self.set(choice, "finish_reason", "tool_calls");
        }
    }

    /// Mistral sends text and thinking as a list of parts.
    fn flatten_content(&mut self, message: &mut Value) {
        let Some(parts) = message.at("content").as_array() else {
            return;
        };
        let text: String = parts.iter().filter_map(|part| part.text("text")).collect();
        let thinking: String = parts
            .iter()
            .flat_map(|part| part.list("thinking"))
            .filter_map(|part| part.text("text"))
            .collect();
        self.set(message, "content", text);
        if !thinking.is_empty() {
            self.set(message, "reasoning", thinking);
        }
    }

    /// Gemini leaves out the index and may leave the id empty. Ollama gives every call index 0.
    fn place_call(&mut self, choice: u64, call: &mut Value, seed: &str) {
        let calls = self.calls.entry(choice).or_default();
        let (id, index) = (
            call.text("id").unwrap_or_default().to_owned(),
            call.count("index"),
        );
        let is_named = call
            .at("function")
            .text("name")
            .is_some_and(|name| !name.is_empty());
        let same_index = calls
            .iter()
            .rposition(|known| index.is_none() || known.index == index);
        let continued = match same_index {
            _ if !self.is_streamed => None,
            _ if !id.is_empty() => calls
                .iter()
                .position(|known| known.id == id && known.index == index),
            Some(_) if is_named && index.is_none() => None,
            known => known,
        };
        let place = continued.unwrap_or(calls.len());
        let lacks_id = continued.is_none() && id.is_empty();
        if continued.is_none() {
            calls.push(Call { id, index });
        }
        if lacks_id {
            self.set(call, "id", format!("call_{seed}_{choice}_{place}"));
        }
        if continued.is_none() && !call.has("type") {
            self.set(call, "type", "function");
        }
        if self.is_streamed && index != Some(place as u64) {
            self.set(call, "index", place);
        }
    }

    fn set(&mut self, object: &mut Value, name: &str, value: impl Into<Value>) {
        object.set(name, value);
        self.changed = true;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn repaired(calls: Value) -> Vec<(Value, Value)> {
        let mut repair = Repair {
            is_streamed: true,
            ..Repair::default()
        };
        let mend = |call: &Value| {
            let mut choice = json!({"delta": {"tool_calls": [call]}});
            repair.choice(&mut choice, "delta", "s");
            let call = &choice["delta"]["tool_calls"][0];
            (call["index"].clone(), call["id"].clone())
        };
        calls.as_array().unwrap().iter().map(mend).collect()
    }

    #[test]
    fn calls_without_an_index_or_an_id_get_both() {
        let named = json!({"id": "", "function": {"name": "f"}});
        assert_eq!(
            repaired(json!([named, {"function": {"arguments": "{}"}}, named])),
            [
                (json!(0), json!("call_s_0_0")),
                (json!(0), json!(null)),
                (json!(1), json!("call_s_0_1"))
            ]
        );
    }

    #[test]
    fn a_new_id_at_the_same_index_is_a_new_call() {
        assert_eq!(
            repaired(json!([{"index": 0, "id": "a"}, {"index": 0, "id": "b"}, {"index": 0}])),
            [
                (json!(0), json!("a")),
                (json!(1), json!("b")),
                (json!(1), json!(null))
            ]
        );
    }
}
