//! Starts, resumes, shows and removes runs.

use futures::channel::mpsc;
use futures::future::{Either, select};
use futures::{FutureExt, StreamExt, join};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use whorl_definitions::agent::Agent;
use whorl_definitions::event::Event;
use whorl_definitions::json::Json;
use whorl_definitions::order::{ClientResult, Order, Resumption, WorkflowOrder};
use whorl_definitions::registry::Kind;
use whorl_definitions::state::{Ending, RunState, RunStatus, WorkState, WorkflowState};
use whorl_definitions::workflow::{Workflow, WorkflowChoice};
use whorl_definitions::{check_name, require};
use whorl_ports::leases::HeldLease;
use whorl_ports::models::Stop;
use whorl_types::common::Caller;
use whorl_types::{Error, Result};

use crate::agent::{self, Progress, SaveProgress};
use crate::checkpoint::{Checkpoint, RunAccess};
use crate::context::{Context, Shared};
use crate::owner::Owner;
use crate::ports::{CheckpointKind, Ports};
use crate::workflow::{self, Job};
use crate::{catalog, preflight};

/// The most events that are handed over at once.
const BATCH: usize = 256;

/// A run's own checkpoint. `P` lets an agent's progress be written from a borrow.
#[derive(Deserialize, Serialize)]
struct StoredRun<P = Box<Progress>> {
    #[serde(rename = "holder")]
    access: RunAccess,
    /// Tells the checkpoints of its steps from those of an earlier run with the same id.
    serial: String,
    work: Work<P>,
    /// Why it can never go on.
    failure: Option<String>,
}

#[derive(Deserialize, Serialize)]
enum Work<P = Box<Progress>> {
    Agent(P),
    Workflow {
        job: Box<Job>,
        output: Option<Value>,
    },
}

impl StoredRun {
    fn new(ports: &Ports, caller: &Caller, work: Work) -> Self {
        Self {
            access: RunAccess::new(caller, ports.system.now()),
            serial: new_id(ports),
            work,
            failure: None,
        }
    }

    async fn show(&self, ports: &Ports, tenant: &str) -> Result<RunState> {
        let status = match &self.work {
            _ if self.failure.is_some() => RunStatus::Failed,
            Work::Agent(progress) => progress.status(),
            Work::Workflow {
                output: Some(_), ..
            } => RunStatus::Completed,
            Work::Workflow { output: None, .. } => RunStatus::Unfinished,
        };
        let work = match &self.work {
            Work::Agent(progress) => WorkState::Agent(progress.show()),
            Work::Workflow { job, output } => WorkState::Workflow(WorkflowState {
                workflow: job.workflow.name.clone(),
                output: output.as_ref().map(Json::from),
                steps: job.show_steps(ports, tenant, &self.serial).await?,
            }),
        };
        Ok(RunState {
            status,
            work,
            failure: self.failure.clone(),
        })
    }
}

fn new_id(ports: &Ports) -> String {
    format!("run_{}", hex::encode(ports.system.random_bytes(16)))
}

/// The runs of agents and workflows.
pub struct Runs(Ports);

impl Runs {
    /// The runs that these ports reach.
    pub fn new(ports: Ports) -> Self {
        Self(ports)
    }

    /// Checks an order, and finds or makes its run. An error means that nothing has been called.
    pub async fn prepare(&self, caller: Caller, order: Order) -> Result<ReadyRun> {
        match order {
            Order::Agent(agent) => self.prepare_agent(caller, agent).await,
            Order::Workflow(order) => self.prepare_workflow(caller, order).await,
            Order::Resume(Resumption { run_id, results }) => {
                self.resume(&caller, run_id, results).await
            }
        }
    }

    /// Where a stored run stands.
    pub async fn show(&self, caller: &Caller, id: &str) -> Result<RunState> {
        self.open(caller, id.to_owned())
            .await?
            .stored
            .show(&self.0, &caller.tenant)
            .await
    }

    /// Deletes a stored run with its steps, unless a request is at work on it.
    pub async fn remove(&self, caller: &Caller, id: &str) -> Result<()> {
        let steps = workflow::steps_prefix(&self.open(caller, id.to_owned()).await?.stored.serial);
        let lease = self.take_lease(caller, id).await?;
        lease
            .around(self.0.checkpoints.remove(&caller.tenant, id, &steps))
            .await
    }

    async fn prepare_agent(&self, caller: Caller, agent: Agent) -> Result<ReadyRun> {
        let ports = &self.0;
        agent.check()?;
        let agent = preflight::resolve(ports, Owner::Tenant(&caller.tenant), agent).await?;
        agent.check()?;
        let progress = agent::begin(ports, &caller.tenant, agent).await?;

        let id = new_id(ports);
        let checkpoint = self.checkpoint(&caller, &id).await?;
        let stored = StoredRun::new(ports, &caller, Work::Agent(progress.into()));
        // Nobody else knows this id yet, so it needs no lease.
        Ok(ReadyRun {
            ports: *ports,
            id,
            caller,
            stored,
            checkpoint,
            lease: None,
        })
    }

    /// With the id of an earlier run of the same job, it resumes that.
    async fn prepare_workflow(&self, caller: Caller, order: WorkflowOrder) -> Result<ReadyRun> {
        let (ports, asker) = (&self.0, Owner::Tenant(&caller.tenant));
        let id = order.run_id.unwrap_or_else(|| new_id(ports));
        check_name("`run_id`", &id)?;
        let mut checkpoint = self.checkpoint(&caller, &id).await?;
        let earlier = checkpoint.value::<StoredRun>()?;

        let workflow = match order.workflow {
            WorkflowChoice::Inline(workflow) => workflow,
            WorkflowChoice::Stored(name) => {
                let (stored, _) = catalog::find(ports, asker, Kind::Workflow, &name).await?;
                Workflow {
                    name: Some(name),
                    ..stored
                }
            }
        };
        let inputs = workflow
            .inputs
            .fill(&order.inputs)
            .map_err(|it| it.within("`inputs`"))?;

        match earlier.map(|run| run.work) {
            Some(Work::Workflow { job, .. })
                if job.inputs == inputs && job.workflow.name == workflow.name => {}
            Some(_) => {
                let why = "this `run_id` belongs to another workflow, or other inputs";
                return Err(Error::Conflict(why.into()));
            }
            None => {
                preflight::check_workflow(ports, asker, &workflow).await?;
                let work = Work::Workflow {
                    job: Job { workflow, inputs }.into(),
                    output: None,
                };
                let stored = StoredRun::new(ports, &caller, work);
                checkpoint.save(&caller, &stored.access, &stored).await?;
            }
        }
        self.resume(&caller, id, Vec::new()).await
    }

    async fn resume(
        &self,
        caller: &Caller,
        id: String,
        results: Vec<ClientResult>,
    ) -> Result<ReadyRun> {
        let mut run = self.open(caller, id).await?;
        if let Some(why) = &run.stored.failure {
            return Err(Error::Conflict(format!(
                "this run has failed for good: {why}"
            )));
        }

        run.stored
            .access
            .guardrails
            .clone_from(&run.caller.guardrails);
        match &mut run.stored.work {
            Work::Agent(progress) => progress.accept(results)?,
            Work::Workflow { .. } => require!(results.is_empty(), "a workflow takes no `results`"),
        }
        run.lease = Some(self.take_lease(caller, &run.id).await?);
        Ok(run)
    }

    /// A stored run, without its lease. One that the caller may not see is as absent as any other.
    async fn open(&self, caller: &Caller, id: String) -> Result<ReadyRun> {
        let absent = || Error::NotFound("there is no stored run with this id".into());
        let checkpoint = self.checkpoint(caller, &id).await?;
        let stored: StoredRun = checkpoint.value()?.ok_or_else(absent)?;
        let caller = stored.access.admit(caller).ok_or_else(absent)?;
        Ok(ReadyRun {
            ports: self.0,
            id,
            caller,
            stored,
            checkpoint,
            lease: None,
        })
    }

    async fn checkpoint(&self, caller: &Caller, id: &str) -> Result<Checkpoint> {
        Checkpoint::open(&self.0, &caller.tenant, CheckpointKind::Run, id.to_owned()).await
    }

    async fn take_lease(&self, caller: &Caller, id: &str) -> Result<HeldLease> {
        HeldLease::take(self.0.system, self.0.leases, &caller.tenant, id).await
    }
}

/// A run with all that it needs to go on.
#[must_use = "it may hold a lease, which blocks other requests until it lapses"]
pub struct ReadyRun {
    ports: Ports,
    id: String,
    caller: Caller,
    stored: StoredRun,
    checkpoint: Checkpoint,
    lease: Option<HeldLease>,
}

impl ReadyRun {
    /// What the run can be resumed by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Works until the run ends, fails or waits for its client, and hands its events to `send`.
    ///
    /// The client has left once `stop` resolves or `send` returns false. The work is not dropped
    /// then: it begins nothing new, and settles what it has begun.
    pub async fn drive(
        mut self,
        mut send: impl AsyncFnMut(Vec<Event>) -> bool,
        stop: Stop,
    ) -> Ending {
        let (sender, events) = mpsc::unbounded();
        let shared = Shared::new(sender);

        let work = async {
            let result = match self.lease.take() {
                Some(lease) => lease.around(self.work(&shared)).await,
                None => self.work(&shared).await,
            };
            shared.end_events();
            result
        };
        let deliver = async {
            let (mut batches, mut stop) = (events.ready_chunks(BATCH), stop.fuse());
            loop {
                let is_listening = match select(batches.next(), &mut stop).await {
                    Either::Left((Some(batch), _)) => send(batch).await,
                    Either::Left((None, _)) => break,
                    Either::Right(_) => false,
                };
                if !is_listening {
                    shared.stop();
                }
            }
        };
        let (result, ()) = join!(work, deliver);

        let prompt = match self.stored.work {
            Work::Agent(progress) => progress.prompt,
            Work::Workflow { .. } => None,
        };
        Ending {
            result,
            is_private: shared.is_private(),
            prompt,
            report: shared.into_report(),
        }
    }

    async fn work(&mut self, shared: &Shared) -> Result<RunState> {
        let Self {
            ports,
            caller,
            stored,
            checkpoint,
            ..
        } = self;
        let context = Context {
            ports,
            caller,
            shared,
            workflow_step: None,
        };
        shared.rest_on(&checkpoint.sources);

        let StoredRun {
            access,
            serial,
            work,
            ..
        } = stored;
        let result = match work {
            Work::Agent(progress) if progress.answer.is_some() => Ok(()),
            Work::Agent(progress) => {
                agent::run(
                    context,
                    progress,
                    &mut AgentCheckpoint {
                        checkpoint,
                        access,
                        serial,
                    },
                )
                .await
            }
            Work::Workflow {
                output: Some(_), ..
            } => Ok(()),
            Work::Workflow { job, output } => job
                .run(context, serial, access)
                .await
                .map(|value| *output = Some(value)),
        };

        let can_be_resumed = result.as_ref().is_err_and(Error::is_retryable);
        stored.failure = match &result {
            // What one key may not do, another may.
            Err(Error::Forbidden(_)) => None,
            Err(error) if !can_be_resumed => Some(error.to_string()),
            _ => None,
        };
        // A stored run needs its end and its sources. Any other needs storing only to be resumed.
        let saved = if checkpoint.is_stored() || can_be_resumed {
            checkpoint
                .save(&context.writer(), &stored.access, stored)
                .await
        } else {
            Ok(())
        };

        result.and(saved)?;
        stored.show(ports, &caller.tenant).await
    }
}

/// Stores an agent that is no step of a workflow, from the moment at which it first waits for its
/// client or has been resumed.
struct AgentCheckpoint<'a> {
    checkpoint: &'a mut Checkpoint,
    access: &'a RunAccess,
    serial: &'a str,
}

impl SaveProgress for AgentCheckpoint<'_> {
    async fn save(&mut self, context: Context<'_>, progress: &Progress) -> Result<()> {
        if !self.checkpoint.is_stored() && !progress.waits_for_client() {
            return Ok(());
        }
        let stored = StoredRun {
            access: self.access.clone(),
            serial: self.serial.to_owned(),
            work: Work::Agent(progress),
            failure: None,
        };
        self.checkpoint
            .save(&context.writer(), self.access, &stored)
            .await
    }
}
