//! A tool that is one URL. The model chooses its arguments, and no part of its address.

use serde_json::{Map, Value};
use whorl_types::settings::HttpTool;

use super::link::{Link, SPARE_BYTES};
use crate::transport::Method;

pub async fn call(
    link: &Link,
    tool: &HttpTool,
    arguments: Map<String, Value>,
) -> Result<String, String> {
    let sent = if tool.is_get {
        link.send(Method::GET, &query(&arguments), String::new())
            .await
    } else {
        link.send(Method::POST, "", Value::Object(arguments).to_string())
            .await
    };
    let mut reply = sent.map_err(|error| error.to_string())?;
    let limit = link.server.max_result_bytes as usize + SPARE_BYTES;
    let body = reply.read_up_to(limit).await;
    let text = String::from_utf8_lossy(&body).into_owned();
    if !reply.is_success() {
        return Err(format!("it answered {}: {text}", reply.status()));
    }
    let has_ended = body.len() <= limit;
    if has_ended && reply.has_broken_off().await {
        Err("its answer broke off".into())
    } else {
        Ok(text)
    }
}

fn query(arguments: &Map<String, Value>) -> String {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let given = arguments
        .iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name, text(value)));
    form_urlencoded::Serializer::for_suffix(String::from("?"), 1)
        .extend_pairs(given)
        .finish()
}
