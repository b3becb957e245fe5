//! Connections to the operator's Postgres.

use std::sync::Arc;

use deadpool_postgres::{Manager, ManagerConfig, Object, Pool, RecyclingMethod};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

/// Fewer than Spin's 64, so that several replicas fit Postgres's default of 100.
const POOL_SIZE: usize = 16;

/// A connection that a guest has borrowed from the pool.
pub struct Borrowed(pub Arc<Object>);

/// A pool for the Postgres at this URL, which dials on first use.
pub fn postgres_pool(url: &str) -> anyhow::Result<Pool> {
    let tls = MakeRustlsConnect::new(rustls::ClientConfig::with_platform_verifier()?);
    let config = ManagerConfig {
        recycling_method: RecyclingMethod::Verified,
    };
    Ok(
        Pool::builder(Manager::from_config(url.parse()?, tls, config))
            .max_size(POOL_SIZE)
            .build()?,
    )
}
