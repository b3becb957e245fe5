//! What the operator sets for a tenant.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use whorl_guardrails::Guardrail;
use whorl_types::common::{Cap, Pace, Quota, Room, Scope};
use whorl_types::settings::Settings;
use whorl_types::{Limit, Limits};

use crate::answers::Answers;
use crate::calendar::Zone;
use crate::name::Name;
use crate::origin::Origin;

/// A tenant's settings, as they are stored and as the admin routes show them.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct TenantSettings {
    /// Each field replaces that of the configuration's `[limits]`.
    pub(crate) limits: Option<Limits>,
    project_limits: BTreeMap<Name, Limits>,
    /// For each end user alike.
    user_limits: Option<Limits>,
    /// The only models that it may name. Absent for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<String>>,
    /// The operator's own notes, such as a customer's number or plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Map<String, Value>>,
    /// Where its days and months turn. Absent for UTC.
    pub time_zone: Option<Zone>,
    /// Replaces the configuration's as a whole.
    pub guardrails: Option<Vec<Guardrail>>,
    /// How its answers are written and checked, unless a request says otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<Answers>,
    /// Which of its replies may be served again.
    pub cache: Caching,
    /// What its traces hold, and for how long.
    pub traces: Tracing,
    /// Replaces the configuration's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response_retention_days: Option<u32>,
    /// Replaces the configuration's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation_retention_days: Option<u32>,
    /// The sites whose pages may call for it.
    pub allowed_origins: Vec<Origin>,
    /// Each field replaces the configuration's limit.
    storage: Option<Storage>,
    /// Namespaces of others that it may read, each with the tenant that owns it.
    pub shared_namespaces: BTreeMap<Name, Name>,
    /// Its keys and tokens are refused. The admin token still acts for it.
    pub disabled: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Caching {
    pub exact: bool,
    pub semantic: bool,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Tracing {
    pub text: bool,
    pub retention_days: Option<u32>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
struct Storage {
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    max_bytes: Limit<u64>,
    #[serde(skip_serializing_if = "Limit::is_inherited")]
    max_documents: Limit<u64>,
}

impl TenantSettings {
    /// Whether it limits the pace of a project or an end user, which nothing enforces.
    pub fn paces_projects_or_users(&self) -> bool {
        self.project_limits
            .values()
            .chain(&self.user_limits)
            .any(|limits| limits.pace() != Pace::FREE)
    }

    pub(crate) fn caps(&self, project: Option<&str>, operator: &Settings) -> Vec<Cap> {
        let mut caps = self
            .limits
            .clone()
            .unwrap_or_default()
            .caps_over(Scope::Tenant, &operator.caps);
        let of_project =
            project.and_then(|project| self.project_limits.get(&Name(project.to_owned())));
        caps.extend(
            of_project
                .into_iter()
                .flat_map(|limits| limits.caps(Scope::Project)),
        );
        caps.extend(
            self.user_limits
                .iter()
                .flat_map(|limits| limits.caps(Scope::User)),
        );
        caps
    }

    /// The quotas on a key of this project, or of none.
    pub fn quotas(&self, project: Option<&str>, operator: &Settings) -> Vec<Quota> {
        let mut quotas = match &self.limits {
            Some(own) => own.quotas_over(Scope::Tenant, &operator.quotas),
            None => operator.quotas.clone(),
        };
        let of_project =
            project.and_then(|project| self.project_limits.get(&Name(project.to_owned())));
        for (scope, limits) in [
            (Scope::Project, of_project),
            (Scope::User, self.user_limits.as_ref()),
        ] {
            quotas.extend(limits.into_iter().flat_map(|it| it.quotas_over(scope, &[])));
        }
        quotas
    }

    /// How long its traces are kept.
    pub(crate) fn trace_retention_days(&self, operator: &Settings) -> u32 {
        self.traces
            .retention_days
            .unwrap_or(operator.trace_retention_days)
    }

    /// Its limits on rate and concurrency.
    pub fn pace(&self, operator: &Settings) -> Pace {
        self.limits
            .as_ref()
            .map_or(operator.pace, |own| own.pace_over(operator.pace))
    }

    pub(crate) fn room(&self, operator: &Settings) -> Room {
        let (own, usual) = (self.storage.unwrap_or_default(), operator.memory.room);
        Room {
            bytes: own.max_bytes.or(usual.bytes),
            documents: own.max_documents.or(usual.documents),
        }
    }

    /// Whether a page of this origin may call for it.
    pub fn allows(&self, origin: &str) -> bool {
        self.allowed_origins
            .iter()
            .any(|allowed| allowed.covers(origin))
    }
}
