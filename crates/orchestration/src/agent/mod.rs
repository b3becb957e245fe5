//! An agent: a model call, then the tools that it asks for, until there is an answer.

mod begin;
mod check;
mod model_call;
mod progress;
mod tool_loop;
mod toolbox;

pub use begin::begin;
pub use progress::Progress;
pub use tool_loop::{SaveProgress, run};
