//! Encryption of stored values under a secret that is not stored beside them.

#![warn(missing_docs)]

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, Nonce};
use sha2::{Digest, Sha256};

/// How many random bytes [`Seal::close`] needs for each value.
pub const NONCE_BYTES: usize = 12;

/// The keys that one secret gives for one purpose.
pub struct Seal {
    /// A name under which to store what is sealed. It tells nothing of the secret.
    pub address: String,
    cipher: ChaCha20Poly1305,
    blinding: [u8; 32],
}

impl Seal {
    /// Derives the keys. The same secret gives unrelated ones for another `purpose`.
    pub fn new(purpose: &str, secret: &str) -> Self {
        // `v1` is the version of the stored format.
        let derive = |part| -> [u8; 32] {
            Sha256::digest(format!("whorl/v1/{purpose}/{part}/{secret}")).into()
        };
        Self {
            address: hex::encode(derive("find")),
            cipher: ChaCha20Poly1305::new(&derive("open").into()),
            blinding: derive("blind"),
        }
    }

    /// A keyed hash that stands for a value in an index.
    ///
    /// It is cut short, so it cannot be extended as a whole hash could.
    pub fn blind(&self, value: &[u8]) -> String {
        let hash = Sha256::new()
            .chain_update(self.blinding)
            .chain_update(value)
            .finalize();
        hex::encode(hash.get(..16).unwrap_or_default())
    }

    /// Encrypts a value. Nothing unless `nonce` is [`NONCE_BYTES`] long. It must be random.
    pub fn close(&self, plain: &[u8], nonce: Vec<u8>) -> Option<Vec<u8>> {
        let sealed = self
            .cipher
            .encrypt(&Nonce::try_from(nonce.as_slice()).ok()?, plain)
            .ok()?;
        Some([nonce, sealed].concat())
    }

    /// Decrypts a value. Nothing if it was changed, or closed under another seal.
    pub fn open(&self, stored: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = stored.split_at_checked(NONCE_BYTES)?;
        self.cipher
            .decrypt(&Nonce::try_from(nonce).ok()?, sealed)
            .ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_secret_for_the_same_purpose_opens_a_value() {
        let stored = Seal::new("a", "secret")
            .close(b"plain", vec![7; NONCE_BYTES])
            .unwrap();
        let opened = [("a", "secret"), ("b", "secret"), ("a", "other")]
            .map(|(purpose, secret)| Seal::new(purpose, secret).open(&stored));
        assert_eq!(opened, [Some(b"plain".to_vec()), None, None]);
    }
}
