//! Limits on rate and concurrency, and the headers that tell of them.

use std::net::{IpAddr, Ipv6Addr};

use whorl_types::common::Pace;
use whorl_types::settings::Settings;

use super::auth::Access;
use crate::accounts::key;
use crate::bindings::whorl::store::gates::{self, Gate, Passage, Refusal, Ticket};
use crate::error::{ApiError, Result};
use crate::reply::Headers;
use crate::request::Request;
use crate::view;
use whorl_records::LEASE_MS;

const MINUTE_US: u64 = 60_000_000;

#[derive(Default)]
pub struct Admitted {
    /// Absent where nothing limits concurrency.
    pub ticket: Option<Ticket>,
    pub headers: Headers,
}

pub async fn admit(access: &Access, request: &Request) -> Result<Admitted> {
    let tenant = &access.caller.tenant;
    let parties = [
        access.key.as_ref().map(|key| ("key", key.id.clone(), key.limits.pace())),
        access.token.as_ref().map(|token| ("token", key::hash(&token.user), token.limits.pace())),
        // The admin token neither uses up a tenant's limits nor is held by them.
        access.key.as_ref().map(|_| ("tenant", String::new(), access.settings.pace(access.operator))),
    ];
    let limited = parties.into_iter().flatten().filter(|(.., pace)| *pace != Pace::FREE);
    let (scopes, gates): (Vec<_>, Vec<_>) =
        limited.map(|(scope, id, pace)| (scope, Gate { name: format!("{tenant}/{scope}/{id}"), pace })).unzip();
    if gates.is_empty() {
        return Ok(Admitted::default());
    }
    match gates::enter(gates.clone(), LEASE_MS).await? {
        Passage::Admitted((ticket, backlogs)) => {
            let bucket =
                |(gate, backlog_us): (&Gate, u64)| Some(Bucket { rate: gate.pace.requests_per_minute?, backlog_us });
            let emptiest = gates.iter().zip(backlogs).filter_map(bucket).min_by_key(Bucket::remaining);
            let headers = emptiest.map(|bucket| bucket.headers(request)).unwrap_or_default();
            Ok(Admitted { ticket: Some(ticket).filter(|ticket| !ticket.gates.is_empty()), headers })
        }
        Passage::Refused(Refusal { gate, wait_ms }) => {
            let (scope, Gate { pace, .. }) = scopes.iter().zip(&gates).nth(gate as usize).ok_or_else(no_such_gate)?;
            Err(match wait_ms.zip(pace.requests_per_minute) {
                Some((wait_ms, rate)) => {
                    let headers = Bucket::empty(rate, wait_ms).headers(request);
                    let refused = refusal(scope, "requests_per_minute", rate, wait_ms);
                    headers.into_iter().fold(refused, |refused, (name, value)| refused.header(&name, value))
                }
                None => refusal(scope, "concurrent_requests", pace.concurrent_requests.unwrap_or(0), 1000),
            })
        }
    }
}

/// Fails once the request's address has failed too often.
pub async fn count_failure(request: &Request, operator: &Settings) -> Result<()> {
    // One subscriber has a whole /64.
    let network = request.address().map(|address| match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).to_string(),
        address => address.to_string(),
    });
    let rate = operator.failed_auth_per_minute;
    let pace = Pace { requests_per_minute: Some(rate), ..Pace::FREE };
    match gates::enter(vec![Gate { name: format!("/address/{}", network.unwrap_or_default()), pace }], 0).await? {
        Passage::Admitted(_) => Ok(()),
        Passage::Refused(Refusal { wait_ms, .. }) => {
            Err(refusal("address", "failed_auth_per_minute", rate, wait_ms.unwrap_or(0)))
        }
    }
}

fn refusal(scope: &str, limit: &str, most: u32, wait_ms: u64) -> ApiError {
    ApiError::new(429, "RATE_LIMIT_EXCEEDED", format!("this {scope} has reached its limit: `{limit}` is {most}"))
        .detail("scope", scope)
        .detail("limit", limit)
        .header("retry-after", wait_ms.div_ceil(1000).max(1))
}

fn no_such_gate() -> whorl_types::Error {
    whorl_types::Error::Storage("a limit that was not asked for has refused the request".into())
}

struct Bucket {
    rate: u32,
    /// The time until it is full.
    backlog_us: u64,
}

impl Bucket {
    /// One that has its next token after `wait_ms`.
    fn empty(rate: u32, wait_ms: u64) -> Self {
        Self { rate, backlog_us: MINUTE_US - MINUTE_US / u64::from(rate.max(1)) + wait_ms.max(1) * 1000 }
    }

    fn remaining(&self) -> u64 {
        MINUTE_US.saturating_sub(self.backlog_us) * u64::from(self.rate) / MINUTE_US
    }

    /// In the form of the vendor whose route it is.
    fn headers(&self, request: &Request) -> Headers {
        let (full_in_ms, is_anthropic) = (self.backlog_us.div_ceil(1000), request.speaks_anthropic());
        let reset = if is_anthropic {
            view::time(request.clock.started_at.saturating_add_unsigned(full_in_ms))
        } else {
            format!("{}s", full_in_ms as f64 / 1000.0)
        };
        let name = |what| {
            if is_anthropic {
                format!("anthropic-ratelimit-requests-{what}")
            } else {
                format!("x-ratelimit-{what}-requests")
            }
        };
        vec![
            (name("limit"), self.rate.to_string()),
            (name("remaining"), self.remaining().to_string()),
            (name("reset"), reset),
        ]
    }
}
