//! Tenants, the keys and browser tokens that act for them, and what they allow a request.
//!
//! [`Authenticator`] turns a credential into the one `Caller` that is passed down, and [`renew`]
//! checks that caller again when it is used. [`Directory`] is the operator's side.
//!
//! [`Tenant`], [`Key`] and [`Token`] are stored or signed formats, so a field is never renamed.
//! Each refuses a field from a later release, which could be a limit that this one would not
//! enforce.

#![warn(missing_docs)]

mod answers;
mod authenticator;
mod authority;
mod calendar;
mod directory;
mod holder;
mod key;
pub mod limiter;
mod models;
mod name;
mod origin;
mod presets;
mod settings;
mod tenant;
mod token;
pub mod token_rates;

pub use authenticator::Authenticator;
pub use authority::renew;
pub use calendar::HeldDay;
pub use directory::{Directory, Tables, unknown_tenant};
pub use key::Key;
pub use models::check_models;
pub use name::Name;
pub use origin::Origin;
pub use presets::{Presets, Setting};
pub use settings::TenantSettings;
pub use tenant::{Applicant, Tenant};
pub use token::Token;
