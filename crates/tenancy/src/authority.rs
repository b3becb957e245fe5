//! Checks again, at the moment of use, what let a request in.

use whorl_keyspace::{Collection, Fence, Kind, Records, tenant_path};
use whorl_types::common::{Caller, Instant, Revocation};
use whorl_types::settings::Settings;
use whorl_types::{Error, Result};

use crate::tenant::Tenant;

/// The caller under its tenant's present settings. Fails with `revoked` if its authority has ended.
/// It takes at most one read of the store.
pub async fn renew(
    records: &dyn Records,
    caller: Caller,
    operator: &Settings,
    now: Instant,
) -> Result<Caller> {
    if caller.grant.is_fresh(now) {
        return Ok(caller);
    }

    // Without its sources: work that has read a deleted document may go on, and only keeps nothing.
    let fence = Fence::new(caller.grant.since)
        .tenant(&caller.tenant)
        .user(&caller.tenant, caller.user.as_deref());
    let key_path = caller
        .key_id
        .as_ref()
        .map(|id| Collection::operators(Kind::Keys).path(id));
    let paths: Vec<_> = [tenant_path(&caller.tenant)]
        .into_iter()
        .chain(key_path)
        .chain(fence.marks())
        .collect();
    let mut found = records.get(&paths, now).await?.into_iter();

    let tenant = found
        .next()
        .flatten()
        .ok_or(Error::Revoked(Revocation::TenantDeleted))?;
    if caller.key_id.is_some() && found.next().flatten().is_none() {
        return Err(Error::Revoked(Revocation::Key));
    }
    fence.judge(found)?;

    Tenant::decode(&tenant)?
        .renew(caller, operator, now)
        .map_err(Error::Revoked)
}
