//! A tenant's documents, and their keyword index.

pub mod documents;
pub mod index;

use whorl_types::Error;

use crate::Result;
use crate::bindings::exports::whorl::store::library::Shelf;
use crate::sql::{Sql, params};

pub fn erase_tenant(sql: &dyn Sql, tenant: &str) -> Result<()> {
    sql.run("DELETE FROM namespaces WHERE tenant = ?", params![tenant])
}

/// Every statement of this module starts from one of these, and so from a tenant.
struct Namespace {
    id: i64,
    chunk_count: u64,
    term_count: u64,
}

impl Namespace {
    fn find(sql: &dyn Sql, shelf: &Shelf) -> Result<Option<Self>> {
        sql.first(
            "SELECT id, chunk_count, term_count FROM namespaces WHERE tenant = ? AND name = ?",
            params![shelf.tenant, shelf.namespace],
            |row| Ok(Self { id: row.take()?, chunk_count: row.take()?, term_count: row.take()? }),
        )
    }

    fn require(sql: &dyn Sql, shelf: &Shelf) -> Result<Self> {
        Self::find(sql, shelf)?.ok_or_else(|| {
            Error::NotFound(format!("there is no namespace `{}`: storing a document makes it", shelf.namespace))
        })
    }

    /// A term as the shared index holds it. The first `x` ends the number, so no two collide.
    fn qualify(&self, term: &str) -> String {
        format!("{}x{term}", self.id)
    }
}
