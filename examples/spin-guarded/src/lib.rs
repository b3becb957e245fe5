//! A Spin app that redacts the text in a request's body, with Whorl's guardrails as a component
//! dependency.

#![cfg(target_arch = "wasm32")]

use spin_sdk::http::body::IncomingBodyExt;
use spin_sdk::http::{IntoResponse, Request, StatusCode};
use spin_sdk::http_service;
use whorl::guardrails::screen::{Policy, Stage};

wit_bindgen::generate!({
    path: "../../wit/public/guardrails.wit",
    inline: "package example:guarded; world app { import whorl:guardrails/screen@1.0.0; }",
    generate_all,
});

const GUARDRAILS: &str = r#"[{"kind": "pii"}, {"kind": "blocklist", "terms": ["bluefinch"]}]"#;

#[http_service]
async fn redact(request: Request) -> anyhow::Result<impl IntoResponse> {
    let text = String::from_utf8(request.into_body().bytes().await?.into())?;
    let verdict =
        Policy::parse(GUARDRAILS, None).and_then(|policy| policy.check(Stage::Input, &text));
    Ok(match verdict.map_err(anyhow::Error::msg)?.text {
        Some(redacted) => (StatusCode::OK, redacted),
        None => (StatusCode::BAD_REQUEST, "blocked".to_owned()),
    })
}
