//! What is assumed of a document, or a caller, that says nothing.

use crate::common::{Clearance, Room};
use crate::documents::{Attributes, Kind};

impl Default for Attributes {
    fn default() -> Self {
        Self {
            title: None,
            url: None,
            tags: Vec::new(),
            metadata: None,
            kind: Kind::Document,
            importance: 0.5,
            user: None,
            scopes: Vec::new(),
            sensitive: false,
            created_at: None,
            expires_at: None,
            source: None,
        }
    }
}

impl Clearance {
    /// No scope, no shared namespace, and no limit.
    pub const PLAIN: Self =
        Self { scopes: Some(Vec::new()), shared: Vec::new(), room: Room { bytes: None, documents: None } };
}
