//! The records of what requests did.

use whorl_types::common::Instant;

use crate::Result;
use crate::sql::{Row, Sql, params};

/// Stores nothing for a tenant that was deleted while the request ran.
pub fn save(sql: &dyn Sql, tenant: &str, id: &str, started_at: Instant, body: &str) -> Result<()> {
    sql.run("INSERT INTO traces SELECT id, ?, ?, ? FROM tenants WHERE id = ?", params![id, started_at, body, tenant])
}

pub fn get(sql: &dyn Sql, tenant: &str, id: &str) -> Result<Option<String>> {
    sql.first("SELECT body FROM traces WHERE tenant = ? AND id = ?", params![tenant, id], Row::take)
}
