//! What the operator sets for a tenant. It is stored as this JSON, so a field is never renamed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use whorl_types::common::{CachePolicy, Caller, Instant, Scope};
use whorl_types::settings::Settings;
use whorl_types::{Error, Limits};

use crate::calendar::{self, HeldDay, Zone};
use crate::input::Name;
use crate::view;

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct TenantSettings {
    /// Replaces the configuration's `[limits]` as a whole.
    limits: Option<Limits>,
    project_limits: BTreeMap<Name, Limits>,
    /// For each end user alike.
    user_limits: Option<Limits>,
    pub time_zone: Option<Zone>,
    cache: Caching,
    pub disabled: bool,
    /// Whorl's own: neither shown nor set by the operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_day: Option<HeldDay>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
struct Caching {
    exact: bool,
    semantic: bool,
}

impl TenantSettings {
    /// Fails on a field from a later release, which could be a cap that this one would not enforce.
    pub fn from_stored(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json)
            .map_err(|error| Error::Storage(format!("a tenant's settings cannot be read: {error}")))
    }

    pub fn to_stored(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn shown(&self) -> Value {
        view::without(serde_json::to_value(self).unwrap_or_default(), &["held_day"])
    }

    /// Refuses what the operator has sent if a setting could have no effect.
    pub fn check(&self, operator: &Settings) -> Result<(), Error> {
        if self.cache.semantic && operator.embedding_model.is_none() {
            return Err(Error::InvalidRequest(
                "`cache.semantic` needs an `embedding_model` in the configuration".into(),
            ));
        }
        self.held_day.map_or(Ok(()), |_| Err(Error::InvalidRequest("unknown field `held_day`".into())))
    }

    /// A caller with no key, end user or trace yet.
    pub fn caller(
        &self,
        tenant: String,
        project: Option<String>,
        operator: &Settings,
        now: Instant,
    ) -> Result<Caller, Error> {
        let mut caps = self.limits.as_ref().map_or_else(|| operator.caps.clone(), |own| own.caps(Scope::Tenant));
        let of_project = project.clone().and_then(|project| self.project_limits.get(&Name(project)));
        caps.extend(of_project.into_iter().flat_map(|limits| limits.caps(Scope::Project)));
        caps.extend(self.user_limits.iter().flat_map(|limits| limits.caps(Scope::User)));
        Ok(Caller {
            tenant,
            key_id: None,
            project,
            user: None,
            caps,
            today: calendar::today(now, self.time_zone.as_ref(), self.held_day)?,
            cache: CachePolicy { exact: self.cache.exact, semantic: self.cache.semantic },
            trace_id: String::new(),
        })
    }
}
