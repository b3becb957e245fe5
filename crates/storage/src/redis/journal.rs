//! The journal in Redis, for a fleet without Postgres. A row is its columns as a JSON array.
//!
//! Usage is a list of rows, each after its id. A row of format 1 has none, and its position stands
//! for it. A reservation is a member of one sorted set, after its tenant and id.

use async_trait::async_trait;
use whorl_ledger::account::{self, Meter, Payer, Settled};
use whorl_ledger::journal::{Settlement, Unsettled};
use whorl_ledger::reports::{self, Table};
use whorl_ledger::{Journal, LOST};
use whorl_types::Result;
use whorl_types::billing::{Dimension, Event, Line, Selection};
use whorl_types::common::{Amount, Instant, Reservation, Unit, Usage};

use super::client::Redis;
use crate::columns;
use crate::format::PREFIX;
use crate::row::{Row, Value, json_array, params, unexpected};

const RESERVATIONS: &str = "reservations";
const USAGE: &str = "usage";

/// By day, the position of its first row, from 1.
const FIRST_ROWS: &str = "usage-days";

const PAGE: u32 = 1000;

const RELEASE: &str = "local found = redis.call('ZRANGEBYLEX', KEYS[1], ARGV[1], ARGV[2])
redis.call('ZREMRANGEBYLEX', KEYS[1], ARGV[1], ARGV[2])
return found";

/// A reservation's fifteenth column is its deadline.
const UNSETTLED: &str = "local found = {}
for _, member in ipairs(redis.call('ZRANGEBYLEX', KEYS[1], ARGV[1], ARGV[2])) do
  if #found >= tonumber(ARGV[4]) then break end
  if cjson.decode(member:match('%[.*'))[15] <= tonumber(ARGV[3]) then found[#found + 1] = member end
end
return found";

/// How many rows have ids up to the given one.
const ROWS_UP_TO: &str = "local low, high = 0, redis.call('LLEN', KEYS[1])
while low < high do
  local middle = math.ceil((low + high) / 2)
  local id = tonumber(redis.call('LINDEX', KEYS[1], middle - 1):match('^%d+')) or middle
  if id <= tonumber(ARGV[1]) then low = middle else high = middle - 1 end
end
return low";

/// How long a settlement is remembered: past its own last retry, or for as long as a lost call
/// could come back.
const REMEMBERED_S: i64 = 120;
const LOST_REMEMBERED_S: i64 = 24 * 60 * 60;

const SETTLED: &str = "local sums = {}
for at, account in ipairs(KEYS) do
  sums[at] = redis.call('HMGET', account, 'tokens', 'cost', 'uncounted_tokens', 'uncounted_cost')
  for field = 1, 4 do sums[at][field] = sums[at][field] or '0' end
end
return sums";

const COUNT_ONE: &str =
    "if (tonumber(redis.call('GET', KEYS[1])) or 0) >= tonumber(ARGV[1]) then return 0 end
redis.call('INCR', KEYS[1])
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return 1";

const UNCOUNT_ONE: &str =
    "if (tonumber(redis.call('GET', KEYS[1])) or 0) > 0 then redis.call('DECR', KEYS[1]) end";

const COUNTS: &str = "local counts = {}
for at, name in ipairs(KEYS) do counts[at] = tonumber(redis.call('GET', name)) or 0 end
return counts";

fn encode(values: Vec<Value>) -> String {
    let json = |value| match value {
        Value::Integer(number) => serde_json::Value::from(number),
        Value::Text(text) => text.into(),
        _ => serde_json::Value::Null,
    };
    json_array(values.into_iter().map(json))
}

/// Skips whatever stands before the array.
fn decode(stored: &str) -> Result<Row> {
    let array = stored
        .find('[')
        .and_then(|at| stored.get(at..))
        .unwrap_or_default();
    let value = |json: serde_json::Value| match json {
        serde_json::Value::String(text) => Value::Text(text),
        other => other.as_i64().map_or(Value::Null, Value::Integer),
    };
    let items: Vec<serde_json::Value> = serde_json::from_str(array).map_err(|_| unexpected())?;
    Ok(items.into_iter().map(value).collect::<Vec<_>>().into())
}

fn reservations(reply: Row) -> Result<Vec<Reservation>> {
    reply.repeat(|reply| columns::reservation(&mut decode(&reply.parse::<String>()?)?))
}

/// The range of the sorted set that holds one reservation.
fn place(tenant: &str, id: &str) -> Vec<Value> {
    params![format!("[{tenant}/{id} "), format!("({tenant}/{id}!")].to_vec()
}

fn account_key(account: &str) -> String {
    format!("accounts/{account}")
}

fn quota_key(name: &str) -> String {
    format!("quotas/{name}")
}

#[async_trait(?Send)]
impl Journal for Redis {
    async fn hold(&self, reservation: &Reservation) -> Result<()> {
        let member = format!(
            "{}/{} {}",
            reservation.origin.tenant,
            reservation.id,
            encode(columns::of_reservation(reservation))
        );
        self.call(
            "ZADD",
            params![format!("{PREFIX}{RESERVATIONS}"), 0i64, member],
        )
        .await
        .map(drop)
    }

    async fn settle(
        &self,
        reservation: &Reservation,
        usage: Usage,
        outcome: &str,
    ) -> Result<Settlement> {
        let (origin, used) = (&reservation.origin, usage.amount());
        let mut keys = [
            RESERVATIONS,
            USAGE,
            FIRST_ROWS,
            &format!("settled/{}", reservation.id),
        ]
        .map(String::from)
        .to_vec();
        let is_lost = outcome == LOST;
        let remembered_s = if is_lost {
            LOST_REMEMBERED_S
        } else {
            REMEMBERED_S
        };
        let mut arguments = place(&origin.tenant, &reservation.id);
        arguments.extend_from_slice(params![
            encode(columns::of_event(reservation, usage, outcome)),
            origin.day,
            used.tokens,
            used.cost,
            remembered_s,
            is_lost
        ]);
        for (scope, period) in account::all_accounts() {
            let Some(account) = Payer::of(origin).account(scope, period) else {
                continue;
            };
            let uncounted = |unit| {
                let meter = Meter {
                    scope,
                    period,
                    unit,
                };
                let is_counted = reservation.counters & meter.bit() != 0;
                if is_counted { 0 } else { used.of(unit) }
            };
            keys.push(account_key(&account));
            arguments.extend_from_slice(params![uncounted(Unit::Tokens), uncounted(Unit::Usd)]);
        }
        // Counters in Redis follow the journal, so they need not be told that a row was superseded.
        let was_held = self
            .insist(include_str!("settle.lua"), &keys, &arguments)
            .await?
            .take()?;
        Ok(match was_held {
            Some(true) => Settlement::Held,
            Some(false) => Settlement::Released,
            None => Settlement::Superseded,
        })
    }

    async fn release(&self, tenant: &str, id: &str) -> Result<Option<Reservation>> {
        Ok(reservations(
            self.script(RELEASE, &[RESERVATIONS.into()], &place(tenant, id))
                .await?,
        )?
        .pop())
    }

    async fn unsettled(&self, which: &Unsettled) -> Result<Vec<Reservation>> {
        let (low, high) = match which.tenant {
            Some(tenant) => (
                format!("({tenant}/{}!", which.after),
                format!("({tenant}/{}", which.before),
            ),
            None => ("-".into(), "+".into()),
        };
        let arguments = params![low, high, which.due_by, which.limit];
        reservations(
            self.script(UNSETTLED, &[RESERVATIONS.into()], arguments)
                .await?,
        )
    }

    async fn settled(&self, accounts: &[String]) -> Result<Vec<Settled>> {
        let keys: Vec<_> = accounts
            .iter()
            .map(|account| account_key(account))
            .collect();
        let amount = |row: &mut Row| {
            Ok::<_, whorl_types::Error>(Amount {
                tokens: row.parse()?,
                cost: row.parse()?,
            })
        };
        self.script(SETTLED, &keys, &[]).await?.repeat(|row| {
            Ok(Settled {
                total: amount(row)?,
                uncounted: amount(row)?,
            })
        })
    }

    async fn count_one(&self, name: &str, limit: u64, expires_at: Instant) -> Result<bool> {
        let lifetime_ms = (expires_at - self.system.now()).max(1);
        self.script(COUNT_ONE, &[quota_key(name)], params![limit, lifetime_ms])
            .await?
            .take()
    }

    async fn uncount_one(&self, name: &str) -> Result<()> {
        self.script(UNCOUNT_ONE, &[quota_key(name)], &[])
            .await
            .map(drop)
    }

    async fn counts(&self, names: &[String]) -> Result<Vec<u64>> {
        let keys: Vec<_> = names.iter().map(|name| quota_key(name)).collect();
        self.script(COUNTS, &keys, &[]).await?.repeat(Row::take)
    }

    async fn events(&self, selection: &Selection, after: u64, limit: u32) -> Result<Vec<Event>> {
        let days = self
            .call("HGETALL", params![format!("{PREFIX}{FIRST_ROWS}")])
            .await?;
        let days: Vec<(String, u64)> = days.repeat(|row| Ok((row.parse()?, row.parse()?)))?;
        let first = days
            .into_iter()
            .filter(|(day, _)| reports::selects_day(selection, day))
            .map(|(_, position)| position)
            .min();
        let Some(first) = first else {
            return Ok(Vec::new());
        };
        let known: u64 = self
            .script(ROWS_UP_TO, &[USAGE.into()], params![after])
            .await?
            .take()?;
        let (mut position, mut found) = (known.max(first.saturating_sub(1)), Vec::new());
        while found.len() < limit as usize {
            let last = position.saturating_add(u64::from(PAGE) - 1);
            let page = self
                .call(
                    "LRANGE",
                    params![format!("{PREFIX}{USAGE}"), position, last],
                )
                .await?;
            let events = page.repeat(|reply| {
                let stored: String = reply.parse()?;
                position += 1;
                let id = stored.split_once(' ').and_then(|(id, _)| id.parse().ok());
                columns::event(id.unwrap_or(position), &mut decode(&stored)?)
            })?;
            if events.is_empty() {
                break;
            }
            found.extend(
                events
                    .into_iter()
                    .filter(|event| reports::selects(selection, &event.origin)),
            );
        }
        found.truncate(limit as usize);
        Ok(found)
    }

    async fn lines(
        &self,
        selection: &Selection,
        by: &[Dimension],
        limit: u32,
    ) -> Result<Vec<Line>> {
        let (mut table, mut after) = (Table::new(by, Vec::new()), 0);
        while table.line_count() < limit as usize {
            let events = self.events(selection, after, 10 * PAGE).await?;
            let Some(last) = events.last() else { break };
            after = last.id;
            events.iter().for_each(|event| table.add_call(event));
        }
        Ok(table.into_lines())
    }
}
