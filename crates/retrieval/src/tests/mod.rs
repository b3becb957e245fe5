//! [`crate::Memory`] as a whole, over fakes of its ports.

mod access;
mod fixture;
mod ingesting;
mod models;
mod searching;
mod store;
mod upkeep;
