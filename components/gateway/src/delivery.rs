//! The way from a call to its client.

use serde_json::{Value, json};
use whorl_guest::streams::Sink;
use whorl_types::Usd;
use whorl_types::calls::Head;
use whorl_types::common::Usage;
use wit_bindgen::FutureWriter;

pub struct Delivery {
    /// Taken when the first event goes out.
    announce: Option<FutureWriter<Option<Head>>>,
    /// Absent when the client waits for a whole reply.
    sink: Option<Sink<u8>>,
    pub events: u32,
    /// It is the client, not the provider, that the call is waiting for.
    pub is_blocked: bool,
}

impl Delivery {
    pub fn whole() -> Self {
        Self { announce: None, sink: None, events: 0, is_blocked: false }
    }

    pub fn streamed(announce: FutureWriter<Option<Head>>, sink: Sink<u8>) -> Self {
        Self { announce: Some(announce), sink: Some(sink), ..Self::whole() }
    }

    /// `events` counts all that the client has been sent. False once it has left.
    pub async fn send(&mut self, head: &Head, text: String, events: u32) -> bool {
        let Some(sink) = self.sink.as_mut().filter(|_| !text.is_empty()) else { return true };
        (self.events, self.is_blocked) = (events, true);
        if let Some(announce) = self.announce.take() {
            // A client that has no use for the head has dropped it.
            _ = announce.write(Some(head.clone())).await;
        }
        let is_listening = sink.send(text.into_bytes()).await;
        self.is_blocked = false;
        is_listening
    }
}

/// What the last event of a stream tells, since its headers left before the cost was known.
pub fn note(head: &Head, usage: &Usage) -> Value {
    json!({"model": head.model, "cost_usd": usage.cost.map(Usd)})
}
