//! The library against fakes of all its ports.

mod agents;
mod registry;
mod workflows;
mod world;
