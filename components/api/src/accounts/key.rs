//! A tenant's key: `whk_{id}_{secret}`. The id finds the record, and is no secret.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use whorl_types::Limits;
use whorl_types::common::Instant;

use super::token::Permit;
use whorl_records::{Drawer, Kind};

pub const KEYS: Drawer = Drawer::operators(Kind::Keys);

const PREFIX: &str = "whk_";
const ID_BYTES: usize = 8;

/// An id and 192 secret bits. With that many, a fast hash is as good as a slow one.
pub const RANDOM_BYTES: usize = ID_BYTES + 24;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    pub id: String,
    pub hash: String,
    pub tenant: String,
    pub name: Option<String>,
    pub project: Option<String>,
    /// Only of rate and concurrency.
    pub limits: Limits,
    /// `*` stands for all.
    pub scopes: Vec<String>,
    /// The only routes that it may call. Without a list, all of its tenant's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<Permit>>,
    pub created_at: Instant,
    pub expires_at: Option<Instant>,
}

impl Key {
    /// `permit` is what the route needs. One that has none is for keys without an `allow`.
    pub fn allows(&self, permit: Option<Permit>) -> bool {
        self.allow.as_ref().is_none_or(|allow| permit.is_some_and(|permit| allow.contains(&permit)))
    }

    /// Nothing stands for every scope.
    pub fn scopes(&self) -> Option<Vec<String>> {
        Some(self.scopes.clone()).filter(|scopes| !scopes.iter().any(|scope| scope == "*"))
    }
}

/// The id, and the whole key.
pub fn mint(random: &[u8]) -> (String, String) {
    let (id, secret) = random.split_at(ID_BYTES.min(random.len()));
    (hex::encode(id), format!("{PREFIX}{}_{}", hex::encode(id), hex::encode(secret)))
}

pub fn id_of(key: &str) -> Option<&str> {
    Some(key.strip_prefix(PREFIX)?.split_once('_')?.0).filter(|id| id.len() == 2 * ID_BYTES)
}

pub fn hash(key: &str) -> String {
    hex::encode(Sha256::digest(key))
}

pub fn matches(key: &str, stored_hash: &str) -> bool {
    hash(key).as_bytes().ct_eq(stored_hash.as_bytes()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_names_its_record_and_matches_only_its_own_hash() {
        let (id, key) = mint(&[0xab; RANDOM_BYTES]);
        assert_eq!((id.as_str(), id_of(&key)), ("abababababababab", Some("abababababababab")));
        assert!(matches(&key, &hash(&key)));
        assert!(!matches(&format!("{key}0"), &hash(&key)) && !matches(&key, ""));
    }
}
