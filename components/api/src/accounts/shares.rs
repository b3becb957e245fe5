//! Namespaces that one tenant reads of another. A share names a tenant that exists, and ends with it.

use whorl_records::{self as records, Condition, Drawer, Entry, Kind, Range};
use whorl_tenancy::{Tenant, TenantSettings};
use whorl_types::Error;

use super::tenant;
use crate::error::{ApiError, Result};

/// `{owner} {reader}` for each share that a tenant has ever had. The reader's own record has the last word.
const INDEX: Drawer = Drawer::operators(Kind::Readers);

pub async fn index(reader: &Tenant) -> Result<(), Error> {
    for owner in reader.settings.shared_namespaces.values() {
        let entry = Entry::json(&format!("{} {}", owner.0, reader.id), &());
        records::put(INDEX, Entry { subject: Some(reader.id.clone()), ..entry }, Condition::Always).await?;
    }
    Ok(())
}

/// Looks only at the shares that `before` lacks, so that no share stands in the way of another change.
pub async fn check(reader: &str, settings: &TenantSettings, before: &TenantSettings) -> Result<()> {
    let shares = settings.shared_namespaces.iter();
    for (name, owner) in shares.filter(|(name, owner)| before.shared_namespaces.get(name) != Some(owner)) {
        if owner.0 == reader {
            let problem = "`shared_namespaces` gives the other tenant that owns each, and not this one";
            return Err(ApiError::invalid(problem));
        }
        if tenant::find(&owner.0).await?.is_none() {
            return Err(ApiError::invalid(format!("`shared_namespaces.{}`: there is no tenant `{}`", name.0, owner.0)));
        }
    }
    Ok(())
}

/// Takes an owner's namespaces from all who read them.
pub async fn end(owner: &str) -> Result<()> {
    let prefix = format!("{owner} ");
    let not_from_owner = async |reader: &mut Tenant| {
        reader.settings.shared_namespaces.retain(|_, named| named.0 != owner);
        Ok(())
    };
    for (key, _) in records::scan(INDEX, Range::under(&prefix, u32::MAX)).await? {
        tenant::change(key.strip_prefix(&prefix).unwrap_or_default(), not_from_owner).await?;
    }
    Ok(())
}
