//! Guardrails, on every protocol and alone.

mod alone;
mod masking;
mod models;
mod pipeline;
mod reading;
mod streams;

use serde_json::{Value, json};
use whorl_e2e::actor::{self, Block};
use whorl_e2e::gather::{Gathered, gather};
use whorl_e2e::provider::Received;
use whorl_e2e::{App, Client, Provider, Reply, Script};

use crate::gateway::*;
use crate::support::*;

const ADDRESS: &str = "ann@example.com";

fn banning(action: &str) -> Value {
    json!({"guardrails": [{"kind": "blocklist", "terms": ["bluefinch"], "action": action}]})
}

/// It streams its blocks a character at a time.
async fn writing(blocks: impl Fn(&Received) -> Vec<Block> + Send + Sync + 'static) -> Provider {
    Provider::start(move |_, request| actor::reply_in(request, &blocks(request), actor::characters))
        .await
}

async fn answering(text: &'static str) -> Provider {
    writing(move |_| vec![Block::Text(text.into())]).await
}

/// A block is a 400, or the last event of a stream that had begun.
#[track_caller]
fn assert_blocked(reply: &Reply, stage: &str) {
    let error = if reply.status == 200 {
        reply.events().pop().unwrap().1
    } else {
        reply.json()
    }["error"]
        .take();
    assert_eq!(
        (&error["code"], &error["stage"]),
        (&json!("GUARDRAIL_BLOCKED"), &json!(stage)),
        "{}",
        reply.text
    );
    assert!(reply.status == 200 || reply.header("x-should-retry") == Some("false"));
}
