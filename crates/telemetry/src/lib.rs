//! Traces of requests, and the counts behind `/metrics`.
//!
//! A trace is stored before its request ends, so that its id resolves as soon as a client has it.
//! Counts are gathered in each instance and written later, by [`Batcher`] and [`Recorder`].

#![warn(missing_docs)]

pub mod answer;
mod batcher;
mod exposition;
mod feedback;
mod metrics;
mod refusals;
mod search;
mod series;
pub mod trace;
pub mod transcript;
pub mod view;

pub use batcher::Batcher;
pub use exposition::{CONTENT_TYPE, prometheus_text};
pub use feedback::rate_trace;
pub use metrics::Recorder;
pub use refusals::cap_refusals;
pub use search::{find_trace, locate_trace, search_traces};
