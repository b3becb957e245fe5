//! Runs the real app on loopback, with scripted providers around it.

pub mod app;
pub mod client;
pub mod provider;
pub mod scripts;

use std::time::Duration;

pub use app::{ADMIN_TOKEN, App, Launch, PROVIDER_KEY};
pub use client::{Client, Reply};
pub use provider::{Provider, Script};

/// Polls until `check` gives a value. The bound only keeps a broken build from hanging.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..1200 {
        if let Some(value) = check().await {
            return value;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("gave up waiting until {what}");
}
