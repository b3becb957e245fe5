//! The console, the widget and the API's description. They hold no data, so they need no key.

use include_dir::{Dir, include_dir};
use sha2::{Digest, Sha256};

use crate::error::{ApiError, Result};
use crate::reply::Reply;
use crate::request::Request;

/// Nothing from elsewhere, no inline code, and no way to turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

static WEB: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");

pub fn web(request: &Request) -> Result<Reply> {
    let path = match request.path.trim_start_matches('/') {
        // Relative, so that it holds behind a proxy that adds a prefix.
        "console" => return Ok(without_body(308).header("location", "console/")),
        "console/" => "console/index.html",
        path => path,
    };
    let file = WEB
        .get_file(path)
        .ok_or_else(|| ApiError::not_found("there is no such file"))?;
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    };

    let tag = format!("\"{:.16}\"", hex::encode(Sha256::digest(file.contents())));
    let known = request.header("if-none-match").unwrap_or_default();
    let reply = if known.contains(&tag) {
        without_body(304)
    } else {
        Reply::typed(&format!("{kind}; charset=utf-8"), file.contents())
    };
    Ok(reply
        .header("etag", tag)
        // The modules of two releases must not meet in one page.
        .header("cache-control", "no-cache")
        // Any site's page may load the widget's modules.
        .header("access-control-allow-origin", "*")
        .header("content-security-policy", POLICY)
        .header("x-content-type-options", "nosniff")
        .header("referrer-policy", "no-referrer"))
}

fn without_body(status: u16) -> Reply {
    Reply::whole(status, Vec::new(), Vec::new())
}

pub fn description() -> Reply {
    Reply::typed(
        "application/yaml",
        include_str!("../../../../docs/openapi.yaml"),
    )
}
