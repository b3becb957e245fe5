//! The state of the Responses API: `previous_response_id`, and getting and deleting a response.

pub mod keeper;
mod turns;

use serde::Deserialize;
use serde_json::json;
use whorl_types::common::Caller;

use crate::error::{ApiError, Result};
use crate::reply::Reply;
use crate::request::Request;

#[derive(Deserialize)]
struct Query {
    #[serde(default)]
    stream: bool,
}

pub async fn get(caller: Caller, id: String, request: &Request) -> Result<Reply> {
    if request.query::<Query>()?.stream {
        return Err(ApiError::invalid(
            "a stored response cannot be read with `stream`",
        ));
    }
    Ok(Reply::ok(&turns::find(&caller, id).await?.response))
}

pub async fn delete(caller: Caller, id: String) -> Result<Reply> {
    turns::find(&caller, id.clone()).await?;
    turns::remove(caller.tenant, &id).await?;
    Ok(Reply::ok(
        &json!({"id": id, "object": "response", "deleted": true}),
    ))
}
