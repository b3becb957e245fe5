//! The stored state of runs. It may quote sensitive documents, so it is sealed wherever there is a
//! data key.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use whorl_keyspace::decode;
use whorl_seal::{NONCE_BYTES, Seal};
use whorl_types::common::{Caller, Instant, Source};
use whorl_types::guardrails::Guardrail;
use whorl_types::records::{Condition, Entry};
use whorl_types::{DAY_MS, Error, Result};

use crate::ports::{CheckpointKind, Ports};

const DAYS_KEPT: i64 = 7;

/// The first byte of a stored value, which is also the version of its format.
const PLAIN: u8 = 1;
const SEALED: u8 = 2;

/// The conditions under which a run began, which hold for every request that goes on with it.
#[derive(Clone, Deserialize, Serialize)]
pub struct RunAccess {
    user: Option<String>,
    /// Absent for every scope.
    scopes: Option<Vec<String>>,
    /// Those that its requests have added are among them, and hold until it ends.
    #[serde(with = "whorl_types::guardrail_json::as_strings")]
    pub guardrails: Vec<Guardrail>,
    /// All checkpoints of a run expire together, or a finished step would seem never to have run.
    expires_at: Instant,
}

impl RunAccess {
    pub fn new(caller: &Caller, now: Instant) -> Self {
        Self {
            user: caller.user.clone(),
            scopes: caller.clearance.scopes.clone(),
            guardrails: caller.guardrails.clone(),
            expires_at: now + DAYS_KEPT * DAY_MS,
        }
    }

    /// The caller as the run has to go on with it, or nothing if it may not see the run: it must
    /// have all of the run's scopes, and name the same end user or none.
    pub fn admit(&self, caller: &Caller) -> Option<Caller> {
        let is_cleared =
            whorl_types::has_all_scopes(caller.clearance.scopes.as_deref(), self.scopes.as_deref());
        let is_same_user = caller.user.is_none() || caller.user == self.user;
        if !is_cleared || !is_same_user {
            return None;
        }

        let mut admitted = Caller {
            user: self.user.clone(),
            ..caller.clone()
        };
        admitted.clearance.scopes.clone_from(&self.scopes);
        let lacking = self
            .guardrails
            .iter()
            .filter(|it| !caller.guardrails.contains(it));
        admitted.guardrails.extend(lacking.cloned());
        Some(admitted)
    }
}

/// The place of one stored value. It is written only while it holds what was last read, so two
/// requests cannot both go on from it.
pub struct Checkpoint {
    ports: Ports,
    kind: CheckpointKind,
    key: String,
    seal: Option<Seal>,
    last_seen: Option<Vec<u8>>,
    /// What the value rested on when it was opened.
    pub sources: Vec<Source>,
}

impl Checkpoint {
    pub async fn open(
        ports: &Ports,
        tenant: &str,
        kind: CheckpointKind,
        key: String,
    ) -> Result<Self> {
        let secret = ports.checkpoints.sealing_key(tenant).await;
        let (last_seen, sources) = ports.checkpoints.get(tenant, kind, &key).await?.unzip();
        Ok(Self {
            ports: *ports,
            kind,
            key,
            seal: secret.map(|secret| Seal::new("runs", &secret)),
            last_seen,
            sources: sources.unwrap_or_default(),
        })
    }

    pub fn is_stored(&self) -> bool {
        self.last_seen.is_some()
    }

    pub fn value<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        match self.last_seen.as_deref() {
            None => Ok(None),
            Some([PLAIN, json @ ..]) => decode(json).map(Some),
            Some([SEALED, sealed @ ..]) => {
                match self.seal.as_ref().and_then(|seal| seal.open(sealed)) {
                    Some(json) => decode(&json).map(Some),
                    None => Err(Error::Misconfigured(
                        "this run was stored under another `data_key`".into(),
                    )),
                }
            }
            Some(_) => Err(Error::Storage(
                "this run was stored by a later release".into(),
            )),
        }
    }

    pub async fn save(
        &mut self,
        writer: &Caller,
        access: &RunAccess,
        value: &impl Serialize,
    ) -> Result<()> {
        let plain = Entry::json(&self.key, value).by(writer);
        let bytes = self.pack(plain.value)?;
        let entry = Entry {
            value: bytes.clone(),
            subject: access.user.clone(),
            expires_at: Some(access.expires_at),
            ..plain
        };

        let unchanged = Condition::unchanged(self.last_seen.clone());
        if !self
            .ports
            .checkpoints
            .put(&writer.tenant, self.kind, entry, unchanged)
            .await?
        {
            let why = "another request has taken over this run, or it has been erased";
            return Err(Error::Busy(why.into()));
        }
        self.last_seen = Some(bytes);
        Ok(())
    }

    fn pack(&self, json: Vec<u8>) -> Result<Vec<u8>> {
        let Some(seal) = &self.seal else {
            return Ok([vec![PLAIN], json].concat());
        };
        let sealed = seal.close(&json, self.ports.system.random_bytes(NONCE_BYTES));
        let sealed = sealed.ok_or_else(|| Error::Storage("this run cannot be sealed".into()))?;
        Ok([vec![SEALED], sealed].concat())
    }
}
