//! Copies of the embedded stores: to another folder, and to Postgres.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use deadpool_postgres::tokio_postgres::types::{ToSql, Type};
use rusqlite::{Connection, OpenFlags};

/// The journal first. The counters, copied later, can then only be too high, and never let a cap be passed.
const FILES: [&str; 2] = ["sqlite_db.db", "sqlite_key_value.db"];
/// All that has the same columns in both databases, and that nothing else is derived from but by a trigger.
const TABLES: [&str; 3] = ["records", "usage", "reservations"];

fn open(path: &Path) -> Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)
        .with_context(|| format!("cannot open {}", path.display()))
}

/// Each file as it is at one moment, while the app runs. `copy` is a state directory itself.
pub fn back_up(state_dir: &Path, copy: &Path) -> Result<()> {
    ensure!(state_dir.join(FILES[0]).exists(), "{} holds no database", state_dir.display());
    for file in FILES.iter().filter(|file| state_dir.join(file).exists()) {
        let target = copy.join(file);
        ensure!(!target.exists(), "{} exists", target.display());
        open(&state_dir.join(file))?.execute("VACUUM INTO ?", [target.to_str().context("the path is not UTF-8")?])?;
        open(&target)?.pragma_update(None, "journal_mode", "WAL")?;
    }
    Ok(())
}

/// All or nothing, into a database that Whorl has readied and that has no tenant yet. Counts each table's rows.
pub async fn copy_to_postgres(state_dir: &Path, url: &str) -> Result<Vec<(&'static str, u64)>> {
    let (mut source, mut client) = (open(&state_dir.join(FILES[0]))?, crate::postgres::pool(url)?.get().await?);
    let (source, target) = (source.transaction()?, client.transaction().await?);
    let format = target.query_one("SELECT max(version) FROM whorl_migrations", &[]).await;
    let format: i64 = format.context("Postgres is not ready: start Whorl on it once, and call /healthz")?.try_get(0)?;
    let own: i64 = source.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    ensure!(format == own, "the formats differ: run the same release on both first");
    let used =
        target.query("SELECT 1 FROM records WHERE path LIKE '/tenants/%' UNION SELECT 1 FROM usage", &[]).await?;
    ensure!(used.is_empty(), "Postgres has tenants or usage already");

    let mut counts = Vec::new();
    for table in TABLES {
        let mut select = source.prepare(&format!("SELECT * FROM {table}"))?;
        let names = select.column_names().map(str::to_owned).collect::<Vec<_>>();
        let places: Vec<_> = (1..=names.len()).map(|at| format!("${at}")).collect();
        let insert =
            format!("INSERT INTO {table} ({}) VALUES ({}) ON CONFLICT DO NOTHING", names.join(", "), places.join(", "));
        let (insert, mut rows, mut count) = (target.prepare(&insert).await?, select.query([])?, 0);
        while let Some(row) = rows.next()? {
            let values = insert.params().iter().enumerate().map(|(at, kind)| value(row, at, kind));
            count += target.execute_raw(&insert, values.collect::<Result<Vec<_>, _>>()?).await?;
        }
        counts.push((table, count));
    }
    target.execute("SELECT setval('usage_ids', max(id)) FROM usage HAVING count(*) > 0", &[]).await?;
    target.commit().await?;
    Ok(counts)
}

fn value(row: &rusqlite::Row, at: usize, kind: &Type) -> rusqlite::Result<Box<dyn ToSql + Sync>> {
    Ok(match *kind {
        Type::INT8 => Box::new(row.get::<_, Option<i64>>(at)?),
        Type::BYTEA => Box::new(row.get::<_, Option<Vec<u8>>>(at)?),
        _ => Box::new(row.get::<_, Option<String>>(at)?),
    })
}
