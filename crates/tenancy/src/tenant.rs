//! A tenant's record, and the callers that it admits.

use serde::{Deserialize, Serialize};
use whorl_types::Error;
use whorl_types::common::{
    CachePolicy, Caller, Cap, Clearance, Grant, Instant, Period, Revocation, Scope, Today, Unit,
};
use whorl_types::settings::Settings;

use crate::answers::Answers;
use crate::calendar::{self, HeldDay};
use crate::models;
use crate::settings::TenantSettings;

const FORMAT: u32 = 2;

/// Where neither a token nor its tenant caps the end user: a token is public, and is never
/// unlimited.
const USUAL_TOKEN_CAP: Cap = Cap {
    scope: Scope::User,
    period: Period::Day,
    unit: Unit::Tokens,
    limit: 100_000,
};

/// A tenant's record.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Tenant {
    /// Absent in format 1.
    format: Option<u32>,
    /// The operator's name for it.
    pub id: String,
    /// With the id, its identity: a later tenant may have the same id.
    pub created_at: Instant,
    /// What the operator has set.
    pub settings: TenantSettings,
    /// When its settings last changed.
    pub changed_at: Option<Instant>,
    /// The day on which its time zone last changed, if it had spent anything by then.
    pub held_day: Option<HeldDay>,
}

/// What a request's key or token says of it.
pub struct Applicant {
    /// Absent for the admin token.
    pub key_id: Option<String>,
    /// The key's project.
    pub project: Option<String>,
    /// A token's end user.
    pub user: Option<String>,
    /// The scopes of documents that it may read. Absent for every scope.
    pub scopes: Option<Vec<String>>,
    /// When the key or the token expires.
    pub expires_at: Option<Instant>,
    /// A browser token's own caps. Absent for a key.
    pub token_caps: Option<Vec<Cap>>,
    /// The key's `models`.
    pub models: Option<Vec<String>>,
}

impl Applicant {
    /// The admin token, which has every scope and never expires.
    pub const ADMIN: Self = Self {
        key_id: None,
        project: None,
        user: None,
        scopes: None,
        expires_at: None,
        token_caps: None,
        models: None,
    };
}

impl Tenant {
    /// A tenant that is made at `now`.
    pub fn new(id: String, settings: TenantSettings, now: Instant) -> Self {
        Self {
            format: Some(FORMAT),
            id,
            created_at: now,
            settings,
            changed_at: None,
            held_day: None,
        }
    }

    /// Reads a record of any format.
    pub fn decode(stored: &[u8]) -> Result<Self, Error> {
        let mut tenant: Self = whorl_keyspace::decode(stored)?;
        if tenant.format.is_none() {
            // In format 1, a field that `limits` left out was not limited.
            tenant
                .settings
                .limits
                .iter_mut()
                .for_each(|limits| limits.lift_inherited());
            tenant.format = Some(FORMAT);
        }
        Ok(tenant)
    }

    /// Where `now` falls in its calendar.
    pub fn today(&self, now: Instant) -> Result<Today, Error> {
        calendar::today(now, self.settings.time_zone.as_ref(), self.held_day)
    }

    /// The caller of a request that began at `now`. It has no trace yet.
    pub fn caller(
        &self,
        applicant: Applicant,
        operator: &Settings,
        now: Instant,
    ) -> Result<Caller, Error> {
        let Applicant {
            key_id,
            project,
            user,
            scopes,
            expires_at,
            token_caps,
            models,
        } = applicant;
        let caller = Caller {
            tenant: self.id.clone(),
            key_id,
            project,
            user,
            grant: Grant {
                since: now,
                checked_at: now,
                until: expires_at,
                tenant_created_at: self.created_at,
                settings_changed_at: None,
                token_caps,
                key_models: models,
            },
            sources: Vec::new(),
            caps: Vec::new(),
            quotas: Vec::new(),
            token_rates: Vec::new(),
            models: None,
            today: self.today(now)?,
            cache: CachePolicy {
                exact: true,
                semantic: true,
            },
            clearance: Clearance {
                scopes,
                ..Clearance::PLAIN
            },
            guardrails: Vec::new(),
            answers: None,
            prompt: None,
            ceiling: None,
            is_trial: false,
            route: String::new(),
            trace_id: String::new(),
            traceparent: None,
        };
        Ok(self.apply(caller, operator))
    }

    /// A caller that this tenant, or an earlier one with its id, has admitted, under the settings
    /// of `now`.
    pub fn renew(
        &self,
        mut caller: Caller,
        operator: &Settings,
        now: Instant,
    ) -> Result<Caller, Revocation> {
        if caller.grant.tenant_created_at != self.created_at {
            return Err(Revocation::TenantDeleted);
        }
        if caller.grant.until.is_some_and(|end| end <= now) {
            return Err(Revocation::Key);
        }
        // The admin token still acts for a disabled tenant.
        if self.settings.disabled && caller.key_id.is_some() {
            return Err(Revocation::TenantDisabled);
        }
        caller.grant.checked_at = now;
        Ok(self.apply(caller, operator))
    }

    /// A cache that is off for the caller stays off, and a guardrail that it has stays on.
    fn apply(&self, mut caller: Caller, operator: &Settings) -> Caller {
        let settings = &self.settings;
        caller.grant.settings_changed_at = self.changed_at;
        caller.caps = settings.caps(caller.project.as_deref(), operator);
        if let Some(own) = &caller.grant.token_caps {
            tighten(&mut caller.caps, own);
        }

        let lists = [settings.models.as_ref(), caller.grant.key_models.as_ref()];
        caller.models = models::in_both(lists, operator);

        caller.clearance.room = settings.room(operator);
        caller.clearance.shared = settings
            .shared_namespaces
            .iter()
            .map(|(name, owner)| (name.0.clone(), owner.0.clone()))
            .collect();

        caller.answers = settings.answers.as_ref().map(Answers::defaults);
        caller.cache.exact &= settings.cache.exact;
        caller.cache.semantic &= settings.cache.semantic;

        let mut added = settings
            .guardrails
            .as_ref()
            .unwrap_or(&operator.guardrails)
            .clone();
        added.retain(|guardrail| !caller.guardrails.contains(guardrail));
        caller.guardrails.splice(..0, added);
        caller
    }
}

/// Adds a token's own caps to its tenant's. It can lower one, and never raise it.
fn tighten(caps: &mut Vec<Cap>, of_token: &[Cap]) {
    for own in of_token {
        match caps.iter_mut().find(|cap| {
            Cap {
                limit: own.limit,
                ..**cap
            } == *own
        }) {
            Some(cap) => cap.limit = cap.limit.min(own.limit),
            None => caps.push(*own),
        }
    }
    if !caps.iter().any(|cap| cap.scope == Scope::User) {
        caps.push(USUAL_TOKEN_CAP);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_limit_that_format_1_left_out_stays_lifted() {
        let stored = json!({"id": "a", "created_at": 1, "settings": {"limits": {"daily_tokens": 5}}, "held_day": null});
        let upgraded = json!(Tenant::decode(stored.to_string().as_bytes()).unwrap());
        let limits = json!({
            "daily_tokens": 5,
            "monthly_tokens": null,
            "daily_usd": null,
            "monthly_usd": null,
            "requests_per_minute": null,
            "concurrent_requests": null,
        });
        assert_eq!(
            (&upgraded["format"], &upgraded["settings"]["limits"]),
            (&json!(2), &limits)
        );
    }
}
