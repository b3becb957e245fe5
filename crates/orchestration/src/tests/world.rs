//! One fake for all ports, which logs what it is asked and can die at a chosen write.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{Either, pending, select};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use whorl_definitions::event::Event;
use whorl_definitions::order::{Order, Resumption};
use whorl_definitions::state::Ending;
use whorl_ports::models::{Started, Stop};
use whorl_ports::{Models, System};
use whorl_protocol::neutral::{Finish, Part, Piece, Request};
use whorl_testing::{MemoryLeases, Simulated};
use whorl_types::answers::Evidence;
use whorl_types::calls::{Call, Outcome};
use whorl_types::common::{Caller, Report, Source, Usage};
use whorl_types::documents::{Change, Hit, Query, Receipt};
use whorl_types::guardrails::Stage;
use whorl_types::questions::{self, Question};
use whorl_types::records::{Condition, Entry, Range};
use whorl_types::routing::{Connection, Offer};
use whorl_types::settings::Settings;
use whorl_types::{Error, Result};

use crate::owner::Owner;
use crate::ports::{
    Authority, CheckpointKind, CheckpointStore, DefinitionKind, DefinitionStore, Documents, Ports,
    Screening, ToolServers,
};
use crate::registry::Registry;
use crate::runs::Runs;

const CONFIG: &str = r#"
[providers.local]
kind = "openai_compat"
endpoint = "http://127.0.0.1:1"

[models.small]
provider = "local"

[mcp.crm]
url = "http://127.0.0.1:1"
"#;

/// What each model call costs, in picodollars.
pub const PRICE: u64 = 1_000_000_000;
/// How long each call of a model or a tool takes.
pub const LATENCY: Duration = Duration::from_secs(1);

/// A model's reply, given the number of the call and its request.
type Script = dyn Fn(usize, &Request) -> Result<Vec<Part>>;

pub struct World {
    pub system: &'static Simulated,
    leases: &'static MemoryLeases,
    pub settings: Cell<&'static Settings>,
    script: Box<Script>,
    /// By `owner/kind/key`.
    pub records: RefCell<BTreeMap<String, Vec<u8>>>,
    pub data_key: RefCell<Option<String>>,
    /// After this many more checkpoints, the process is dead and no call returns.
    pub writes_left: Cell<usize>,
    /// What every search finds.
    pub hits: RefCell<Vec<Hit>>,
    pub model_calls: RefCell<Vec<(Caller, Request)>>,
    /// The arguments of each call.
    pub tool_calls: RefCell<Vec<String>>,
    pub open_connections: Cell<u32>,
    pub notes: RefCell<Vec<String>>,
}

pub fn settings(more: &str) -> &'static Settings {
    let settings = whorl_config::load(
        &format!("{CONFIG}{more}"),
        &whorl_config::Secrets::default(),
    );
    Box::leak(Box::new(settings.unwrap()))
}

pub fn parse<T: DeserializeOwned>(written: Value) -> T {
    whorl_definitions::from_value(written).unwrap()
}

pub fn text(text: &str) -> Part {
    Part::Text(text.into())
}

pub fn call(id: &str, tool: &str, arguments: Value) -> Part {
    Part::ToolCall {
        id: id.into(),
        name: tool.into(),
        arguments: arguments.to_string(),
    }
}

pub fn resumption(run_id: &str, results: Value) -> Order {
    Order::Resume(Resumption {
        run_id: run_id.into(),
        results: parse(results),
    })
}

/// One request's work on a run.
pub struct Driven {
    pub id: String,
    pub events: Vec<Event>,
    pub ending: Ending,
}

impl Driven {
    /// The run as the HTTP API shows it.
    pub fn shown(&self) -> Value {
        json!(self.ending.result.as_ref().unwrap())
    }

    pub fn error(&self) -> &Error {
        self.ending.result.as_ref().unwrap_err()
    }
}

impl World {
    pub fn new(script: impl Fn(usize, &Request) -> Result<Vec<Part>> + 'static) -> &'static Self {
        let system = Simulated::new(1);
        Box::leak(Box::new(Self {
            system,
            leases: MemoryLeases::new(system),
            settings: Cell::new(settings("")),
            script: Box::new(script),
            records: RefCell::default(),
            data_key: RefCell::default(),
            writes_left: Cell::new(usize::MAX),
            hits: RefCell::default(),
            model_calls: RefCell::default(),
            tool_calls: RefCell::default(),
            open_connections: Cell::default(),
            notes: RefCell::default(),
        }))
    }

    /// A world whose model gives these replies in turn.
    pub fn playing(replies: Vec<Vec<Part>>) -> &'static Self {
        Self::new(move |number, _| Ok(replies[number].clone()))
    }

    fn ports(&'static self) -> Ports {
        Ports {
            settings: self.settings.get(),
            system: self.system,
            models: self,
            definitions: self,
            checkpoints: self,
            leases: self.leases,
            authority: self,
            tools: self,
            screening: self,
            documents: self,
        }
    }

    pub fn registry(&'static self) -> Registry {
        Registry::new(self.ports())
    }

    pub fn runs(&'static self) -> Runs {
        Runs::new(self.ports())
    }

    pub async fn drive(&'static self, caller: Caller, order: Order) -> Result<Driven> {
        let run = self.runs().prepare(caller, order).await?;
        let (id, mut events) = (run.id().to_owned(), Vec::new());
        let send = async |batch| {
            events.extend::<Vec<Event>>(batch);
            true
        };
        let ending = run.drive(send, pending().boxed_local()).await;
        Ok(Driven { id, events, ending })
    }

    pub fn run(&'static self, order: Order) -> Result<Driven> {
        self.system.run(self.drive(whorl_testing::caller(), order))
    }

    async fn hang_if_dead(&self) {
        if self.writes_left.get() == 0 {
            pending::<()>().await;
        }
    }

    fn write(&self, path: String, value: Vec<u8>, condition: &Condition) -> bool {
        let mut records = self.records.borrow_mut();
        let holds = condition.holds_for(records.get(&path).cloned());
        if holds {
            records.insert(path, value);
        }
        holds
    }
}

fn path(owner: Owner<'_>, kind: impl std::fmt::Debug, key: &str) -> String {
    format!("{}/{kind:?}/{key}", owner.tenant().unwrap_or_default())
}

#[async_trait(?Send)]
impl Models for World {
    async fn open(&self, caller: Caller, call: Call, stop: Option<Stop>) -> Result<Started> {
        self.hang_if_dead().await;
        if caller.ceiling.is_some_and(|most| most < PRICE) {
            return Err(Error::OverCeiling("too dear".into()));
        }
        let request: Request = serde_json::from_slice(&call.body).unwrap();
        let reply = (self.script)(self.model_calls.borrow().len(), &request);
        self.model_calls.borrow_mut().push((caller, request));

        let reply = match select(self.system.sleep(LATENCY), stop.unwrap()).await {
            Either::Left(_) => reply,
            Either::Right(_) => Err(Error::Abandoned),
        };
        let events = reply.map(|parts| {
            let pieces = [Piece::Parts(parts), Piece::Finish(Finish::Stop)];
            pieces
                .map(|piece| format!("data: {}\n\n", json!(piece)))
                .concat()
        });
        let usage = Usage {
            cost: Some(PRICE),
            ..Usage::NONE
        };
        Ok(Started::Whole(Box::new(Outcome {
            usage,
            ..Outcome::without_model(events)
        })))
    }

    async fn complete(&self, _: Caller, _: Call) -> Outcome {
        panic!("an agent streams every call")
    }
}

#[async_trait(?Send)]
impl DefinitionStore for World {
    async fn get(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        key: &str,
    ) -> Result<Option<Vec<u8>>> {
        let value = self.records.borrow().get(&path(owner, kind, key)).cloned();
        self.system.yield_now().await;
        Ok(value)
    }

    async fn scan(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        range: Range,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let prefix = path(owner, kind, "");
        let mut found = Vec::new();
        for (path, value) in self.records.borrow().iter() {
            let key = path.strip_prefix(&prefix).unwrap_or_default();
            if *key > *range.after && range.before.as_deref().is_none_or(|end| key < end) {
                found.push((key.to_owned(), value.clone()));
            }
        }
        if range.descending {
            found.reverse();
        }
        found.truncate(range.limit as usize);
        self.system.yield_now().await;
        Ok(found)
    }

    async fn put(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        entry: Entry,
        condition: Condition,
    ) -> Result<bool> {
        Ok(self.write(path(owner, kind, &entry.key), entry.value, &condition))
    }

    async fn remove(&self, owner: Owner<'_>, kind: DefinitionKind, key: &str) -> Result<bool> {
        Ok(self
            .records
            .borrow_mut()
            .remove(&path(owner, kind, key))
            .is_some())
    }

    async fn remove_under(
        &self,
        owner: Owner<'_>,
        kind: DefinitionKind,
        prefix: &str,
    ) -> Result<()> {
        let prefix = path(owner, kind, prefix);
        self.records
            .borrow_mut()
            .retain(|path, _| !path.starts_with(&prefix));
        Ok(())
    }
}

#[async_trait(?Send)]
impl CheckpointStore for World {
    async fn get(
        &self,
        tenant: &str,
        kind: CheckpointKind,
        key: &str,
    ) -> Result<Option<(Vec<u8>, Vec<Source>)>> {
        let value = self
            .records
            .borrow()
            .get(&path(Owner::Tenant(tenant), kind, key))
            .cloned();
        Ok(value.map(|value| (value, Vec::new())))
    }

    async fn put(
        &self,
        tenant: &str,
        kind: CheckpointKind,
        entry: Entry,
        condition: Condition,
    ) -> Result<bool> {
        self.writes_left
            .set(self.writes_left.get().saturating_sub(1));
        self.hang_if_dead().await;
        Ok(self.write(
            path(Owner::Tenant(tenant), kind, &entry.key),
            entry.value,
            &condition,
        ))
    }

    async fn remove(&self, tenant: &str, run: &str, steps_prefix: &str) -> Result<()> {
        let run = path(Owner::Tenant(tenant), CheckpointKind::Run, run);
        let steps = path(Owner::Tenant(tenant), CheckpointKind::Step, steps_prefix);
        self.records
            .borrow_mut()
            .retain(|path, _| *path != run && !path.starts_with(&steps));
        Ok(())
    }

    async fn sealing_key(&self, _: &str) -> Option<String> {
        self.data_key.borrow().clone()
    }
}

#[async_trait(?Send)]
impl Authority for World {
    async fn renew(&self, caller: Caller) -> Result<Caller> {
        Ok(caller)
    }
}

/// The one server has the tool `find`, which takes a `name` and repeats its arguments.
#[async_trait(?Send)]
impl ToolServers for World {
    async fn connect(&self, _: Caller, server: &str) -> Result<(Connection, Vec<Offer>)> {
        self.open_connections.update(|count| count + 1);
        let parameters = json!({"type": "object", "required": ["name"]}).to_string();
        let find = Offer {
            name: "find".into(),
            description: None,
            parameters,
        };
        Ok((
            Connection {
                server: server.into(),
                headers: Vec::new(),
            },
            vec![find],
        ))
    }

    async fn call(
        &self,
        _: Caller,
        connection: Connection,
        _: &Offer,
        arguments: String,
    ) -> (Connection, Result<String, String>) {
        self.hang_if_dead().await;
        self.tool_calls.borrow_mut().push(arguments.clone());
        self.system.sleep(LATENCY).await;
        (connection, Ok(arguments))
    }

    async fn disconnect(&self, _: Caller, _: Connection) {
        self.open_connections.update(|count| count - 1);
    }
}

/// Masks the word `secret`, and cannot decide on the word `broken`.
#[async_trait(?Send)]
impl Screening for World {
    async fn pass(&self, _: Caller, _: Stage, text: String) -> Result<(String, Report)> {
        if text.contains("broken") {
            return Err(Error::GuardrailFailed("it cannot decide".into()));
        }
        Ok((text.replace("secret", "***"), Report::default()))
    }
}

#[async_trait(?Send)]
impl Documents for World {
    async fn search(&self, _: Caller, _: Query) -> Result<(Vec<Hit>, Report)> {
        Ok((self.hits.borrow().clone(), Report::default()))
    }

    async fn keep_note(
        &self,
        _: Caller,
        _: &str,
        _: &str,
        text: String,
    ) -> Result<(Result<Receipt>, Report)> {
        self.notes.borrow_mut().push(text);
        Ok((
            Ok(Receipt {
                version: 1,
                change: Change::Created,
            }),
            Report::default(),
        ))
    }

    async fn answer(
        &self,
        _: Caller,
        _: Question,
        _: Stop,
        _: &mut dyn FnMut(String),
    ) -> Result<(Vec<Evidence>, questions::Ending)> {
        Err(Error::NotFound("there is no such namespace".into()))
    }

    async fn review(
        &self,
        _: Caller,
        _: questions::Review,
    ) -> Result<(questions::Reviewed, Report)> {
        Err(Error::Storage("the checker is out of reach".into()))
    }
}
