//! Evals: whether a prompt, a model or a search is good enough to go live.
//!
//! A [`suite`] names a [`target`] and lists cases. Each time that a case is put to the target is an
//! *attempt*, which the [`scorers`] that the case [`expect`]s give a verdict. The [`runner`] makes
//! the attempts and writes a [`report`], and the [`gate`] decides from that whether the run passes.
//!
//! One type serves as the JSON of the HTTP API, as the stored form, and through [`wit`] as the
//! value that crosses between components.

#![warn(missing_docs)]

pub mod expect;
pub mod gate;
pub mod order;
pub mod report;
pub mod retrieval;
pub mod runner;
mod schema;
pub mod score;
pub mod scorers;
pub mod statistics;
pub mod suite;
pub mod target;
pub mod wit;
