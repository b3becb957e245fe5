//! From a client's request to the provider's, or to a refusal.
//!
//! A request in another dialect is translated first. The remaining steps then work on the
//! provider's JSON, so they treat a translated request and one that passes through alike.

pub(crate) mod calls;
mod demand;
mod end_user;
mod features;
mod fit;
mod limit;
mod marks;
mod pairs;
mod prepared;
pub mod question;
mod sampling;
mod steps;
pub(crate) mod strict;
#[cfg(test)]
mod tests;

pub use demand::{Demand, Tier};
pub use limit::OpenLimit;
pub use prepared::{Api, Client, Prepared};
pub use steps::{Envelope, prepare};
