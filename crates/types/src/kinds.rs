//! The kinds of document, and what is assumed of one that says nothing.

use serde::{Deserialize, Serialize};

use crate::common::{Clearance, Room};
use crate::documents::{Attributes, Kind};

/// These names are stored.
#[derive(Deserialize, Serialize)]
#[serde(remote = "Kind", rename_all = "snake_case")]
enum Remote {
    Document,
    Conversation,
    Workflow,
    Episodic,
}

impl Serialize for Kind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Remote::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Remote::deserialize(deserializer)
    }
}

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
