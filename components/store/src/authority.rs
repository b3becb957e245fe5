//! Checks again, at the moment of use, what let a request in.

use std::sync::OnceLock;

use whorl_tenancy::Tenant;
use whorl_types::Error;
use whorl_types::common::{Caller, Instant, Revocation};
use whorl_types::settings::Settings;

use crate::Result;
use crate::bindings::exports::whorl::store::records::{Drawer, Kind};
use crate::bindings::whorl::vault::config;
use crate::fence::Fence;
use crate::records::Records;
use crate::records::drawers::tenant_path;

/// Takes one read of the store.
pub async fn renew(records: &dyn Records, caller: Caller, now: Instant) -> Result<Caller> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    if caller.grant.is_fresh(now) {
        return Ok(caller);
    }

    let fence = Fence::new(caller.grant.since).tenant(&caller.tenant).user(&caller.tenant, caller.user.as_deref());
    let key_path = caller.key_id.as_ref().map(|id| Drawer { tenant: None, kind: Kind::Keys }.path(id));
    let paths: Vec<_> = [tenant_path(&caller.tenant)].into_iter().chain(key_path).chain(fence.marks()).collect();
    let mut found = records.get(&paths, now).await?.into_iter();

    let tenant = found.next().flatten().ok_or(Error::Revoked(Revocation::TenantDeleted))?;
    if caller.key_id.is_some() && found.next().flatten().is_none() {
        return Err(Error::Revoked(Revocation::Key));
    }
    fence.judge(found)?;

    let operator = whorl_guest::once(&SETTINGS, config::load()).await?;
    Tenant::decode(&tenant)?.renew(caller, operator, now).map_err(Error::Revoked)
}
