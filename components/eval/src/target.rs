//! One case, put to what is under test.

use serde_json::{Map, Value, json};
use whorl_definitions::variables::as_text;
use whorl_definitions::{from_json, require};
use whorl_evals::expect::Observed;
use whorl_evals::retrieval::Metrics;
use whorl_evals::suite::{Case, Kind, Speaker, Target};
use whorl_guest::streams::Source;
use whorl_protocol::prompted;
use whorl_types::Error;
use whorl_types::answers::Verdict;
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Fault, Report};
use whorl_types::documents::Query;

use crate::Result;
use crate::bindings::whorl::agents::registry::Rendered;
use crate::bindings::whorl::agents::running::{self, Order};
use crate::bindings::whorl::gateway::models;
use crate::bindings::whorl::generate::answering;
use crate::bindings::whorl::memory::retrieval;
use crate::bindings::wit_stream;
use crate::plan::{self, Plan};
use whorl_types::questions::{Checking, Message, Question, Role};

const USUAL_K: u32 = 10;
const USUAL_PASSAGES: u32 = 5;

pub struct Subject<'a> {
    pub caller: &'a Caller,
    pub plan: &'a Plan,
    pub case: &'a Case,
    /// The same whenever this attempt is made, so that a workflow which was cut off resumes.
    pub run_id: String,
}

impl Subject<'_> {
    pub async fn observe(&self, spent: &mut Report) -> Result<Observed> {
        match self.target().kind {
            Kind::Chat | Kind::Prompt => self.chat(spent).await,
            Kind::Generate => self.generate(spent).await,
            Kind::Retrieval => self.retrieve(spent).await,
            Kind::Agent => self.run(Order::Agent(self.agent().to_string()), spent).await,
            Kind::Workflow => self.run(Order::Workflow(self.workflow().to_string()), spent).await,
        }
    }

    fn target(&self) -> &Target {
        &self.plan.suite.target
    }

    /// The suite's own instructions stand in for a prompt, and its settings win.
    async fn prompt(&self) -> Result<Rendered> {
        let Target { instructions, temperature, max_tokens, .. } = self.target().clone();
        let (label, text) = (String::new(), instructions.unwrap_or_default());
        let own = Rendered { label, text, is_from_user: false, model: None, temperature, max_tokens };
        let Some(reference) = &self.plan.reference else { return Ok(own) };
        let stored = plan::render(self.caller, reference, self.case).await?;
        Ok(Rendered {
            temperature: temperature.or(stored.temperature),
            max_tokens: max_tokens.or(stored.max_tokens),
            ..stored
        })
    }

    async fn chat(&self, spent: &mut Report) -> Result<Observed> {
        let (prompt, history) = (self.prompt().await?, self.case.history.iter().map(|turn| json!(turn)));
        let turns: Value =
            history.chain(self.case.input.iter().map(|text| json!({"role": "user", "content": text}))).collect();
        let mut body = given([
            ("model", json!(self.plan.model)),
            ("messages", turns),
            ("temperature", json!(prompt.temperature)),
            ("max_tokens", json!(prompt.max_tokens)),
            ("response_format", json!(self.target().response_format)),
        ]);
        if !prompt.text.is_empty() {
            prompted::insert(Protocol::Chat, &mut body, prompt.text, prompt.is_from_user)?;
        }
        let call = Call::own(Protocol::Chat, Value::Object(body).to_string());
        let reply = spent.charge(models::complete(self.caller.clone(), call).await)?;
        match from_json::<Value>(&reply)?.pointer("/choices/0/finish_reason").and_then(Value::as_str) {
            Some("content_filter") => return Err(Error::provider(Fault::Rejected, "its filter has cut off the reply")),
            Some("length") => spent.warnings.push("a reply was cut off at its `max_tokens`".into()),
            _ => {}
        }
        Ok(Observed { text: prompted::chat_text(&reply), ..Observed::default() })
    }

    fn query(&self, text: &str, usual_limit: u32) -> Query {
        let Target { namespace, k, strategy, rerank, .. } = self.target();
        let plain = Query::plain(namespace.as_deref().unwrap_or_default(), text, k.unwrap_or(usual_limit));
        Query { strategy: *strategy, rerank: rerank.unwrap_or(false), ..plain }
    }

    async fn retrieve(&self, spent: &mut Report) -> Result<Observed> {
        let query =
            Query { one_per_document: true, ..self.query(self.case.input.as_deref().unwrap_or_default(), USUAL_K) };
        let (k, (hits, report)) = (query.limit as usize, retrieval::search(self.caller.clone(), query).await?);
        spent.add(report);
        let ranked: Vec<_> = hits.iter().map(|hit| hit.passage.document_id.as_str()).collect();
        Ok(Observed {
            text: ranked.join("\n"),
            metrics: self.case.relevant.as_ref().map(|labels| Metrics::of(&ranked, labels, k)),
            is_private: hits.iter().any(|hit| hit.passage.attributes.is_private()),
            ..Observed::default()
        })
    }

    async fn generate(&self, spent: &mut Report) -> Result<Observed> {
        let Rendered { text, is_from_user, temperature, max_tokens, .. } = self.prompt().await?;
        let (input, text) = (self.case.input.clone(), Some(text).filter(|text| !text.is_empty()));
        require!(input.is_some() != is_from_user, "give either `input`, or a prompt whose `role` is `user`");
        let (asked, instructions) = if is_from_user { (text, None) } else { (input, text) };
        let turn = |turn: &whorl_evals::suite::Turn| Message {
            role: if turn.role == Speaker::User { Role::User } else { Role::Assistant },
            text: turn.content.clone(),
        };
        let question = Question {
            search: self.query(asked.as_deref().unwrap_or_default(), USUAL_PASSAGES),
            parts: Vec::from_iter(asked),
            history: self.case.history.iter().map(turn).collect(),
            instructions,
            evidence_tokens: None,
            model: self.plan.model.clone(),
            max_tokens,
            temperature,
            stop: Vec::new(),
            checking: Checking { checker: self.target().checker, cascade: None },
            policy: self.target().policy,
            by_sentence: false,
        };
        let (_never_stopped, signal) = wit_stream::new();
        let answer = answering::ask(self.caller.clone(), question, signal).await?;
        let text = Source::from(answer.pieces).collect().await.into_iter().map(|piece| piece.text).collect();
        let ending = answer.ending.await;
        spent.add(ending.report);
        let checked = ending.result?.verification;
        let supported = checked.claims.iter().filter(|claim| claim.verdict == Verdict::Supported).count();
        Ok(Observed {
            text,
            supported: supported as f64 / (checked.claims.len() + checked.withheld as usize).max(1) as f64,
            checker_failure: checked.claims.into_iter().find_map(|claim| claim.failure),
            is_private: answer.evidence.iter().any(|it| it.hit.passage.attributes.is_private()),
            ..Observed::default()
        })
    }

    fn agent(&self) -> Value {
        let target = self.target();
        json!({
            "agent": target.agent,
            "instructions": target.instructions,
            "prompt": self.plan.reference.as_ref().map(|reference| plan::with_variables(reference, self.case)),
            "variables": Some(&self.case.variables).filter(|given| !given.is_empty()),
            "model": self.plan.model,
            "tools": target.tools,
            "namespace": target.namespace,
            "max_steps": target.max_steps,
            "temperature": target.temperature,
            "max_tokens": target.max_tokens,
            "response_format": target.response_format,
            "input": self.case.input,
            "history": self.case.history,
        })
    }

    fn workflow(&self) -> Value {
        let mut inputs = self.case.variables.clone();
        inputs.extend(given([("input", json!(self.case.input))]));
        json!({"workflow": self.target().workflow, "inputs": inputs, "run_id": self.run_id})
    }

    async fn run(&self, order: Order, spent: &mut Report) -> Result<Observed> {
        let run = running::start(self.caller.clone(), order, None).await?;
        let mut events = Source::from(run.events);
        while events.next().await.is_some() {}
        let ending = run.ending.await;
        spent.add(ending.report);
        let result: Value = from_json(&ending.result?)?;
        Ok(Observed {
            text: result.get("output").filter(|output| !output.is_null()).map(as_text).unwrap_or_default(),
            tools_called: tools_called(&result),
            is_private: ending.is_private,
            ..Observed::default()
        })
    }
}

fn given<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// In all steps, a sub-agent's too. A call that was refused has not run.
fn tools_called(result: &Value) -> Vec<String> {
    let list = |field| result.get(field).and_then(Value::as_array).into_iter().flatten();
    let made = list("tool_calls").filter(|call| call.get("outcome").is_none_or(|outcome| outcome != "refused"));
    made.filter_map(|call| call.get("name")).map(as_text).chain(list("steps").flat_map(tools_called)).collect()
}
