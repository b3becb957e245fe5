//! Keeps the signed reasoning of a tool-calling turn for chat clients, which often do not send it
//! back.
//!
//! It is sealed with a key made from the tool call's id, which is never stored. Only the client
//! that replays the turn can therefore have it opened.

use serde_json::Value;
use whorl_protocol::carried::{self, Turn};
use whorl_seal::{NONCE_BYTES, Seal};
use whorl_types::common::Caller;
use whorl_types::routing::{Item, Pool};

use crate::ports::Gateway;

const LIFETIME_MS: i64 = whorl_types::DAY_MS;
const MOST_BYTES_A_TENANT: u64 = 64 << 20;

/// A turn that cannot be kept still reaches the client in `reasoning_details`.
pub async fn keep(gateway: Gateway, caller: &Caller, turn: Turn) {
    let seal = seal(&turn.call_id);
    let Some(value) = seal.close(
        turn.details.to_string().as_bytes(),
        gateway.system.random_bytes(NONCE_BYTES),
    ) else {
        return;
    };
    let item = Item {
        key: seal.address,
        value,
        meaning: None,
        expires_at: gateway.system.now() + LIFETIME_MS,
    };
    _ = gateway
        .cache
        .put(caller, Pool::Reasoning, item, MOST_BYTES_A_TENANT)
        .await;
}

pub async fn restore(gateway: Gateway, caller: &Caller, request: &mut Value) {
    let calls = carried::bare_calls(request);
    if calls.is_empty() {
        return;
    }
    let keys = calls.iter().map(|id| seal(id).address).collect();
    let kept = gateway
        .cache
        .get(&caller.tenant, keys)
        .await
        .unwrap_or_default();
    for turn in calls
        .into_iter()
        .zip(kept)
        .filter_map(|(call_id, sealed)| open(call_id, &sealed?))
    {
        turn.restore(request);
    }
}

fn seal(call_id: &str) -> Seal {
    Seal::new("reasoning", call_id)
}

fn open(call_id: String, stored: &[u8]) -> Option<Turn> {
    Some(Turn {
        details: serde_json::from_slice(&seal(&call_id).open(stored)?).ok()?,
        call_id,
    })
}
