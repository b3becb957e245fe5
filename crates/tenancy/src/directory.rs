//! The operator's records: tenants, their keys, and the indexes of their origins and shares.
//!
//! An index lists all that a tenant has ever had, and the tenant's own record has the last word.

use async_trait::async_trait;
use whorl_keyspace::{Condition, Entry, Range, Writer, decode};
use whorl_ports::System;
use whorl_types::access::Table;
use whorl_types::{Error, Result};

use crate::key::Key;
use crate::origin::Origin;
use crate::settings::TenantSettings;
use crate::tenant::Tenant;

/// How often a change is applied again because another one came between its read and its write.
const CHANGE_TRIES: usize = 16;

/// Where the operator's records are kept.
#[async_trait(?Send)]
pub trait Tables {
    /// The value of a key.
    async fn get(&self, table: Table, key: &str) -> Result<Option<Vec<u8>>>;

    /// False if the condition fails.
    async fn put(&self, table: Table, entry: Entry, condition: Condition) -> Result<bool>;

    /// False if there was no such key.
    async fn remove(&self, table: Table, key: &str) -> Result<bool>;

    /// Keys with their values.
    async fn scan(&self, table: Table, range: Range) -> Result<Vec<(String, Vec<u8>)>>;

    /// Erases all that a tenant has, and all of which it is the subject.
    async fn erase_tenant(&self, id: &str) -> Result<()>;
}

/// Reads and changes tenants and keys.
#[derive(Clone, Copy)]
pub struct Directory {
    /// Where they are kept.
    pub tables: &'static dyn Tables,
    /// The clock that changes are dated by.
    pub system: &'static dyn System,
}

/// The error for an id that no tenant has.
pub fn unknown_tenant(id: &str) -> Error {
    Error::NotFound(format!("there is no tenant `{id}`"))
}

impl Directory {
    /// The tenant with this id, if there is one.
    pub async fn find(&self, id: &str) -> Result<Option<Tenant>> {
        self.tables
            .get(Table::Tenants, id)
            .await?
            .as_deref()
            .map(Tenant::decode)
            .transpose()
    }

    /// The tenant with this id. Fails with `not-found` if there is none.
    pub async fn existing(&self, id: &str) -> Result<Tenant> {
        self.find(id).await?.ok_or_else(|| unknown_tenant(id))
    }

    /// Tenants in the order of their ids.
    pub async fn list(&self, range: Range) -> Result<Vec<Tenant>> {
        self.tables
            .scan(Table::Tenants, range)
            .await?
            .iter()
            .map(|(_, stored)| Tenant::decode(stored))
            .collect()
    }

    /// A new tenant, or nothing if there is one with this id.
    pub async fn create(&self, id: &str, settings: TenantSettings) -> Result<Option<Tenant>> {
        // A share that was made while an earlier tenant of this id was being deleted is not this
        // one's.
        self.end_shares(id).await?;
        let tenant = Tenant::new(id.to_owned(), settings, self.system.now());
        Ok(self
            .write(&tenant, Condition::Absent)
            .await?
            .then_some(tenant))
    }

    /// Edits a tenant, and again if another change came first. Nothing if there is no such tenant.
    pub async fn change<E: From<Error>>(
        &self,
        id: &str,
        edit: impl AsyncFn(&mut Tenant) -> Result<(), E>,
    ) -> Result<Option<Tenant>, E> {
        for _ in 0..CHANGE_TRIES {
            let Some(stored) = self.tables.get(Table::Tenants, id).await? else {
                return Ok(None);
            };
            let mut tenant = Tenant::decode(&stored)?;
            edit(&mut tenant).await?;
            tenant.changed_at = Some(self.system.now());
            if self.write(&tenant, Condition::Equals(stored)).await? {
                return Ok(Some(tenant));
            }
        }
        Err(Error::Conflict("other requests kept changing this tenant: try again".into()).into())
    }

    /// Erases a tenant, even one whose record cannot be read, and ends what it has shared.
    pub async fn delete(&self, id: &str) -> Result<()> {
        self.tables
            .get(Table::Tenants, id)
            .await?
            .ok_or_else(|| unknown_tenant(id))?;
        self.tables.erase_tenant(id).await?;
        self.end_shares(id).await
    }

    /// The indexes come first, so that they never lack what the record says.
    async fn write(&self, tenant: &Tenant, condition: Condition) -> Result<bool> {
        let about_tenant = |entry| Entry {
            subject: Some(tenant.id.clone()),
            ..entry
        };
        for Origin(origin) in &tenant.settings.allowed_origins {
            let entry = about_tenant(Entry::json(&format!("{origin} {}", tenant.id), &tenant.id));
            self.tables
                .put(Table::Origins, entry, Condition::Always)
                .await?;
        }
        for owner in tenant.settings.shared_namespaces.values() {
            let entry = about_tenant(Entry::json(&format!("{} {}", owner.0, tenant.id), &()));
            self.tables
                .put(Table::Readers, entry, Condition::Always)
                .await?;
        }
        self.tables
            .put(Table::Tenants, Entry::json(&tenant.id, tenant), condition)
            .await
    }

    /// Whether any tenant lists an origin. It is for a request whose tenant is unknown, as a
    /// preflight's is.
    pub async fn knows_origin(&self, origin: &str) -> Result<bool> {
        for listed in [origin, Origin::ANY] {
            let mut range = Range::under(&format!("{listed} "), 1);
            while let Some((key, id)) = self.tables.scan(Table::Origins, range.clone()).await?.pop()
            {
                let tenant = self.find(&decode::<String>(&id)?).await?;
                if tenant.is_some_and(|tenant| tenant.settings.allows(origin)) {
                    return Ok(true);
                }
                range.after = key;
            }
        }
        Ok(false)
    }

    /// Refuses a share that names no other tenant. It looks only at those that `before` lacks, so
    /// that no share stands in the way of another change.
    pub async fn check_shares(
        &self,
        reader: &str,
        settings: &TenantSettings,
        before: &TenantSettings,
    ) -> Result<()> {
        for (name, owner) in &settings.shared_namespaces {
            if before.shared_namespaces.get(name) == Some(owner) {
                continue;
            }
            if owner.0 == reader {
                let problem =
                    "`shared_namespaces` gives the other tenant that owns each, and not this one";
                return Err(Error::InvalidRequest(problem.into()));
            }
            if self.find(&owner.0).await?.is_none() {
                let problem = format!(
                    "`shared_namespaces.{}`: there is no tenant `{}`",
                    name.0, owner.0
                );
                return Err(Error::InvalidRequest(problem));
            }
        }
        Ok(())
    }

    /// Takes an owner's namespaces from all who read them.
    async fn end_shares(&self, owner: &str) -> Result<()> {
        let prefix = format!("{owner} ");
        let drop_shares = async |reader: &mut Tenant| -> Result<()> {
            reader
                .settings
                .shared_namespaces
                .retain(|_, named| named.0 != owner);
            Ok(())
        };
        for (key, _) in self
            .tables
            .scan(Table::Readers, Range::under(&prefix, u32::MAX))
            .await?
        {
            self.change(key.strip_prefix(&prefix).unwrap_or_default(), drop_shares)
                .await?;
        }
        Ok(())
    }

    /// Stores a key. Fails with `not-found` if its tenant does not exist.
    pub async fn add_key(&self, key: &Key) -> Result<()> {
        let writer = Writer {
            since: key.created_at,
            sources: Vec::new(),
            most_bytes: None,
        };
        let entry = Entry {
            subject: Some(key.tenant.clone()),
            writer: Some(writer),
            ..Entry::json(&key.id, key)
        };
        self.tables
            .put(Table::Keys, entry, Condition::Always)
            .await?;

        // Checked afterwards, so that a tenant that is being deleted leaves no key to its
        // successor.
        if let Err(error) = self.existing(&key.tenant).await {
            self.tables.remove(Table::Keys, &key.id).await?;
            return Err(error);
        }
        Ok(())
    }

    /// A tenant's keys, in the order of their ids.
    pub async fn keys(&self, tenant: &str, range: Range) -> Result<Vec<Key>> {
        let range = Range {
            subject: Some(self.existing(tenant).await?.id),
            ..range
        };
        self.tables
            .scan(Table::Keys, range)
            .await?
            .iter()
            .map(|(_, stored)| decode(stored))
            .collect()
    }

    /// False if the tenant has no key with this id.
    pub async fn revoke_key(&self, tenant: &str, id: &str) -> Result<bool> {
        let Some(stored) = self.tables.get(Table::Keys, id).await? else {
            return Ok(false);
        };
        Ok(decode::<Key>(&stored)?.tenant == tenant && self.tables.remove(Table::Keys, id).await?)
    }
}
