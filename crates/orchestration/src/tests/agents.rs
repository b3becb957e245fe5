use std::time::Duration;

use futures::FutureExt;
use serde_json::{Value, json};
use whorl_definitions::order::Order;
use whorl_ports::System;
use whorl_protocol::neutral::{Part, ToolChoice};
use whorl_testing::{caller, hit};
use whorl_types::Error;
use whorl_types::common::{Caller, Fault};

use super::world::{LATENCY, PRICE, World, call, parse, resumption, text};

fn agent(mut fields: Value) -> Order {
    fields["instructions"] = json!("Help.");
    fields["input"] = json!("Who is Ada?");
    Order::Agent(parse(fields))
}

fn find(id: &str, name: &str) -> Part {
    call(id, "crm_find", json!({"name": name}))
}

fn outcomes(step: &Value) -> Value {
    step["tool_calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| call["outcome"].clone())
        .collect()
}

/// The last message of the model's latest request, as JSON text.
fn last_told(world: &World) -> String {
    json!(world.model_calls.borrow().last().unwrap().1.messages.last()).to_string()
}

/// A world in which a run has stopped to wait for its client's tool `ask`, and that run's id.
fn waiting_for_client(starter: Caller, data_key: Option<&str>) -> (&'static World, String) {
    let world = World::playing(vec![vec![call("a", "ask", json!({}))], vec![text("Done.")]]);
    world.data_key.replace(data_key.map(str::to_owned));
    let run = world
        .system
        .run(world.drive(starter, agent(json!({"tools": [{"name": "ask"}]}))))
        .unwrap();
    assert_eq!(run.shown()["status"], "requires_action");
    (world, run.id)
}

#[test]
fn a_steps_tools_run_together_and_an_agent_that_answers_stores_nothing() {
    let world = World::playing(vec![
        vec![find("a", "Ada"), find("b", "Bob")],
        vec![text("Her.")],
    ]);
    let run = world.run(agent(json!({"tools": ["crm"]}))).unwrap();

    assert_eq!(run.shown()["answer"], "Her.");
    let names: Vec<_> = run.events.iter().map(|event| event.kind.name()).collect();
    assert_eq!(
        names,
        ["tool_call", "tool_call", "tool_result", "tool_result"]
    );
    assert_eq!(world.system.monotonic(), 3 * LATENCY);
    assert_eq!(run.ending.report.usage.cost, Some(2 * PRICE));
    assert!(world.records.borrow().is_empty());
    assert_eq!(world.open_connections.get(), 0);
}

#[test]
fn a_call_that_is_not_valid_reaches_no_tool_and_the_model_is_told_why() {
    let calls = vec![
        call("a", "crm_find", json!({})),
        call("b", "crm_find", json!("Ada")),
        call("c", "mint_key", json!({})),
    ];
    let world = World::playing(vec![calls, vec![text("Sorry.")]]);
    let run = world.run(agent(json!({"tools": ["crm"]}))).unwrap();

    assert_eq!(
        outcomes(&run.shown()["steps"][0]),
        json!(["refused", "refused", "refused"])
    );
    assert!(world.tool_calls.borrow().is_empty());
    for cause in [
        "do not fit the schema",
        "one JSON object",
        "no tool named mint_key",
    ] {
        assert!(last_told(world).contains(cause), "{cause}");
    }
}

#[test]
fn a_tool_that_its_server_lacks_fails_the_run_and_leaves_no_connection_open() {
    let world = World::playing(Vec::new());
    let run = world.run(agent(json!({"tools": ["crm.delete"]}))).unwrap();
    assert_eq!(run.error().to_string(), "there is no tool `crm.delete`");
    assert_eq!(world.open_connections.get(), 0);
}

#[test]
fn the_last_step_allows_no_tool_and_calling_one_there_ends_the_run() {
    let world = World::new(|_, _| Ok(vec![find("a", "Ada")]));
    let run = world
        .run(agent(json!({"tools": ["crm"], "max_steps": 2})))
        .unwrap();

    assert_eq!(*run.error(), Error::OutOfSteps(2));
    let choices: Vec<_> = world
        .model_calls
        .borrow()
        .iter()
        .map(|(_, it)| it.tool_choice.clone())
        .collect();
    assert_eq!(choices, [None, Some(ToolChoice::None)]);
    assert_eq!(world.tool_calls.borrow().len(), 1);
}

#[test]
fn retries_back_off_and_count_toward_the_runs_cap_across_a_resume() {
    let world = World::new(|_, _| Err(Error::provider(Fault::Unavailable, "overloaded")));
    let run = world.run(agent(json!({"max_usd": 0.004}))).unwrap();
    assert!(run.error().is_retryable());
    assert_eq!(
        world.system.monotonic(),
        3 * LATENCY + Duration::from_millis(200 + 400)
    );

    let resumed = world.run(resumption(&run.id, json!([]))).unwrap();
    assert!(matches!(resumed.error(), Error::OverCeiling(_)));
    let ceilings: Vec<_> = world
        .model_calls
        .borrow()
        .iter()
        .map(|(it, _)| it.ceiling.unwrap() / PRICE)
        .collect();
    assert_eq!(ceilings, [4, 3, 2, 1]);
    assert!(matches!(
        world.run(resumption(&run.id, json!([]))),
        Err(Error::Conflict(_))
    ));
}

#[test]
fn an_answer_that_misses_its_format_goes_back_to_the_model() {
    let replies = ["Ada.", r#"{"age": 36}"#, r#"{"name": "Ada"}"#].map(|it| vec![text(it)]);
    let schema = json!({"name": "person", "schema": {"required": ["name"]}});
    let format = json!({"type": "json_schema", "json_schema": schema});
    let run = World::playing(replies.into())
        .run(agent(json!({"response_format": format})))
        .unwrap();

    assert_eq!(run.shown()["output"], json!({"name": "Ada"}));
    assert_eq!(
        run.events
            .iter()
            .filter(|event| event.kind.name() == "retry")
            .count(),
        2
    );
}

#[test]
fn a_client_that_leaves_stops_the_call_in_flight_which_is_still_charged() {
    let world = World::playing(vec![vec![find("a", "Ada")]]);
    let ending = world.system.run(async {
        let run = world
            .runs()
            .prepare(caller(), agent(json!({"tools": ["crm"]})))
            .await
            .unwrap();
        run.drive(
            async |_| true,
            world.system.sleep(LATENCY / 2).boxed_local(),
        )
        .await
    });

    assert_eq!(ending.result, Err(Error::Abandoned));
    assert_eq!(
        (ending.report.usage.cost, world.system.monotonic()),
        (Some(PRICE), LATENCY / 2)
    );
    assert!(world.tool_calls.borrow().is_empty());
}

#[test]
fn the_client_sees_a_tools_output_only_as_the_guardrails_pass_it() {
    let world = World::playing(vec![
        vec![find("a", "secret"), find("b", "broken")],
        vec![text("Hm.")],
    ]);
    let guarded = Caller {
        guardrails: parse(json!([{"kind": "pii"}])),
        ..caller()
    };
    let run = world
        .system
        .run(world.drive(guarded, agent(json!({"tools": ["crm"]}))))
        .unwrap();

    let calls = &run.shown()["steps"][0]["tool_calls"];
    assert_eq!(calls[0]["output"], r#"{"name":"***"}"#);
    assert_eq!(calls[1]["output"], "[withheld by a guardrail]");
}

#[test]
fn no_note_is_kept_once_a_sensitive_document_has_been_read() {
    let store = |note: &str| vec![call("s", "memory_store", json!({"text": note}))];
    let search = vec![call("q", "memory_search", json!({"query": "pay"}))];
    let world = World::playing(vec![
        store("before"),
        search,
        store("after"),
        vec![text("Ok.")],
    ]);
    let mut payroll = hit("payroll", "Ada earns much.");
    payroll.passage.attributes.sensitive = true;
    world.hits.replace(vec![payroll]);

    let run = world
        .run(agent(
            json!({"namespace": "hr", "tools": ["memory_search", "memory_store"]}),
        ))
        .unwrap();
    assert_eq!(*world.notes.borrow(), ["before"]);
    assert!(run.ending.is_private);
}

#[test]
fn a_run_goes_on_only_with_one_result_for_each_of_its_clients_calls() {
    let (world, id) = waiting_for_client(caller(), None);
    for (results, cause) in [
        (json!([]), "lacks the calls a"),
        (json!([{"id": "z", "output": 1}]), "the id `z`"),
    ] {
        let refusal = world
            .run(resumption(&id, results))
            .err()
            .unwrap()
            .to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }

    for _ in 0..2 {
        let run = world
            .run(resumption(&id, json!([{"id": "a", "output": "Lovelace"}])))
            .unwrap();
        assert_eq!(run.shown()["answer"], "Done.");
    }
    assert!(last_told(world).contains("Lovelace"));
    assert_eq!(world.model_calls.borrow().len(), 2);
}

#[test]
fn a_run_is_seen_only_with_all_its_scopes_and_by_its_own_end_user_or_none() {
    let as_user = |user: Option<&str>, scopes: Option<&[&str]>| {
        let mut caller = Caller {
            user: user.map(str::to_owned),
            ..caller()
        };
        caller.clearance.scopes = scopes.map(|all| all.iter().map(|&it| it.into()).collect());
        caller
    };
    let (world, id) = waiting_for_client(as_user(Some("ada"), Some(&["hr"])), None);
    let sees = |caller: Caller| world.system.run(world.runs().show(&caller, &id)).is_ok();

    assert!(sees(as_user(Some("ada"), Some(&["hr", "it"]))));
    assert!(sees(as_user(None, None)));
    assert!(!sees(as_user(Some("bob"), None)));
    assert!(!sees(as_user(Some("ada"), Some(&["it"]))));
    assert!(!sees(Caller {
        tenant: "other".into(),
        ..as_user(None, None)
    }));
}

#[test]
fn a_checkpoint_is_sealed_under_the_data_key_and_opens_under_no_other() {
    let (world, id) = waiting_for_client(caller(), Some("one"));
    let stored = world.records.borrow().values().next().unwrap().clone();
    assert!(!String::from_utf8_lossy(&stored).contains("Who is Ada"));

    world.data_key.replace(Some("another".into()));
    let shown = world.system.run(world.runs().show(&caller(), &id));
    assert!(matches!(shown, Err(Error::Misconfigured(_))));
}

#[test]
fn a_checkpoint_keeps_the_names_of_its_first_format() {
    let (world, _) = waiting_for_client(caller(), None);
    let stored = world.records.borrow().values().next().unwrap().clone();
    let run: Value = serde_json::from_slice(stored.strip_prefix(&[1]).unwrap()).unwrap();
    let names =
        |object: &Value| Vec::from_iter(object.as_object().unwrap().keys().cloned()).join(" ");

    assert_eq!(names(&run), "holder serial work failure");
    assert_eq!(names(&run["holder"]), "user scopes guardrails expires_at");
    let progress = &run["work"]["Agent"];
    assert_eq!(
        names(progress),
        "agent model prompt conversation to_ground steps is_settling answer spent is_private"
    );
    let call = json!({"id": "a", "name": "ask", "arguments": {}, "state": "ForClient"});
    assert_eq!(
        progress["steps"],
        json!([{"text": "", "finish": "Stop", "tool_calls": [call]}])
    );
}
