//! The traits through which Whorl's libraries reach the world outside them.
//!
//! A component implements them over its WIT imports, and a native test over fakes. A trait that
//! only one library needs lives in that library.

#![warn(missing_docs)]

mod built_in;
pub mod leases;
pub mod models;
mod system;
mod time;

pub use built_in::{BuiltIn, Gates};
pub use models::Models;
pub use system::System;
pub use time::{Stopwatch, TimeSlice};

/// Named values for a span or a log line.
#[macro_export]
macro_rules! fields {
    ($($name:ident = $value:expr),* $(,)?) => {
        vec![$((stringify!($name).to_owned(), $value.to_string())),*]
    };
}
