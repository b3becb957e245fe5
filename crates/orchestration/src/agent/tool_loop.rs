//! The loop itself.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use whorl_definitions::event::{CallBegun, CallEnded, Delta, EventKind, Retry};
use whorl_definitions::state::ToolOutcome;
use whorl_ports::{Stopwatch, fields};
use whorl_protocol::errand;
use whorl_protocol::neutral::{Finish, Format};
use whorl_types::common::Fault;
use whorl_types::guardrails::Stage;
use whorl_types::{Error, Result};

use crate::agent::check;
use crate::agent::model_call::{self, Reply};
use crate::agent::progress::{Call, CallState, Progress, Step};
use crate::agent::toolbox::{ToolResult, Toolbox};
use crate::context::Context;
use crate::memory;
use crate::schema::Schema;

const MOST_CALLS_A_STEP: usize = 32;
const CUT_OFF: &str = "The run was cut off while this tool was called. \
                       It may or may not have had its effect.";
const WITHHELD: &str = "[withheld by a guardrail]";
const MISFIT: &str = "the answer does not fit `response_format`";

/// Where an agent's progress is stored, so that its run can be resumed.
pub trait SaveProgress {
    async fn save(&mut self, context: Context<'_>, progress: &Progress) -> Result<()>;
}

/// Goes on until there is an answer, or a client's tool must be called.
pub async fn run(
    context: Context<'_>,
    progress: &mut Progress,
    store: &mut impl SaveProgress,
) -> Result<()> {
    if progress.is_private {
        context.shared.mark_private();
    }
    let toolbox = Toolbox::open(context, &progress.agent).await?;
    let result = ToolLoop {
        context,
        toolbox: &toolbox,
        progress,
        store,
    }
    .run()
    .await;
    toolbox.close().await;
    result
}

struct ToolLoop<'a, S> {
    context: Context<'a>,
    toolbox: &'a Toolbox<'a>,
    progress: &'a mut Progress,
    store: &'a mut S,
}

impl<S: SaveProgress> ToolLoop<'_, S> {
    async fn run(&mut self) -> Result<()> {
        self.ground().await?;
        while self.progress.answer.is_none() {
            if self.progress.has_open_calls {
                self.call_tools().await?;
                self.progress.close_calls();
            }
            // Only the client can end the calls that are still open.
            if self.progress.has_open_calls {
                break;
            }
            self.call_model().await?;
        }
        self.save().await
    }

    async fn save(&mut self) -> Result<()> {
        self.progress.is_private = self.context.shared.is_private();
        self.store.save(self.context, self.progress).await
    }

    /// Finds passages for the input, if the agent is grounded and that has not been done.
    async fn ground(&mut self) -> Result<()> {
        let namespaces = self.progress.agent.searched();
        let Some(text) = self
            .progress
            .to_ground
            .as_ref()
            .filter(|_| !namespaces.is_empty())
        else {
            return Ok(());
        };
        self.context.screen(Stage::Input, text).await?;

        let caller = self.progress.caller_for(self.context.caller, 1);
        let found =
            memory::search(self.context, caller, memory::query(namespaces, text, None)?).await?;
        self.progress.spent += found.cost;
        self.progress.ground(&found.output);
        self.progress.note_found(found.hits);
        Ok(())
    }

    async fn call_model(&mut self) -> Result<()> {
        let Reply { parts, finish } =
            match model_call::call(self.context, self.progress, self.toolbox.offers()).await {
                Ok(reply) => reply,
                Err(error) => {
                    // What the failed attempts have cost still counts toward the run's cap.
                    self.save().await?;
                    return Err(error);
                }
            };
        match finish {
            Finish::Length => self
                .context
                .warn("a reply was cut off at its `max_tokens`".into()),
            Finish::ContentFilter => self
                .context
                .warn("the provider's filter has cut off a reply".into()),
            Finish::Stop | Finish::ToolCalls => {}
        }

        let mut step = Step::of(&parts, finish);
        let number = self.progress.step_number() + 1;
        let is_last = number == self.progress.agent.max_steps();
        if !step.tool_calls.is_empty() {
            if is_last {
                return Err(Error::OutOfSteps(number));
            }
            self.vet_calls(number, &mut step.tool_calls);
            if !check::shows_drafts(self.context, self.progress) {
                step.text.clear();
            }
            self.progress.add_step(parts, step);
            return Ok(());
        }

        match self.misfit(&step.text)? {
            None => {
                check::release(self.context, self.progress, &mut step).await?;
                if !check::shows_drafts(self.context, self.progress) {
                    let text = step.text.clone();
                    self.context
                        .emit(EventKind::Text(Delta { step: number, text }));
                }
                self.progress.add_step(parts, step);
            }
            Some(why) if is_last => {
                return Err(Error::provider(
                    Fault::InvalidOutput,
                    format!("{MISFIT}: {why}"),
                ));
            }
            Some(why) => {
                self.progress.add_step(parts, step);
                self.progress.reject_answer(format!(
                    "That does not fit the required format: {why}. Answer again, with JSON alone."
                ));
                self.context.emit(EventKind::Retry(Retry {
                    step: number,
                    reason: MISFIT.into(),
                }));
            }
        }
        Ok(())
    }

    /// Decides who makes each call, if anybody does, and tells the client of it.
    fn vet_calls(&self, step: u32, calls: &mut [Call]) {
        for (
            at,
            Call {
                id,
                name,
                arguments,
                state,
            },
        ) in calls.iter_mut().enumerate()
        {
            *state = if at >= MOST_CALLS_A_STEP {
                CallState::Refused(format!("Call up to {MOST_CALLS_A_STEP} tools at once."))
            } else if let Some(refusal) = self.toolbox.refusal(name, arguments) {
                CallState::Refused(refusal)
            } else if self.toolbox.is_for_client(name) {
                CallState::ForClient
            } else {
                CallState::Due
            };

            let (id, name, arguments) = (id.clone(), name.clone(), (&*arguments).into());
            self.context.emit(EventKind::ToolCall(CallBegun {
                step,
                id,
                name,
                arguments,
            }));
        }
    }

    /// Why an answer is not in the format that was asked for, if it is not.
    fn misfit(&self, answer: &str) -> Result<Option<String>> {
        let Some(format) = &self.progress.conversation.format else {
            return Ok(None);
        };
        let Some(value) = errand::json_in(answer) else {
            return Ok(Some("it is not JSON".into()));
        };
        match format {
            Format::Json => Ok(None),
            Format::Schema { schema, .. } => {
                Ok(Schema::lenient("`response_format`", schema)?.misfit(&value))
            }
        }
    }

    /// Ends each open call but the client's. A call is stored as started before it is made, and
    /// again as soon as it ends, so that a resumed run makes none twice.
    async fn call_tools(&mut self) -> Result<()> {
        let (context, toolbox, system) = (self.context, self.toolbox, self.context.ports.system);
        context.require_client()?;
        let caller = context.renewed().await?;

        let (mut due, mut known) = (Vec::new(), Vec::new());
        for (at, call) in self.progress.calls_mut().iter_mut().enumerate() {
            if call.state == CallState::Due {
                call.state = CallState::Started;
                due.push((at, call.name.clone(), call.arguments.clone()));
            } else if let Some(result) = known_result(&call.state) {
                known.push((at, result));
            }
        }
        self.save().await?;

        let caller = self.progress.caller_for(&caller, due.len());
        let mut running: FuturesUnordered<_> = due
            .into_iter()
            .map(async |(at, name, arguments)| {
                let clock = Stopwatch::start(system);
                (
                    at,
                    clock,
                    toolbox.call(caller.clone(), &name, arguments).await,
                )
            })
            .collect();

        // No call is dropped on a failure, since one may have a budget to settle.
        let mut saved = Ok(());
        for (at, result) in known {
            saved = saved.and(self.end_call(at, Stopwatch::start(system), result).await);
        }
        while let Some((at, clock, result)) = running.next().await {
            saved = saved.and(self.end_call(at, clock, result).await);
        }
        saved
    }

    async fn end_call(&mut self, at: usize, clock: Stopwatch, result: ToolResult) -> Result<()> {
        let ToolResult {
            outcome,
            output,
            hits,
            cost,
        } = result;
        let (context, step) = (self.context, self.progress.step_number());
        self.progress.spent += cost;
        self.progress.note_found(hits);
        let shown = context
            .screen(Stage::Output, &output)
            .await
            .unwrap_or_else(|_| WITHHELD.into());
        let Some(Call {
            id, name, state, ..
        }) = self.progress.calls_mut().get_mut(at)
        else {
            return Ok(());
        };

        // The name of a refused call is whatever the model wrote, which no trace may hold.
        let tool = if self.toolbox.has(name) {
            name.as_str()
        } else {
            "unknown"
        };
        let attributes = fields![step = step, tool = tool, outcome = outcome.name()];
        context.trace(clock.span("tool", attributes));

        let ended = CallEnded {
            step,
            id: id.clone(),
            name: name.clone(),
            outcome,
            output: shown.clone(),
        };
        context.emit(EventKind::ToolResult(ended));
        if outcome == ToolOutcome::Unknown {
            context.warn(format!(
                "a call of the tool `{name}` was cut off: \
                 its outcome is unknown, and it was not made again"
            ));
        }

        *state = CallState::Done {
            outcome,
            output,
            shown,
        };
        self.save().await
    }
}

/// The result of an open call that needs no tool to run.
fn known_result(state: &CallState) -> Option<ToolResult> {
    let (outcome, output) = match state {
        CallState::Started => (ToolOutcome::Unknown, CUT_OFF),
        CallState::Refused(why) => (ToolOutcome::Refused, why.as_str()),
        CallState::Answered {
            output,
            is_error: false,
        } => (ToolOutcome::Ok, output.as_str()),
        CallState::Answered {
            output,
            is_error: true,
        } => (ToolOutcome::Failed, output.as_str()),
        CallState::Due | CallState::ForClient | CallState::Done { .. } => return None,
    };
    Some(ToolResult::free(outcome, output.to_owned()))
}
