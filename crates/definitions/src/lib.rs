//! Prompts, agents and workflows as people write them, checked the same way by the app and by the
//! `whorl` command; and what the registry and a run say of them.
//!
//! One type serves as the JSON of the HTTP API, as the stored form, and through [`wit`] as the
//! value that crosses between components. So a field may be added, here and in `wit/types`, and
//! none may change its meaning.

#![warn(missing_docs)]
#![allow(
    clippy::large_enum_variant,
    reason = "these enums are WIT variants, which have no boxes"
)]

pub mod agent;
mod checks;
pub mod dollars;
pub mod event;
pub mod filter;
mod invalid;
pub mod json;
pub mod label;
pub mod order;
pub mod prompt;
pub mod reference;
pub mod registry;
pub mod splice;
pub mod state;
pub mod trial;
pub mod variables;
pub mod wit;
pub mod workflow;
pub mod yaml;

pub use checks::{MOST_NAMESPACES, check_name, check_namespaces, check_sampling};
pub use invalid::{Invalid, Result};
pub use json::from_value;
