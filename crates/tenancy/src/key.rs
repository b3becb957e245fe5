//! A tenant's key: `whk_{id}_{secret}`. The id finds the record, and is no secret.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use whorl_ports::System;
use whorl_types::access::{KeyRights, Permit};
use whorl_types::common::Instant;
use whorl_types::{KEY_PREFIX, Limits};

const ID_BYTES: usize = 8;

/// With 192 random bits, a fast hash is as good as a slow one.
const SECRET_BYTES: usize = 24;

/// The record of a key. It never holds the key itself.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// The key's first part.
    pub id: String,
    /// SHA-256 of the whole key.
    pub hash: String,
    /// The tenant that it acts for.
    pub tenant: String,
    /// The operator's label for it.
    pub name: Option<String>,
    /// The project that its calls are charged to.
    pub project: Option<String>,
    /// Only of rate and concurrency.
    pub limits: Limits,
    /// The scopes of documents that it may read. `*` stands for all.
    pub scopes: Vec<String>,
    /// The only routes that it may call. Without a list, all of its tenant's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<Permit>>,
    /// The only models that it may name. Without a list, all of its tenant's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<String>>,
    /// When the request that made it began.
    pub created_at: Instant,
    /// From then on it is refused.
    pub expires_at: Option<Instant>,
}

impl Key {
    /// A new key's record, with no limit and no scope, and the key itself.
    pub fn mint(
        tenant: String,
        created_at: Instant,
        system: &'static dyn System,
    ) -> (Self, String) {
        let id = hex::encode(system.random_bytes(ID_BYTES));
        let secret = format!(
            "{KEY_PREFIX}{id}_{}",
            hex::encode(system.random_bytes(SECRET_BYTES))
        );
        let record = Self {
            id,
            hash: hash(&secret),
            tenant,
            name: None,
            project: None,
            limits: Limits::default(),
            scopes: Vec::new(),
            allow: None,
            models: None,
            created_at,
            expires_at: None,
        };
        (record, secret)
    }

    /// The id in a text, if the text has the form of a key.
    pub fn id_in(secret: &str) -> Option<&str> {
        let (id, _) = secret.strip_prefix(KEY_PREFIX)?.split_once('_')?;
        (id.len() == 2 * ID_BYTES).then_some(id)
    }

    /// Compares in constant time.
    pub(crate) fn matches(&self, secret: &str) -> bool {
        hash(secret).as_bytes().ct_eq(self.hash.as_bytes()).into()
    }

    pub(crate) fn rights(&self) -> KeyRights {
        let has_every_scope = self.scopes.iter().any(|scope| scope == "*");
        KeyRights {
            id: self.id.clone(),
            scopes: (!has_every_scope).then(|| self.scopes.clone()),
            allow: self.allow.clone(),
            expires_at: self.expires_at,
        }
    }
}

pub(crate) fn hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

#[cfg(test)]
mod tests {
    use whorl_testing::Simulated;

    use super::*;

    #[test]
    fn a_key_names_its_record_and_matches_only_its_own_hash() {
        let (key, secret) = Key::mint("acme".into(), 0, Simulated::new(1));
        assert_eq!(Key::id_in(&secret), Some(key.id.as_str()));
        assert!(key.matches(&secret));
        assert!(!key.matches(&format!("{secret}0")));
        assert!(
            !Key {
                hash: String::new(),
                ..key
            }
            .matches(&secret)
        );
    }
}
