//! Where the host's log goes. The app writes its own lines.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Prints each message bare, as a line on standard error. As on Spin, `RUST_LOG` can ask for more.
pub fn to_stderr() {
    let asked = std::env::var("RUST_LOG")
        .ok()
        .and_then(|filter| filter.parse::<Targets>().ok());
    let filter = Targets::new()
        .with_target("whorl_host", Level::INFO)
        .with_targets(asked.unwrap_or_default());

    let lines = tracing_subscriber::fmt::layer()
        .without_time()
        .with_level(false)
        .with_target(false);
    tracing_subscriber::registry()
        .with(filter)
        .with(lines.with_writer(std::io::stderr))
        .init();
}
