//! The exported interfaces, in one module for each file of `wit/store`.

mod gateway;
mod library;
mod orchestration;
mod telemetry;
mod tenancy;
mod upkeep;
