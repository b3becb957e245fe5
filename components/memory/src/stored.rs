//! A document's content as the store holds it: its attributes as JSON, and its text. A sensitive one's are sealed.

use serde::{Deserialize, Serialize};
use whorl_seal::{NONCE_BYTES, Seal};
use whorl_types::Error;
use whorl_types::common::Instant;
use whorl_types::documents::{Attributes, Kind, Passage};

use crate::Result;
use crate::shelf::Shelf;
use whorl_types::index::{Excerpt, Version};

/// The stored format, so a field is never renamed. One from a later release could restrict access, and is refused.
#[derive(Deserialize, Serialize)]
#[serde(remote = "Attributes", deny_unknown_fields)]
struct Head {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tags: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    metadata: Option<String>,
    kind: Kind,
    importance: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    user: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    scopes: Vec<String>,
    sensitive: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    created_at: Option<Instant>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expires_at: Option<Instant>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<String>,
}

pub fn head(attributes: &Attributes) -> Vec<u8> {
    let mut head = Vec::new();
    // Writing to memory cannot fail.
    _ = Head::serialize(attributes, &mut serde_json::Serializer::new(&mut head));
    head
}

pub fn close(plain: &[u8], seal: Option<&Seal>) -> Result<Vec<u8>> {
    let sealed = |seal: &Seal| seal.close(plain, whorl_guest::random_bytes(NONCE_BYTES));
    seal.map_or_else(|| Some(plain.to_vec()), sealed)
        .ok_or_else(|| Error::Storage("a document could not be sealed".into()))
}

fn unreadable<T>(_: T) -> Error {
    Error::Storage("a stored document cannot be read".into())
}

impl Shelf {
    pub async fn text(&self, version: &Version, stored: Vec<u8>) -> Result<String> {
        let plain = match self.seal_if(version.is_sealed).await? {
            Some(seal) => seal.open(&stored).ok_or_else(|| {
                Error::Misconfigured(
                    "a sensitive document cannot be opened: it was stored under another `data_key`".into(),
                )
            })?,
            None => stored,
        };
        String::from_utf8(plain).map_err(unreadable)
    }

    pub async fn attributes(&self, version: &Version) -> Result<Attributes> {
        let head = self.text(version, version.head.clone()).await?;
        let given = Head::deserialize(&mut serde_json::Deserializer::from_str(&head)).map_err(unreadable)?;
        Ok(Attributes { created_at: given.created_at.or(Some(version.stored_at)), ..given })
    }

    pub async fn passage(&self, Excerpt { start, end, text, version, .. }: Excerpt) -> Result<Passage> {
        Ok(Passage {
            tenant: self.place().tenant,
            namespace: self.name().to_owned(),
            attributes: self.attributes(&version).await?,
            text: self.text(&version, text).await?,
            document_id: version.id,
            version: version.number,
            start,
            end,
        })
    }
}
