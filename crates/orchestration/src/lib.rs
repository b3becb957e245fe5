//! The agent loop, workflows, and the registry of their definitions.
//!
//! A [`Registry`] keeps prompts, agents and workflows by name. [`Runs`] runs the last two: an agent
//! is a loop of model calls and tool calls, and a workflow a graph of steps. A run that may have to
//! go on in another request is stored as *checkpoints*, one for the run and one for each step of a
//! workflow, so that nothing that has ended is paid for again.
//!
//! Both reach the world only through [`Ports`].

#![warn(missing_docs)]

mod agent;
mod catalog;
mod checkpoint;
mod context;
mod memory;
mod owner;
pub mod ports;
mod preflight;
mod prompts;
mod registry;
mod runs;
mod schema;
#[cfg(test)]
mod tests;
mod workflow;

pub use owner::{Author, Owner};
pub use ports::Ports;
pub use registry::Registry;
pub use runs::{ReadyRun, Runs};
pub use schema::Schema;
