//! Tenants and their keys.

use whorl_types::accounts::{Credential, Key, Page, Tenant};

use crate::Result;
use crate::sql::{Row, Sql, params};

const TENANT: &str = "id, settings, created_at";
const KEY: &str = "keys.id, tenant, name, project, keys.created_at, expires_at";

fn tenant(row: &mut Row) -> Result<Tenant> {
    Ok(Tenant { id: row.take()?, settings: row.take()?, created_at: row.take()? })
}

fn key(row: &mut Row) -> Result<Key> {
    Ok(Key {
        id: row.take()?,
        tenant: row.take()?,
        name: row.take()?,
        project: row.take()?,
        created_at: row.take()?,
        expires_at: row.take()?,
    })
}

pub fn get(sql: &dyn Sql, id: &str) -> Result<Option<Tenant>> {
    sql.first(&format!("SELECT {TENANT} FROM tenants WHERE id = ?"), params![id], tenant)
}

pub fn add(sql: &dyn Sql, tenant: &Tenant) -> Result<bool> {
    sql.any(
        "INSERT OR IGNORE INTO tenants VALUES (?, ?, ?) RETURNING 1",
        params![tenant.id, tenant.settings, tenant.created_at],
    )
}

pub fn swap_settings(sql: &dyn Sql, id: &str, previous: &str, settings: &str) -> Result<bool> {
    sql.any(
        "UPDATE tenants SET settings = ? WHERE id = ? AND settings = ? RETURNING 1",
        params![settings, id, previous],
    )
}

pub fn delete(sql: &dyn Sql, id: &str) -> Result<bool> {
    sql.any("DELETE FROM tenants WHERE id = ? RETURNING 1", params![id])
}

pub fn list(sql: &dyn Sql, page: &Page) -> Result<Vec<Tenant>> {
    let select = format!("SELECT {TENANT} FROM tenants WHERE id > ? ORDER BY id LIMIT ?");
    sql.all(&select, params![page.after, page.limit], tenant)
}

pub fn add_key(sql: &dyn Sql, key: &Key, hash: &[u8]) -> Result<bool> {
    sql.any(
        "INSERT INTO keys SELECT ?, id, ?, ?, ?, ?, ? FROM tenants WHERE id = ? RETURNING 1",
        params![key.id, hash, key.name, key.project, key.created_at, key.expires_at, key.tenant],
    )
}

pub fn find_key(sql: &dyn Sql, id: &str) -> Result<Option<Credential>> {
    let select =
        format!("SELECT {KEY}, hash, settings FROM keys JOIN tenants ON tenants.id = tenant WHERE keys.id = ?");
    sql.first(&select, params![id], |row| {
        Ok(Credential { key: key(row)?, hash: row.take()?, tenant_settings: row.take()? })
    })
}

pub fn list_keys(sql: &dyn Sql, tenant: &str, page: &Page) -> Result<Vec<Key>> {
    let select = format!("SELECT {KEY} FROM keys WHERE tenant = ? AND id > ? ORDER BY id LIMIT ?");
    sql.all(&select, params![tenant, page.after, page.limit], key)
}

pub fn delete_key(sql: &dyn Sql, tenant: &str, id: &str) -> Result<bool> {
    sql.any("DELETE FROM keys WHERE tenant = ? AND id = ? RETURNING 1", params![tenant, id])
}
