//! The stored state of runs. It may quote sensitive documents, so it is sealed wherever there is a data key.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use whorl_records::{self as records, Condition, Drawer, Entry, Kind};
use whorl_seal::{NONCE_BYTES, Seal};
use whorl_types::common::{Caller, Instant, Source};
use whorl_types::guardrails::Guardrail;
use whorl_types::{DAY_MS, Error};

use crate::Result;
use crate::bindings::whorl::vault::run_sealing;

const KEPT_MS: i64 = 7 * DAY_MS;
/// The first byte of a stored value, which is also the version of its format.
const PLAIN: u8 = 1;
const SEALED: u8 = 2;

/// Whose a run is. Nobody with another end user or other scopes may read it, but for the operator.
#[derive(Clone, Deserialize, Serialize)]
pub struct Holder {
    user: Option<String>,
    scopes: Option<Vec<String>>,
    /// Those that its requests have added are among them, and hold until it ends.
    #[serde(with = "whorl_types::guardrail_json::as_strings")]
    pub guardrails: Vec<Guardrail>,
    /// All records of a run end together, or a finished step would seem never to have run.
    expires_at: Instant,
}

impl Holder {
    pub fn of(caller: &Caller) -> Self {
        let (user, scopes) = (caller.user.clone(), caller.clearance.scopes.clone());
        Self { user, scopes, guardrails: caller.guardrails.clone(), expires_at: whorl_guest::now() + KEPT_MS }
    }

    /// The caller as the run has to go on with.
    pub fn admit(&self, caller: &Caller) -> Option<Caller> {
        let covers = |own: &Vec<String>| self.scopes.as_ref().is_some_and(|all| all.iter().all(|it| own.contains(it)));
        let is_cleared = caller.clearance.scopes.as_ref().is_none_or(covers);
        let mut admitted = Caller { user: self.user.clone(), ..caller.clone() };
        admitted.clearance.scopes.clone_from(&self.scopes);
        admitted.guardrails.extend(self.guardrails.iter().filter(|it| !caller.guardrails.contains(it)).cloned());
        (is_cleared && (caller.user.is_none() || caller.user == self.user)).then_some(admitted)
    }
}

/// One record. It is written only while it holds what was last read, so two requests cannot both go on from it.
pub struct Slot {
    drawer: Drawer,
    key: String,
    seal: Option<Seal>,
    last: Option<Vec<u8>>,
    /// What it rested on when it was opened.
    pub sources: Vec<Source>,
}

impl Slot {
    pub async fn open<T: DeserializeOwned>(tenant: &str, kind: Kind, key: String) -> Result<(Self, Option<T>)> {
        let seal = run_sealing::run_key(tenant.to_owned()).await.map(|secret| Seal::new("runs", &secret));
        let drawer = Drawer::of(tenant, kind);
        let last = drawer.clone().bytes(&key).await?;
        let sources = if last.is_some() { records::sources(drawer.clone(), key.clone()).await? } else { Vec::new() };
        let slot = Self { drawer, key, seal, last, sources };
        let locked = || Error::Misconfigured("this run was stored under another `data_key`".into());
        let value = match slot.last.as_deref() {
            None => None,
            Some([PLAIN, json @ ..]) => Some(records::decode(json)?),
            Some([SEALED, sealed @ ..]) => {
                Some(records::decode(&slot.seal.as_ref().and_then(|seal| seal.open(sealed)).ok_or_else(locked)?)?)
            }
            Some(_) => return Err(Error::Storage("this run was stored by a later release".into())),
        };
        Ok((slot, value))
    }

    pub fn is_stored(&self) -> bool {
        self.last.is_some()
    }

    pub async fn save(&mut self, writer: &Caller, holder: &Holder, value: &impl Serialize) -> Result<()> {
        let mut entry = Entry {
            subject: holder.user.clone(),
            expires_at: Some(holder.expires_at),
            ..Entry::json(&self.key, value).by(writer)
        };
        entry.value = match &self.seal {
            Some(seal) => {
                [vec![SEALED], seal.close(&entry.value, whorl_guest::random_bytes(NONCE_BYTES)).unwrap_or_default()]
                    .concat()
            }
            None => [vec![PLAIN], entry.value].concat(),
        };
        let (written, condition) =
            (entry.value.clone(), self.last.clone().map_or(Condition::Absent, Condition::Equals));
        if !records::put(self.drawer.clone(), entry, condition).await? {
            return Err(Error::Busy("another request has taken over this run, or it has been erased".into()));
        }
        self.last = Some(written);
        Ok(())
    }
}
