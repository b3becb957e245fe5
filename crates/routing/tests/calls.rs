//! Whole calls, with a scripted provider, and a ledger that only notes what it is told.

#![cfg(test)]

use std::cell::RefCell;
use std::collections::VecDeque;

use async_trait::async_trait;
use futures::FutureExt;
use serde_json::{Value, json};
use whorl_routing::ports::{Alerts, Budget, Cache, Circuits, Credentials, Encoders, Log, Settled};
use whorl_routing::transport::{Request, Response, SendError, Transport};
use whorl_routing::{Forwarded, Gateway, forward};
use whorl_storage::testing::{backends, caller, embedded};
use whorl_testing::Simulated;
use whorl_types::Result;
use whorl_types::billing::{Alert, Estimate};
use whorl_types::calls::{Call, Protocol};
use whorl_types::common::{Caller, Cap, Reservation, Usage};
use whorl_types::inference::{Embedded, Entailment, PremiseAndClaim};
use whorl_types::routing::{Circuit, Item, Meaning, Neighbour, Pool, Sign};
use whorl_types::settings::{Breaker, Level};
use whorl_types::telemetry::{Trace, TraceContext};

const CONFIG: &str = r#"
default_model = "first"
providers.a = { kind = "openai_compat", endpoint = "http://localhost:1" }
providers.b = { kind = "openai_compat", endpoint = "http://localhost:2" }
models.first = { provider = "a", fallbacks = ["second"] }
models.second = { provider = "b" }
"#;

/// Every port of the gateway.
struct World {
    stores: &'static whorl_storage::Backends,
    statuses: RefCell<VecDeque<u16>>,
    /// Each trip that the gateway has made.
    trips: RefCell<Vec<String>>,
}

impl World {
    fn note(&self, trip: impl Into<String>) {
        self.trips.borrow_mut().push(trip.into());
    }
}

/// The trips of one forwarded call, to a provider that answers with these statuses.
fn trips(caller: Caller, body: Value, statuses: &[u16]) -> Vec<String> {
    let system = Simulated::new(0);
    let statuses = RefCell::new(statuses.iter().copied().collect());
    let world: &World = Box::leak(Box::new(World {
        stores: backends(embedded(), system),
        statuses,
        trips: RefCell::default(),
    }));
    let gateway = Gateway {
        settings: Box::leak(Box::new(
            whorl_config::load(CONFIG, &whorl_config::Secrets::default()).unwrap(),
        )),
        system,
        transport: world,
        budget: world,
        alerts: world,
        circuits: world,
        cache: world,
        encoders: world,
        gates: &whorl_testing::NoBuiltIn,
        credentials: world,
        log: world,
    };

    let call = Call {
        may_fall_back: true,
        is_configured: false,
        ..Call::own(Protocol::Chat, body.to_string())
    };
    let trace = TraceContext {
        route: "/".into(),
        method: "POST".into(),
        is_by_token: false,
        retention_days: 1,
    };
    system.run(async {
        match forward(
            gateway,
            caller,
            call,
            trace,
            futures::future::pending().boxed_local(),
        )
        .await
        {
            Ok(Forwarded::Admitted(admitted)) => drop(admitted.run(None).await),
            Ok(Forwarded::Declined(_)) => world.note("declined"),
            Err(_) => world.note("refused"),
        }
    });
    world.trips.take()
}

fn anyone() -> Caller {
    Caller {
        user: None,
        ..caller("2026-01-15", "", &[])
    }
}

fn chat(field: &str, value: Value) -> Value {
    json!({"messages": [{"role": "user", "content": "hi"}], field: value})
}

#[test]
fn a_call_that_succeeds_is_settled_with_its_trace_for_the_user_in_its_body() {
    let trips = trips(anyone(), chat("user", "ann".into()), &[200]);
    assert_eq!(
        trips,
        [
            "reserve first",
            "send",
            r#"settle ok, 7 tokens, trace of Some("ann")"#
        ]
    );
}

#[test]
fn each_attempt_is_reserved_and_settled_and_only_the_last_has_the_trace() {
    let failed = ["reserve first", "send", "settle unavailable, 0 tokens"];
    let fallback = [
        "report",
        "reserve second",
        "send",
        "settle ok, 7 tokens, trace of None",
    ];
    let expected = [failed.repeat(3), fallback.into()].concat();
    assert_eq!(
        trips(anyone(), chat("n", 1.into()), &[503, 503, 503, 200]),
        expected
    );
}

#[test]
fn a_call_that_fails_or_is_refused_still_leaves_a_trace() {
    let rejected = [
        "reserve first",
        "send",
        "settle rejected, 0 tokens",
        "trace PROVIDER_REJECTED",
    ];
    assert_eq!(trips(anyone(), chat("n", 1.into()), &[400]), rejected);
    assert_eq!(
        trips(anyone(), chat("model", "unlisted".into()), &[]),
        ["trace UNKNOWN_MODEL", "refused"]
    );
}

#[test]
fn the_short_way_declines_all_that_needs_more_than_a_model() {
    for field in ["guardrails", "prompt", "namespace", "namespaces", "whorl"] {
        assert_eq!(
            trips(anyone(), chat(field, "x".into()), &[]),
            ["declined"],
            "{field}"
        );
    }
    let operator = whorl_config::load(
        "guardrails = [{ kind = \"pii\" }]",
        &whorl_config::Secrets::default(),
    );
    let guarded = Caller {
        guardrails: operator.unwrap().guardrails,
        ..anyone()
    };
    assert_eq!(trips(guarded, chat("n", 1.into()), &[]), ["declined"]);
}

#[async_trait(?Send)]
impl Transport for World {
    async fn send(&self, _: Request) -> Result<Box<dyn Response>, SendError> {
        self.note("send");
        let body = json!({
            "choices": [{"index": 0, "message": {"role": "assistant", "content": "hello"}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 5, "completion_tokens": 2},
        });
        Ok(Box::new(Scripted(
            self.statuses.borrow_mut().pop_front().unwrap(),
            Some(body.to_string().into()),
        )))
    }
}

struct Scripted(u16, Option<Vec<u8>>);

#[async_trait(?Send)]
impl Response for Scripted {
    fn status(&self) -> u16 {
        self.0
    }

    fn header(&self, _: &str) -> Option<String> {
        None
    }

    async fn next(&mut self) -> Option<Vec<u8>> {
        self.1.take()
    }

    async fn has_broken_off(self: Box<Self>) -> bool {
        false
    }
}

#[async_trait(?Send)]
impl Budget for World {
    async fn reserve(&self, caller: &Caller, estimate: Estimate) -> Result<Reservation> {
        self.note(format!("reserve {}", estimate.model));
        self.stores.ledger().reserve(caller, &estimate).await
    }

    async fn reserve_if_callable(
        &self,
        caller: &Caller,
        estimate: Estimate,
    ) -> Result<(Circuit, Option<Reservation>)> {
        Ok((
            Circuit::Healthy,
            Some(self.reserve(caller, estimate).await?),
        ))
    }

    async fn settle(
        &self,
        _: Reservation,
        usage: Usage,
        outcome: &str,
        trace: Option<Trace>,
    ) -> Settled {
        let trace = trace
            .map(|trace| format!(", trace of {:?}", trace.requester.user))
            .unwrap_or_default();
        self.note(format!(
            "settle {outcome}, {} tokens{trace}",
            usage.tokens.total()
        ));
        Settled {
            row: Ok(()),
            trace: Ok(()),
        }
    }
}

#[async_trait(?Send)]
impl Circuits for World {
    async fn ask(&self, _: &str, _: &str, _: Breaker) -> Result<Circuit> {
        self.note("ask");
        Ok(Circuit::Healthy)
    }

    async fn report(&self, _: &str, _: Option<&str>, _: Sign) -> Result<()> {
        self.note("report");
        Ok(())
    }
}

#[async_trait(?Send)]
impl Log for World {
    async fn write(&self, _: Level, _: &str, _: Vec<(String, String)>) {}

    async fn append_trace(&self, trace: Trace) -> Result<()> {
        self.note(format!("trace {}", trace.failure.unwrap().code));
        Ok(())
    }
}

#[async_trait(?Send)]
impl Encoders for World {
    async fn embed(&self, _: Vec<String>) -> Result<Vec<Embedded>> {
        self.note("embed");
        Ok(Vec::new())
    }

    async fn entail(&self, _: Vec<PremiseAndClaim>) -> Result<Vec<Entailment>> {
        self.note("entail");
        Ok(Vec::new())
    }
}

#[async_trait(?Send)]
impl Credentials for World {
    async fn provider_key(&self, _: &str) -> Option<String> {
        None
    }

    async fn tool_key(&self, _: &str) -> Option<String> {
        None
    }

    async fn collector_key(&self) -> Option<String> {
        None
    }

    async fn sign_webhook(&self, _: String) -> Option<String> {
        None
    }

    async fn scrub(&self, text: String) -> String {
        text
    }
}

/// No webhook is configured.
#[async_trait(?Send)]
impl Alerts for World {
    async fn raise(&self, _: &Caller, _: Option<Cap>) -> Result<bool> {
        panic!("an alert was raised")
    }

    async fn take_due(&self, _: u32) -> Result<Vec<Alert>> {
        panic!("alerts were taken")
    }

    async fn confirm(&self, _: String) -> Result<()> {
        panic!("an alert was confirmed")
    }
}

/// The caches are off.
#[async_trait(?Send)]
impl Cache for World {
    async fn get(&self, _: &str, _: Vec<String>) -> Result<Vec<Option<Vec<u8>>>> {
        panic!("the cache was read")
    }

    async fn nearest(&self, _: &str, _: &Meaning) -> Result<Vec<Neighbour>> {
        panic!("the cache was searched")
    }

    async fn put(&self, _: &Caller, _: Pool, _: Item, _: u64) -> Result<()> {
        panic!("the cache was written")
    }
}
