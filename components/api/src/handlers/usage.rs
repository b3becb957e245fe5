//! `GET /v1/usage`.

use serde_json::{Map, json};
use whorl_types::Usd;
use whorl_types::common::{Caller, Period};

use crate::bindings::whorl::store::reports;
use crate::error::Result;
use crate::reply::Reply;
use crate::request::Request;
use crate::view;

pub async fn get(caller: Caller, request: &Request) -> Result<Reply> {
    let mut body = Map::new();
    for period in [Period::Day, Period::Month] {
        let spend = reports::spent(caller.tenant.clone(), period, request.clock.started_at).await?;
        let shown = json!({
            "tokens": spend.tokens,
            "token_limit": caller.limits.tokens(period),
            "usd": Usd(spend.cost).to_string(),
            "resets_at": view::time(spend.resets_at),
        });
        body.insert(period.name().into(), shown);
    }
    Ok(Reply::ok(&body.into()))
}
