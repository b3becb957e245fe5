//! From a key or a token to who is calling.

use whorl_tenancy::{Applicant, Tenant, TenantSettings};
use whorl_types::Error;
use whorl_types::common::{CachePolicy, Caller, Revocation, Scope};
use whorl_types::settings::Settings;

use super::admission;
use crate::accounts::key::{self, KEYS, Key};
use crate::accounts::tenant as tenants;
use crate::accounts::token::{Permit, Token};
use crate::bindings::whorl::store::authority;
use crate::bindings::whorl::vault::admin;
use crate::error::{ApiError, Result};
use crate::input::{self, Name};
use crate::request::Request;

const TENANT_HEADER: &str = "x-whorl-tenant";
const USER_HEADER: &str = "x-whorl-user";
pub const LONGEST_USER: usize = 512;

/// A request's standing with one tenant.
pub struct Access {
    pub caller: Caller,
    pub operator: &'static Settings,
    pub settings: TenantSettings,
    /// Absent when the admin token acts for the tenant.
    pub key: Option<Key>,
    pub token: Option<Token>,
}

struct Holder {
    tenant: Tenant,
    key: Option<Key>,
    token: Option<Token>,
}

pub async fn admin(request: &Request, operator: &Settings) -> Result<()> {
    match identify(request, operator).await? {
        None => Ok(()),
        Some(_) => Err(ApiError::forbidden("this route needs the admin token, not a tenant's key")),
    }
}

/// Whether the admin token acts for no tenant.
pub async fn is_operator(request: &Request) -> bool {
    match request.secret().filter(|_| request.header(TENANT_HEADER).is_none()) {
        Some(secret) => admin::is_admin_token(secret.to_owned()).await,
        None => false,
    }
}

/// The tenant of the key, or the one that the admin names.
pub async fn tenant(request: &Request, operator: &'static Settings) -> Result<Access> {
    let Holder { tenant, key, token } = match identify(request, operator).await? {
        Some(holder) => holder,
        None => {
            let missing =
                || ApiError::invalid(format!("the admin token needs the header `{TENANT_HEADER}` on this route"));
            let named = Name::parse(TENANT_HEADER, request.header(TENANT_HEADER).ok_or_else(missing)?)?;
            Holder { tenant: tenants::existing(&named).await?, key: None, token: None }
        }
    };
    let mut applicant = Applicant::default();
    if let Some(key) = &key {
        applicant.key_id = Some(key.id.clone());
        applicant.project.clone_from(&key.project);
        applicant.scopes = key.scopes();
        applicant.expires_at = key.expires_at;
    }
    if let Some(token) = &token {
        applicant.user = Some(token.user.clone());
        applicant.scopes = Some(token.scopes.clone());
        // It was minted to end no later than its key.
        applicant.expires_at = Some(token.expires_at);
        applicant.token_caps = Some(token.limits.caps(Scope::User));
    }
    let mut caller = Caller {
        trace_id: request.trace_id.clone(),
        traceparent: request.traceparent(),
        ..tenant.caller(applicant, operator, request.clock.started_at)?
    };
    if request.header("cache-control").is_some_and(|value| value.contains("no-cache") || value.contains("no-store")) {
        caller.cache = CachePolicy::OFF;
    }
    Ok(Access { caller, operator, settings: tenant.settings, key, token })
}

impl Access {
    /// `permit` is what a token needs for the route, if a token may have it at all.
    pub fn check(&mut self, request: &Request, permit: Option<Permit>) -> Result<()> {
        if self.key.is_some() && self.settings.disabled {
            return Err(Error::Revoked(Revocation::TenantDisabled).into());
        }
        if request.header(TENANT_HEADER).is_some_and(|named| named != self.caller.tenant) {
            return Err(ApiError::forbidden("only the admin token can act for another tenant"));
        }
        if let Some(token) = &self.token {
            if !permit.is_some_and(|permit| token.allow.contains(&permit)) {
                return Err(ApiError::forbidden("this token is not allowed to call this route"));
            }
            if request.header("origin").is_some_and(|origin| !self.settings.allows(origin)) {
                return Err(ApiError::forbidden("this origin is not among the tenant's `allowed_origins`"));
            }
        }
        if self.key.as_ref().is_some_and(|key| !key.allows(permit)) {
            return Err(ApiError::forbidden("this key is not allowed to call this route"));
        }
        self.name_user(USER_HEADER, request.header(USER_HEADER).map(str::to_owned))
    }

    /// After a wait, during which the key, the tenant or its settings may have changed.
    pub async fn renew(&mut self) -> Result<()> {
        if !self.caller.grant.is_fresh(whorl_guest::now()) {
            self.caller = authority::renew(self.caller.clone()).await?;
        }
        Ok(())
    }

    /// The first to name the end user decides: a token, then the header, then the body.
    pub fn name_user(&mut self, field: &str, user: Option<String>) -> Result<()> {
        if self.caller.user.is_none() {
            self.caller.user = user.map(|user| input::text(field, user, LONGEST_USER)).transpose()?;
        }
        Ok(())
    }

    pub fn check_namespaces(&self, asked: &[String]) -> Result<()> {
        let is_closed = |name: &&String| {
            self.token.as_ref().is_some_and(|token| !token.namespaces.iter().any(|own| own.0 == **name))
        };
        match asked.iter().find(is_closed) {
            Some(name) => Err(ApiError::forbidden(format!("this token does not name the namespace `{name}`"))),
            None => Ok(()),
        }
    }
}

/// Nobody stands for the admin. Only a failure is counted, so no flood of them can lock out a valid key.
async fn identify(request: &Request, operator: &Settings) -> Result<Option<Holder>> {
    match find_holder(request).await {
        Err(error) if error.status == 401 => admission::count_failure(request, operator).await.and(Err(error)),
        found => found,
    }
}

async fn find_holder(request: &Request) -> Result<Option<Holder>> {
    let secret =
        request.secret().ok_or_else(|| unauthorized("send a key as `Authorization: Bearer KEY` or `x-api-key`"))?;
    let token = Token::verify(secret).await;
    if let Some(id) = token.as_ref().map(|token| token.key_id.as_str()).or(key::id_of(secret))
        && let Some(key) = KEYS.read::<Key>(id).await?
        && (token.is_some() || key::matches(secret, &key.hash))
        && let Some(tenant) = tenants::find(&key.tenant).await?
    {
        let has_passed = |end| end <= request.clock.started_at;
        if key.expires_at.is_some_and(has_passed) {
            return Err(unauthorized("the key has expired"));
        }
        if token.as_ref().is_some_and(|token| has_passed(token.expires_at)) {
            return Err(unauthorized("the token has expired"));
        }
        return Ok(Some(Holder { tenant, key: Some(key), token }));
    }
    if admin::is_admin_token(secret.to_owned()).await { Ok(None) } else { Err(unauthorized("the key is not valid")) }
}

fn unauthorized(message: &str) -> ApiError {
    ApiError::new(401, "INVALID_API_KEY", message).header("www-authenticate", "Bearer")
}
