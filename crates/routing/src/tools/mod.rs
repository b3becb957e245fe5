//! The operator's HTTP tools and MCP servers. A call is never made twice, since it may have had an
//! effect.

mod http;
mod link;
mod mcp;
mod session;

pub use session::{call, connect, disconnect};
