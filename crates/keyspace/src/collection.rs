//! The records of one kind and one owner, and the paths that they lie at.

use async_trait::async_trait;
use sha2::{Digest, Sha256};
use whorl_types::common::{Instant, Source};
use whorl_types::records::{Condition, Entry, Range};
use whorl_types::{Result, sources};

use crate::fence::{Fence, whole_tenant};
use crate::record::{END, Order, Record, Span};
use crate::records::Records;

/// What a collection holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Each tenant's settings.
    Tenants,
    /// The hash and the rights of each key.
    Keys,
    /// The tenants that have listed each origin.
    Origins,
    /// The tenants that have read each tenant's namespaces.
    Readers,
    /// What the admin has changed.
    Audit,
    /// What each request has done.
    Traces,
    /// The same, for requests that only read or needed no model. They are found by id alone.
    UnlistedTraces,
    /// When each cap has last refused a call.
    CapRefusals,
    /// The sealed turns of conversations on the Responses API.
    Responses,
    /// One entry for each conversation of `/v1/generate`.
    Conversations,
    /// The question of each of their turns.
    TurnQuestions,
    /// The answer of each of their turns.
    TurnAnswers,
    /// What each question meant, and how it was answered.
    Asked,
    /// A copy of those that were not answered well.
    Missed,
    /// What was asked and answered, for tenants that keep it.
    TraceTexts,
    /// The request that has each `Idempotency-Key`.
    IdempotencyLocks,
    /// The sealed reply for each `Idempotency-Key`.
    Replays,
    /// The request that is at work on each run.
    Leases,
    /// The names of prompts.
    Prompts,
    /// The immutable versions of prompts.
    PromptVersions,
    /// The version that each label of a prompt points to.
    Labels,
    /// What evals have shown of versions of prompts.
    Trials,
    /// Definitions of agents.
    Agents,
    /// Definitions of workflows.
    Workflows,
    /// Runs of agents and workflows.
    Runs,
    /// The finished steps of those runs.
    RunSteps,
    /// Runs of suites.
    Evals,
    /// The plans and the graded attempts of those runs.
    EvalParts,
    /// What the target answered in each attempt.
    EvalAnswers,
}

/// The records of one kind and one owner.
#[derive(Clone)]
pub struct Collection {
    /// The owner. Absent for the operator.
    pub tenant: Option<String>,
    /// What it holds.
    pub kind: Kind,
}

/// Collections, with the rules that hold for all of them: fences, storage limits and expiry.
#[async_trait(?Send)]
pub trait Collections {
    /// One result for each key.
    async fn get(&self, collection: &Collection, keys: &[String]) -> Result<Vec<Option<Vec<u8>>>>;

    /// What a record was last written to rest on.
    async fn sources(&self, collection: &Collection, key: &str) -> Result<Vec<Source>>;

    /// False if the condition fails, or the owner does not exist. Fails with `revoked` or `full`
    /// as the entry's writer says.
    async fn put(
        &self,
        collection: &Collection,
        entry: Entry,
        condition: Condition,
    ) -> Result<bool>;

    /// False if there was no such key.
    async fn remove(&self, collection: &Collection, key: &str) -> Result<bool>;

    /// Removes every key that starts with `prefix` and is longer.
    async fn remove_under(&self, collection: &Collection, prefix: &str) -> Result<()>;

    /// Keys with their values.
    async fn scan(&self, collection: &Collection, range: &Range) -> Result<Vec<(String, Vec<u8>)>>;

    /// The value of one key.
    async fn one(&self, collection: &Collection, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self
            .get(collection, &[key.to_owned()])
            .await?
            .pop()
            .flatten())
    }
}

impl Kind {
    /// Whether a tenant keeps these at will, so that they count toward its storage limit.
    fn is_counted(self) -> bool {
        match self {
            Self::Prompts
            | Self::PromptVersions
            | Self::Labels
            | Self::Trials
            | Self::Agents
            | Self::Workflows => true,
            Self::Runs | Self::RunSteps | Self::Evals | Self::EvalParts | Self::EvalAnswers => true,
            Self::Conversations | Self::TurnQuestions | Self::TurnAnswers => true,
            Self::Tenants | Self::Keys | Self::Origins | Self::Readers | Self::Audit => false,
            Self::Traces
            | Self::UnlistedTraces
            | Self::CapRefusals
            | Self::Asked
            | Self::Missed
            | Self::Responses
            | Self::TraceTexts
            | Self::IdempotencyLocks
            | Self::Replays
            | Self::Leases => false,
        }
    }

    /// Whether these may repeat what a document says, and so must not outlive it.
    pub fn may_quote_documents(self) -> bool {
        matches!(
            self,
            Self::TraceTexts
                | Self::Replays
                | Self::Responses
                | Self::TurnAnswers
                | Self::Runs
                | Self::RunSteps
                | Self::EvalAnswers
        )
    }

    /// Whether it decides who is let in, so that no power cut may undo a change to it.
    pub fn grants_access(self) -> bool {
        matches!(self, Self::Tenants | Self::Keys)
    }
}

impl Collection {
    /// One of a tenant's.
    pub fn of(tenant: &str, kind: Kind) -> Self {
        Self {
            tenant: Some(tenant.to_owned()),
            kind,
        }
    }

    /// One of the operator's.
    pub const fn operators(kind: Kind) -> Self {
        Self { tenant: None, kind }
    }

    fn owner(&self) -> &str {
        self.tenant.as_deref().unwrap_or_default()
    }

    fn name(&self) -> &'static str {
        match self.kind {
            Kind::Tenants => "tenants",
            Kind::Keys => "keys",
            Kind::Origins => "origins",
            Kind::Readers => "readers",
            Kind::Audit => "audit",
            Kind::Traces => "traces",
            Kind::UnlistedTraces => "unlisted-traces",
            Kind::CapRefusals => "cap-refusals",
            Kind::Responses => "responses",
            Kind::Conversations => "conversations",
            Kind::TurnQuestions => "turn-questions",
            Kind::TurnAnswers => "turn-answers",
            Kind::Asked => "asked",
            Kind::Missed => "missed",
            Kind::TraceTexts => "trace-texts",
            Kind::IdempotencyLocks => "claims",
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

    /// The path of a key. It is escaped, since one that is looked up comes from a request.
    pub fn path(&self, key: &str) -> String {
        format!("{}/{}/{}", self.owner(), self.name(), key.escape_default())
    }

    fn alias(&self, subject: &str, key: &str) -> String {
        format!(
            "{}{}/{}",
            about(self.owner(), subject),
            self.name(),
            key.escape_default()
        )
    }

    /// The record that stores an entry. It has no limit on its room yet.
    pub fn record(
        &self,
        Entry {
            key,
            value,
            subject,
            expires_at,
            writer,
        }: Entry,
    ) -> Record {
        let path = self.path(&key);
        let is_counted = self.tenant.is_some() && self.kind.is_counted();
        let mut record = Record {
            alias: subject.as_ref().map(|subject| self.alias(subject, &key)),
            size: if is_counted {
                (path.len() + value.len()) as u64
            } else {
                0
            },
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

    /// The keys in a range, with their values.
    pub async fn scan(
        &self,
        records: &dyn Records,
        range: &Range,
        now: Instant,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let place = |key: &str| {
            range
                .subject
                .as_ref()
                .map_or_else(|| self.path(key), |subject| self.alias(subject, key))
        };
        let span = Span {
            order: if range.subject.is_some() {
                Order::Alias
            } else {
                Order::Path
            },
            after: place(&range.after),
            before: range
                .before
                .as_deref()
                .map_or_else(|| format!("{}{END}", place("")), place),
        };
        let (found, start) = (
            records
                .scan(&span, range.descending, range.limit, now)
                .await?,
            self.path("").len(),
        );
        Ok(found
            .into_iter()
            .map(|(path, value)| (path.get(start..).unwrap_or_default().to_owned(), value))
            .collect())
    }
}

/// Adds the owners of shared documents to a reader's sources, since deleting a tenant erases its
/// documents.
pub fn with_owners(reader: &str, mut listed: Vec<Source>) -> Vec<Source> {
    let owners = listed
        .iter()
        .map(|source| sources::tenant_of(source))
        .filter(|owner| *owner != reader);
    let owners: Vec<_> = owners.map(whole_tenant).collect();
    sources::add(&mut listed, owners);
    listed
}

/// Where a tenant's own record lies.
pub fn tenant_path(tenant: &str) -> String {
    Collection::operators(Kind::Tenants).path(tenant)
}

/// What the alias of each of an owner's records about this subject starts with.
pub fn about(owner: &str, subject: &str) -> String {
    format!("{owner}/about/{}/", digest(subject))
}

/// A short hash, by which any text can be part of a path.
pub fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text).get(..16).unwrap_or_default())
}
