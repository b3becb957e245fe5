//! Models whose replies a test can predict.

use std::cell::{Cell, RefCell};

use async_trait::async_trait;
use serde_json::{Value, json};
use whorl_ports::Models;
use whorl_ports::models::{Started, Stop};
use whorl_protocol::neutral::Part;
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome, Protocol};
use whorl_types::common::{Caller, Fault};

/// A text's vector points at the angle of its first number, in degrees.
#[derive(Default)]
pub struct FakeModels {
    /// Every text that has been embedded.
    pub embedded: RefCell<Vec<String>>,
    /// What a chat model says.
    pub says: RefCell<Value>,
    pub is_down: Cell<bool>,
}

impl FakeModels {
    fn embed(&self, body: &Value) -> Value {
        let embedding = |(index, text): (usize, &Value)| {
            let text = text.as_str().unwrap();
            self.embedded.borrow_mut().push(text.into());
            let degrees = text.split(' ').find_map(|word| word.parse::<f64>().ok());
            let (y, x) = degrees.unwrap_or(0.0).to_radians().sin_cos();
            json!({"index": index, "embedding": [x, y]})
        };
        json!({"data": Value::from_iter(body["input"].as_array().unwrap().iter().enumerate().map(embedding))})
    }

    fn chat(&self) -> Value {
        json!([Part::Text(self.says.borrow().to_string())])
    }
}

#[async_trait(?Send)]
impl Models for FakeModels {
    async fn open(&self, _: Caller, _: Call, _: Option<Stop>) -> Result<Started, Error> {
        panic!("retrieval streams nothing")
    }

    async fn complete(&self, _: Caller, call: Call) -> Outcome {
        if self.is_down.get() {
            return Outcome::without_model(Err(Error::provider(Fault::Unavailable, "it is down")));
        }
        let reply = match call.protocol {
            Protocol::Embeddings => self.embed(&serde_json::from_slice(&call.body).unwrap()),
            _ => self.chat(),
        };
        Outcome::without_model(Ok(reply.to_string()))
    }
}
