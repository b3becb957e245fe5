//! One step's model call, made again if it fails in a way that may pass. No tool has run for it by then.

use std::time::Duration;

use serde_json::json;
use whorl_guest::streams::Source;
use whorl_guest::{Stopwatch, fields};
use whorl_protocol::neutral::{Finish, Part, Piece, Role, Tool, ToolChoice};
use whorl_protocol::sse;
use whorl_types::Error;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{CachePolicy, Caller, Report};

use super::Progress;
use crate::Result;
use crate::bindings::whorl::gateway::models::{self, Started};
use crate::context::Context;

const LAST_STEP: &str = "No more tools can be called. Answer now from what is known, and say what is not.";
const FIRST_WAIT_MS: u64 = 200;
const LONGEST_WAIT_MS: u64 = 10_000;

pub async fn call(
    context: Context<'_>,
    progress: &mut Progress,
    tools: Vec<Tool>,
    is_last: bool,
) -> Result<(Vec<Part>, Finish)> {
    let mut request = progress.conversation.clone();
    if is_last && !tools.is_empty() {
        // They stay listed, since a provider refuses a history of calls to tools that it is not told of.
        request.tool_choice = Some(ToolChoice::None);
        request.add(Role::User, vec![Part::Text(LAST_STEP.into())]);
    }
    request.tools = tools;
    let call = Call { may_fall_back: true, ..Call::own(Protocol::Neutral, request.into_body(&progress.model)) };
    let (step, mut retries) = (progress.steps.len() + 1, 0);
    loop {
        // A cache would keep in the clear what a tool has returned.
        let caller = Caller { cache: CachePolicy::OFF, ..progress.caller(&context.renewed().await?, 1) };
        let (clock, mut reader, mut report) = (Stopwatch::start(), Reader::new(context, step), Report::default());
        let ended = reader.follow(caller, call.clone(), &mut report).await;
        report.spans.push(clock.span("step", fields![step = step, attempt = retries + 1, failed = ended.is_err()]));
        progress.spent += context.charge(report);
        match ended {
            Ok(()) => return Ok((reader.parts, reader.finish)),
            Err(Error::Provider(failure))
                if failure.fault.is_transient() && retries < progress.agent.step_retries() =>
            {
                context.emit("retry", json!({"step": step, "reason": failure.message}));
                let wait_ms = failure.retry_after_ms.unwrap_or(FIRST_WAIT_MS << retries).min(LONGEST_WAIT_MS);
                whorl_guest::sleep(Duration::from_millis(wait_ms)).await;
                retries += 1;
            }
            Err(error) => return Err(error),
        }
    }
}

struct Reader<'a> {
    context: Context<'a>,
    step: usize,
    events: sse::Reader,
    /// The id and the name of each tool call.
    calls: Vec<(String, String)>,
    parts: Vec<Part>,
    finish: Finish,
}

impl<'a> Reader<'a> {
    fn new(context: Context<'a>, step: usize) -> Self {
        let (events, calls, parts, finish) = Default::default();
        Self { context, step, events, calls, parts, finish }
    }

    async fn follow(&mut self, caller: Caller, call: Call, report: &mut Report) -> Result<()> {
        let outcome = match models::open(caller, call, Some(self.context.signal()?)).await? {
            Started::Whole(outcome) => outcome,
            Started::Streamed(reply) => {
                drop(reply.head);
                let mut body = Source::from(reply.body);
                while let Some(bytes) = body.next().await {
                    self.read(&bytes);
                }
                reply.outcome.await
            }
        };
        report.warnings.clone_from(&outcome.head.warnings);
        report.charge(outcome).map(|rest| self.read(rest.as_bytes()))
    }

    fn read(&mut self, bytes: &[u8]) {
        let (context, step) = (self.context, self.step);
        for piece in Piece::read(&mut self.events, bytes) {
            match piece {
                Piece::Text(text) | Piece::Reasoning(text) if text.is_empty() => {}
                Piece::Text(text) => context.emit("text", json!({"step": step, "text": text})),
                Piece::Reasoning(text) => context.emit("reasoning", json!({"step": step, "text": text})),
                Piece::Call { id, name, .. } => self.calls.push((id, name)),
                Piece::Arguments { call, json } => {
                    let (id, name) = self.calls.get(call).cloned().unzip();
                    context.emit("tool_arguments", json!({"step": step, "id": id, "name": name, "text": json}));
                }
                Piece::Parts(parts) => self.parts = parts,
                Piece::Finish(finish) => self.finish = finish,
            }
        }
    }
}
