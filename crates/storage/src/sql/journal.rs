//! The journal in SQLite or Postgres. The trigger `settle` keeps the accounts.

use std::collections::BTreeMap;

use async_trait::async_trait;
use whorl_ledger::account::Settled;
use whorl_ledger::journal::{Settlement, Unsettled};
use whorl_ledger::{Journal, LOST};
use whorl_types::Result;
use whorl_types::billing::{Dimension, Event, Line, Selection};
use whorl_types::common::{Amount, Instant, Reservation, Usage};

use super::database::Database;
use crate::columns::{self, EVENT, RESERVATION, amount};
use crate::row::{Row, Value, params, placeholders, unexpected};

/// Ids follow the clock in microseconds, so a database that is restored never gives one out again.
const SQLITE_NEXT_ID: &str = "max((SELECT coalesce(max(id), 0) + 1 FROM usage), CAST(unixepoch('subsec') * 1000 AS INTEGER) * 1000)";

const SUMS: [&str; 8] = [
    "1",
    "estimated",
    "CASE WHEN cost IS NULL THEN 1 ELSE 0 END",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "coalesce(cost, 0)",
];

#[async_trait(?Send)]
impl Journal for Database<'_> {
    async fn hold(&self, reservation: &Reservation) -> Result<()> {
        let values = columns::of_reservation(reservation);
        let row = placeholders(1, values.len());
        let insert = format!("INSERT INTO reservations ({RESERVATION}) VALUES ({row})");
        self.run(&insert, &values).await
    }

    async fn settle(
        &self,
        reservation: &Reservation,
        usage: Usage,
        outcome: &str,
    ) -> Result<Settlement> {
        let mut values = columns::of_event(reservation, usage, outcome);
        values.extend_from_slice(params![reservation.id]);
        let attempt = values.len();
        // On Postgres the lock keeps a release from coming between this look and the trigger.
        let (id, lock) = match self {
            Self::Sqlite(_) => (SQLITE_NEXT_ID, ""),
            Self::Postgres(_) => ("next_usage_id()", "FOR UPDATE"),
        };
        let open = format!("SELECT id FROM reservations WHERE tenant = ?1 AND id = ?{attempt}");
        let is_due = match outcome {
            LOST => format!("EXISTS ({open} {lock})"),
            _ => format!("NOT EXISTS (SELECT 1 FROM usage WHERE attempt = ?{attempt})"),
        };
        let insert = format!(
            "INSERT INTO usage ({EVENT}, attempt, reservation, id) SELECT {}, ({open}), {id}
             WHERE {is_due} RETURNING outcome, reservation",
            placeholders(1, attempt)
        );
        let settlement = |row: &mut Row| {
            Ok(
                match (row.take::<String>()?, row.take::<Option<String>>()?) {
                    (written, _) if written != outcome => Settlement::Superseded,
                    (_, Some(_)) => Settlement::Held,
                    (_, None) => Settlement::Released,
                },
            )
        };
        if let Some(written) = self.first(&insert, &values, settlement).await? {
            return Ok(written);
        }
        let earlier = "SELECT outcome, reservation FROM usage WHERE attempt = ?1";
        match self
            .first(earlier, params![reservation.id], settlement)
            .await?
        {
            Some(earlier) => Ok(earlier),
            None if outcome == LOST => Ok(Settlement::Superseded),
            None => Err(unexpected()),
        }
    }

    async fn release(&self, tenant: &str, id: &str) -> Result<Option<Reservation>> {
        let delete = format!(
            "DELETE FROM reservations WHERE tenant = ?1 AND id = ?2 RETURNING {RESERVATION}"
        );
        self.first(&delete, params![tenant, id], columns::reservation)
            .await
    }

    async fn unsettled(&self, which: &Unsettled) -> Result<Vec<Reservation>> {
        let select = format!(
            "SELECT {RESERVATION} FROM reservations WHERE tenant {} ?1 AND id > ?2 AND id < ?5 AND deadline <= ?4
             ORDER BY tenant, id LIMIT ?3",
            if which.tenant.is_some() { "=" } else { "<>" }
        );
        let parameters = params![
            which.tenant.unwrap_or_default(),
            which.after,
            which.limit,
            which.due_by,
            which.before
        ];
        self.all(&select, parameters, columns::reservation).await
    }

    async fn settled(&self, accounts: &[String]) -> Result<Vec<Settled>> {
        let select = format!(
            "SELECT name, tokens, cost, uncounted_tokens, uncounted_cost FROM accounts WHERE name IN ({})",
            placeholders(1, accounts.len())
        );
        let names: Vec<_> = accounts.iter().cloned().map(Value::Text).collect();
        let read = |row: &mut Row| {
            Ok((
                row.take::<String>()?,
                Settled {
                    total: amount(row)?,
                    uncounted: amount(row)?,
                },
            ))
        };
        let found = BTreeMap::from_iter(self.all(&select, &names, read).await?);
        Ok(accounts
            .iter()
            .map(|name| found.get(name).copied().unwrap_or(Settled::NONE))
            .collect())
    }

    async fn count_one(&self, name: &str, limit: u64, expires_at: Instant) -> Result<bool> {
        let count = "INSERT INTO quotas VALUES (?1, 1, ?3) ON CONFLICT (name) DO UPDATE
                     SET used = quotas.used + 1 WHERE quotas.used < ?2 RETURNING 1";
        Ok(self.count(count, params![name, limit, expires_at]).await? > 0)
    }

    async fn uncount_one(&self, name: &str) -> Result<()> {
        let uncount = "UPDATE quotas SET used = used - 1 WHERE name = ?1 AND used > 0";
        self.run(uncount, params![name]).await
    }

    async fn counts(&self, names: &[String]) -> Result<Vec<u64>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let select = format!(
            "SELECT name, used FROM quotas WHERE name IN ({})",
            placeholders(1, names.len())
        );
        let parameters: Vec<_> = names.iter().cloned().map(Value::Text).collect();
        let read = |row: &mut Row| Ok((row.take::<String>()?, row.take()?));
        let found = BTreeMap::from_iter(self.all(&select, &parameters, read).await?);
        Ok(names
            .iter()
            .map(|name| found.get(name).copied().unwrap_or(0))
            .collect())
    }

    async fn events(&self, selection: &Selection, after: u64, limit: u32) -> Result<Vec<Event>> {
        let horizon = match self {
            Self::Sqlite(_) => None,
            Self::Postgres(_) => self.first("SELECT usage_horizon()", &[], Row::take).await?,
        };
        // The `||` keeps the index on `day` out of it, through which each page would sort the whole
        // selection.
        let select = format!(
            "SELECT id, {EVENT} FROM usage
             WHERE tenant = coalesce(?1, tenant) AND day || '' BETWEEN ?2 AND ?3 AND id > ?4 AND id < ?5
             ORDER BY id LIMIT ?6"
        );
        let Selection {
            tenant,
            first_day,
            last_day,
        } = selection;
        let parameters = params![
            tenant,
            first_day,
            last_day,
            after,
            horizon.unwrap_or(i64::MAX),
            limit
        ];
        self.all(&select, parameters, |row| columns::event(row.take()?, row))
            .await
    }

    async fn lines(
        &self,
        selection: &Selection,
        by: &[Dimension],
        limit: u32,
    ) -> Result<Vec<Line>> {
        let column = |dimension: &Dimension| match dimension {
            Dimension::Tenant => "tenant",
            Dimension::Day => "day",
            Dimension::Month => "substr(day, 1, 7)",
            Dimension::Model => "model",
            Dimension::Project => "project",
            Dimension::User => "pseudonym",
            Dimension::Prompt => "prompt",
            Dimension::Key => "key_id",
            Dimension::Route => "route",
            Dimension::Provider => "provider",
            Dimension::Eval => "CASE is_eval WHEN 0 THEN 'false' ELSE 'true' END",
        };
        let labels = by.iter().map(column).collect::<Vec<_>>().join(", ");
        let sums = SUMS
            .map(|term| format!("CAST(sum({term}) AS BIGINT)"))
            .join(", ");
        let select = format!(
            "SELECT {labels}, count(DISTINCT trace_id), {sums} FROM usage
             WHERE tenant = coalesce(?1, tenant) AND day BETWEEN ?2 AND ?3
             GROUP BY {labels} LIMIT ?4"
        );
        let line = |row: &mut Row| {
            Ok(Line {
                labels: by.iter().map(|_| row.take()).collect::<Result<_>>()?,
                requests: row.take()?,
                calls: row.take()?,
                estimated_calls: row.take()?,
                unpriced_calls: row.take()?,
                tokens: columns::tokens(row)?,
                cost: row.take()?,
                unsettled: Amount::NONE,
            })
        };
        let parameters = params![
            selection.tenant,
            selection.first_day,
            selection.last_day,
            limit
        ];
        self.all_sorted_on_disk(&select, parameters, line).await
    }
}
