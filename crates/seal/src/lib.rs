//! Encryption of stored values under a secret that is not stored beside them.

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, Nonce};
use sha2::{Digest, Sha256};

pub const NONCE_BYTES: usize = 12;

pub struct Seal {
    /// Finds the value, and tells nothing of the secret.
    pub address: String,
    cipher: ChaCha20Poly1305,
    blinding: [u8; 32],
}

impl Seal {
    /// `v1` is the version of the stored format.
    pub fn new(purpose: &str, secret: &str) -> Self {
        let derive = |part| -> [u8; 32] { Sha256::digest(format!("whorl/v1/{purpose}/{part}/{secret}")).into() };
        Self {
            address: hex::encode(derive("find")),
            cipher: ChaCha20Poly1305::new(&derive("open").into()),
            blinding: derive("blind"),
        }
    }

    /// Stands for a value in an index. It is cut short, so it cannot be extended as a whole hash could.
    pub fn blind(&self, value: &[u8]) -> String {
        hex::encode(
            Sha256::new().chain_update(self.blinding).chain_update(value).finalize().get(..16).unwrap_or_default(),
        )
    }

    /// `nonce` is [`NONCE_BYTES`] random bytes.
    pub fn close(&self, plain: &[u8], nonce: Vec<u8>) -> Option<Vec<u8>> {
        let sealed = self.cipher.encrypt(&Nonce::try_from(nonce.as_slice()).ok()?, plain).ok()?;
        Some([nonce, sealed].concat())
    }

    pub fn open(&self, stored: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = stored.split_at_checked(NONCE_BYTES)?;
        self.cipher.decrypt(&Nonce::try_from(nonce).ok()?, sealed).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_secret_for_the_same_purpose_opens_a_value() {
        let stored = Seal::new("a", "secret").close(b"plain", vec![7; NONCE_BYTES]).unwrap();
        let opened = [("a", "secret"), ("b", "secret"), ("a", "other")]
            .map(|(purpose, secret)| Seal::new(purpose, secret).open(&stored));
        assert_eq!(opened, [Some(b"plain".to_vec()), None, None]);
    }
}
