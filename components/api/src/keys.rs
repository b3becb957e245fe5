//! The form of a tenant's key: `whk_{id}_{secret}`. The id finds the record, and is no secret.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const PREFIX: &str = "whk_";
const ID_BYTES: usize = 8;

/// An id and 192 secret bits. With that many, a fast hash is as good as a slow one.
pub const RANDOM_BYTES: usize = ID_BYTES + 24;

pub struct NewKey {
    pub id: String,
    pub key: String,
    pub hash: Vec<u8>,
}

pub fn mint(random: &[u8]) -> NewKey {
    let (id, secret) = random.split_at(ID_BYTES.min(random.len()));
    let id = hex::encode(id);
    let key = format!("{PREFIX}{id}_{}", hex::encode(secret));
    NewKey { id, hash: Sha256::digest(&key).to_vec(), key }
}

pub fn id_of(key: &str) -> Option<&str> {
    Some(key.strip_prefix(PREFIX)?.split_once('_')?.0)
}

pub fn matches(key: &str, hash: &[u8]) -> bool {
    Sha256::digest(key).as_slice().ct_eq(hash).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_names_its_record_and_matches_only_its_own_hash() {
        let new = mint(&[0xab; RANDOM_BYTES]);
        assert_eq!(id_of(&new.key), Some("abababababababab"));
        assert!(matches(&new.key, &new.hash));
        assert!(!matches(&format!("{}0", new.key), &new.hash) && !matches(&new.key, &[]));
    }
}
