//! The result of a handler.

pub use whorl_types::ApiError;

pub type Result<T, E = ApiError> = std::result::Result<T, E>;
