//! Limits, as the operator writes them.

use std::num::NonZeroU32;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Usd;
use crate::common::{Cap, Counted, Pace, Period, Quota, Scope, Unit};

/// One limit, as a field that may be left out.
#[derive(Clone, Copy, Debug, Default)]
pub enum Limit<T> {
    /// Left out: the default applies, if there is one.
    #[default]
    Inherited,
    /// `null`: there is no limit, whatever the default.
    Lifted,
    /// The limit is this, whatever the default.
    Set(T),
}

impl<T> Limit<T> {
    /// Whether the field was left out.
    pub fn is_inherited(&self) -> bool {
        matches!(self, Self::Inherited)
    }

    /// The limit that applies where `default` would otherwise.
    pub fn or(self, default: Option<T>) -> Option<T> {
        match self {
            Self::Inherited => default,
            Self::Lifted => None,
            Self::Set(limit) => Some(limit),
        }
    }

    fn lift_if_inherited(&mut self) {
        if self.is_inherited() {
            *self = Self::Lifted;
        }
    }

    fn map<U>(self, convert: impl FnOnce(T) -> U) -> Limit<U> {
        match self {
            Self::Inherited => Limit::Inherited,
            Self::Lifted => Limit::Lifted,
            Self::Set(limit) => Limit::Set(convert(limit)),
        }
    }
}

impl<T: Copy + Serialize> Serialize for Limit<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.or(None).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Limit<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map_or(Self::Lifted, Self::Set))
    }
}

/// Limits on spending, rate and concurrency.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    daily_tokens: Limit<u64>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    monthly_tokens: Limit<u64>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    daily_usd: Limit<Usd>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    monthly_usd: Limit<Usd>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    requests_per_minute: Limit<NonZeroU32>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    concurrent_requests: Limit<NonZeroU32>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    tokens_per_minute: Limit<NonZeroU32>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    daily_requests: Limit<u64>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    monthly_requests: Limit<u64>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    daily_answers: Limit<u64>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    monthly_answers: Limit<u64>,
}

impl Pace {
    /// No limit on rate or concurrency.
    pub const FREE: Self = Self {
        requests_per_minute: None,
        concurrent_requests: None,
        tokens_per_minute: None,
    };
}

impl Limits {
    /// The limits on rate and concurrency that are set here.
    pub fn pace(&self) -> Pace {
        self.pace_over(Pace::FREE)
    }

    /// With each field that is left out taken from `defaults`.
    pub fn pace_over(&self, defaults: Pace) -> Pace {
        Pace {
            requests_per_minute: self
                .requests_per_minute
                .map(NonZeroU32::get)
                .or(defaults.requests_per_minute),
            concurrent_requests: self
                .concurrent_requests
                .map(NonZeroU32::get)
                .or(defaults.concurrent_requests),
            tokens_per_minute: self
                .tokens_per_minute
                .map(NonZeroU32::get)
                .or(defaults.tokens_per_minute),
        }
    }

    /// The caps that are set here, on the spending of this scope.
    pub fn caps(&self, scope: Scope) -> Vec<Cap> {
        self.caps_over(scope, &[])
    }

    /// With each field that is left out taken from `defaults`.
    ///
    /// The month comes first: when both are spent, its reset is the one that matters.
    pub fn caps_over(&self, scope: Scope, defaults: &[Cap]) -> Vec<Cap> {
        let limits = [
            (Period::Month, Unit::Tokens, self.monthly_tokens),
            (Period::Month, Unit::Usd, self.monthly_usd.map(|usd| usd.0)),
            (Period::Day, Unit::Tokens, self.daily_tokens),
            (Period::Day, Unit::Usd, self.daily_usd.map(|usd| usd.0)),
        ];
        let cap = |(period, unit, own): (Period, Unit, Limit<u64>)| {
            let default = defaults
                .iter()
                .find(|cap| (cap.period, cap.unit) == (period, unit));
            Some(Cap {
                scope,
                period,
                unit,
                limit: own.or(default.map(|cap| cap.limit))?,
            })
        };
        limits.into_iter().filter_map(cap).collect()
    }

    /// The quotas of this scope, with each field that is left out taken from `defaults`.
    pub fn quotas_over(&self, scope: Scope, defaults: &[Quota]) -> Vec<Quota> {
        let limits = [
            (Period::Month, Counted::Requests, self.monthly_requests),
            (Period::Month, Counted::Answers, self.monthly_answers),
            (Period::Day, Counted::Requests, self.daily_requests),
            (Period::Day, Counted::Answers, self.daily_answers),
        ];
        let quota = |(period, counted, own): (Period, Counted, Limit<u64>)| {
            let default = defaults
                .iter()
                .find(|it| (it.period, it.counted) == (period, counted));
            let limit = own.or(default.map(|it| it.limit))?;
            Some(Quota {
                scope,
                period,
                counted,
                limit,
            })
        };
        limits.into_iter().filter_map(quota).collect()
    }

    /// Makes each field of format 1 that is left out mean that there is no limit.
    pub fn lift_inherited(&mut self) {
        self.daily_tokens.lift_if_inherited();
        self.monthly_tokens.lift_if_inherited();
        self.daily_usd.lift_if_inherited();
        self.monthly_usd.lift_if_inherited();
        self.requests_per_minute.lift_if_inherited();
        self.concurrent_requests.lift_if_inherited();
    }
}
