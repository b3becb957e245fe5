//! A caller's guardrails, applied to model calls and to texts on their own.
//!
//! `whorl-guardrails` recognises and replaces. This crate decides what is read, in which order,
//! and what is asked of models. Its one entry is the [`Moderator`], which implements
//! [`Models`](whorl_ports::Models) around the models that it is given.
//!
//! A call takes these steps, and fails closed at each:
//!
//! 1. `compiled` finds the rules of the caller's guardrails.
//! 2. `request` takes every text of the request through the `pipeline`, in which `remote` asks
//!    the guardrails' own models.
//! 3. `reply` or `stream` restores what was masked, and applies the guardrails on the output.
//! 4. `tally` counts what was found, for the trace and the metrics.

#![warn(missing_docs)]

mod compiled;
mod filters;
mod moderator;
mod pipeline;
mod ports;
mod remote;
mod reply;
mod request;
mod stream;
mod tally;
#[cfg(test)]
mod tests;

pub use moderator::Moderator;
pub use ports::{FindingCount, Metrics, Ports, Vault};
