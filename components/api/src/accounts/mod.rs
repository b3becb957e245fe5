//! Tenants, and the keys and tokens that act for them.
//!
//! These structs are the stored formats, so a field is never renamed. Each refuses a field from a later release,
//! which could be a limit that this one would not enforce.

pub mod key;
pub mod origin;
pub mod presets;
pub mod shares;
pub mod tenant;
pub mod token;
