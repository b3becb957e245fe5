//! The host's four stores, as the drivers of `whorl-storage`.

#[cfg(not(feature = "portable"))]
mod embedded;
mod postgres;
mod redis;

#[cfg(not(feature = "portable"))]
pub use embedded::EMBEDDED;
pub use postgres::Postgres;
pub use redis::Redis;

/// This build is for hosts that would refuse to import them.
#[cfg(feature = "portable")]
pub const EMBEDDED: Option<whorl_storage::Embedded> = None;
