//! Reading and changing a tenant's record.

use whorl_records::{self as records, Condition, Drawer, Entry, Kind};
use whorl_tenancy::Tenant;
use whorl_types::Error;

use super::{origin, shares};
use crate::error::{ApiError, Result};

pub const TENANTS: Drawer = Drawer::operators(Kind::Tenants);

/// How often a change is applied again because another one came between its read and its write.
const CHANGE_TRIES: usize = 16;

pub async fn find(id: &str) -> Result<Option<Tenant>, Error> {
    TENANTS.bytes(id).await?.as_deref().map(Tenant::decode).transpose()
}

pub async fn existing(id: &str) -> Result<Tenant> {
    find(id).await?.ok_or_else(|| unknown(id))
}

pub fn unknown(id: &str) -> ApiError {
    ApiError::not_found(format!("there is no tenant `{id}`"))
}

/// False if there is a tenant with its id.
pub async fn create(tenant: &Tenant) -> Result<bool> {
    write(tenant, Condition::Absent).await
}

/// Nothing if there is no such tenant.
pub async fn change(id: &str, edit: impl AsyncFn(&mut Tenant) -> Result<()>) -> Result<Option<Tenant>> {
    for _ in 0..CHANGE_TRIES {
        let Some(stored) = TENANTS.bytes(id).await? else { return Ok(None) };
        let mut tenant = Tenant::decode(&stored)?;
        edit(&mut tenant).await?;
        tenant.changed_at = Some(whorl_guest::now());
        if write(&tenant, Condition::Equals(stored)).await? {
            return Ok(Some(tenant));
        }
    }
    Err(ApiError::new(409, "CONFLICT", "other requests kept changing this tenant: try again"))
}

/// The indexes come first, so that they never lack what the record says.
async fn write(tenant: &Tenant, condition: Condition) -> Result<bool> {
    origin::index(tenant).await?;
    shares::index(tenant).await?;
    Ok(records::put(TENANTS, Entry::json(&tenant.id, tenant), condition).await?)
}
