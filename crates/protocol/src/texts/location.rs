//! Where a stream's events hold pieces of text, and what decides on them.

use serde_json::Value;
use whorl_types::Error;

use super::place::Kind;

/// Decides about the texts of a stream. One event may hold megabytes, so it is free to yield.
#[expect(
    async_fn_in_trait,
    reason = "no future of a guest is sent to another thread"
)]
pub trait Lanes {
    /// What of a lane may be passed on now.
    async fn push(
        &mut self,
        lane: &str,
        kind: Kind,
        text: &str,
        has_ended: bool,
    ) -> Result<String, Error>;
    /// For a text that comes whole, and may repeat a lane. Nothing if it stays as it is.
    async fn whole(&mut self, kind: Kind, text: &str) -> Result<Option<String>, Error>;
    /// Whether some reasoning was changed, so that its signature no longer fits.
    fn has_changed_reasoning(&self) -> bool;
}

/// A block's index, or its item's index and its own in that item.
pub type BlockId = (u64, u64);

/// Where an event holds a piece of a lane.
pub(super) struct Location {
    pub lane: String,
    /// The choice, block or item that the lane ends with.
    pub group: u64,
    pub kind: Kind,
    pub pointer: String,
    /// For the text of an answer that may come in several blocks.
    pub block: Option<BlockId>,
}

pub(super) fn put(event: &mut Value, pointer: &str, text: String) {
    event
        .pointer_mut(pointer)
        .into_iter()
        .zip([text])
        .for_each(|(place, text)| *place = text.into());
}
