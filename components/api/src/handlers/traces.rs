//! `GET /v1/traces/{id}`.

use whorl_types::common::Caller;

use crate::bindings::whorl::store::traces;
use crate::error::{ApiError, Result};
use crate::reply::Reply;

pub async fn get(caller: Caller, id: String) -> Result<Reply> {
    let stored = traces::get_trace(caller.tenant, id).await?;
    let trace = stored.and_then(|json| serde_json::from_str(&json).ok());
    Ok(Reply::ok(&trace.ok_or_else(|| ApiError::not_found("this tenant has no trace with this id"))?))
}
