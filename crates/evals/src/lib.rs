//! Suites, the scorers that need no model, retrieval metrics and the gate. The `eval` component runs the cases.

pub mod expect;
pub mod gate;
pub mod report;
pub mod retrieval;
mod schema;
mod statistics;
pub mod suite;
