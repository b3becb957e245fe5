//! This component's exports, over the library.

use futures::FutureExt;
use whorl_definitions::wit::{
    Agent, Definition, Ending, Json, Kind, Label, LabelChange, Listing, Order, Prompt, Reference,
    Rendered, RunState, Trial, Version,
};
use whorl_guest::streams::{self, Sink};
use whorl_orchestration::{Author, Owner, Registry, Runs, Schema};
use whorl_types::common::{Caller, Report};
use whorl_types::{Error, Result};
use wit_bindgen::StreamReader;

use crate::bindings::exports::whorl::agents::{registry, resolving, running, stored_runs, trials};
use crate::bindings::{wit_future, wit_stream};
use crate::imports::ports;

pub struct Agents;

async fn registry() -> Result<Registry> {
    ports().await.map(Registry::new)
}

async fn runs() -> Result<Runs> {
    ports().await.map(Runs::new)
}

fn owner(tenant: &Option<String>) -> Owner<'_> {
    tenant.as_deref().map_or(Owner::Operator, Owner::Tenant)
}

fn author(caller: &Option<Caller>) -> Author<'_> {
    caller.as_ref().map_or(Author::Operator, Author::Tenant)
}

impl registry::Guest for Agents {
    async fn save(
        caller: Option<Caller>,
        name: String,
        definition: Definition,
        as_written: Json,
    ) -> Result<Listing> {
        registry()
            .await?
            .save(author(&caller), &name, &definition, as_written)
            .await
    }

    async fn get(tenant: Option<String>, kind: Kind, name: String) -> Result<Listing> {
        registry().await?.get(owner(&tenant), kind, &name).await
    }

    async fn browse(
        tenant: Option<String>,
        kind: Kind,
        after: String,
        limit: u32,
    ) -> Result<Vec<Listing>> {
        registry()
            .await?
            .browse(owner(&tenant), kind, &after, limit)
            .await
    }

    async fn remove(tenant: Option<String>, kind: Kind, name: String) -> Result<()> {
        registry().await?.remove(owner(&tenant), kind, &name).await
    }

    async fn add_version(caller: Option<Caller>, name: String, prompt: Prompt) -> Result<Version> {
        registry()
            .await?
            .add_version(author(&caller), &name, prompt)
            .await
    }

    async fn versions(
        tenant: Option<String>,
        name: String,
        after: u32,
        limit: u32,
    ) -> Result<Vec<Version>> {
        registry()
            .await?
            .versions(owner(&tenant), &name, after, limit)
            .await
    }

    async fn set_label(
        caller: Option<Caller>,
        name: String,
        label: String,
        change: LabelChange,
    ) -> Result<Label> {
        registry()
            .await?
            .set_label(author(&caller), &name, &label, change)
            .await
    }

    async fn roll_back(
        caller: Option<Caller>,
        name: String,
        label: String,
        current: Option<u32>,
    ) -> Result<Label> {
        registry()
            .await?
            .roll_back(author(&caller), &name, &label, current)
            .await
    }

    async fn remove_label(tenant: Option<String>, name: String, label: String) -> Result<()> {
        registry()
            .await?
            .remove_label(owner(&tenant), &name, &label)
            .await
    }
}

impl resolving::Guest for Agents {
    async fn render(tenant: Option<String>, reference: Reference) -> Result<Rendered> {
        registry().await?.render(owner(&tenant), &reference).await
    }

    async fn find_agent(tenant: String, name: String) -> Result<Agent> {
        registry()
            .await?
            .find_agent(Owner::Tenant(&tenant), &name)
            .await
    }
}

impl trials::Guest for Agents {
    async fn note(caller: Caller, trial: Trial) -> Result<()> {
        registry().await?.note_trial(&caller, trial).await
    }

    async fn misfit(schema: Json, value: Json) -> Result<Option<String>> {
        Ok(Schema::asserting_formats("`json_schema`", &schema.value())?.misfit(&value.value()))
    }
}

impl running::Guest for Agents {
    async fn start(
        caller: Caller,
        order: Order,
        stop: Option<StreamReader<u8>>,
    ) -> Result<running::Run> {
        let run = runs().await?.prepare(caller, order).await?;
        let id = run.id().to_owned();
        let (sink, events) = wit_stream::new();
        let (ended, ending) = wit_future::new(cut_off);

        wit_bindgen::spawn(async move {
            let mut sink = Sink::from(sink);
            let send = async move |batch| sink.send(batch).await;
            _ = ended
                .write(run.drive(send, streams::watch(stop).boxed_local()).await)
                .await;
        });
        Ok(running::Run { id, events, ending })
    }
}

/// The ending of a run whose task was dropped. What it had read is unknown, so it is private.
fn cut_off() -> Ending {
    Ending {
        result: Err(Error::Abandoned),
        is_private: true,
        prompt: None,
        report: Report::default(),
    }
}

impl stored_runs::Guest for Agents {
    async fn show(caller: Caller, id: String) -> Result<RunState> {
        runs().await?.show(&caller, &id).await
    }

    async fn remove(caller: Caller, id: String) -> Result<()> {
        runs().await?.remove(&caller, &id).await
    }
}
