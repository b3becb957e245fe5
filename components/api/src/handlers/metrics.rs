//! Counting requests, and `/metrics`.

use std::rc::Rc;

use whorl_guest::WASI;
use whorl_telemetry::{Batcher, CONTENT_TYPE, prometheus_text};
use whorl_types::telemetry::Served;

use crate::bindings::whorl::store::metrics;
use crate::error::Result;
use crate::reply::Reply;

/// Call it after the reply, since it may wait for a flush.
pub async fn count(request: Served) {
    thread_local!(static BATCHER: Rc<Batcher> = Rc::default());
    if let Some(batch) = BATCHER.with(Rc::clone).add(request, WASI).await {
        // An outage of the store is logged where it fails a request.
        _ = metrics::flush(batch).await;
    }
}

pub async fn show() -> Result<Reply> {
    WASI.sleep(Batcher::LONGEST_DELAY).await;
    Ok(Reply::typed(
        CONTENT_TYPE,
        prometheus_text(metrics::read().await?),
    ))
}
