//! The composed app over HTTP, on the runtime that `WHORL_TEST_RUNTIME` names.

mod access;
mod bad_input;
mod billing;
mod budget;
mod caps;
mod cli;
mod credentials;
mod gateway;
mod generate;
mod ingest;
mod memory;
mod providers;
mod support;
mod tenants;
mod wiring;
