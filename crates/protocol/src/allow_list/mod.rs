//! What may be sent to a provider, by `type` and by key. Everything else is refused by name.
//!
//! All tenants share the operator's account at a provider, and new capabilities arrive nested
//! inside old fields, so a list of what is refused would never be complete. The check reads the
//! provider's own JSON, after any translation, since a client can put anything inside a seal.
//!
//! The same pass takes an inventory of what the reservation must cover, so nothing is allowed in a
//! place where it would not be counted.

mod chat;
mod hazards;
mod inventory;
mod messages;
mod position;
mod responses;
mod shape;
mod walk;

pub use inventory::{Attachment, Hosted, Inventory, Medium, Work};
use serde_json::Value;
use whorl_types::settings::Model;

use crate::{Dialect, Result};

/// Checks a conversation. A key that is not listed and is `null` asks for nothing, and is taken
/// out.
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
