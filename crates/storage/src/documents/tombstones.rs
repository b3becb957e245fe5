//! Deleting chunks in SQLite without a long write.
//!
//! FTS5 marks a deleted chunk's postings with a tombstone, and drops them when it next merges their
//! segment. Left to itself it merges inside the deleting transaction, for as long as half a second,
//! and rewrites a segment each time that a tenth of it has gone. So a purge does the merging, in
//! short steps of its own.

use whorl_types::Result;

use super::pacer::Pacer;
use crate::row::{Row, Value, params};
use crate::sqlite::Sqlite;

/// An option of the index, with FTS5's default and the value that a purge gives it.
struct IndexOption {
    name: &'static str,
    usual: i64,
    in_purge: i64,
}

/// Whether a write also merges.
const AUTOMERGE: IndexOption = IndexOption {
    name: "automerge",
    usual: 4,
    in_purge: 0,
};

/// The percentage of tombstones at which a segment is merged.
const DELETEMERGE: IndexOption = IndexOption {
    name: "deletemerge",
    usual: 10,
    in_purge: 33,
};

/// How many pages one step of merging writes.
const PAGES_AT_ONCE: i64 = 16;

/// Runs a statement that deletes chunks, and then merges. Says how many rows it returned.
pub async fn delete_chunks(
    pacer: &mut Pacer,
    sql: &dyn Sqlite,
    statement: &str,
    parameters: &[Value],
) -> Result<usize> {
    let delete = async { with_option(sql, AUTOMERGE, || sql.execute(statement, parameters)) };
    let count = pacer.write(delete).await?.len();
    while count > 0 && pacer.write(async { merge_a_little(sql) }).await? {}
    Ok(count)
}

/// False if there was nothing to merge.
fn merge_a_little(sql: &dyn Sqlite) -> Result<bool> {
    with_option(sql, DELETEMERGE, || {
        let changes = || sql.one("SELECT total_changes()", &[], Row::take::<i64>);
        let before = changes()?;
        command(sql, "merge", PAGES_AT_ONCE)?;
        // The command itself counts as one.
        Ok(changes()? - before > 1)
    })
}

/// Options are stored in the index. So it is changed and put back in one transaction, and no other
/// writer sees it.
fn with_option<T>(
    sql: &dyn Sqlite,
    option: IndexOption,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    sql.transaction(|| {
        command(sql, option.name, option.in_purge)?;
        let result = work()?;
        command(sql, option.name, option.usual)?;
        Ok(result)
    })
}

fn command(sql: &dyn Sqlite, name: &str, value: i64) -> Result<()> {
    sql.run(
        "INSERT INTO chunk_terms (chunk_terms, rank) VALUES (?1, ?2)",
        params![name, value],
    )
}
