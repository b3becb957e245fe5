//! The work that a timer would do, if Spin had one.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::json;

use crate::bindings::whorl::gateway::webhooks;
use crate::bindings::whorl::memory::collections;
use crate::bindings::whorl::store::upkeep;
use crate::error::Result;
use crate::reply::Reply;

/// A request leaves at most four records that expire, so slices of this size keep up.
const EVERY: u32 = 100;
const SLICE: u32 = 500;

/// `POST /v1/admin/maintenance`.
pub async fn run() -> Result<Reply> {
    const LARGE_SLICE: u32 = 10 * SLICE;
    let (expired, delivered) = (
        upkeep::sweep(LARGE_SLICE).await?,
        webhooks::deliver().await?,
    );
    collections::embed_pending().await?;
    Ok(Reply::ok(
        &json!({"expired": expired, "webhooks_delivered": delivered, "more": expired >= LARGE_SLICE}),
    ))
}

/// After an instance's first reply too, since a quiet app has a new instance for each request.
pub async fn now_and_then() {
    static REPLIES: AtomicU32 = AtomicU32::new(0);
    if REPLIES
        .fetch_add(1, Ordering::Relaxed)
        .is_multiple_of(EVERY)
    {
        // What fails is due again next time.
        _ = upkeep::sweep(SLICE).await;
        _ = webhooks::deliver().await;
    }
}
