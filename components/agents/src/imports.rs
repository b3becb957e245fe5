//! The library's ports, over this component's imports.

use std::sync::OnceLock;

use async_trait::async_trait;
use whorl_guest::streams::Source as Stream;
use whorl_guest::{StopRelay, WASI};
use whorl_guest_models::MODELS;
use whorl_orchestration::ports::{
    Authority, CheckpointKind, CheckpointStore, DefinitionKind, DefinitionStore, Documents,
    Screening, ToolServers,
};
use whorl_orchestration::{Owner, Ports};
use whorl_ports::leases::Leases;
use whorl_ports::models::Stop;
use whorl_types::Result;
use whorl_types::answers::Evidence;
use whorl_types::common::{Caller, Report, Source};
use whorl_types::documents::{Hit, Query, Receipt};
use whorl_types::guardrails::Stage;
use whorl_types::leases::{Lease, LeaseChange};
use whorl_types::questions::{Ending, Question, Review, Reviewed};
use whorl_types::records::{Condition, Entry, Range};
use whorl_types::routing::{Connection, Offer};
use whorl_types::settings::Settings;

use crate::bindings::whorl::gateway::tools;
use crate::bindings::whorl::generate::{answering, verifying};
use crate::bindings::whorl::memory::{notes, retrieval};
use crate::bindings::whorl::moderation::screening;
use crate::bindings::whorl::store::{authority, definitions, runs};
use crate::bindings::whorl::vault::{config, run_sealing};
use crate::bindings::wit_stream;

pub async fn ports() -> Result<Ports> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    Ok(Ports {
        settings: whorl_guest::once(&SETTINGS, config::load()).await?,
        system: WASI,
        models: MODELS,
        definitions: &Imports,
        checkpoints: &Imports,
        leases: &Imports,
        authority: &Imports,
        tools: &Imports,
        screening: &Imports,
        documents: &Imports,
    })
}

struct Imports;

fn tenant(owner: Owner<'_>) -> Option<String> {
    owner.tenant().map(str::to_owned)
}

impl From<DefinitionKind> for definitions::Collection {
    fn from(kind: DefinitionKind) -> Self {
        match kind {
            DefinitionKind::Prompts => Self::Prompts,
            DefinitionKind::PromptVersions => Self::PromptVersions,
            DefinitionKind::Labels => Self::Labels,
            DefinitionKind::Trials => Self::Trials,
            DefinitionKind::Agents => Self::Agents,
            DefinitionKind::Workflows => Self::Workflows,
        }
    }
}

#[async_trait(?Send)]
impl DefinitionStore for Imports {
    async fn get(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        key: &str,
    ) -> Result<Option<Vec<u8>>> {
        definitions::get(tenant(owner), kind.into(), key.into()).await
    }

    async fn scan(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        range: Range,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        definitions::scan(tenant(owner), kind.into(), range).await
    }

    async fn put(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        entry: Entry,
        condition: Condition,
    ) -> Result<bool> {
        definitions::put(tenant(owner), kind.into(), entry, condition).await
    }

    async fn remove(&self, owner: Owner<'_>, kind: DefinitionKind, key: &str) -> Result<bool> {
        definitions::remove(tenant(owner), kind.into(), key.into()).await
    }

    async fn remove_under(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        prefix: &str,
    ) -> Result<()> {
        definitions::remove_under(tenant(owner), kind.into(), prefix.into()).await
    }
}

impl From<CheckpointKind> for runs::Collection {
    fn from(kind: CheckpointKind) -> Self {
        match kind {
            CheckpointKind::Run => Self::Runs,
            CheckpointKind::Step => Self::Steps,
        }
    }
}

#[async_trait(?Send)]
impl CheckpointStore for Imports {
    async fn get(
        &self,
        tenant: &str,
        kind: CheckpointKind,
        key: &str,
    ) -> Result<Option<(Vec<u8>, Vec<Source>)>> {
        runs::get(tenant.into(), kind.into(), key.into()).await
    }

    async fn put(
        &self,
        tenant: &str,
        kind: CheckpointKind,
        entry: Entry,
        condition: Condition,
    ) -> Result<bool> {
        runs::put(tenant.into(), kind.into(), entry, condition).await
    }

    async fn remove(&self, tenant: &str, run: &str, steps_prefix: &str) -> Result<()> {
        runs::remove(tenant.into(), run.into(), steps_prefix.into()).await
    }

    async fn sealing_key(&self, tenant: &str) -> Option<String> {
        run_sealing::run_key(tenant.into()).await
    }
}

#[async_trait(?Send)]
impl Leases for Imports {
    async fn change(&self, lease: Lease, change: LeaseChange) -> Result<bool> {
        runs::change_lease(lease, change).await
    }
}

#[async_trait(?Send)]
impl Authority for Imports {
    async fn renew(&self, caller: Caller) -> Result<Caller> {
        authority::renew(caller).await
    }
}

#[async_trait(?Send)]
impl ToolServers for Imports {
    async fn connect(&self, caller: Caller, server: &str) -> Result<(Connection, Vec<Offer>)> {
        tools::connect(caller, server.into()).await
    }

    async fn call(
        &self,
        caller: Caller,
        connection: Connection,
        tool: &Offer,
        arguments: String,
    ) -> (Connection, Result<String, String>) {
        tools::call(caller, connection, tool.clone(), arguments).await
    }

    async fn disconnect(&self, caller: Caller, connection: Connection) {
        tools::disconnect(caller, connection).await;
    }
}

#[async_trait(?Send)]
impl Screening for Imports {
    async fn pass(&self, caller: Caller, stage: Stage, text: String) -> Result<(String, Report)> {
        let (passed, report) = screening::pass(caller, stage, vec![text]).await?;
        Ok((passed.concat(), report))
    }
}

#[async_trait(?Send)]
impl Documents for Imports {
    async fn search(&self, caller: Caller, query: Query) -> Result<(Vec<Hit>, Report)> {
        retrieval::search(caller, query).await
    }

    async fn keep_note(
        &self,
        caller: Caller,
        namespace: &str,
        id: &str,
        text: String,
    ) -> Result<(Result<Receipt>, Report)> {
        notes::keep(caller, namespace.into(), id.into(), text).await
    }

    async fn answer(
        &self,
        caller: Caller,
        question: Question,
        stop: Stop,
        on_text: &mut dyn FnMut(String),
    ) -> Result<(Vec<Evidence>, Ending)> {
        let (mut relay, signal) = StopRelay::new(stop, wit_stream::new());
        let answering = async {
            let answer = answering::ask(caller, question, signal).await?;
            let mut pieces = Stream::from(answer.pieces);
            while let Some(batch) = pieces.next().await {
                on_text(batch.into_iter().map(|piece| piece.text).collect());
            }
            Ok((answer.evidence, answer.ending.await))
        };
        relay.during(answering).await
    }

    async fn review(&self, caller: Caller, review: Review) -> Result<(Reviewed, Report)> {
        verifying::release(caller, review).await
    }
}
