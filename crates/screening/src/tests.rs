//! The moderator against scripted models.

use std::cell::RefCell;

use async_trait::async_trait;
use futures::channel::oneshot;
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};
use whorl_ports::Models;
use whorl_ports::models::{Reply, Started, Stop};
use whorl_testing::{Hurried, Script, ScriptedModels, Simulated};
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome, Protocol};
use whorl_types::common::{Caller, Fault};
use whorl_types::guardrails::{Action, Stage};
use whorl_types::settings::Settings;

use whorl_types::telemetry::FindingCount;

use crate::{Metrics, Moderator, Ports, Vault};

const CONFIG: &str = r#"
    default_model = "small"
    [providers.local]
    kind = "openai_compat"
    endpoint = "http://127.0.0.1:1"
    [models.small]
    provider = "local"
"#;

const ADDRESS: &str = "ann@example.com";

#[derive(Default)]
struct Operator {
    counts: RefCell<Vec<FindingCount>>,
}

#[async_trait(?Send)]
impl Vault for Operator {
    async fn settings(&self) -> Result<&'static Settings, Error> {
        Ok(Box::leak(Box::new(
            whorl_config::load(CONFIG, &Default::default()).unwrap(),
        )))
    }

    async fn placeholder_key(&self, tenant: &str) -> Result<String, Error> {
        Ok(format!("key of {tenant}"))
    }
}

#[async_trait(?Send)]
impl Metrics for Operator {
    async fn count_findings(&self, _: &str, counts: Vec<FindingCount>) {
        self.counts.borrow_mut().extend(counts);
    }
}

struct World {
    machine: &'static Simulated,
    system: &'static Hurried,
    models: &'static ScriptedModels,
    operator: &'static Operator,
    moderator: Moderator,
    caller: Caller,
}

impl World {
    fn new(guardrails: Value, scripts: impl IntoIterator<Item = Script>) -> Self {
        let machine = Simulated::new(0);
        let system = Hurried::new(machine);
        let models = ScriptedModels::new(scripts);
        let operator: &Operator = Box::leak(Box::default());
        let moderator = Moderator::new(Ports {
            system,
            models,
            vault: operator,
            metrics: operator,
        });
        let caller = Caller {
            guardrails: serde_json::from_value(guardrails).unwrap(),
            ..whorl_testing::caller()
        };
        Self {
            machine,
            system,
            models,
            operator,
            moderator,
            caller,
        }
    }

    fn complete(&self, text: &str) -> Outcome {
        self.machine
            .run(self.moderator.complete(self.caller.clone(), chat(text)))
    }

    fn open(&self, text: &str, stop: Option<Stop>) -> Reply {
        match self
            .machine
            .run(self.moderator.open(self.caller.clone(), chat(text), stop))
        {
            Ok(Started::Streamed(reply)) => reply,
            _ => panic!("the call is not streamed"),
        }
    }

    /// The text that was streamed, and the outcome.
    fn read(&self, reply: Reply) -> (String, Outcome) {
        let (body, outcome) = self
            .machine
            .run(async { (reply.body.concat().await, reply.outcome.await) });
        (text_of(str::from_utf8(&body).unwrap()), outcome)
    }

    fn bodies(&self) -> Vec<String> {
        self.models
            .calls()
            .into_iter()
            .map(|(_, body)| body)
            .collect()
    }
}

fn chat(text: &str) -> Call {
    let body = json!({"model": "small", "messages": [{"role": "user", "content": text}]});
    Call::own(Protocol::Chat, body.to_string())
}

fn says(text: &str) -> Script {
    let message = json!({"role": "assistant", "content": text});
    Script::Whole(Ok(json!({"choices": [{"message": message}]}).to_string()))
}

fn rates(is_flagged: bool) -> Script {
    let result = json!({"flagged": is_flagged, "categories": {"violence": is_flagged}});
    Script::Whole(Ok(json!({"results": [result]}).to_string()))
}

fn deltas(texts: &[&str]) -> Vec<String> {
    let event = |text| json!({"choices": [{"index": 0, "delta": {"content": text}}]});
    texts
        .iter()
        .map(|text| format!("data: {}\n\n", event(text)))
        .collect()
}

fn text_of(events: &str) -> String {
    let events = events
        .lines()
        .filter_map(|line| line.strip_prefix("data: "));
    let delta = |event| serde_json::from_str::<Value>(event).unwrap()["choices"][0]["delta"].take();
    events
        .map(|event| delta(event)["content"].as_str().unwrap().to_owned())
        .collect()
}

fn banning(action: &str) -> Value {
    json!([{"kind": "blocklist", "terms": ["bluefinch"], "action": action}])
}

fn blocked_at(outcome: &Outcome) -> Option<Stage> {
    if let Err(Error::Blocked(block)) = &outcome.rest {
        Some(block.stage)
    } else {
        None
    }
}

#[test]
fn a_blocked_request_reaches_no_model_and_is_counted() {
    let world = World::new(banning("block"), [says("Hello")]);
    let outcome = world.complete("Bluefinch and bluefinch");

    assert_eq!(
        (blocked_at(&outcome), world.bodies().len()),
        (Some(Stage::Input), 0)
    );
    let counted = FindingCount {
        stage: Stage::Input,
        kind: "blocklist".into(),
        action: Action::Block,
        count: 2,
    };
    assert_eq!(world.operator.counts.take(), [counted]);
    assert_eq!(outcome.spans[0].name, "guardrail");
}

#[test]
fn a_masked_value_is_kept_from_the_model_and_restored_in_its_reply() {
    let masking = json!([{"kind": "pii", "action": "mask"}]);
    let first = World::new(masking.clone(), [says("Hello")]);
    first.complete(ADDRESS);
    let sent: Value = serde_json::from_str(&first.bodies()[0]).unwrap();
    let placeholder = sent["messages"][0]["content"].as_str().unwrap();
    assert!(placeholder.starts_with("[EMAIL_"), "{placeholder}");

    let (start, end) = placeholder.split_at(9);
    let scripts = [
        says(placeholder),
        Script::Stream(deltas(&["To ", start, end, "."])),
    ];
    let mut world = World::new(masking, scripts);
    world.caller.cache.semantic = true;
    assert!(world.complete(ADDRESS).rest.unwrap().contains(ADDRESS));
    let (streamed, outcome) = world.read(world.open(ADDRESS, None));
    assert_eq!(
        streamed + &text_of(&outcome.rest.unwrap()),
        format!("To {ADDRESS}.")
    );

    assert!(
        world
            .models
            .calls()
            .iter()
            .all(|(caller, _)| !caller.cache.semantic)
    );
}

#[test]
fn a_guardrails_model_sees_no_personal_data_that_a_later_guardrail_hides() {
    let guardrails =
        json!([{"kind": "moderation", "model": "small", "stages": ["input"]}, {"kind": "pii"}]);
    let world = World::new(guardrails, [rates(false), says("Hello")]);
    let outcome = world.complete(ADDRESS);

    assert_eq!(world.bodies()[0], r#"{"model":"small","input":"[EMAIL]"}"#);
    assert_eq!(outcome.usage.tokens.total(), 2, "both calls are charged");
}

#[test]
fn a_guardrails_model_that_fails_or_rambles_refuses_the_call_without_quoting_it() {
    let failure = Error::provider(Fault::Rejected, "cannot read: my secret");
    for reply in [Err(failure), Ok("my secret is fine".to_owned())] {
        let guardrails = json!([{"kind": "moderation", "model": "small"}]);
        let world = World::new(guardrails, [Script::Whole(reply), says("Hello")]);
        let Err(Error::GuardrailFailed(why)) = world.complete("my secret").rest else {
            panic!("it has passed")
        };
        assert!(
            !why.contains("secret") && world.bodies().len() == 1,
            "{why}"
        );
    }
}

#[test]
fn a_block_in_a_stream_stops_the_provider_and_keeps_its_charge() {
    let world = World::new(
        banning("block"),
        [Script::Stall(deltas(&["A blue", "finch flies"]))],
    );
    let (streamed, outcome) = world.read(world.open("Hello", None));

    assert_eq!(
        (streamed.as_str(), blocked_at(&outcome)),
        ("A ", Some(Stage::Output))
    );
    assert_eq!(
        (world.models.stopped(), outcome.usage.tokens.total()),
        (1, 1)
    );
}

#[test]
fn a_client_that_stops_or_drops_a_stream_stops_the_provider() {
    let stalling = || Script::Stall(deltas(&["One ", "two "]));
    let world = World::new(banning("redact"), [stalling(), stalling()]);

    let (client, left) = oneshot::channel::<()>();
    let reply = world.open("Hello", Some(left.map(drop).boxed_local()));
    drop(client);
    assert_eq!(world.read(reply).1.rest, Err(Error::Abandoned));

    let reply = world.open("Hello", None);
    drop(reply.body);
    assert_eq!(world.machine.run(reply.outcome).rest, Err(Error::Abandoned));
    assert_eq!(world.models.stopped(), 2);
}

#[test]
fn a_stream_that_a_model_must_rate_is_held_back_until_it_has_passed() {
    let guardrails = json!([{"kind": "moderation", "model": "small", "stages": ["output"]}]);
    let stream = || Script::Stream(deltas(&["Well, ", "hello."]));
    let world = World::new(guardrails, [stream(), rates(false), stream(), rates(true)]);

    let (streamed, outcome) = world.read(world.open("Hello", None));
    assert_eq!(
        (streamed, text_of(&outcome.rest.unwrap())),
        (String::new(), "Well, hello.".into())
    );
    assert!(world.bodies()[1].contains("Well, hello."));

    let (streamed, outcome) = world.read(world.open("Hello", None));
    assert_eq!(
        (streamed.as_str(), blocked_at(&outcome)),
        ("", Some(Stage::Output))
    );
}

#[test]
fn texts_are_judged_apart_with_findings_in_code_points_of_the_original() {
    let guardrails = json!([{"kind": "pii"}, {"kind": "blocklist", "terms": ["bluefinch"]}]);
    let world = World::new(guardrails, []);
    let texts = vec![format!("é {ADDRESS} bluefinch"), format!("To {ADDRESS}")];
    let (results, _) = world
        .machine
        .run(
            world
                .moderator
                .judge(world.caller.clone(), Stage::Input, texts),
        )
        .unwrap();

    let found: Vec<_> = results[0]
        .findings
        .iter()
        .map(|it| (it.action, it.start, it.end))
        .collect();
    assert_eq!(found, [(Action::Redact, 2, 17), (Action::Block, 18, 27)]);
    assert!(results[0].text.is_err());
    assert_eq!(results[1].text, Ok("To [EMAIL]".into()));
}

#[test]
fn validation_names_the_guardrail_that_cannot_run() {
    for unfit in [
        json!({"kind": "regex", "pattern": "("}),
        json!({"kind": "moderation", "model": "unlisted"}),
    ] {
        let world = World::new(json!([{"kind": "pii"}, unfit]), []);
        let validated = world
            .machine
            .run(world.moderator.validate(&world.caller.guardrails));
        let Err(Error::InvalidRequest(problem)) = validated else {
            panic!("{validated:?}")
        };
        assert!(problem.starts_with("`guardrails[1]`"), "{problem}");
    }
}

#[test]
fn one_long_text_yields_throughout_as_a_request_and_as_a_reply() {
    const KIB: usize = 256;
    let long = "a bird flies by.".repeat(KIB * 64);

    for (asked, answered) in [(long.as_str(), "Hello"), ("Hello", long.as_str())] {
        let world = World::new(banning("block"), [says(answered)]);
        assert!(world.complete(asked).rest.is_ok());
        assert!(
            world.system.yields() >= KIB / 8,
            "{}",
            world.system.yields()
        );
    }
}
