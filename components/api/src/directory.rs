//! The imported `directory`, as the port of `whorl-tenancy`.

use async_trait::async_trait;
use whorl_guest::WASI;
use whorl_tenancy::{Directory, Tables};
use whorl_types::Result;
use whorl_types::access::Table;
use whorl_types::records::{Condition, Entry, Range};

use crate::bindings::whorl::store::directory;

pub const DIRECTORY: Directory = Directory {
    tables: &Imported,
    system: WASI,
};

struct Imported;

#[async_trait(?Send)]
impl Tables for Imported {
    async fn get(&self, table: Table, key: &str) -> Result<Option<Vec<u8>>> {
        directory::get(table, key.into()).await
    }

    async fn put(&self, table: Table, entry: Entry, condition: Condition) -> Result<bool> {
        directory::put(table, entry, condition).await
    }

    async fn remove(&self, table: Table, key: &str) -> Result<bool> {
        directory::remove(table, key.into()).await
    }

    async fn scan(&self, table: Table, range: Range) -> Result<Vec<(String, Vec<u8>)>> {
        directory::scan(table, range).await
    }

    async fn erase_tenant(&self, id: &str) -> Result<()> {
        directory::erase_tenant(id.into()).await
    }
}
