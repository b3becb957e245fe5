//! The stored turns of conversations.
//!
//! Each is one record, sealed under its own id, which is random and is stored nowhere in the clear.
//! It holds what the client sent and was shown, so guardrails read all of it on each turn.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use whorl_guest::WASI;
use whorl_protocol::response_state;
use whorl_seal::{NONCE_BYTES, Seal};
use whorl_types::common::{Caller, Source};
use whorl_types::records::Entry;
use whorl_types::{DAY_MS, Error};

use super::owner::Owner;
use crate::bindings::whorl::store::responses;
use crate::error::{ApiError, Result};
use crate::sources::Sources;

const LARGEST_TURN: usize = 8 << 20;
const LARGEST_CONVERSATION: usize = 32 << 20;
const MOST_TURNS: usize = 2000;

/// So many of the largest turns fit one read of the store.
const READ_AT_ONCE: usize = 8;

/// The stored format.
#[derive(Deserialize, Serialize)]
pub struct Turn {
    pub owner: Owner,
    /// The ids of the turns before it, the oldest first.
    pub earlier: Vec<String>,
    pub sources: Vec<Source>,
    pub input: Vec<Value>,
    pub response: Value,
}

fn seal(id: &str) -> Seal {
    Seal::new("response", id)
}

/// Each turn that is still there, with the size of its record.
async fn read(tenant: &str, ids: &[String]) -> Result<Vec<Option<(Turn, usize)>>> {
    let seals = Vec::from_iter(ids.iter().map(|id| seal(id)));
    let keys = seals.iter().map(|seal| seal.address.clone()).collect();
    let open = |(seal, stored): (&Seal, Option<Vec<u8>>)| {
        let plain = seal.open(&stored?)?;
        Some((serde_json::from_slice(&plain).ok()?, plain.len()))
    };
    let found = responses::get(tenant.into(), keys).await?;
    Ok(seals.iter().zip(found).map(open).collect())
}

pub async fn find(tenant: &str, asker: &Owner, id: String) -> Result<Turn> {
    let found = read(tenant, &[id]).await?.pop().flatten();
    found
        .map(|(turn, _)| turn)
        .filter(|turn| asker.may_see(&turn.owner))
        .ok_or_else(|| ApiError::not_found("there is no stored response with this id"))
}

/// The ids and the items of every turn up to `last`.
pub async fn conversation(
    tenant: &str,
    asker: &Owner,
    last: String,
    sources: &Sources,
) -> Result<(Vec<String>, Vec<Value>)> {
    // OpenAI's own code, by which its SDKs know to send the whole conversation.
    let missing = |why: &str| {
        ApiError::new(400, "previous_response_not_found", why)
            .detail("param", "previous_response_id")
    };
    let too_long = || {
        let limit = format!("{MOST_TURNS} turns, or {} MiB", LARGEST_CONVERSATION >> 20);
        ApiError::new(
            413,
            "BODY_TOO_LARGE",
            format!("the stored conversation has over {limit}"),
        )
    };

    let found = read(tenant, std::slice::from_ref(&last))
        .await?
        .pop()
        .flatten();
    let (mut latest, mut bytes) = found
        .filter(|(turn, _)| asker.may_go_on_from(&turn.owner))
        .ok_or_else(|| {
            missing("`previous_response_id` names no stored response of this tenant and end user")
        })?;
    let mut ids = std::mem::take(&mut latest.earlier);
    if ids.len() >= MOST_TURNS {
        return Err(too_long());
    }

    let mut turns = Vec::new();
    for batch in ids.chunks(READ_AT_ONCE) {
        for found in read(tenant, batch).await? {
            let (turn, size) = found.ok_or_else(|| {
                missing("a turn before `previous_response_id` has been deleted, or has expired")
            })?;
            bytes += size;
            turns.push(turn);
        }
        if bytes > LARGEST_CONVERSATION {
            return Err(too_long());
        }
    }

    // What a model says next may repeat any document that the conversation has quoted.
    sources.add(std::mem::take(&mut latest.sources));
    let mut items = Vec::new();
    for turn in turns.into_iter().chain([latest]) {
        items.extend(turn.input);
        items.extend(response_state::replayed(&turn.response));
    }
    ids.push(last);
    Ok((ids, items))
}

/// The error says why the turn was not stored.
pub async fn write(
    caller: &Caller,
    id: &str,
    turn: Turn,
    retention_days: u32,
) -> Result<(), &'static str> {
    let plain = serde_json::to_vec(&turn).unwrap_or_default();
    if plain.len() > LARGEST_TURN {
        return Err("with its input it is over 8 MiB");
    }

    let seal = seal(id);
    let entry = Entry {
        value: seal
            .close(&plain, WASI.random_bytes(NONCE_BYTES))
            .unwrap_or_default(),
        key: seal.address,
        subject: turn.owner.user,
        expires_at: Some(WASI.now() + i64::from(retention_days) * DAY_MS),
        writer: None,
    };
    match responses::put(caller.tenant.clone(), entry.past_limit_by(caller)).await {
        Ok(()) => Ok(()),
        Err(Error::Revoked(_)) => Err("what it rests on has been erased"),
        Err(_) => Err("the store failed"),
    }
}

pub async fn remove(tenant: String, id: &str) -> Result<()> {
    Ok(responses::remove(tenant, seal(id).address).await?)
}
