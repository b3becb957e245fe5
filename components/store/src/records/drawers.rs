//! The paths of the records that other components keep.

use sha2::{Digest, Sha256};
use whorl_types::common::{Instant, Source};
use whorl_types::sources;

use super::{END, Order, Record, Records, Span};
use crate::Result;
use crate::bindings::exports::whorl::store::records::{Drawer, Entry, Kind, Range};
use crate::fence::{Fence, whole_tenant};

impl Kind {
    /// Whether a tenant keeps these at will, so that they count toward its storage limit.
    fn is_counted(self) -> bool {
        match self {
            Self::Prompts | Self::PromptVersions | Self::Labels | Self::Trials | Self::Agents | Self::Workflows => true,
            Self::Runs | Self::RunSteps | Self::Evals | Self::EvalParts | Self::EvalAnswers => true,
            Self::Tenants | Self::Keys | Self::Origins | Self::Readers => false,
            Self::Traces | Self::TraceTexts | Self::Claims | Self::Replays | Self::Leases => false,
        }
    }

    pub fn may_quote_documents(self) -> bool {
        matches!(self, Self::TraceTexts | Self::Replays | Self::Runs | Self::RunSteps | Self::EvalAnswers)
    }

    /// Whether it decides who is let in, so that no power cut may undo a change to it.
    pub fn grants_access(self) -> bool {
        matches!(self, Self::Tenants | Self::Keys)
    }
}

impl Drawer {
    fn owner(&self) -> &str {
        self.tenant.as_deref().unwrap_or_default()
    }

    fn name(&self) -> &'static str {
        match self.kind {
            Kind::Tenants => "tenants",
            Kind::Keys => "keys",
            Kind::Origins => "origins",
            Kind::Readers => "readers",
            Kind::Traces => "traces",
            Kind::TraceTexts => "trace-texts",
            Kind::Claims => "claims",
            Kind::Replays => "replays",
            Kind::Leases => "leases",
            Kind::Prompts => "prompts",
            Kind::PromptVersions => "prompt-versions",
            Kind::Labels => "labels",
            Kind::Trials => "trials",
            Kind::Agents => "agents",
            Kind::Workflows => "workflows",
            Kind::Runs => "runs",
            Kind::RunSteps => "run-steps",
            Kind::Evals => "evals",
            Kind::EvalParts => "eval-parts",
            Kind::EvalAnswers => "eval-answers",
        }
    }

    /// A key that is looked up comes from a request, and may hold anything.
    pub fn path(&self, key: &str) -> String {
        format!("{}/{}/{}", self.owner(), self.name(), key.escape_default())
    }

    fn alias(&self, subject: &str, key: &str) -> String {
        format!("{}{}/{}", about(self.owner(), subject), self.name(), key.escape_default())
    }

    /// It has no limit on its room yet.
    pub fn record(&self, Entry { key, value, subject, expires_at, writer }: Entry) -> Record {
        let path = self.path(&key);
        let is_counted = self.tenant.is_some() && self.kind.is_counted();
        let mut record = Record {
            alias: subject.as_ref().map(|subject| self.alias(subject, &key)),
            size: if is_counted { (path.len() + value.len()) as u64 } else { 0 },
            path,
            expires_at,
            value,
            ..Record::default()
        };
        if let Some(writer) = writer {
            record.sources = with_owners(self.owner(), writer.sources);
            let fence = Fence::new(writer.since).sources(record.sources.clone());
            record.fence = Some(match (&self.tenant, subject) {
                (Some(tenant), user) => fence.tenant(tenant).user(tenant, user.as_deref()),
                (None, Some(tenant)) => fence.tenant(&tenant),
                (None, None) => fence,
            });
        }
        record
    }

    pub async fn scan(&self, records: &dyn Records, range: &Range, now: Instant) -> Result<Vec<(String, Vec<u8>)>> {
        let place =
            |key: &str| range.subject.as_ref().map_or_else(|| self.path(key), |subject| self.alias(subject, key));
        let span = Span {
            order: if range.subject.is_some() { Order::Alias } else { Order::Path },
            after: place(&range.after),
            before: range.before.as_deref().map_or_else(|| format!("{}{END}", place("")), place),
        };
        let (found, start) = (records.scan(&span, range.descending, range.limit, now).await?, self.path("").len());
        Ok(found.into_iter().map(|(path, value)| (path.get(start..).unwrap_or_default().to_owned(), value)).collect())
    }
}

/// What rests on a shared document also rests on the tenant that shares it.
pub fn with_owners(reader: &str, mut listed: Vec<Source>) -> Vec<Source> {
    let owners = listed.iter().map(|source| sources::tenant_of(source)).filter(|owner| *owner != reader);
    let owners: Vec<_> = owners.map(whole_tenant).collect();
    sources::add(&mut listed, owners);
    listed
}

pub fn tenant_path(tenant: &str) -> String {
    Drawer { tenant: None, kind: Kind::Tenants }.path(tenant)
}

/// What the alias of each of an owner's records about this subject starts with.
pub fn about(owner: &str, subject: &str) -> String {
    format!("{owner}/about/{}/", digest(subject))
}

/// Stands for any text in a path.
pub fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text).get(..16).unwrap_or_default())
}
