//! What may be sent to a provider, by `type` and by key. Everything else is refused by name.
//!
//! All tenants share the operator's account at a provider, and new capabilities arrive nested inside old
//! fields, so a list of what is refused would never be complete. The check reads the provider's own JSON,
//! after any translation, since a client can put anything inside a seal.
//!
//! The same pass takes an inventory of what the reservation must cover, so nothing is allowed in a place
//! where it would not be counted.

mod chat;
mod hazards;
mod messages;
mod position;
mod responses;
mod shape;
mod walk;

use serde_json::Value;
use whorl_types::settings::Model;

use crate::{Dialect, Result};

/// Something that a model reads besides text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    Image,
    Audio,
    Pdf,
}

/// How a provider bills for work that it does besides running the model once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Only by the model's tokens, of which there may be any number.
    Tokens,
    /// Also for each search.
    Search,
    /// Also by the tokens of an image model.
    Images,
    /// Also by something that its reply does not report, such as a container's time.
    Fee,
}

/// Work that a request asks the provider for, by the `type` or the field that asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hosted {
    pub name: String,
    pub work: Work,
}

/// One medium in a request.
#[derive(Debug)]
pub struct Attachment {
    pub medium: Medium,
    /// The length of its base64. Absent if it comes by URL.
    pub encoded_bytes: Option<u64>,
    pub is_low_detail: bool,
    /// The role of its message, unless that is the user's.
    pub foreign_role: Option<String>,
}

/// What a request holds that its size says nothing of.
#[derive(Debug, Default)]
pub struct Inventory {
    pub attachments: Vec<Attachment>,
    /// The types of other objects that only the operator's `allow_fields` lets through.
    pub unknown_parts: Vec<String>,
    /// The type of each tool. Empty for a tool that has none.
    pub tools: Vec<String>,
    pub hosted: Vec<Hosted>,
    /// For each tool that searches, its own limit if it has one.
    pub search_limits: Vec<Option<u64>>,
}

impl Inventory {
    pub(crate) fn add_work(&mut self, name: &str, work: Work) {
        if !self.hosted.iter().any(|known| known.name == name) {
            self.hosted.push(Hosted { name: name.to_owned(), work });
        }
    }
}

/// Checks a conversation. A key that is not listed and is `null` asks for nothing, and is taken out.
pub fn check(dialect: Dialect, body: &mut Value, model: &Model) -> Result<Inventory> {
    let request = match dialect {
        Dialect::Chat => chat::REQUEST,
        Dialect::Responses => responses::REQUEST,
        Dialect::Messages => messages::REQUEST,
    };
    walk::request(request, body, model)
}

/// Checks a request for embeddings.
pub fn check_embeddings(body: &mut Value, model: &Model) -> Result<()> {
    walk::request(chat::EMBEDDINGS, body, model).map(drop)
}

pub(crate) fn check_moderation(body: &mut Value, model: &Model) -> Result<()> {
    walk::request(chat::MODERATIONS, body, model).map(drop)
}
