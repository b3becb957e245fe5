//! The tool loop: a model call, then its tools, until there is an answer.

mod model;
mod progress;
mod setup;
mod toolbox;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
pub use progress::{ClientResult, Progress};
use progress::{State, Step, ToolCall};
use serde_json::{Value, json};
pub use setup::{begin, check, resolve};
use toolbox::Toolbox;
use whorl_guest::{Stopwatch, fields};
use whorl_protocol::errand;
use whorl_protocol::neutral::{Finish, Format, Part, Role};
use whorl_types::Error;
use whorl_types::common::Fault;

use crate::bindings::whorl::moderation::screening::Stage;
use crate::context::Context;
use crate::schema::Schema;
use crate::{Result, memory};

const MOST_CALLS_A_STEP: usize = 32;
const UNKNOWN: &str = "The run was cut off while this tool was called. It may or may not have had its effect.";
const WITHHELD: &str = "[withheld by a guardrail]";

/// Stores the progress, for a run that can be resumed.
pub trait Keep {
    async fn keep(&mut self, context: Context<'_>, progress: &Progress) -> Result<()>;
}

/// Goes on until there is an answer, or a client's tool must be called.
pub async fn run(context: Context<'_>, progress: &mut Progress, keeper: &mut impl Keep) -> Result<()> {
    context.shared.is_private.update(|was| was || progress.is_private);
    let toolbox = Toolbox::open(context.caller, &progress.agent).await?;
    let ran = Turns { context, toolbox: &toolbox, progress, keeper }.run().await;
    toolbox.close(context.caller).await;
    ran
}

struct Turns<'a, K> {
    context: Context<'a>,
    toolbox: &'a Toolbox,
    progress: &'a mut Progress,
    keeper: &'a mut K,
}

impl<K: Keep> Turns<'_, K> {
    async fn run(&mut self) -> Result<()> {
        self.ground().await?;
        while self.progress.answer.is_none() {
            if self.progress.is_settling {
                self.call_tools().await?;
                if !self.progress.settle() {
                    break;
                }
            }
            self.step().await?;
        }
        self.keep().await
    }

    async fn keep(&mut self) -> Result<()> {
        self.progress.is_private = self.context.shared.is_private.get();
        self.keeper.keep(self.context, self.progress).await
    }

    async fn ground(&mut self) -> Result<()> {
        let (Some(text), Some(namespace)) = (&self.progress.to_ground, &self.progress.agent.namespace) else {
            return Ok(());
        };
        self.context.screen(Stage::Input, text).await?;
        let query = memory::query(namespace, text, None)?;
        let (passages, cost) =
            memory::search(self.context, self.progress.caller(self.context.caller, 1), query).await?;
        self.progress.ground(&passages, cost);
        Ok(())
    }

    async fn step(&mut self) -> Result<()> {
        let (number, most) = (self.progress.steps.len() as u32 + 1, self.progress.agent.max_steps());
        let called = model::call(self.context, self.progress, self.toolbox.offers(), number == most).await;
        // What a failed step has cost still counts toward the run's cap.
        let (parts, finish) = match called {
            Ok(reply) => reply,
            Err(error) => return self.keep().await.and(Err(error)),
        };
        match finish {
            Finish::Length => self.context.warn("a reply was cut off at its `max_tokens`".into()),
            Finish::ContentFilter => self.context.warn("the provider's filter has cut off a reply".into()),
            Finish::Stop | Finish::ToolCalls => {}
        }
        let mut step = Step::of(&parts, finish);
        if number == most && !step.tool_calls.is_empty() {
            return Err(Error::OutOfSteps(most));
        }
        for (at, call) in step.tool_calls.iter_mut().enumerate() {
            let too_many = (at >= MOST_CALLS_A_STEP).then(|| format!("Call up to {MOST_CALLS_A_STEP} tools at once."));
            match too_many.or_else(|| self.toolbox.refusal(call)) {
                Some(refusal) => call.state = State::Refused(refusal),
                None if self.toolbox.is_for_client(&call.name) => call.state = State::ForClient,
                None => {}
            }
            self.context.emit(
                "tool_call",
                json!({"step": number, "id": call.id, "name": call.name, "arguments": call.arguments}),
            );
        }
        let misfit = if step.tool_calls.is_empty() { self.misfit(&step.text)? } else { None };
        if let Some(why) = misfit.as_ref().filter(|_| number == most) {
            return Err(Error::provider(
                Fault::InvalidOutput,
                format!("the answer does not fit `response_format`: {why}"),
            ));
        }
        self.progress.add(parts, step);
        if let Some(why) = misfit {
            let again = format!("That does not fit the required format: {why}. Answer again, with JSON alone.");
            self.progress.answer = None;
            self.progress.conversation.add(Role::User, vec![Part::Text(again)]);
            self.context.emit("retry", json!({"step": number, "reason": "the answer does not fit `response_format`"}));
        }
        Ok(())
    }

    fn misfit(&self, answer: &str) -> Result<Option<String>> {
        Ok(match (&self.progress.conversation.format, errand::json_in(answer)) {
            (None, _) | (Some(Format::Json), Some(_)) => None,
            (Some(_), None) => Some("it is not JSON".into()),
            (Some(Format::Schema { schema, .. }), Some(value)) => {
                Schema::new("`response_format`", schema)?.misfit(&value)
            }
        })
    }

    /// A call is stored as started before it is made, and again as soon as it ends.
    async fn call_tools(&mut self) -> Result<()> {
        let (context, toolbox) = (self.context, self.toolbox);
        context.signal()?;
        let caller = context.renewed().await?;
        let (mut due, mut known) = (Vec::new(), Vec::new());
        for (at, call) in self.progress.calls().iter_mut().enumerate() {
            match &call.state {
                State::Due => due.push((at, call.name.clone(), call.arguments.clone())),
                State::Started => known.push((at, "unknown", UNKNOWN.to_owned())),
                State::Refused(why) => known.push((at, "refused", why.clone())),
                State::Answered { output, is_error } => {
                    known.push((at, if *is_error { "failed" } else { "ok" }, output.clone()))
                }
                State::ForClient | State::Done { .. } => {}
            }
            if call.state == State::Due {
                call.state = State::Started;
            }
        }
        self.keep().await?;
        let caller = self.progress.caller(&caller, due.len() as u64);
        let mut running: FuturesUnordered<_> = due
            .into_iter()
            .map(async |(at, name, arguments)| {
                (at, Stopwatch::start(), toolbox.call(context, caller.clone(), &name, arguments).await)
            })
            .collect();
        let mut ended = Ok(());
        for (at, outcome, output) in known {
            ended = ended.and(self.record(at, Stopwatch::start(), outcome, output).await);
        }
        // No call is dropped on a failure, since one may have a budget to settle.
        while let Some((at, clock, (result, cost))) = running.next().await {
            self.progress.spent += cost;
            let (outcome, output) = result.map_or_else(|why| ("failed", why), |output| ("ok", output));
            ended = ended.and(self.record(at, clock, outcome, output).await);
        }
        ended
    }

    async fn record(&mut self, at: usize, clock: Stopwatch, outcome: &str, output: String) -> Result<()> {
        let (context, step) = (self.context, self.progress.steps.len());
        let shown = context.shown(&output).await.unwrap_or_else(|_| WITHHELD.into());
        let Some(ToolCall { id, name, state, .. }) = self.progress.calls().get_mut(at) else { return Ok(()) };
        // The name of a refused call is whatever the model wrote.
        let known_name = if self.toolbox.has(name) { name.as_str() } else { "unknown" };
        context.note(clock.span("tool", fields![step = step, tool = known_name, outcome = outcome]));
        context.emit("tool_result", json!({"step": step, "id": id, "name": name, "outcome": outcome, "output": shown}));
        if outcome == "unknown" {
            context.warn(format!(
                "a call of the tool `{name}` was cut off: its outcome is unknown, and it was not made again"
            ));
        }
        *state = State::Done { outcome: outcome.to_owned(), output, shown };
        self.keep().await
    }
}

/// The answer, as JSON if a format was asked for.
pub fn output(progress: &Progress) -> Value {
    let parsed = progress.conversation.format.as_ref().and(progress.answer.as_deref()).and_then(errand::json_in);
    parsed.unwrap_or_else(|| json!(progress.answer))
}
