//! The state of the Responses API: `previous_response_id`, and getting and deleting a response.

pub mod keeper;
mod owner;
mod turns;

use owner::Owner;
use serde::Deserialize;
use serde_json::json;

use crate::error::{ApiError, Result};
use crate::guards::auth::Access;
use crate::reply::Reply;
use crate::request::Request;

#[derive(Deserialize)]
struct Query {
    #[serde(default)]
    stream: bool,
}

pub async fn get(access: Access, id: String, request: &Request) -> Result<Reply> {
    if request.query::<Query>()?.stream {
        return Err(ApiError::invalid(
            "a stored response cannot be read with `stream`",
        ));
    }
    let turn = turns::find(&access.caller.tenant, &Owner::of(&access), id).await?;
    Ok(Reply::ok(&turn.response))
}

pub async fn delete(access: Access, id: String) -> Result<Reply> {
    turns::find(&access.caller.tenant, &Owner::of(&access), id.clone()).await?;
    turns::remove(access.caller.tenant, &id).await?;
    Ok(Reply::ok(
        &json!({"id": id, "object": "response", "deleted": true}),
    ))
}
