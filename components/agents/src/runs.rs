//! Starts and resumes runs, and hands back their events.

use futures::channel::mpsc;
use futures::future::{Either, select};
use futures::{StreamExt, join};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use whorl_definitions::agent::Agent;
use whorl_definitions::workflow::Workflow;
use whorl_definitions::{check_name, from_json, from_value, require};
use whorl_guest::streams::{self, Sink};
use whorl_records::{self as records, Drawer, Kind, Lease};
use whorl_types::Error;
use whorl_types::common::{Caller, Report};
use wit_bindgen::StreamReader;

use crate::agent::{self, ClientResult, Keep, Progress};
use crate::bindings::exports::whorl::agents::registry::Kind as Definition;
use crate::bindings::exports::whorl::agents::running::{self, Ending, Order, Run};
use crate::bindings::{wit_future, wit_stream};
use crate::context::{Context, Shared};
use crate::shelf::{Holder, Slot};
use crate::workflow::{self, Job};
use crate::{Agents, Result, registry};

#[derive(Deserialize, Serialize)]
struct Stored<W = Work> {
    holder: Holder,
    /// Tells the records of its steps from those of an earlier run with the same id.
    serial: String,
    work: W,
    /// Why it can never go on.
    failure: Option<String>,
}

#[derive(Deserialize, Serialize)]
enum Work<P = Box<Progress>> {
    Agent(P),
    Workflow { job: Box<Job>, output: Option<Value> },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WorkflowOrder {
    /// A name, or a definition.
    workflow: Value,
    #[serde(default)]
    inputs: Map<String, Value>,
    run_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Resumption {
    #[serde(default)]
    results: Vec<ClientResult>,
}

/// A run with all that it needs to go on.
struct Active {
    id: String,
    caller: Caller,
    stored: Stored,
    slot: Slot,
    /// Absent for the first request of an agent, which nobody else knows of.
    lease: Option<Lease>,
}

impl Active {
    async fn agent(caller: Caller, body: &str) -> Result<Self> {
        let agent: Agent = from_json(body)?;
        agent.check()?;
        let agent = agent::resolve(agent, Some(&caller.tenant)).await?;
        agent.check()?;
        let work = Work::Agent(agent::begin(agent, &caller.tenant).await?.into());
        let id = new_id();
        let (slot, _) = Slot::open::<Value>(&caller.tenant, Kind::Runs, id.clone()).await?;
        Ok(Self { stored: Stored::new(&caller, work), id, caller, slot, lease: None })
    }

    /// With the id of an earlier run, it resumes that.
    async fn workflow(caller: Caller, body: &str) -> Result<Self> {
        let WorkflowOrder { workflow, inputs, run_id } = from_json(body)?;
        let id = run_id.unwrap_or_else(new_id);
        check_name("`run_id`", &id)?;
        let (mut slot, earlier) = Slot::open::<Stored>(&caller.tenant, Kind::Runs, id.clone()).await?;
        let workflow: Workflow = match workflow {
            Value::String(name) => {
                let (stored, _) = registry::find::<Workflow>(Some(&caller.tenant), Definition::Workflow, &name).await?;
                Workflow { name: Some(name), ..stored }
            }
            definition => from_value(definition).map_err(|invalid| invalid.within("`workflow`"))?,
        };
        let inputs = workflow.inputs.fill(&inputs).map_err(|invalid| invalid.within("`inputs`"))?;
        match earlier.map(|it| it.work) {
            Some(Work::Workflow { job, .. }) if job.inputs == inputs && job.workflow.name == workflow.name => {}
            Some(_) => {
                return Err(Error::Conflict("this `run_id` belongs to another workflow, or other inputs".into()));
            }
            None => {
                workflow::check(&workflow, Some(&caller.tenant)).await?;
                let stored =
                    Stored::new(&caller, Work::Workflow { job: Job { workflow, inputs }.into(), output: None });
                slot.save(&caller, &stored.holder, &stored).await?;
            }
        }
        Self::resume(caller, id, Vec::new()).await
    }

    async fn resume(caller: Caller, id: String, results: Vec<ClientResult>) -> Result<Self> {
        let (slot, mut stored, caller) = open(&caller, &id).await?;
        if let Some(why) = &stored.failure {
            return Err(Error::Conflict(format!("this run has failed for good: {why}")));
        }
        stored.holder.guardrails.clone_from(&caller.guardrails);
        match &mut stored.work {
            Work::Agent(progress) => progress.accept(results)?,
            Work::Workflow { .. } => require!(results.is_empty(), "a workflow takes no `results`"),
        }
        let lease = Some(take_lease(&caller, &id).await?);
        Ok(Self { id, caller, stored, slot, lease })
    }

    async fn work(&mut self, shared: &Shared) -> Result<Value> {
        let Self { caller, stored: Stored { holder, serial, work, .. }, slot, .. } = self;
        let context = Context { caller, shared, step: None };
        shared.rest_on(&slot.sources);
        let ended = match work {
            Work::Agent(progress) if progress.answer.is_some() => Ok(()),
            Work::Agent(progress) => agent::run(context, progress, &mut Keeper { slot, holder, serial }).await,
            Work::Workflow { output: Some(_), .. } => Ok(()),
            Work::Workflow { job, output } => job.run(context, serial, holder).await.map(|value| *output = Some(value)),
        };
        self.stored.failure = ended.as_ref().err().filter(|error| !error.is_retryable()).map(Error::to_string);
        let can_go_on = ended.is_err() && self.stored.failure.is_none();
        // A stored run needs its end and its sources. Any other needs storing only to be resumed.
        let saved = if self.slot.is_stored() || can_go_on {
            self.slot.save(&context.writer(), &self.stored.holder, &self.stored).await
        } else {
            Ok(())
        };
        ended.and(saved)?;
        self.stored.show(&self.caller.tenant).await
    }
}

struct Keeper<'a> {
    slot: &'a mut Slot,
    holder: &'a Holder,
    serial: &'a str,
}

/// An agent's run is stored from the moment at which it first waits for its client, or fails in a way that may pass.
impl Keep for Keeper<'_> {
    async fn keep(&mut self, context: Context<'_>, progress: &Progress) -> Result<()> {
        if !self.slot.is_stored() && !progress.is_waiting() {
            return Ok(());
        }
        let (holder, serial) = (self.holder.clone(), self.serial.to_owned());
        let stored = Stored { holder, serial, work: Work::Agent(progress), failure: None };
        self.slot.save(&context.writer(), self.holder, &stored).await
    }
}

impl Stored {
    fn new(caller: &Caller, work: Work) -> Self {
        Self { holder: Holder::of(caller), serial: new_id(), work, failure: None }
    }

    async fn show(&self, tenant: &str) -> Result<Value> {
        let mut shown = match &self.work {
            Work::Agent(progress) => progress.show(),
            Work::Workflow { job, output } => json!({
                "status": output.as_ref().map_or("unfinished", |_| "completed"),
                "workflow": job.workflow.name,
                "output": output,
                "steps": job.show_steps(tenant, &self.serial).await?,
            }),
        };
        if let (Some(fields), Some(why)) = (shown.as_object_mut(), &self.failure) {
            fields.extend([("status".into(), json!("failed")), ("failure".into(), json!(why))]);
        }
        Ok(shown)
    }
}

fn new_id() -> String {
    format!("run_{}", hex::encode(whorl_guest::random_bytes(16)))
}

async fn take_lease(caller: &Caller, id: &str) -> Result<Lease> {
    Lease::take(&caller.tenant, format!("run/{id}")).await
}

async fn open(caller: &Caller, id: &str) -> Result<(Slot, Stored, Caller)> {
    let (slot, stored) = Slot::open::<Stored>(&caller.tenant, Kind::Runs, id.to_owned()).await?;
    let admitted = stored.and_then(|stored| Some((stored.holder.admit(caller)?, stored)));
    let (caller, stored) = admitted.ok_or_else(|| Error::NotFound("there is no stored run with this id".into()))?;
    Ok((slot, stored, caller))
}

/// The work is never dropped. When the client leaves, it is told to stop, and settles what it has begun.
async fn drive(mut active: Active, mut sink: Sink<u8>, stop: Option<StreamReader<u8>>) -> Ending {
    let (sender, events) = mpsc::unbounded();
    let (shared, lease) = (Shared::new(sender), active.lease.take());
    let work = async {
        let result = match lease {
            Some(lease) => lease.around(active.work(&shared)).await,
            None => active.work(&shared).await,
        };
        shared.events.close_channel();
        result
    };
    let deliver = async {
        let (mut batches, mut stopped) = (events.ready_chunks(256), streams::watch(stop));
        loop {
            match select(batches.next(), &mut stopped).await {
                Either::Left((None, _)) => break,
                Either::Left((Some(batch), _)) if sink.send(batch.concat().into_bytes()).await => {}
                _ => shared.stop(),
            }
        }
    };
    let (result, ()) = join!(work, deliver);
    drop(sink);
    let prompt = if let Work::Agent(progress) = active.stored.work { progress.prompt } else { None };
    Ending {
        result: result.map(|it| it.to_string()),
        is_private: shared.is_private.get(),
        prompt,
        report: shared.report.take(),
    }
}

impl running::Guest for Agents {
    async fn start(caller: Caller, order: Order, stop: Option<StreamReader<u8>>) -> Result<Run> {
        let active = match order {
            Order::Agent(body) => Active::agent(caller, &body).await?,
            Order::Workflow(body) => Active::workflow(caller, &body).await?,
            Order::Resume((id, body)) => Active::resume(caller, id, from_json::<Resumption>(&body)?.results).await?,
        };
        let (id, (sink, events)) = (active.id.clone(), wit_stream::new());
        let cut_off =
            || Ending { result: Err(Error::Abandoned), is_private: true, prompt: None, report: Report::default() };
        let (ended, ending) = wit_future::new(cut_off);
        wit_bindgen::spawn(async move { _ = ended.write(drive(active, sink.into(), stop).await).await });
        Ok(Run { id, events, ending })
    }

    async fn show(caller: Caller, id: String) -> Result<String> {
        Ok(open(&caller, &id).await?.1.show(&caller.tenant).await?.to_string())
    }

    async fn remove(caller: Caller, id: String) -> Result<()> {
        let (_, Stored { serial, .. }, _) = open(&caller, &id).await?;
        let remove = async {
            records::remove_under(Drawer::of(&caller.tenant, Kind::RunSteps), format!("{serial}/")).await?;
            records::remove(Drawer::of(&caller.tenant, Kind::Runs), id.clone()).await.map(drop)
        };
        take_lease(&caller, &id).await?.around(remove).await
    }
}
