//! Whose spending in which period a call adds to.

use whorl_types::common::{Amount, Caller, Cap, Origin, Period, Scope, Unit};

/// Who pays for a call, and on which day.
#[derive(Clone, Copy)]
pub struct Payer<'a> {
    pub(crate) tenant: &'a str,
    project: Option<&'a str>,
    pseudonym: Option<&'a str>,
    day: &'a str,
}

impl<'a> Payer<'a> {
    /// The payer of a caller's next call. `pseudonym` stands for its end user.
    pub fn calling(caller: &'a Caller, pseudonym: Option<&'a str>) -> Self {
        Self {
            tenant: &caller.tenant,
            project: caller.project.as_deref(),
            pseudonym,
            day: &caller.today.date,
        }
    }

    /// The payer of a call that has been reserved.
    pub fn of(origin: &'a Origin) -> Self {
        let Origin {
            tenant,
            project,
            pseudonym,
            day,
            ..
        } = origin;
        Self {
            tenant,
            project: project.as_deref(),
            pseudonym: pseudonym.as_deref(),
            day,
        }
    }

    /// The name of an account in every store, and in the trigger `settle`. Absent if the payer has
    /// no project, or no end user.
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

    /// The name of the account that a meter reads. It is empty if the payer has none.
    pub fn account_of(&self, meter: Meter) -> String {
        self.account(meter.scope, meter.period).unwrap_or_default()
    }

    /// The name of a meter's counter.
    pub fn counter(&self, meter: Meter) -> String {
        format!("{}/{}", meter.unit.name(), self.account_of(meter))
    }
}

/// One of the twelve things that a cap can count.
#[derive(Clone, Copy, PartialEq)]
pub struct Meter {
    /// Whose spending.
    pub scope: Scope,
    /// In which stretch of time.
    pub period: Period,
    /// In tokens or in money.
    pub unit: Unit,
}

impl Meter {
    /// What a cap counts.
    pub fn of(cap: &Cap) -> Self {
        Self {
            scope: cap.scope,
            period: cap.period,
            unit: cap.unit,
        }
    }

    /// Its bit in a reservation's `counters`, which is stored.
    pub fn bit(self) -> u32 {
        1 << (self.scope as u32 * 4 + self.period as u32 * 2 + self.unit as u32)
    }

    /// The meters whose bits are set.
    pub fn all_in(bits: u32) -> impl Iterator<Item = Self> {
        let in_both_units = |(scope, period)| {
            [Unit::Tokens, Unit::Usd].map(|unit| Self {
                scope,
                period,
                unit,
            })
        };
        all_accounts()
            .flat_map(in_both_units)
            .filter(move |meter| bits & meter.bit() != 0)
    }
}

/// The six accounts that a call can add to.
pub fn all_accounts() -> impl Iterator<Item = (Scope, Period)> {
    let scopes = [Scope::Tenant, Scope::Project, Scope::User].into_iter();
    scopes.flat_map(|scope| [Period::Day, Period::Month].map(|period| (scope, period)))
}

/// What has been settled in an account.
#[derive(Clone, Copy)]
pub struct Settled {
    /// The sum of its usage rows.
    pub total: Amount,
    /// The part that was spent while there was no cap, and so no counter. It lets a cap that is
    /// set later start from the right figure.
    pub uncounted: Amount,
}

impl Settled {
    /// An account without a row.
    pub const NONE: Self = Self {
        total: Amount::NONE,
        uncounted: Amount::NONE,
    };

    /// The part that a counter should hold.
    pub fn counted(&self, unit: Unit) -> u64 {
        self.total.of(unit).saturating_sub(self.uncounted.of(unit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_bits_never_move() {
        let bit = |scope, period, unit| {
            Meter {
                scope,
                period,
                unit,
            }
            .bit()
        };
        assert_eq!(bit(Scope::Tenant, Period::Day, Unit::Usd), 2);
        assert_eq!(bit(Scope::Project, Period::Month, Unit::Tokens), 4 << 4);
        assert_eq!(bit(Scope::User, Period::Day, Unit::Tokens), 1 << 8);
    }
}
