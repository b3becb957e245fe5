//! Finding the tenants that list an origin.

use whorl_records::{self as records, Condition, Drawer, Entry, Kind, Range};
use whorl_tenancy::{Origin, Tenant};
use whorl_types::Error;

use super::tenant;

/// `{origin} {tenant}` for each origin that a tenant has ever listed. The tenant's own record has the last word.
const INDEX: Drawer = Drawer::operators(Kind::Origins);

pub async fn index(tenant: &Tenant) -> Result<(), Error> {
    for Origin(origin) in &tenant.settings.allowed_origins {
        let entry = Entry::json(&format!("{origin} {}", tenant.id), &tenant.id);
        records::put(INDEX, Entry { subject: Some(tenant.id.clone()), ..entry }, Condition::Always).await?;
    }
    Ok(())
}

/// For a request whose tenant is unknown, as a preflight's is.
pub async fn is_allowed_by_any(origin: &str) -> Result<bool, Error> {
    for listed in [origin, Origin::ANY] {
        let mut range = Range { before: Some(format!("{listed}!")), ..Range::after(&format!("{listed} "), 1) };
        while let Some(id) = INDEX.list::<String>(range.clone()).await?.pop() {
            if tenant::find(&id).await?.is_some_and(|tenant| tenant.settings.allows(origin)) {
                return Ok(true);
            }
            range.after = format!("{listed} {id}");
        }
    }
    Ok(false)
}
