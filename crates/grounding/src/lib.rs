//! Answers that rest on a tenant's documents, with a checked verdict for each claim.
//!
//! *Evidence* is the numbered passages that a model is shown. A *marker* such as `[S1]` names one
//! of them. The model writes a *draft*, which is split into *statements*. A statement that says
//! something about the world holds an *assertion*, and an assertion with its verdict is a *claim*.
//!
//! [`ask`] takes a question through these modules:
//!
//! 1. `guard` applies the guardrails to the question, and later to the evidence.
//! 2. `conversation` tells what it asks, from the messages before it.
//! 3. `plan` chooses the evidence among the hits of a `search`, within the `budget`.
//! 4. `request` frames it with the `prompt` for a model, or `extractive` quotes it without one.
//! 5. `draft` reads what is written, and [`statements`] splits it.
//! 6. [`check`] decides each assertion against an [`index`] of the evidence.
//! 7. [`release`] decides what of the draft the client sees, and `delivery` when.
//!
//! [`review`] takes the last three steps for an agent's draft. [`verify`] takes step 6 alone, for a
//! text and evidence that the client brings. [`rehearse`] ends with the search.

#![warn(missing_docs)]

mod answer;
mod blocks;
mod budget;
pub mod check;
mod clauses;
mod conversation;
mod defaults;
mod delivery;
mod draft;
mod extractive;
mod guard;
pub mod index;
mod lead_ins;
pub mod markers;
mod plan;
mod ports;
mod prompt;
mod quota;
mod rehearsal;
pub mod release;
mod request;
mod review;
mod search;
pub mod statements;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod verdicts;
mod verify;

pub use answer::{Answer, ask};
pub use ports::{Ports, Quotas, Retrieval, Screening};
pub use rehearsal::rehearse;
pub use review::review;
pub use search::Topic;
pub use verdicts::Decision;
pub use verify::verify;
