//! Caps, as the budget applies them.

use crate::Usd;
use crate::common::{
    Amount, Caller, Cap, Counted, Instant, Party, Period, Quota, Report, Scope, Today, Unit,
};

impl Caller {
    /// With its ceiling lowered by what some work has cost.
    #[must_use]
    pub fn after(&self, report: &Report) -> Self {
        Self {
            ceiling: self
                .ceiling
                .map(|most| most.saturating_sub(report.usage.amount().cost)),
            ..self.clone()
        }
    }

    /// The caps that hold this caller.
    pub fn active_caps(&self) -> impl Iterator<Item = &Cap> {
        self.caps.iter().filter(|cap| self.is_in(cap.scope))
    }

    /// The quotas that hold this caller.
    pub fn active_quotas(&self) -> impl Iterator<Item = &Quota> {
        self.quotas.iter().filter(|quota| self.is_in(quota.scope))
    }

    /// Whether any quota counts this caller's requests, or its answers.
    pub fn has_quota_on(&self, counted: Counted) -> bool {
        self.active_quotas().any(|quota| quota.counted == counted)
    }

    fn is_in(&self, scope: Scope) -> bool {
        match scope {
            Scope::Tenant => true,
            Scope::Project => self.project.is_some(),
            Scope::User => self.user.is_some(),
        }
    }
}

impl Amount {
    /// No tokens, and no cost.
    pub const NONE: Self = Self { tokens: 0, cost: 0 };

    /// The sum of two amounts, which saturates.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_add(other.tokens),
            cost: self.cost.saturating_add(other.cost),
        }
    }

    /// The part that a cap in this unit counts.
    pub fn of(self, unit: Unit) -> u64 {
        match unit {
            Unit::Tokens => self.tokens,
            Unit::Usd => self.cost,
        }
    }
}

impl Today {
    /// When its day or its month ends.
    pub fn ends_at(&self, period: Period) -> Instant {
        match period {
            Period::Day => self.day_ends_at,
            Period::Month => self.month_ends_at,
        }
    }
}

impl Scope {
    /// Its name in errors and alerts.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tenant => "tenant",
            Self::Project => "project",
            Self::User => "user",
        }
    }
}

impl Period {
    /// Its name in errors, alerts and `/v1/usage`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Month => "month",
        }
    }
}

impl Party {
    /// Its name in errors.
    pub fn name(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Token => "token",
            Self::Tenant => "tenant",
            Self::Address => "address",
        }
    }
}

impl Counted {
    /// Its name in errors and `/v1/usage`, and in the stored names of counts.
    pub fn name(self) -> &'static str {
        match self {
            Self::Requests => "requests",
            Self::Answers => "answers",
        }
    }
}

impl Unit {
    /// Its name in errors and alerts, and in the stored names of counters.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tokens => "tokens",
            Self::Usd => "usd",
        }
    }

    /// A quantity of this unit, in words.
    pub fn show(self, quantity: u64) -> String {
        match self {
            Self::Tokens => format!("{quantity} tokens"),
            Self::Usd => format!("${}", Usd(quantity)),
        }
    }
}
