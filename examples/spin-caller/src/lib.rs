//! A Spin app that answers the question in a request's body from Whorl's namespace `help`.

#![cfg(target_arch = "wasm32")]

use serde_json::{Value, json};
use spin_sdk::http::body::IncomingBodyExt;
use spin_sdk::http::{IntoResponse, Request, send};
use spin_sdk::{http_service, variables};

#[http_service]
async fn answer(request: Request) -> anyhow::Result<impl IntoResponse> {
    let question = String::from_utf8(request.into_body().bytes().await?.into())?;
    let call = Request::post(format!(
        "{}/v1/generate",
        variables::get("whorl_url").await?
    ))
    .header(
        "authorization",
        format!("Bearer {}", variables::get("whorl_key").await?),
    )
    .body(json!({"namespace": "help", "query": question, "policy": "strip"}).to_string())?;
    let reply = send(call).await?;
    let (status, reply): (_, Value) = (
        reply.status(),
        serde_json::from_slice(&reply.into_body().bytes().await?)?,
    );
    let text = reply
        .get("answer")
        .and_then(Value::as_str)
        .unwrap_or("Help is not available just now.");
    Ok((status, text.to_owned()))
}
