//! One step's model call, made again if it fails in a way that may pass. No tool has run for it by
//! then.

use std::time::Duration;

use futures::StreamExt;
use whorl_definitions::event::{ArgumentsDelta, Delta, EventKind, Retry};
use whorl_ports::models::Started;
use whorl_ports::{Stopwatch, fields};
use whorl_protocol::neutral::{Finish, Part, Piece, Role, Tool, ToolChoice};
use whorl_protocol::sse;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{CachePolicy, Caller, Report};
use whorl_types::{Error, Result};

use crate::agent::check;
use crate::agent::progress::Progress;
use crate::context::Context;

const LAST_STEP: &str = "No more tools can be called. \
                         Answer now from what is known, and say what is not.";
const FIRST_WAIT: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// What the model has written.
#[derive(Default)]
pub struct Reply {
    pub parts: Vec<Part>,
    pub finish: Finish,
}

/// Asks the model for the next step. Each attempt is added to what the run has spent.
pub async fn call(
    context: Context<'_>,
    progress: &mut Progress,
    tools: Vec<Tool>,
) -> Result<Reply> {
    let step = progress.step_number() + 1;
    let call = next_call(progress, tools, step);

    let mut retries = 0;
    loop {
        // A cache would keep in the clear what a tool has returned.
        let caller = Caller {
            cache: CachePolicy::OFF,
            ..progress.caller_for(&context.renewed().await?, 1)
        };
        let clock = Stopwatch::start(context.ports.system);
        let mut report = Report::default();
        let result = attempt(
            Reader::new(context, step, progress),
            caller,
            call.clone(),
            &mut report,
        )
        .await;

        let attributes = fields![step = step, attempt = retries + 1, failed = result.is_err()];
        report.spans.push(clock.span("step", attributes));
        progress.spent += context.charge(report);

        let may_retry = retries < progress.agent.step_retries();
        match result {
            Err(Error::Provider(failure)) if may_retry && failure.fault.is_transient() => {
                context.emit(EventKind::Retry(Retry {
                    step,
                    reason: failure.message,
                }));
                let asked = failure.retry_after_ms.map(Duration::from_millis);
                let wait = asked.unwrap_or(FIRST_WAIT * 2_u32.saturating_pow(retries));
                context.ports.system.sleep(wait.min(LONGEST_WAIT)).await;
                retries += 1;
            }
            result => return result,
        }
    }
}

fn next_call(progress: &Progress, tools: Vec<Tool>, step: u32) -> Call {
    let mut request = progress.conversation.clone();
    if step == progress.agent.max_steps() && !tools.is_empty() {
        // They stay listed, since a provider refuses a history of calls to tools that it lacks.
        request.tool_choice = Some(ToolChoice::None);
        request.add(Role::User, vec![Part::Text(LAST_STEP.into())]);
    }
    request.tools = tools;
    Call {
        may_fall_back: true,
        ..Call::own(Protocol::Neutral, request.into_body(&progress.model))
    }
}

async fn attempt(
    mut reader: Reader<'_>,
    caller: Caller,
    call: Call,
    report: &mut Report,
) -> Result<Reply> {
    let context = reader.context;
    let stop = context.stop_for_call()?;
    let outcome = match context.ports.models.open(caller, call, Some(stop)).await? {
        Started::Whole(outcome) => *outcome,
        Started::Streamed(mut stream) => {
            drop(stream.head);
            while let Some(bytes) = stream.body.next().await {
                reader.read(&bytes);
            }
            stream.outcome.await
        }
    };

    report.warnings.clone_from(&outcome.head.warnings);
    reader.read(report.charge(outcome)?.as_bytes());
    Ok(reader.reply)
}

/// Passes the pieces of a reply on as events, and keeps the whole.
struct Reader<'a> {
    context: Context<'a>,
    step: u32,
    /// False while only a checked answer may be shown.
    shows_text: bool,
    events: sse::Reader,
    /// The id and the name of each tool call so far.
    calls: Vec<(String, String)>,
    reply: Reply,
}

impl<'a> Reader<'a> {
    fn new(context: Context<'a>, step: u32, progress: &Progress) -> Self {
        Self {
            context,
            step,
            shows_text: check::shows_drafts(context, progress),
            events: sse::Reader::default(),
            calls: Vec::new(),
            reply: Reply::default(),
        }
    }

    fn read(&mut self, bytes: &[u8]) {
        let (context, step) = (self.context, self.step);
        for piece in Piece::read(&mut self.events, bytes) {
            match piece {
                Piece::Text(text) | Piece::Reasoning(text)
                    if text.is_empty() || !self.shows_text => {}
                Piece::Text(text) => context.emit(EventKind::Text(Delta { step, text })),
                Piece::Reasoning(text) => context.emit(EventKind::Reasoning(Delta { step, text })),
                Piece::Call { id, name, .. } => self.calls.push((id, name)),
                Piece::Arguments { call, json: text } => {
                    let (id, name) = self.calls.get(call).cloned().unzip();
                    context.emit(EventKind::ToolArguments(ArgumentsDelta {
                        step,
                        id,
                        name,
                        text,
                    }));
                }
                Piece::Parts(parts) => self.reply.parts = parts,
                Piece::Finish(finish) => self.reply.finish = finish,
            }
        }
    }
}
