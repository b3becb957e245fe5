//! The ordered map that holds all of Whorl's state but for documents and the ledger's rows.
//!
//! A *record* is a value at a *path*, `{owner}/{kind}/{key}`. So all that a tenant has is one range
//! of paths, and can be erased as one. The operator's owner is empty. A record may also have an
//! *alias*, which is its place in a second order, and it may expire.
//!
//! Libraries keep their state through [`Records`] or [`Collections`], which `whorl-storage`
//! implements.

#![warn(missing_docs)]

mod collection;
mod fence;
mod record;
mod records;

pub use collection::{Collection, Collections, Kind, about, digest, tenant_path, with_owners};
pub use fence::{Fence, Marks, whole_tenant};
pub use record::{Order, Record, Span, decode};
pub use records::Records;
pub use whorl_types::records::{Condition, Entry, Range, Writer};
