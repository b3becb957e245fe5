//! One step of a workflow, from where its record says that it stands.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use whorl_definitions::Invalid;
use whorl_definitions::agent::Agent;
use whorl_definitions::workflow::{Action, Generate, Memory};
use whorl_guest::streams::Source;
use whorl_guest::{Stopwatch, fields};
use whorl_records::Kind;

use crate::agent::{self, Keep, Progress};
use crate::bindings::whorl::generate::answering;
use crate::context::Context;
use crate::shelf::{Holder, Slot};
use crate::{Result, memory};
use whorl_types::questions::{Checking, Question};

#[derive(Default, Deserialize, Serialize)]
pub enum Stored<P = Box<Progress>> {
    #[default]
    Waiting,
    Underway(P),
    /// `shown` is what the client is told of it.
    Done {
        output: Value,
        shown: Value,
        is_private: bool,
    },
}

impl Stored {
    pub async fn open(tenant: &str, key: String) -> Result<(Slot, Self)> {
        let (slot, stored) = Slot::open(tenant, Kind::RunSteps, key).await?;
        Ok((slot, stored.unwrap_or_default()))
    }

    pub fn show(self, id: &str) -> Value {
        let (status, mut shown) = match self {
            Self::Waiting => ("waiting", json!({})),
            Self::Underway(progress) => ("unfinished", json!({"steps": progress.show().get("steps")})),
            Self::Done { shown, .. } => ("completed", shown),
        };
        let own = [("id".to_owned(), json!(id)), ("status".to_owned(), json!(status))];
        shown.as_object_mut().into_iter().for_each(|fields| fields.extend(own.clone()));
        shown
    }
}

struct Keeper<'a>(Slot, &'a Holder);

impl Keep for Keeper<'_> {
    async fn keep(&mut self, context: Context<'_>, progress: &Progress) -> Result<()> {
        self.0.save(&context.writer(), self.1, &Stored::Underway(progress)).await
    }
}

pub async fn run(context: Context<'_>, key: String, holder: &Holder, action: Result<Action, Invalid>) -> Result<Value> {
    let (slot, stored) = Stored::open(&context.caller.tenant, key).await?;
    context.shared.rest_on(&slot.sources);
    let earlier = match stored {
        Stored::Done { output, is_private, .. } => {
            context.shared.is_private.update(|was| was || is_private);
            return Ok(output);
        }
        Stored::Underway(progress) => Some(*progress),
        Stored::Waiting => None,
    };
    context.signal()?;
    context.emit("step_started", json!({}));
    let (clock, mut keeper) = (Stopwatch::start(), Keeper(slot, holder));
    let action = action?;
    if let Action::Ai(agent) | Action::Agent(agent) = &action {
        let is_blank = agent.input.as_ref().and_then(Value::as_str).is_some_and(|text| text.trim().is_empty());
        let step = context.step.unwrap_or_default();
        whorl_definitions::require!(
            !is_blank,
            "step `{step}` has no `input`: the outputs that it is made of are empty"
        );
    }
    let ended = match action {
        Action::Ai(mut call) => {
            call.max_steps = Some(1);
            converse(context, *call, earlier, &mut keeper).await
        }
        Action::Agent(agent) => converse(context, *agent, earlier, &mut keeper).await,
        Action::Memory(step) => remember(context, step).await,
        Action::Generate(step) => generate(context, step).await,
    };
    context.note(clock.span("workflow_step", fields![failed = ended.is_err()]));
    let ((output, shown), is_private) = (ended?, context.shared.is_private.get());
    let told = json!({"output": shown.get("output")});
    keeper.0.save(&context.writer(), holder, &Stored::<()>::Done { output: output.clone(), shown, is_private }).await?;
    context.emit("step_finished", told);
    Ok(output)
}

async fn converse(
    context: Context<'_>,
    agent: Agent,
    earlier: Option<Progress>,
    keeper: &mut Keeper<'_>,
) -> Result<(Value, Value)> {
    let tenant = &context.caller.tenant;
    let mut progress = match earlier {
        Some(progress) => progress,
        None => agent::begin(agent::resolve(agent, Some(tenant)).await?, tenant).await?,
    };
    agent::run(context, &mut progress, keeper).await?;
    whorl_definitions::require!(!progress.is_waiting(), "a workflow cannot wait for a client's tools");
    let output = agent::output(&progress);
    let shown = json!({"output": output, "steps": progress.show().get("steps"), "prompt": progress.prompt});
    Ok((output, shown))
}

async fn remember(
    context: Context<'_>,
    Memory { namespace, query, limit, text, document_id }: Memory,
) -> Result<(Value, Value)> {
    let caller = context.renewed().await?;
    let (output, _) = match text {
        Some(text) => memory::store(context, caller, &namespace, document_id, text).await?,
        None => memory::search(context, caller, memory::query(&namespace, &query.unwrap_or_default(), limit)?).await?,
    };
    let shown =
        context.shown(&output.to_string()).await.ok().and_then(|json| serde_json::from_str::<Value>(&json).ok());
    Ok((output, json!({"output": shown})))
}

async fn generate(context: Context<'_>, step: Generate) -> Result<(Value, Value)> {
    let search = memory::query(&step.namespace, &step.query, step.limit)?;
    let question = Question {
        parts: vec![search.text.clone()],
        search,
        history: Vec::new(),
        instructions: step.instructions,
        evidence_tokens: None,
        model: step.model,
        max_tokens: step.max_tokens,
        temperature: step.temperature,
        stop: Vec::new(),
        checking: Checking { checker: None, cascade: None },
        policy: step.policy,
        by_sentence: true,
    };
    let answer = answering::ask(context.renewed().await?, question, context.signal()?).await?;
    let passages = || answer.evidence.iter().map(|it| &it.hit.passage);
    context.shared.is_private.update(|was| was || passages().any(|passage| passage.attributes.is_private()));
    context.shared.rest_on(&whorl_types::sources::of_passages(passages()));
    let sources: Value = passages().map(|passage| passage.document_id.as_str()).collect();
    let (mut pieces, mut text) = (Source::from(answer.pieces), String::new());
    while let Some(more) = pieces.next().await {
        let more: String = more.into_iter().map(|piece| piece.text).collect();
        context.emit("text", json!({"step": 1, "text": more}));
        text += &more;
    }
    let ending = answer.ending.await;
    context.charge(ending.report);
    let shown = json!({"output": text, "verification": ending.result?.verification.status, "sources": sources});
    Ok((text.into(), shown))
}
