//! Cross-origin requests. Only tenants' routes have them.

use crate::accounts::origin;
use crate::error::{ApiError, Result};
use crate::reply::{Headers, Reply};
use crate::request::Request;

pub fn is_preflight(request: &Request) -> bool {
    request.method == "OPTIONS" && request.header("access-control-request-method").is_some()
}

/// It carries no key, so it passes if any tenant lists its origin. The request that follows is held to its own.
pub async fn preflight(request: &Request) -> Result<Reply> {
    let origin = request.header("origin").unwrap_or_default();
    if !origin::is_allowed_by_any(origin).await? {
        return Err(ApiError::forbidden("no tenant has this origin among its `allowed_origins`"));
    }
    Ok(Reply::empty()
        .header("access-control-allow-origin", origin)
        .header("access-control-allow-methods", "GET, POST, PUT, PATCH, DELETE")
        .header(
            "access-control-allow-headers",
            request.header_list("access-control-request-headers").unwrap_or_default(),
        )
        .header("access-control-max-age", 600))
}

/// Lets the page read a reply. `allows` gets the request's origin, if it has one.
pub async fn headers(request: &Request, allows: impl AsyncFnOnce(&str) -> bool) -> Headers {
    let mut headers = Vec::new();
    if let Some(origin) = request.header("origin")
        && allows(origin).await
    {
        headers.push(("access-control-allow-origin".into(), origin.into()));
        headers.push(("access-control-expose-headers".into(), "*".into()));
    }
    headers
}
