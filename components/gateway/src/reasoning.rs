//! Keeps the signed reasoning of a tool-calling turn for chat clients, which often do not send it back.
//!
//! It is sealed with a key made from the tool call's id, which is never stored. Only the client that
//! replays the turn can therefore have it opened.

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, Nonce};
use serde_json::Value;
use sha2::{Digest, Sha256};
use whorl_protocol::carried::{self, Turn};
use whorl_types::common::Caller;

use crate::bindings::whorl::store::cache::{self, Item, Pool};

const LIFETIME_MS: i64 = 24 * 60 * 60 * 1000;
const MOST_BYTES_A_TENANT: u64 = 64 << 20;
const NONCE_BYTES: usize = 12;

/// A turn that cannot be kept still reaches the client in `reasoning_details`.
pub async fn keep(caller: &Caller, turn: Turn) {
    let Some(value) = seal(&turn, whorl_guest::random_bytes(NONCE_BYTES)) else { return };
    let now = whorl_guest::now();
    let item = Item { key: storage_key(&turn.call_id), value, meaning: None, expires_at: now + LIFETIME_MS };
    _ = cache::put(caller.tenant.clone(), Pool::Reasoning, item, MOST_BYTES_A_TENANT, now).await;
}

pub async fn restore(caller: &Caller, request: &mut Value) {
    let calls = carried::bare_calls(request);
    if calls.is_empty() {
        return;
    }
    let keys = calls.iter().map(|id| storage_key(id)).collect();
    let kept = cache::get(caller.tenant.clone(), keys, whorl_guest::now()).await.unwrap_or_default();
    for turn in calls.into_iter().zip(kept).filter_map(|(call_id, sealed)| unseal(call_id, &sealed?)) {
        turn.restore(request);
    }
}

/// The labels carry the version of the stored format.
fn derive(label: &str, call_id: &str) -> [u8; 32] {
    Sha256::new().chain_update(label).chain_update(call_id).finalize().into()
}

fn storage_key(call_id: &str) -> String {
    hex::encode(derive("whorl/v1/reasoning/find/", call_id))
}

fn cipher(call_id: &str) -> ChaCha20Poly1305 {
    ChaCha20Poly1305::new(&derive("whorl/v1/reasoning/open/", call_id).into())
}

fn seal(turn: &Turn, nonce: Vec<u8>) -> Option<Vec<u8>> {
    let sealed =
        cipher(&turn.call_id).encrypt(&Nonce::try_from(nonce.as_slice()).ok()?, turn.details.to_string().as_bytes());
    Some([nonce, sealed.ok()?].concat())
}

fn unseal(call_id: String, value: &[u8]) -> Option<Turn> {
    let (nonce, sealed) = value.split_at_checked(NONCE_BYTES)?;
    let details = cipher(&call_id).decrypt(&Nonce::try_from(nonce).ok()?, sealed).ok()?;
    Some(Turn { call_id, details: serde_json::from_slice(&details).ok()? })
}
