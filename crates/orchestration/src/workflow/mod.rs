//! Runs the steps of a workflow, each as soon as those that it needs are done.

mod step;

use std::collections::{BTreeMap, BTreeSet};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use whorl_definitions::state::StepState;
use whorl_definitions::workflow::Workflow;
use whorl_definitions::{Invalid, splice};
use whorl_types::guardrails::Stage;
use whorl_types::{Error, Result};

use crate::checkpoint::RunAccess;
use crate::context::Context;
use crate::ports::Ports;

const STEPS_AT_ONCE: usize = 8;

/// The outputs of the steps that are done, by id.
type Outputs = BTreeMap<String, Value>;

/// A workflow with its inputs. A run keeps the definition that it began with.
#[derive(Deserialize, Serialize)]
pub struct Job {
    pub workflow: Workflow,
    pub inputs: Map<String, Value>,
}

/// What the keys of a run's steps start with.
pub fn steps_prefix(serial: &str) -> String {
    format!("{serial}/")
}

fn step_key(serial: &str, step: &str) -> String {
    steps_prefix(serial) + step
}

impl Job {
    /// Runs the steps that are not done yet, and returns the workflow's output.
    pub async fn run(
        &self,
        context: Context<'_>,
        serial: &str,
        access: &RunAccess,
    ) -> Result<Value> {
        context
            .screen(Stage::Input, &json!(self.inputs).to_string())
            .await?;
        let done = self.run_steps(context, serial, access).await?;
        let output = self
            .workflow
            .output(&mut |path| self.look_up(&done, path))?;

        // An input can reach the output without passing any model.
        let shown = context
            .screen(Stage::Output, &json!({"output": output}).to_string())
            .await?;
        let shown = serde_json::from_str::<Map<String, Value>>(&shown).ok();
        shown
            .and_then(|mut wrapper| wrapper.remove("output"))
            .ok_or_else(|| Error::InvalidRequest("a guardrail has redacted the output".into()))
    }

    /// After a failure no step starts, and those that run are left to end.
    async fn run_steps(
        &self,
        context: Context<'_>,
        serial: &str,
        access: &RunAccess,
    ) -> Result<Outputs> {
        let mut waiting = Vec::new();
        for step in &self.workflow.steps {
            waiting.push((step, self.workflow.needs_of(step)?));
        }
        let mut running = FuturesUnordered::new();
        let mut done = Outputs::new();
        let mut failure: Option<Error> = None;

        loop {
            let free = if failure.is_some() {
                0
            } else {
                STEPS_AT_ONCE - running.len()
            };
            let is_ready = |needs: &BTreeSet<String>| needs.iter().all(|id| done.contains_key(id));
            for (step, _) in waiting
                .extract_if(.., |(_, needs)| is_ready(needs))
                .take(free)
            {
                let action = step.action.spliced(&mut |path| self.look_up(&done, path));
                let context = Context {
                    workflow_step: Some(&step.id),
                    ..context
                };
                let key = step_key(serial, &step.id);
                running
                    .push(async move { (&step.id, step::run(context, key, access, action).await) });
            }

            match running.next().await {
                Some((id, Ok(output))) => _ = done.insert(id.clone(), output),
                Some((id, Err(error))) => {
                    context.warn(format!("step `{id}` failed"));
                    // A permanent failure says more than one that a resume would get past.
                    if failure.as_ref().is_none_or(Error::is_retryable) {
                        failure = Some(error);
                    }
                }
                None => return failure.map_or(Ok(done), Err),
            }
        }
    }

    fn look_up(&self, done: &Outputs, path: &[&str]) -> Result<Value, Invalid> {
        let found = match path {
            ["inputs", name] => self.inputs.get(*name),
            [step, "output", rest @ ..] => done
                .get(*step)
                .and_then(|output| splice::descend(output, rest)),
            _ => None,
        };
        found
            .cloned()
            .ok_or_else(|| Invalid(format!("there is nothing at `{}`", path.join("."))))
    }

    /// Where each step stands, by its checkpoint.
    pub async fn show_steps(
        &self,
        ports: &Ports,
        tenant: &str,
        serial: &str,
    ) -> Result<Vec<StepState>> {
        let mut shown = Vec::new();
        for step in &self.workflow.steps {
            let status = step::status(ports, tenant, step_key(serial, &step.id)).await?;
            shown.push(StepState {
                status,
                id: step.id.clone(),
            });
        }
        Ok(shown)
    }
}
