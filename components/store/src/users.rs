//! The link from an end user's name to the pseudonym that usage rows hold.

use crate::sql::{Row, Sql, params};
use crate::{Result, cache};

pub fn find(sql: &dyn Sql, tenant: &str, name: &str) -> Result<Option<String>> {
    sql.first("SELECT pseudonym FROM end_users WHERE tenant = ? AND name = ?", params![tenant, name], Row::take)
}

/// Random, so that nothing can link it again once the user is erased.
pub fn pseudonym(sql: &dyn Sql, tenant: &str, name: &str) -> Result<String> {
    if let Some(known) = find(sql, tenant, name)? {
        return Ok(known);
    }
    // The update changes nothing. It makes the statement return the row of a racer that came first.
    let insert = "INSERT INTO end_users VALUES (?, ?, 'usr_' || lower(hex(randomblob(12))))
                  ON CONFLICT DO UPDATE SET name = name RETURNING pseudonym";
    sql.one(insert, params![tenant, name], Row::take)
}

/// Cached replies do not record whom they were for, so all of the tenant's go.
pub fn erase(sql: &dyn Sql, tenant: &str, name: &str) -> Result<()> {
    sql.transaction(|| {
        sql.run("DELETE FROM end_users WHERE tenant = ? AND name = ?", params![tenant, name])?;
        cache::forget_all(sql, tenant)
    })
}
