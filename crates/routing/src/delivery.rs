//! The way from a call to its client.

use async_trait::async_trait;
use serde_json::{Value, json};
use whorl_types::Usd;
use whorl_types::calls::Head;
use whorl_types::common::Usage;

/// The client of a streamed call.
#[async_trait(?Send)]
pub trait Listener {
    /// Sends whole events. `head` says who serves them. False once the client has left.
    async fn send(&mut self, head: &Head, events: String) -> bool;
}

pub struct Delivery {
    /// Absent when the client waits for a whole reply.
    listener: Option<Box<dyn Listener>>,
    /// How many events the client has been sent.
    pub events: u32,
    /// It is the client, not the provider, that the call is waiting for.
    pub is_blocked: bool,
}

impl Delivery {
    pub fn to(listener: Option<Box<dyn Listener>>) -> Self {
        Self {
            listener,
            events: 0,
            is_blocked: false,
        }
    }

    /// `events` counts all that the client has been sent. False once it has left.
    pub async fn send(&mut self, head: &Head, text: String, events: u32) -> bool {
        let Some(listener) = self.listener.as_mut().filter(|_| !text.is_empty()) else {
            return true;
        };
        (self.events, self.is_blocked) = (events, true);
        let is_listening = listener.send(head, text).await;
        self.is_blocked = false;
        is_listening
    }
}

/// What the last event of a stream tells, since its headers left before the cost was known.
pub fn note(head: &Head, usage: &Usage) -> Value {
    json!({"model": head.model, "cost_usd": usage.cost.map(Usd)})
}
