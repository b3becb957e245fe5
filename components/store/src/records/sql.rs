//! Records in SQLite or Postgres.

use std::collections::BTreeMap;

use async_trait::async_trait;
use whorl_types::common::Instant;

use super::{Condition, Order, Record, Records, Span};
use crate::Result;
use crate::database::Database;
use crate::sql::{Row, Value, params, placeholders};

/// `?1` is the time.
const IS_LIVE: &str = "coalesce(records.expires_at > ?1, TRUE)";

fn column(span: &Span) -> &'static str {
    match span.order {
        Order::Path => "path",
        Order::Alias => "alias",
    }
}

fn pair<T: crate::sql::Column>(row: &mut Row) -> Result<(String, T)> {
    Ok((row.take()?, row.take()?))
}

#[async_trait(?Send)]
impl Records for Database<'_> {
    async fn get(&self, paths: &[String], now: Instant) -> Result<Vec<Option<Vec<u8>>>> {
        let mut found = BTreeMap::new();
        for paths in paths.chunks(1000) {
            let wanted = placeholders(2, paths.len());
            let select = format!("SELECT path, value FROM records WHERE {IS_LIVE} AND path IN ({wanted})");
            let parameters = [Value::Integer(now)].into_iter().chain(paths.iter().cloned().map(Value::Text));
            found.extend(self.all(&select, &parameters.collect::<Vec<_>>(), pair::<Vec<u8>>).await?);
        }
        Ok(paths.iter().map(|path| found.get(path).cloned()).collect())
    }

    async fn put(&self, record: Record, condition: Condition, now: Instant) -> Result<bool> {
        let owner = record.owners_path();
        let mut parameters = params![now, record.path, record.alias, record.expires_at, record.value].to_vec();
        let replace = "alias = ?3, expires_at = ?4, value = ?5";
        let statement = if let Condition::Equals(expected) = condition {
            parameters.extend_from_slice(params![expected]);
            format!("UPDATE records SET {replace} WHERE path = ?2 AND value = ?6 AND {IS_LIVE} RETURNING 1")
        } else {
            parameters.extend_from_slice(params![owner, (condition == Condition::Always)]);
            format!(
                "INSERT INTO records SELECT ?2, ?3, ?4, ?5
                 WHERE CAST(?6 AS TEXT) IS NULL OR EXISTS (SELECT 1 FROM records WHERE path = ?6)
                 ON CONFLICT (path) DO UPDATE SET {replace} WHERE CAST(?7 AS BIGINT) = 1 OR NOT {IS_LIVE} RETURNING 1"
            )
        };
        Ok(self.count(&statement, &parameters).await? > 0)
    }

    async fn remove(&self, path: &str) -> Result<bool> {
        Ok(self.count("DELETE FROM records WHERE path = ?1 RETURNING 1", params![path]).await? > 0)
    }

    async fn scan(&self, span: &Span, descending: bool, limit: u32, now: Instant) -> Result<Vec<(String, Vec<u8>)>> {
        let (by, way) = (column(span), if descending { "DESC" } else { "ASC" });
        let select = format!(
            "SELECT path, value FROM records WHERE {IS_LIVE} AND {by} > ?2 AND {by} < ?3 ORDER BY {by} {way} LIMIT ?4"
        );
        self.all(&select, params![now, span.after, span.before, limit], pair).await
    }

    async fn erase_some(&self, span: &Span, limit: u32) -> Result<u32> {
        let by = column(span);
        let delete = format!(
            "DELETE FROM records WHERE path IN (SELECT path FROM records WHERE {by} > ?1 AND {by} < ?2 LIMIT ?3)
             RETURNING 1"
        );
        Ok(self.count(&delete, params![span.after, span.before, limit]).await? as u32)
    }

    async fn sweep(&self, limit: u32, now: Instant) -> Result<u32> {
        // Postgres checks the outer condition again on a row that was renewed meanwhile.
        let delete = "DELETE FROM records
                      WHERE path IN (SELECT path FROM records WHERE expires_at <= ?1 LIMIT ?2)
                        AND +expires_at <= ?1 RETURNING 1";
        Ok(self.count(delete, params![now, limit]).await? as u32)
    }

    async fn tally(&self, sheet: &str, amounts: &[(String, u64)]) -> Result<Vec<u64>> {
        let rows: Vec<_> = (0..amounts.len()).map(|at| format!("(?1, {})", placeholders(2 + 2 * at, 2))).collect();
        let insert = format!(
            "INSERT INTO tallies VALUES {}
             ON CONFLICT (sheet, name) DO UPDATE SET value = tallies.value + excluded.value RETURNING value",
            rows.join(", ")
        );
        let amounts = amounts.iter().flat_map(|(name, amount)| params![name, amount].to_vec());
        self.all(&insert, &params![sheet].iter().cloned().chain(amounts).collect::<Vec<_>>(), Row::take).await
    }

    async fn tallies(&self, sheet: &str) -> Result<Vec<(String, u64)>> {
        self.all("SELECT name, value FROM tallies WHERE sheet = ?1", params![sheet], pair).await
    }
}
