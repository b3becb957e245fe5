//! Whorl's state in Redis. Each change is one script, and so is atomic.

mod client;
mod counters;
mod journal;
pub mod limiter;
mod records;

pub use client::{Redis, RedisDriver, RedisFailure};
