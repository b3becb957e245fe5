//! Every call that leaves Whorl, with the budget, retries and caches around it.
//!
//! A call to a model begins in [`open`] or [`forward`]. It is *planned* for one model, which gives
//! the provider's request and the most that it can cost. Each *attempt* at the provider is reserved
//! and settled on its own. After a failed one come the model's other *deployments*, a retry, and
//! then its fallbacks.
//!
//! All that this crate needs of the world is in [`Gateway`]. The state that instances share, in
//! [`breaker`] and [`cache::store`], runs beside the store.

#![warn(missing_docs)]

mod attempt;
mod batches;
pub mod breaker;
mod budget;
mod built_in;
pub mod cache;
mod circuit;
mod delivery;
mod dispatch;
mod meter;
pub mod otlp;
mod plan;
mod pool;
pub mod ports;
mod price;
mod reasoning;
mod report;
mod retry;
mod start;
pub mod tools;
pub mod transport;
mod watchdog;
pub mod webhook;

pub use delivery::Listener;
pub use ports::Gateway;
pub use start::{Admitted, Forwarded, forward, open};
