//! Cross-origin requests. Only tenants' routes have them.

use whorl_types::access::KnownTenant;

use crate::directory::DIRECTORY;
use crate::error::{ApiError, Result};
use crate::reply::{Headers, Reply};
use crate::request::Request;

/// The method that a preflight asks about, if the request is one.
pub fn preflight_method(request: &Request) -> Option<&str> {
    request
        .header("access-control-request-method")
        .filter(|_| request.method == "OPTIONS")
}

/// It carries no key, so it passes if any tenant lists its origin. The request that follows is held
/// to its own.
pub async fn preflight(request: &Request) -> Result<Reply> {
    let origin = request.header("origin").unwrap_or_default();
    if !DIRECTORY.knows_origin(origin).await? {
        return Err(ApiError::forbidden(
            "no tenant has this origin among its `allowed_origins`",
        ));
    }
    Ok(Reply::empty()
        .header("access-control-allow-origin", origin)
        .header(
            "access-control-allow-methods",
            "GET, POST, PUT, PATCH, DELETE",
        )
        .header(
            "access-control-allow-headers",
            request
                .header_list("access-control-request-headers")
                .unwrap_or_default(),
        )
        .header("access-control-max-age", 600))
}

/// Lets the page read a reply. A bad credential has no tenant, so its refusal may be read by any
/// origin that some tenant lists.
pub async fn headers(request: &Request, tenant: Option<&KnownTenant>) -> Headers {
    let Some(origin) = request.header("origin") else {
        return Vec::new();
    };
    let is_allowed = match tenant {
        Some(tenant) => tenant.allows_origin,
        None => DIRECTORY.knows_origin(origin).await.unwrap_or(false),
    };
    if !is_allowed {
        return Vec::new();
    }
    vec![
        ("access-control-allow-origin".into(), origin.into()),
        ("access-control-expose-headers".into(), "*".into()),
    ]
}
