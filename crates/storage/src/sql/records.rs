//! Records in SQLite or Postgres.

use std::collections::BTreeMap;

use async_trait::async_trait;
use whorl_keyspace::{Condition, Marks, Order, Record, Records, Span};
use whorl_types::Result;
use whorl_types::common::{Instant, Source};

use super::database::Database;
use crate::columns;
use crate::row::{Column, Row, Value, params, placeholders};

/// `?1` is the time.
const IS_LIVE: &str = "coalesce(records.expires_at > ?1, TRUE)";

/// Whether the record at `?2`, of size `?7`, passes the fence `?8` and `?9` and fits the room
/// `?10`.
const SQLITE_ADMITS: &str = "
    NOT EXISTS (SELECT 1 FROM json_each(?8) AS wanted CROSS JOIN records AS mark
                WHERE mark.path = wanted.value AND mark.expires_at >= ?9)
    AND (?10 IS NULL OR ?7 - coalesce((SELECT size FROM records WHERE path = ?2), 0) <= max(0, ?10 - coalesce(
        (SELECT value FROM tallies WHERE sheet = 'sizes' AND name = substr(?2, 1, instr(?2, '/') - 1)), 0)))";
const POSTGRES_ADMITS: &str = "admits_record(?2, ?7, ?8, ?9, ?10)";

fn column(span: &Span) -> &'static str {
    match span.order {
        Order::Path => "path",
        Order::Alias => "alias",
    }
}

fn pair<T: Column>(row: &mut Row) -> Result<(String, T)> {
    Ok((row.take()?, row.take()?))
}

#[async_trait(?Send)]
impl Records for Database<'_> {
    async fn get(&self, paths: &[String], now: Instant) -> Result<Vec<Option<Vec<u8>>>> {
        let mut found = BTreeMap::new();
        for paths in paths.chunks(1000) {
            let wanted = placeholders(2, paths.len());
            let select =
                format!("SELECT path, value FROM records WHERE {IS_LIVE} AND path IN ({wanted})");
            let parameters = [Value::Integer(now)]
                .into_iter()
                .chain(paths.iter().cloned().map(Value::Text));
            found.extend(
                self.all(&select, &parameters.collect::<Vec<_>>(), pair::<Vec<u8>>)
                    .await?,
            );
        }
        Ok(paths.iter().map(|path| found.get(path).cloned()).collect())
    }

    async fn sources(&self, path: &str) -> Result<Vec<Source>> {
        let listed = self
            .first(
                "SELECT sources FROM records WHERE path = ?1",
                params![path],
                Row::take,
            )
            .await?;
        columns::sources(listed.flatten())
    }

    async fn put(&self, record: Record, condition: Condition, now: Instant) -> Result<bool> {
        let (owner, sources, (marks, first_expiry)) = (
            columns::owners_path(&record),
            columns::of_sources(&record),
            columns::of_fence(&record),
        );
        let Record {
            path,
            alias,
            expires_at,
            value,
            size,
            room,
            ..
        } = record;
        let mut parameters = params![
            now,
            path,
            alias,
            expires_at,
            value,
            sources,
            size,
            marks,
            first_expiry,
            room
        ]
        .to_vec();
        let replace = "alias = ?3, expires_at = ?4, value = ?5, sources = ?6, size = ?7";
        let admits = if matches!(self, Self::Sqlite(_)) {
            SQLITE_ADMITS
        } else {
            POSTGRES_ADMITS
        };
        let statement = if let Condition::Equals(expected) = condition {
            parameters.extend_from_slice(params![expected]);
            format!(
                "UPDATE records SET {replace} WHERE path = ?2 AND value = ?11 AND {IS_LIVE} AND {admits} RETURNING 1"
            )
        } else {
            parameters.extend_from_slice(params![owner, (condition == Condition::Always)]);
            format!(
                "INSERT INTO records (path, alias, expires_at, value, sources, size) SELECT ?2, ?3, ?4, ?5, ?6, ?7
                 WHERE (CAST(?11 AS TEXT) IS NULL OR EXISTS (SELECT 1 FROM records WHERE path = ?11)) AND {admits}
                 ON CONFLICT (path) DO UPDATE SET {replace} WHERE CAST(?12 AS BIGINT) = 1 OR NOT {IS_LIVE} RETURNING 1"
            )
        };
        Ok(self.count(&statement, &parameters).await? > 0)
    }

    async fn remove(&self, path: &str) -> Result<bool> {
        Ok(self
            .count(
                "DELETE FROM records WHERE path = ?1 RETURNING 1",
                params![path],
            )
            .await?
            > 0)
    }

    async fn scan(
        &self,
        span: &Span,
        descending: bool,
        limit: u32,
        now: Instant,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let (by, way) = (column(span), if descending { "DESC" } else { "ASC" });
        let select = format!(
            "SELECT path, value FROM records WHERE {IS_LIVE} AND {by} > ?2 AND {by} < ?3 ORDER BY {by} {way} LIMIT ?4"
        );
        self.all(&select, params![now, span.after, span.before, limit], pair)
            .await
    }

    async fn erase_some(&self, span: &Span, limit: u32) -> Result<u32> {
        let by = column(span);
        let delete = format!(
            "DELETE FROM records WHERE path IN (SELECT path FROM records WHERE {by} > ?1 AND {by} < ?2 LIMIT ?3)
             RETURNING 1"
        );
        Ok(self
            .count(&delete, params![span.after, span.before, limit])
            .await? as u32)
    }

    async fn erase_some_dependents(&self, sources: &[Source], limit: u32) -> Result<u32> {
        let delete = format!(
            "DELETE FROM records WHERE path IN (SELECT path FROM dependencies WHERE source IN ({}) LIMIT {limit})
             RETURNING 1",
            placeholders(1, sources.len())
        );
        Ok(self
            .count(
                &delete,
                &Vec::from_iter(sources.iter().cloned().map(Value::Text)),
            )
            .await? as u32)
    }

    async fn mark(
        &self,
        Marks {
            paths,
            value,
            expires_at,
        }: &Marks,
    ) -> Result<()> {
        let rows: Vec<_> = (0..paths.len())
            .map(|at| format!("(?{}, ?1, ?2)", at + 3))
            .collect();
        let insert = format!(
            "INSERT INTO records (path, expires_at, value) VALUES {}
             ON CONFLICT (path) DO UPDATE SET expires_at = ?1, value = ?2 WHERE records.expires_at < ?1",
            rows.join(", ")
        );
        let paths = paths.iter().cloned().map(Value::Text);
        self.run(
            &insert,
            &Vec::from_iter(params![expires_at, value].iter().cloned().chain(paths)),
        )
        .await?;
        match self {
            Self::Sqlite(_) => Ok(()),
            // Each write holds this lock, shared, from its look at the marks to its commit.
            Self::Postgres(_) => {
                self.run(
                    "SELECT 1 FROM pg_advisory_xact_lock(hashtext('whorl marks'))",
                    &[],
                )
                .await
            }
        }
    }

    async fn size(&self, tenant: &str) -> Result<u64> {
        let select = "SELECT value FROM tallies WHERE sheet = 'sizes' AND name = ?1";
        Ok(self
            .first(select, params![tenant], Row::take)
            .await?
            .unwrap_or(0))
    }

    async fn sweep(&self, limit: u32, now: Instant) -> Result<u32> {
        // Postgres checks the outer condition again on a row that was renewed meanwhile.
        let delete = "DELETE FROM records
                      WHERE path IN (SELECT path FROM records WHERE expires_at <= ?1 LIMIT ?2)
                        AND +expires_at <= ?1 RETURNING 1";
        Ok(self.count(delete, params![now, limit]).await? as u32)
    }

    async fn tally(&self, sheet: &str, amounts: &[(String, u64)]) -> Result<Vec<u64>> {
        let rows: Vec<_> = (0..amounts.len())
            .map(|at| format!("(?1, {})", placeholders(2 + 2 * at, 2)))
            .collect();
        let insert = format!(
            "INSERT INTO tallies VALUES {}
             ON CONFLICT (sheet, name) DO UPDATE SET value = tallies.value + excluded.value RETURNING value",
            rows.join(", ")
        );
        let amounts = amounts
            .iter()
            .flat_map(|(name, amount)| params![name, amount].to_vec());
        self.all(
            &insert,
            &params![sheet]
                .iter()
                .cloned()
                .chain(amounts)
                .collect::<Vec<_>>(),
            Row::take,
        )
        .await
    }

    async fn tallies(&self, sheet: &str) -> Result<Vec<(String, u64)>> {
        self.all(
            "SELECT name, value FROM tallies WHERE sheet = ?1",
            params![sheet],
            pair,
        )
        .await
    }
}
