//! The runner's ports, over this component's imports.

use std::sync::OnceLock;

use async_trait::async_trait;
use whorl_definitions::wit::{Agent, Ending, Json, Order, Reference, Rendered, Trial};
use whorl_evals::runner::ports::{
    Agents, Answer, Authority, Documents, Ports, RecordKind, RunStore,
};
use whorl_guest::WASI;
use whorl_guest::streams::Source;
use whorl_guest_models::MODELS;
use whorl_ports::leases::Leases;
use whorl_types::Result;
use whorl_types::common::{Caller, Report};
use whorl_types::documents::{Hit, Query};
use whorl_types::leases::{Lease, LeaseChange};
use whorl_types::questions::Question;
use whorl_types::records::{Entry, Range};
use whorl_types::settings::Settings;

use crate::bindings::whorl::agents::{resolving, running, trials};
use crate::bindings::whorl::generate::answering;
use crate::bindings::whorl::memory::retrieval;
use crate::bindings::whorl::store::{authority, eval_runs};
use crate::bindings::whorl::vault::config;
use crate::bindings::wit_stream;

pub async fn ports() -> Result<Ports> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    Ok(Ports {
        settings: whorl_guest::once(&SETTINGS, config::load()).await?,
        system: WASI,
        models: MODELS,
        runs: &Imports,
        leases: &Imports,
        authority: &Imports,
        documents: &Imports,
        agents: &Imports,
    })
}

struct Imports;

impl From<RecordKind> for eval_runs::Collection {
    fn from(kind: RecordKind) -> Self {
        match kind {
            RecordKind::Report => Self::Reports,
            RecordKind::Part => Self::Parts,
            RecordKind::Answer => Self::Answers,
        }
    }
}

#[async_trait(?Send)]
impl RunStore for Imports {
    async fn get(
        &self,
        tenant: &str,
        kind: RecordKind,
        keys: Vec<String>,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        eval_runs::get(tenant.into(), kind.into(), keys).await
    }

    async fn scan(
        &self,
        tenant: &str,
        kind: RecordKind,
        range: Range,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        eval_runs::scan(tenant.into(), kind.into(), range).await
    }

    async fn put(&self, tenant: &str, kind: RecordKind, entry: Entry) -> Result<()> {
        eval_runs::put(tenant.into(), kind.into(), entry).await
    }

    async fn remove(&self, tenant: &str, run: &str) -> Result<()> {
        eval_runs::remove(tenant.into(), run.into()).await
    }
}

#[async_trait(?Send)]
impl Leases for Imports {
    async fn change(&self, lease: Lease, change: LeaseChange) -> Result<bool> {
        eval_runs::change_lease(lease, change).await
    }
}

#[async_trait(?Send)]
impl Authority for Imports {
    async fn renew(&self, caller: Caller) -> Result<Caller> {
        authority::renew(caller).await
    }
}

#[async_trait(?Send)]
impl Documents for Imports {
    async fn search(&self, caller: Caller, query: Query) -> Result<(Vec<Hit>, Report)> {
        retrieval::search(caller, query).await
    }

    async fn answer(&self, caller: Caller, question: Question) -> Result<Answer> {
        // A case is run to its end even if the client leaves, since its result is stored.
        let (_held_open, stop) = wit_stream::new();
        let answer = answering::ask(caller, question, stop).await?;
        let pieces = Source::from(answer.pieces).collect().await;
        let text = pieces.into_iter().map(|piece| piece.text).collect();
        Ok(Answer {
            text,
            evidence: answer.evidence,
            ending: answer.ending.await,
        })
    }
}

#[async_trait(?Send)]
impl Agents for Imports {
    async fn render(&self, tenant: &str, reference: Reference) -> Result<Rendered> {
        resolving::render(Some(tenant.into()), reference).await
    }

    async fn find_agent(&self, tenant: &str, name: &str) -> Result<Agent> {
        resolving::find_agent(tenant.into(), name.into()).await
    }

    async fn run(&self, caller: Caller, order: Order) -> Result<Ending> {
        let run = running::start(caller, order, None).await?;
        // A run whose events nobody reads takes its client for gone.
        let mut events = Source::from(run.events);
        while events.next().await.is_some() {}
        Ok(run.ending.await)
    }

    async fn note_trial(&self, caller: Caller, trial: Trial) -> Result<()> {
        trials::note(caller, trial).await
    }

    async fn misfit(&self, schema: Json, value: Json) -> Result<Option<String>> {
        trials::misfit(schema, value).await
    }
}
