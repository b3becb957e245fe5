//! Keeps work in flight from writing back what has been erased.
//!
//! An erasure leaves a mark: a record that holds its time. A write names the marks of all that it
//! rests on, and the store refuses it, in the same statement, if one of them is as new as the
//! request that makes the write.

use whorl_types::common::{Caller, Instant, Revocation, Source};
use whorl_types::{DAY_MS, Error, Result, sources};

/// No request lasts this long.
const MARK_LIFETIME_MS: i64 = 2 * DAY_MS;

/// The source that stands for all that a tenant has.
pub fn whole_tenant(tenant: &str) -> Source {
    format!("{tenant}/")
}

/// The marks of one erasure.
pub struct Marks {
    /// One for each source that is erased.
    pub paths: Vec<String>,
    /// The time of the erasure.
    pub value: Vec<u8>,
    /// By then, every request that was in flight has ended.
    pub expires_at: Instant,
}

impl Marks {
    /// For an erasure that happens now.
    pub fn new(erased: &[Source], now: Instant) -> Self {
        let paths = erased.iter().map(|source| mark_path(source)).collect();
        Self {
            paths,
            value: now.to_string().into_bytes(),
            expires_at: now + MARK_LIFETIME_MS,
        }
    }
}

fn mark_path(source: &str) -> String {
    format!("/erased/{source}")
}

/// What must not have been erased since a request began.
#[derive(Clone)]
pub struct Fence {
    since: Instant,
    /// The tenant that the request acts for, if it is among the sources.
    tenant: Option<Source>,
    sources: Vec<Source>,
}

impl Fence {
    /// Around all that a caller's work rests on: its tenant, its end user and what it has read.
    pub fn of(caller: &Caller) -> Self {
        let Caller {
            tenant,
            user,
            sources,
            grant,
            ..
        } = caller;
        Self::new(grant.since)
            .tenant(tenant)
            .user(tenant, user.as_deref())
            .sources(sources.clone())
    }

    /// Around nothing yet, for a request that began at `since`.
    pub fn new(since: Instant) -> Self {
        Self {
            since,
            tenant: None,
            sources: Vec::new(),
        }
    }

    /// Adds the tenant that the request acts for.
    #[must_use]
    pub fn tenant(self, tenant: &str) -> Self {
        Self {
            tenant: Some(whole_tenant(tenant)),
            ..self
        }
    }

    /// Adds an end user, if there is one.
    #[must_use]
    pub fn user(self, tenant: &str, name: Option<&str>) -> Self {
        self.sources(name.map(|name| sources::user(tenant, name)))
    }

    /// Adds documents, end users or other tenants.
    #[must_use]
    pub fn sources(mut self, more: impl IntoIterator<Item = Source>) -> Self {
        self.sources.extend(more);
        self
    }

    /// The paths to look for marks at.
    pub fn marks(&self) -> impl Iterator<Item = String> {
        self.tenant
            .iter()
            .chain(&self.sources)
            .map(|source| mark_path(source))
    }

    /// A mark that expires then or later refuses the write. So a statement need not read any value.
    pub fn first_expiry(&self) -> Instant {
        self.since + MARK_LIFETIME_MS
    }

    /// Fails with `revoked` if what was found at one of [`Self::marks`] shuts the fence.
    pub fn judge(&self, found: impl IntoIterator<Item = Option<Vec<u8>>>) -> Result<()> {
        let erased_at = |mark: Vec<u8>| str::from_utf8(&mark).ok()?.parse::<Instant>().ok();
        match found
            .into_iter()
            .position(|mark| mark.and_then(erased_at).is_some_and(|at| at >= self.since))
        {
            None => Ok(()),
            Some(0) if self.tenant.is_some() => Err(Error::Revoked(Revocation::TenantDeleted)),
            Some(_) => Err(Error::Revoked(Revocation::Erased)),
        }
    }
}
