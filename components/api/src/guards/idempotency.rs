//! `Idempotency-Key`: the first request locks the key, and its reply is replayed to every repeat.
//!
//! A reply is sealed under the caller's own secret, so the store holds no text that it could give
//! away.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use whorl_guest::WASI;
use whorl_seal::{NONCE_BYTES, Seal};
use whorl_tenancy::limiter::LEASE_MS;
use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::records::{Condition, Entry};

use crate::bindings::whorl::store::replays::{self, Part};
use crate::error::{ApiError, Result};
use crate::input;
use crate::reply::{Headers, Reply};
use crate::request::Request;
use crate::sources::Sources;

pub const HEADER: &str = "idempotency-key";
const KEPT_MS: i64 = whorl_types::DAY_MS;
const POLL: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// The starts of the names of the headers that shape a reply.
const SHAPING_HEADERS: [&str; 4] = ["x-whorl-", "anthropic-", "openai-beta", "cache-control"];

pub const LARGEST_REPLY: usize = 8 << 20;

#[derive(Deserialize, Serialize)]
struct Stored {
    /// Of the request. It is keyed, so that it does not confirm a guess at the prompt.
    fingerprint: String,
    /// Of its query and its headers. Absent in format 1.
    #[serde(default)]
    context: Option<String>,
    trace_id: String,
    is_done: bool,
}

pub enum Idempotent {
    /// The request has no such key.
    NotAsked,
    First(Box<Lock>),
    Repeat(Reply),
}

/// The first request's hold on its key.
pub struct Lock {
    caller: Caller,
    seal: Seal,
    fingerprint: String,
    context: String,
}

/// Takes the request's key, or waits for the reply of the request that has it.
pub async fn begin(caller: &Caller, request: &Request) -> Result<Idempotent> {
    let Some(key) = request.header(HEADER).filter(|_| request.method == "POST") else {
        return Ok(Idempotent::NotAsked);
    };
    let secret = format!(
        "{}/{}",
        request.secret().unwrap_or_default(),
        input::text(HEADER, key.into(), 255)?
    );
    let asked = Sha256::new()
        .chain_update(format!("{:?}", (&secret, &request.path, &caller.user)))
        .chain_update(&request.body);
    let lock = Lock {
        caller: caller.clone(),
        seal: Seal::new("replay", &secret),
        fingerprint: hex::encode(asked.finalize()),
        context: context(&secret, request),
    };
    while request.clock.elapsed() < LONGEST_WAIT {
        if lock.write(false, Condition::Absent).await? {
            return Ok(Idempotent::First(Box::new(lock)));
        }
        match lock.read_holder().await? {
            Some(first) if !lock.repeats(&first) => {
                return Err(ApiError::new(
                    422,
                    "IDEMPOTENCY_KEY_REUSED",
                    "this `Idempotency-Key` was used for a different request",
                ));
            }
            Some(first) if first.is_done => {
                return lock.replay(&first.trace_id).await.map(Idempotent::Repeat);
            }
            _ => WASI.sleep(POLL).await,
        }
    }
    Err(ApiError::new(
        409,
        "IDEMPOTENCY_KEY_IN_USE",
        "the first request with this `Idempotency-Key` is still running",
    ))
}

/// All that shapes the reply besides the path, the end user and the body.
fn context(secret: &str, request: &Request) -> String {
    // The end user is in the fingerprint, however it was named, and a key names its tenant.
    let is_shaping = |name: &str| {
        SHAPING_HEADERS.iter().any(|start| name.starts_with(start))
            && !["x-whorl-user", "x-whorl-tenant"].contains(&name)
    };
    let names: BTreeSet<_> = request
        .header_names()
        .filter(|name| is_shaping(name))
        .collect();
    let headers: Vec<_> = names
        .iter()
        .map(|name| (name, request.header_list(name)))
        .collect();
    hex::encode(Sha256::digest(
        json!([secret, request.query_string(), headers, request.is_yaml()]).to_string(),
    ))
}

impl Lock {
    fn repeats(&self, first: &Stored) -> bool {
        first.fingerprint == self.fingerprint
            && first
                .context
                .as_ref()
                .is_none_or(|context| *context == self.context)
    }

    async fn read(&self, part: Part) -> Result<Option<Vec<u8>>, Error> {
        replays::get(self.caller.tenant.clone(), part, self.seal.address.clone()).await
    }

    async fn read_holder(&self) -> Result<Option<Stored>, Error> {
        let stored = self
            .read(Part::Lock)
            .await?
            .map(|stored| serde_json::from_slice(&stored));
        stored
            .transpose()
            .map_err(|error| Error::Storage(format!("a stored record cannot be read: {error}")))
    }

    fn entry(&self, is_done: bool) -> Entry {
        let stored = Stored {
            fingerprint: self.fingerprint.clone(),
            context: Some(self.context.clone()),
            trace_id: self.caller.trace_id.clone(),
            is_done,
        };
        let expires_at = Some(WASI.now() + if is_done { KEPT_MS } else { LEASE_MS });
        Entry {
            subject: self.caller.user.clone(),
            expires_at,
            ..Entry::json(&self.seal.address, &stored).by(&self.caller)
        }
    }

    async fn write(&self, is_done: bool, condition: Condition) -> Result<bool, Error> {
        replays::put(
            self.caller.tenant.clone(),
            Part::Lock,
            self.entry(is_done),
            condition,
        )
        .await
    }

    /// False if the lock has lapsed, or was erased with its end user or its tenant.
    pub async fn renew(&self) -> Result<bool, Error> {
        unless_erased(
            self.write(false, Condition::Equals(self.entry(false).value))
                .await,
        )
    }

    /// After a failure, so that a retry runs.
    pub async fn release(&self) -> Result<(), Error> {
        if self.renew().await? {
            replays::unlock(self.caller.tenant.clone(), self.seal.address.clone()).await?;
        }
        Ok(())
    }

    /// A reply that is too large, or rests on what has been erased, is not kept. A repeat is then
    /// refused.
    pub async fn fulfil(
        &self,
        headers: &Headers,
        body: &[u8],
        sources: &Sources,
    ) -> Result<(), Error> {
        if !self.renew().await? {
            return Ok(());
        }
        if body.len() <= LARGEST_REPLY {
            let plain = [
                &serde_json::to_vec(headers).unwrap_or_default(),
                b"\n".as_slice(),
                body,
            ]
            .concat();
            let value = self
                .seal
                .close(&plain, WASI.random_bytes(NONCE_BYTES))
                .unwrap_or_default();
            let entry = Entry {
                value,
                ..self.entry(true)
            }
            .by(&sources.read_by(&self.caller));
            unless_erased(
                replays::put(
                    self.caller.tenant.clone(),
                    Part::Reply,
                    entry,
                    Condition::Always,
                )
                .await,
            )?;
        }
        unless_erased(self.write(true, Condition::Always).await).map(drop)
    }

    async fn replay(&self, first_trace_id: &str) -> Result<Reply> {
        let open = |sealed: Vec<u8>| {
            let plain = self.seal.open(&sealed)?;
            let mut parts = plain.splitn(2, |byte| *byte == b'\n');
            Some(Reply::whole(
                200,
                serde_json::from_slice(parts.next()?).ok()?,
                parts.next()?.to_vec(),
            ))
        };
        let gone = || {
            let message = "the request with this `Idempotency-Key` has been served, and its reply is not kept: \
                           it was over 8 MiB, or a document that it rests on has been deleted since";
            ApiError::new(409, "IDEMPOTENCY_REPLY_GONE", message).header("x-should-retry", false)
        };
        let reply = self
            .read(Part::Reply)
            .await?
            .and_then(open)
            .ok_or_else(gone)?;
        Ok(reply
            .header("idempotent-replayed", true)
            .header("x-whorl-first-trace-id", first_trace_id))
    }
}

fn unless_erased(written: Result<bool, Error>) -> Result<bool, Error> {
    match written {
        Err(Error::Revoked(_)) => Ok(false),
        written => written,
    }
}
