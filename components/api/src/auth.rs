//! From a key to who is calling.

use whorl_types::accounts::Credential;
use whorl_types::common::{CachePolicy, Caller};
use whorl_types::settings::Settings;

use crate::bindings::whorl::store::tenants;
use crate::bindings::whorl::vault::admin;
use crate::error::{ApiError, Result};
use crate::handlers::tenants::existing;
use crate::input::{self, Name};
use crate::keys;
use crate::request::Request;
use crate::tenant_settings::TenantSettings;

const TENANT_HEADER: &str = "x-whorl-tenant";
const USER_HEADER: &str = "x-whorl-user";
pub const LONGEST_USER: usize = 256;

enum Bearer {
    Admin,
    Tenant(Credential),
}

pub async fn admin(request: &Request) -> Result<()> {
    match identify(request).await? {
        Bearer::Admin => Ok(()),
        Bearer::Tenant(_) => Err(forbidden("this route needs the admin token, not a tenant's key")),
    }
}

/// The tenant of the key, or the one that the admin names.
pub async fn caller(request: &Request, settings: &Settings) -> Result<Caller> {
    let named = request.header(TENANT_HEADER);
    let (tenant, own, key) = match identify(request).await? {
        Bearer::Admin => {
            let missing =
                || ApiError::invalid(format!("the admin token needs the header `{TENANT_HEADER}` on this route"));
            let tenant = existing(Name::parse(TENANT_HEADER, named.ok_or_else(missing)?)?).await?;
            (tenant.id, TenantSettings::from_stored(&tenant.settings)?, None)
        }
        Bearer::Tenant(Credential { key, tenant_settings, .. }) => {
            let own = TenantSettings::from_stored(&tenant_settings)?;
            if own.disabled {
                return Err(ApiError::new(403, "TENANT_DISABLED", "this key's tenant is disabled"));
            }
            if named.is_some_and(|named| named != key.tenant) {
                return Err(forbidden("only the admin token can act for another tenant"));
            }
            (key.tenant.clone(), own, Some(key))
        }
    };
    let (key_id, project) = key.map_or((None, None), |key| (Some(key.id), key.project));
    let user =
        request.header(USER_HEADER).map(|user| input::text(USER_HEADER, user.to_owned(), LONGEST_USER)).transpose()?;
    let mut caller = own.caller(tenant, project, settings, request.clock.started_at)?;
    if request.header("cache-control").is_some_and(|value| value.contains("no-cache") || value.contains("no-store")) {
        caller.cache = CachePolicy { exact: false, semantic: false };
    }
    Ok(Caller { key_id, user, trace_id: request.trace_id.clone(), ..caller })
}

async fn identify(request: &Request) -> Result<Bearer> {
    let key =
        presented(request).ok_or_else(|| unauthorized("send a key as `Authorization: Bearer KEY` or `x-api-key`"))?;
    if let Some(id) = keys::id_of(key)
        && let Some(credential) = tenants::find_key(id.to_owned()).await?
        && keys::matches(key, &credential.hash)
    {
        let expired = credential.key.expires_at.is_some_and(|end| end <= request.clock.started_at);
        return if expired { Err(unauthorized("the key has expired")) } else { Ok(Bearer::Tenant(credential)) };
    }
    if admin::is_admin_token(key.to_owned()).await {
        return Ok(Bearer::Admin);
    }
    Err(unauthorized("the key is not valid"))
}

fn presented(request: &Request) -> Option<&str> {
    let bearer = request.header("authorization").and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, key)| key.trim());
    bearer.or_else(|| request.header("x-api-key")).filter(|key| !key.is_empty())
}

fn unauthorized(message: &str) -> ApiError {
    ApiError::new(401, "INVALID_API_KEY", message).header("www-authenticate", "Bearer")
}

fn forbidden(message: &str) -> ApiError {
    ApiError::new(403, "FORBIDDEN", message)
}
