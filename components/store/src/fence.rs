//! Keeps work in flight from writing back what has been erased.
//!
//! An erasure leaves a mark: a record that holds its time. A write names the marks of all that it rests on, and the
//! store refuses it, in the same statement, if one of them is as new as the request that makes the write.

use whorl_types::common::{Instant, Revocation, Source};
use whorl_types::{DAY_MS, Error, sources};

use crate::Result;
use crate::records::Records;

/// No request lasts this long.
const MARK_LIFETIME_MS: i64 = 2 * DAY_MS;

/// Stands for all that a tenant has.
pub fn whole_tenant(tenant: &str) -> Source {
    format!("{tenant}/")
}

/// The marks of one erasure.
pub struct Marks {
    pub paths: Vec<String>,
    pub value: Vec<u8>,
    pub expires_at: Instant,
}

impl Marks {
    pub fn new(erased: &[Source], now: Instant) -> Self {
        let paths = erased.iter().map(|source| mark_path(source)).collect();
        Self { paths, value: now.to_string().into_bytes(), expires_at: now + MARK_LIFETIME_MS }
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
    pub fn new(since: Instant) -> Self {
        Self { since, tenant: None, sources: Vec::new() }
    }

    #[must_use]
    pub fn tenant(self, tenant: &str) -> Self {
        Self { tenant: Some(whole_tenant(tenant)), ..self }
    }

    #[must_use]
    pub fn user(self, tenant: &str, name: Option<&str>) -> Self {
        self.sources(name.map(|name| sources::user(tenant, name)))
    }

    #[must_use]
    pub fn sources(mut self, more: impl IntoIterator<Item = Source>) -> Self {
        self.sources.extend(more);
        self
    }

    /// The paths to look for marks at.
    pub fn marks(&self) -> impl Iterator<Item = String> {
        self.tenant.iter().chain(&self.sources).map(|source| mark_path(source))
    }

    /// A mark that expires then or later refuses the write. So a statement need not read any value.
    pub fn first_expiry(&self) -> Instant {
        self.since + MARK_LIFETIME_MS
    }

    /// Takes what was found at each of [`Self::marks`].
    pub fn judge(&self, found: impl IntoIterator<Item = Option<Vec<u8>>>) -> Result<()> {
        let erased_at = |mark: Vec<u8>| str::from_utf8(&mark).ok()?.parse::<Instant>().ok();
        match found.into_iter().position(|mark| mark.and_then(erased_at).is_some_and(|at| at >= self.since)) {
            None => Ok(()),
            Some(0) if self.tenant.is_some() => Err(Error::Revoked(Revocation::TenantDeleted)),
            Some(_) => Err(Error::Revoked(Revocation::Erased)),
        }
    }

    /// Tells whether it was this that refused a write.
    pub async fn check(&self, records: &dyn Records, now: Instant) -> Result<()> {
        self.judge(records.get(&Vec::from_iter(self.marks()), now).await?)
    }
}
