//! The console's files and the API's description. They hold no data, so they need no key.

use crate::error::{ApiError, Result};
use crate::reply::Reply;

/// Nothing from elsewhere, no inline code, and no way to turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! console {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("../../console/", $name)))),+] };
}

const CONSOLE: &[(&str, &str)] = console!(
    "index.html",
    "style.css",
    "icon.svg",
    "main.js",
    "api.js",
    "dom.js",
    "charts.js",
    "playground.js",
    "spend.js",
    "tenants.js",
    "traces.js",
    "documents.js",
    "prompts.js",
    "evals.js"
);

pub fn console(path: &str) -> Result<Reply> {
    let Some(name) = path.strip_prefix("/console/") else {
        // Relative, so that it holds behind a proxy that adds a prefix.
        return Ok(Reply::whole(308, Vec::new(), Vec::new()).header("location", "console/"));
    };
    let name = if name.is_empty() { "index.html" } else { name };
    let (_, text) = CONSOLE
        .iter()
        .find(|(known, _)| *known == name)
        .ok_or_else(|| ApiError::not_found("there is no such file"))?;
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    };
    let reply = Reply::typed(&format!("{kind}; charset=utf-8"), *text)
        .header("content-security-policy", POLICY);
    Ok(reply
        .header("x-content-type-options", "nosniff")
        .header("referrer-policy", "no-referrer"))
}

pub fn description() -> Reply {
    Reply::typed(
        "application/yaml",
        include_str!("../../../../docs/openapi.yaml"),
    )
}
