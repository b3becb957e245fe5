//! Who pays for a call on which day, and the counters and sums that belong to them.

use whorl_types::common::{Amount, Caller, Instant, Period, Scope, Unit};

use crate::Result;
use crate::sql::{Row, Sql, params};

pub struct Payer {
    pub tenant: String,
    pub project: Option<String>,
    pub pseudonym: Option<String>,
    pub day: String,
}

/// One of the twelve things that a cap can count.
#[derive(Clone, Copy, PartialEq)]
pub struct Meter {
    pub scope: Scope,
    pub period: Period,
    pub unit: Unit,
}

/// What has been settled in a period.
pub struct Settled {
    pub total: Amount,
    /// The part that was spent while there was no cap, and so no counter.
    pub uncounted: Amount,
}

impl Meter {
    /// Its bit in the stored `counters` column.
    pub fn bit(self) -> u32 {
        1 << (self.scope as u32 * 4 + self.period as u32 * 2 + self.unit as u32)
    }

    pub fn all_in(bits: u32) -> impl Iterator<Item = Self> {
        let scopes = [Scope::Tenant, Scope::Project, Scope::User].into_iter();
        let spans = scopes.flat_map(|scope| [Period::Day, Period::Month].map(|period| (scope, period)));
        let meters =
            spans.flat_map(|(scope, period)| [Unit::Tokens, Unit::Usd].map(|unit| Self { scope, period, unit }));
        meters.filter(move |meter| bits & meter.bit() != 0)
    }
}

impl Payer {
    pub fn of(caller: &Caller, pseudonym: Option<String>) -> Self {
        Self {
            tenant: caller.tenant.clone(),
            project: caller.project.clone(),
            pseudonym,
            day: caller.today.date.clone(),
        }
    }

    /// `v1` is the version of the stored format. No name in it holds a slash.
    pub fn counter(&self, meter: Meter) -> String {
        format!(
            "whorl/v1/{}/{}/{}/{}",
            meter.unit.name(),
            self.tenant,
            self.account(meter.scope),
            self.label(meter.period)
        )
    }

    pub fn settled(&self, sql: &dyn Sql, scope: Scope, period: Period) -> Result<Settled> {
        let select = format!(
            "SELECT sum(tokens), sum(cost), sum(uncounted_{0}_tokens), sum(uncounted_{0}_cost)
             FROM usage_days WHERE tenant = ?1 AND account = ?2 AND day BETWEEN ?3 AND ?3 || '~'",
            period.name()
        );
        sql.one(&select, params![self.tenant, self.account(scope), self.label(period)], |row| {
            Ok(Settled { total: sums(row)?, uncounted: sums(row)? })
        })
    }

    /// The reservations whose deadline is no later than `due_by`.
    pub fn reserved(&self, sql: &dyn Sql, scope: Scope, period: Period, due_by: Instant) -> Result<Amount> {
        sql.one(
            "SELECT sum(tokens), sum(cost) FROM reservations
             WHERE tenant = ?1 AND ?2 IN ('tenant', 'project/' || project, 'user/' || pseudonym)
               AND day BETWEEN ?3 AND ?3 || '~' AND deadline <= ?4",
            params![self.tenant, self.account(scope), self.label(period), due_by],
            sums,
        )
    }

    fn account(&self, scope: Scope) -> String {
        match scope {
            Scope::Tenant => "tenant".into(),
            Scope::Project => format!("project/{}", self.project.as_deref().unwrap_or_default()),
            Scope::User => format!("user/{}", self.pseudonym.as_deref().unwrap_or_default()),
        }
    }

    /// What every day of the period starts with.
    fn label(&self, period: Period) -> &str {
        match period {
            Period::Day => &self.day,
            Period::Month => self.day.get(.."YYYY-MM".len()).unwrap_or_default(),
        }
    }
}

fn sums(row: &mut Row) -> Result<Amount> {
    Ok(Amount { tokens: row.take::<Option<_>>()?.unwrap_or(0), cost: row.take::<Option<_>>()?.unwrap_or(0) })
}
