//! Copies of the embedded stores: to another folder, and to Postgres.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use deadpool_postgres::tokio_postgres::types::{ToSql, Type};
use rusqlite::{Connection, OpenFlags};
use whorl_host::{Counters, DATABASE_FILE, KEY_VALUE_FILE, postgres_pool};

/// Each counter as the journal has it: what is settled under it, and what reservations hold of it.
const COUNTERS: &str = "
    WITH units (unit, place) AS (VALUES ('tokens', 0), ('usd', 1)), spans (span) AS (VALUES (0), (2)),
         levels (level) AS (VALUES (0), (4), (8))
    SELECT 'whorl/v1/' || unit || '/' || account, sum(amount) FROM (
      SELECT unit, name AS account, iif(place = 0, tokens - uncounted_tokens, cost - uncounted_cost) AS amount
      FROM accounts, units
      UNION ALL
      SELECT unit,
             tenant || '/' || CASE level WHEN 0 THEN 'tenant' WHEN 4 THEN 'project/' || project ELSE 'user/' || pseudonym END
                    || '/' || iif(span = 0, day, substr(day, 1, 7)),
             iif(place = 0, tokens, cost)
      FROM reservations, units, spans, levels WHERE counters >> (level + span + place) & 1
    ) WHERE amount > 0 GROUP BY 1";
/// All that has the same columns in both databases, and that nothing else is derived from but by a
/// trigger.
const TABLES: [&str; 4] = ["records", "usage", "reservations", "quotas"];

fn open(path: &Path) -> Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)
        .with_context(|| format!("cannot open {}", path.display()))
}

/// The database as it is at one moment, while the app runs. `copy` is a state directory itself.
///
/// Its counters are made from that snapshot. Their own file would be of another moment, and hold
/// other calls.
pub fn back_up(state_dir: &Path, copy: &Path) -> Result<()> {
    ensure!(
        state_dir.join(DATABASE_FILE).exists(),
        "{} holds no database",
        state_dir.display()
    );
    let target = copy.join(DATABASE_FILE);
    for path in [&target, &copy.join(KEY_VALUE_FILE)] {
        ensure!(!path.exists(), "{} exists", path.display());
    }
    open(&state_dir.join(DATABASE_FILE))?.execute(
        "VACUUM INTO ?",
        [target.to_str().context("the path is not UTF-8")?],
    )?;
    let snapshot = open(&target)?;
    snapshot.pragma_update(None, "journal_mode", "WAL")?;

    let (counters, mut select) = (Counters::open(copy)?, snapshot.prepare(COUNTERS)?);
    for counter in select.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))? {
        let (key, amount) = counter?;
        counters.increment(&key, amount)?;
    }
    counters.fold()
}

/// All or nothing, into a database that Whorl has readied and that has no tenant yet. Counts each
/// table's rows.
pub async fn copy_to_postgres(state_dir: &Path, url: &str) -> Result<Vec<(&'static str, u64)>> {
    let (mut source, mut client) = (
        open(&state_dir.join(DATABASE_FILE))?,
        postgres_pool(url)?.get().await?,
    );
    let (source, target) = (source.transaction()?, client.transaction().await?);
    let format = target
        .query_one("SELECT max(version) FROM whorl_migrations", &[])
        .await;
    let format: i64 = format
        .context("Postgres is not ready: start Whorl on it once, and call /healthz")?
        .try_get(0)?;
    let own: i64 = source.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    ensure!(
        format == own,
        "the formats differ: run the same release on both first"
    );
    let used = target
        .query(
            "SELECT 1 FROM records WHERE path LIKE '/tenants/%' UNION SELECT 1 FROM usage",
            &[],
        )
        .await?;
    ensure!(used.is_empty(), "Postgres has tenants or usage already");

    let mut counts = Vec::new();
    for table in TABLES {
        let mut select = source.prepare(&format!("SELECT * FROM {table}"))?;
        let names = select.column_names().map(str::to_owned).collect::<Vec<_>>();
        let places: Vec<_> = (1..=names.len()).map(|at| format!("${at}")).collect();
        let insert = format!(
            "INSERT INTO {table} ({}) VALUES ({}) ON CONFLICT DO NOTHING",
            names.join(", "),
            places.join(", ")
        );
        let (insert, mut rows, mut count) = (target.prepare(&insert).await?, select.query([])?, 0);
        while let Some(row) = rows.next()? {
            let values = insert
                .params()
                .iter()
                .enumerate()
                .map(|(at, kind)| value(row, at, kind));
            count += target
                .execute_raw(&insert, values.collect::<Result<Vec<_>, _>>()?)
                .await?;
        }
        counts.push((table, count));
    }
    target
        .execute(
            "SELECT setval('usage_ids', max(id)) FROM usage HAVING count(*) > 0",
            &[],
        )
        .await?;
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
