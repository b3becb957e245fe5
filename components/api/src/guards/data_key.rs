//! Refuses to serve under a `data_key` that does not open what is stored.

use std::sync::OnceLock;

use whorl_types::Error;

use crate::bindings::whorl::memory::collections;

/// Once for each instance, since the key cannot change while one lives.
pub async fn check() -> Result<(), Error> {
    static PASSED: OnceLock<()> = OnceLock::new();
    whorl_guest::once(&PASSED, collections::check_data_key())
        .await
        .copied()
}
