//! A tenant's record, its calendar, and what they allow a caller.
//!
//! These structs are the stored format, so a field is never renamed. Each refuses a field from a later release,
//! which could be a limit that this one would not enforce.

mod calendar;
mod name;
mod origin;
mod settings;
mod tenant;

pub use calendar::HeldDay;
pub use name::Name;
pub use origin::Origin;
pub use settings::TenantSettings;
pub use tenant::{Applicant, Tenant};
