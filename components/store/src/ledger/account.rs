//! Whose spending in which period a call adds to.

use whorl_types::common::{Amount, Caller, Origin, Period, Scope, Unit};

#[derive(Clone, Copy)]
pub struct Payer<'a> {
    pub tenant: &'a str,
    pub project: Option<&'a str>,
    pub pseudonym: Option<&'a str>,
    pub day: &'a str,
}

/// One of the twelve things that a cap can count.
#[derive(Clone, Copy, PartialEq)]
pub struct Meter {
    pub scope: Scope,
    pub period: Period,
    pub unit: Unit,
}

/// What has been settled in an account.
#[derive(Clone, Copy)]
pub struct Settled {
    pub total: Amount,
    /// The part that was spent while there was no cap, and so no counter.
    pub uncounted: Amount,
}

impl Settled {
    pub const NONE: Self = Self { total: Amount::NONE, uncounted: Amount::NONE };
}

impl Meter {
    /// Its bit in the stored `counters` column.
    pub fn bit(self) -> u32 {
        1 << (self.scope as u32 * 4 + self.period as u32 * 2 + self.unit as u32)
    }

    pub fn all_in(bits: u32) -> impl Iterator<Item = Self> {
        let meters =
            spans().flat_map(|(scope, period)| [Unit::Tokens, Unit::Usd].map(|unit| Self { scope, period, unit }));
        meters.filter(move |meter| bits & meter.bit() != 0)
    }
}

pub fn spans() -> impl Iterator<Item = (Scope, Period)> {
    let scopes = [Scope::Tenant, Scope::Project, Scope::User].into_iter();
    scopes.flat_map(|scope| [Period::Day, Period::Month].map(|period| (scope, period)))
}

impl<'a> Payer<'a> {
    pub fn calling(caller: &'a Caller, pseudonym: Option<&'a str>) -> Self {
        Self { tenant: &caller.tenant, project: caller.project.as_deref(), pseudonym, day: &caller.today.date }
    }

    pub fn of(origin: &'a Origin) -> Self {
        let Origin { tenant, project, pseudonym, day, .. } = origin;
        Self { tenant, project: project.as_deref(), pseudonym: pseudonym.as_deref(), day }
    }

    /// Its name in every store, and in the trigger `settle`. Absent if the payer has no such level.
    pub fn account(&self, scope: Scope, period: Period) -> Option<String> {
        let owner = match scope {
            Scope::Tenant => "tenant".into(),
            Scope::Project => format!("project/{}", self.project?),
            Scope::User => format!("user/{}", self.pseudonym?),
        };
        let period = match period {
            Period::Day => self.day,
            Period::Month => self.day.get(.."YYYY-MM".len())?,
        };
        Some(format!("{}/{owner}/{period}", self.tenant))
    }

    pub fn counter(&self, meter: Meter) -> String {
        format!("{}/{}", meter.unit.name(), self.account(meter.scope, meter.period).unwrap_or_default())
    }
}
