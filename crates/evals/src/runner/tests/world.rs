//! One fake for all of the runner's ports.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use whorl_definitions::agent::Agent;
use whorl_definitions::json::{Json, JsonSchema};
use whorl_definitions::order::Order;
use whorl_definitions::prompt::Role;
use whorl_definitions::reference::Reference;
use whorl_definitions::registry::Rendered;
use whorl_definitions::state::{AgentState, Ending, RunState, RunStatus, WorkState};
use whorl_definitions::trial::Trial;
use whorl_ports::models::{Started, Stop};
use whorl_ports::{Models, System};
use whorl_protocol::neutral::Part;
use whorl_testing::{MemoryLeases, Simulated};
use whorl_types::calls::{Call, Outcome, Protocol};
use whorl_types::common::{Caller, Fault, Report, Usage};
use whorl_types::documents::{Hit, Query};
use whorl_types::questions::Question;
use whorl_types::records::{Entry, Range};
use whorl_types::settings::Settings;
use whorl_types::{Error, Result, sources};

use crate::runner::Runner;
use crate::runner::ports::{Agents, Answer, Authority, Documents, Ports, RecordKind, RunStore};

const CONFIG: &str = r#"
default_model = "small"

[providers.local]
kind = "openai_compat"
endpoint = "http://127.0.0.1:1"

[models.small]
provider = "local"

[models.large]
provider = "local"
"#;

/// What each model call costs, in picodollars.
pub const PRICE: u64 = 1000;

pub struct World {
    pub system: &'static Simulated,
    leases: &'static MemoryLeases,
    pub settings: Cell<&'static Settings>,
    /// By `kind/key`.
    pub records: RefCell<BTreeMap<String, Entry>>,
    /// The model fails from this call on, counted from 0.
    pub outage_at: Cell<usize>,
    pub judge_says: Cell<&'static str>,
    /// The version that a reference means unless it names one.
    pub latest_version: Cell<u32>,
    /// What every search finds.
    pub hits: RefCell<Vec<Hit>>,
    /// The caller and the body of each call.
    pub calls: RefCell<Vec<(Caller, Value)>>,
    pub trials: RefCell<Vec<(Caller, Trial)>>,
}

pub fn settings(more: &str) -> &'static Settings {
    let settings = whorl_config::load(
        &format!("{CONFIG}{more}"),
        &whorl_config::Secrets::default(),
    );
    Box::leak(Box::new(settings.unwrap()))
}

impl World {
    pub fn new() -> &'static Self {
        let system = Simulated::new(1);
        Box::leak(Box::new(Self {
            system,
            leases: MemoryLeases::new(system),
            settings: Cell::new(settings("")),
            records: RefCell::default(),
            outage_at: Cell::new(usize::MAX),
            judge_says: Cell::new(""),
            latest_version: Cell::new(1),
            hits: RefCell::default(),
            calls: RefCell::default(),
            trials: RefCell::default(),
        }))
    }

    pub fn runner(&'static self) -> Runner {
        Runner::new(Ports {
            settings: self.settings.get(),
            system: self.system,
            models: self,
            runs: self,
            leases: self.leases,
            authority: self,
            documents: self,
            agents: self,
        })
    }
}

/// Takes a second to repeat the last message, and rejects `reject`.
#[async_trait(?Send)]
impl Models for World {
    async fn open(&self, _: Caller, _: Call, _: Option<Stop>) -> Result<Started> {
        panic!("an eval streams no call")
    }

    async fn complete(&self, caller: Caller, call: Call) -> Outcome {
        if self.calls.borrow().len() >= self.outage_at.get() {
            return Outcome::without_model(Err(Error::provider(Fault::Unavailable, "down")));
        }
        let body: Value = serde_json::from_slice(&call.body).unwrap();
        let asked = body["messages"].as_array().unwrap().last().unwrap()["content"].clone();
        self.calls.borrow_mut().push((caller, body));
        self.system.sleep(Duration::from_secs(1)).await;

        let reply = match call.protocol {
            Protocol::Neutral => Ok(json!([Part::Text(self.judge_says.get().into())])),
            _ if asked == "reject" => Err(Error::provider(Fault::Rejected, "no")),
            _ => Ok(json!({"choices": [{"message": {"content": asked}}]})),
        };
        let usage = Usage {
            cost: Some(PRICE),
            ..Usage::NONE
        };
        Outcome {
            usage,
            ..Outcome::without_model(reply.map(|json| json.to_string()))
        }
    }
}

#[async_trait(?Send)]
impl RunStore for World {
    async fn get(
        &self,
        _: &str,
        kind: RecordKind,
        keys: Vec<String>,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        let records = self.records.borrow();
        let value = |key| Some(records.get(&format!("{kind:?}/{key}"))?.value.clone());
        Ok(keys.iter().map(value).collect())
    }

    async fn scan(
        &self,
        _: &str,
        kind: RecordKind,
        range: Range,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let mut found = Vec::new();
        for (path, Entry { key, value, .. }) in self.records.borrow().iter() {
            let is_in_range =
                *key > range.after && range.before.as_ref().is_none_or(|end| key < end);
            if is_in_range && path.starts_with(&format!("{kind:?}/")) {
                found.push((key.clone(), value.clone()));
            }
        }
        if range.descending {
            found.reverse();
        }
        found.truncate(range.limit as usize);
        Ok(found)
    }

    async fn put(&self, _: &str, kind: RecordKind, entry: Entry) -> Result<()> {
        self.records
            .borrow_mut()
            .insert(format!("{kind:?}/{}", entry.key), entry);
        Ok(())
    }

    async fn remove(&self, _: &str, run: &str) -> Result<()> {
        self.records
            .borrow_mut()
            .retain(|_, entry| !entry.key.starts_with(run));
        Ok(())
    }
}

#[async_trait(?Send)]
impl Authority for World {
    async fn renew(&self, caller: Caller) -> Result<Caller> {
        Ok(caller)
    }
}

#[async_trait(?Send)]
impl Documents for World {
    async fn search(&self, _: Caller, _: Query) -> Result<(Vec<Hit>, Report)> {
        let hits = self.hits.borrow().clone();
        let sources = sources::of_passages(hits.iter().map(|hit| &hit.passage));
        Ok((
            hits,
            Report {
                sources,
                ..Report::default()
            },
        ))
    }

    async fn answer(&self, _: Caller, _: Question) -> Result<Answer> {
        Err(Error::InvalidRequest("the namespace is empty".into()))
    }
}

#[async_trait(?Send)]
impl Agents for World {
    /// Each version's text is its own number.
    async fn render(&self, _: &str, reference: Reference) -> Result<Rendered> {
        let version = reference.version.unwrap_or(self.latest_version.get());
        Ok(Rendered {
            name: reference.name,
            version,
            arm: None,
            role: Role::System,
            text: version.to_string(),
            model: None,
            temperature: None,
            max_tokens: None,
        })
    }

    async fn find_agent(&self, _: &str, _: &str) -> Result<Agent> {
        Ok(Agent {
            model: Some("large".into()),
            ..Agent::default()
        })
    }

    /// Every agent has run `crm_find`, and had `crm_delete` refused.
    async fn run(&self, _: Caller, _: Order) -> Result<Ending> {
        let call =
            |name, outcome| json!({"id": "", "name": name, "arguments": {}, "outcome": outcome});
        let calls = [call("crm_find", "ok"), call("crm_delete", "refused")];
        let step = json!({"text": "", "finish_reason": "tool_calls", "tool_calls": calls});
        let work = WorkState::Agent(AgentState {
            verification: None,
            answer: None,
            output: Value::Null.into(),
            tool_calls: Vec::new(),
            steps: vec![serde_json::from_value(step).unwrap()],
            model: "large".into(),
        });
        let result = Ok(RunState {
            status: RunStatus::Completed,
            work,
            failure: None,
        });
        Ok(Ending {
            result,
            is_private: false,
            prompt: None,
            report: Report::default(),
        })
    }

    async fn note_trial(&self, caller: Caller, trial: Trial) -> Result<()> {
        self.trials.borrow_mut().push((caller, trial));
        Ok(())
    }

    async fn misfit(&self, _: JsonSchema, _: Json) -> Result<Option<String>> {
        Ok(None)
    }
}
