//! HMAC-SHA256 signatures.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use whorl_config::Secret;

fn sign(key: &[u8], message: &str) -> Option<Vec<u8>> {
    Some(
        Hmac::<Sha256>::new_from_slice(key)
            .ok()?
            .chain_update(message)
            .finalize()
            .into_bytes()
            .to_vec(),
    )
}

/// The labels keep each use of the data key apart from every other.
pub fn token(data_key: &Secret, claims: &str) -> Option<Vec<u8>> {
    sign(
        data_key.expose().as_bytes(),
        &format!("whorl/v1/token/{claims}"),
    )
}

pub fn tenant_key(data_key: &Secret, purpose: &str, tenant: &str) -> Option<String> {
    Some(BASE64_STANDARD.encode(sign(
        data_key.expose().as_bytes(),
        &format!("whorl/v1/{purpose}/{tenant}"),
    )?))
}

pub fn webhook(secret: &Secret, message: &str) -> Option<String> {
    Some(format!(
        "v1,{}",
        BASE64_STANDARD.encode(sign(&secret.signing_key()?, message)?)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// RFC 4231, test case 2. `SmVmZQ==` is its key, `Jefe`.
    #[test]
    fn a_webhooks_secret_is_its_own_bytes_or_base64_after_the_prefix() {
        for secret in ["Jefe", "whsec_SmVmZQ=="] {
            let signature = webhook(&Secret::new(secret.into()), "what do ya want for nothing?");
            assert_eq!(
                signature.unwrap(),
                "v1,W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="
            );
        }
    }
}
