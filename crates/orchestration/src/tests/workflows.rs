use std::time::Duration;

use futures::join;
use serde_json::{Value, json};
use whorl_definitions::order::Order;
use whorl_ports::System;
use whorl_protocol::neutral::{Part, Request};
use whorl_testing::caller;
use whorl_types::common::Fault;
use whorl_types::{Error, Result};

use super::world::{LATENCY, World, call, parse, text};

fn ai(id: &str, input: &str) -> Value {
    json!({"id": id, "kind": "ai", "input": input, "step_retries": 0})
}

fn order(steps: Value) -> Order {
    Order::Workflow(parse(
        json!({"workflow": {"steps": steps}, "run_id": "job"}),
    ))
}

/// Repeats what it is asked in brackets, or fails as it is asked to. Given tools, it calls two.
fn echo(_: usize, request: &Request) -> Result<Vec<Part>> {
    match &request.messages.last().unwrap().parts[0] {
        Part::Text(_) if !request.tools.is_empty() => Ok(["Ada", "Bob"]
            .map(|name| call(name, "crm_find", json!({"name": name})))
            .into()),
        Part::Text(asked) if asked == "outage" => Err(Error::provider(Fault::Unavailable, "down")),
        Part::Text(asked) if asked == "reject" => Err(Error::provider(Fault::Rejected, "no")),
        Part::Text(asked) => Ok(vec![text(&format!("<{asked}>"))]),
        _ => Ok(vec![text("found")]),
    }
}

fn statuses(world: &'static World) -> Vec<Value> {
    let run = json!(
        world
            .system
            .run(world.runs().show(&caller(), "job"))
            .unwrap()
    );
    run["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["status"].clone())
        .collect()
}

#[test]
fn eight_independent_steps_run_at_once_and_a_step_waits_for_what_it_refers_to() {
    let mut steps: Vec<_> = (0..9)
        .map(|at| ai(&format!("s{at}"), &at.to_string()))
        .collect();
    steps.push(ai("last", "${s0.output} $${s1.output} ${s8.output}"));
    let world = World::new(echo);

    assert_eq!(
        world.run(order(steps.into())).unwrap().shown()["output"],
        "<<0> ${s1.output} <8>>"
    );
    assert_eq!(world.system.monotonic(), 3 * LATENCY);
}

#[test]
fn after_a_failure_no_step_starts_and_a_permanent_one_outranks_a_passing_one() {
    for (first, second) in [("outage", "reject"), ("reject", "outage")] {
        let world = World::new(echo);
        let steps = json!([
            ai("a", first),
            ai("b", second),
            ai("c", "C"),
            ai("d", "${c.output}")
        ]);

        assert_eq!(
            world.run(order(steps.clone())).unwrap().error().to_string(),
            "no"
        );
        assert_eq!(
            statuses(world),
            ["unfinished", "unfinished", "completed", "waiting"]
        );
        assert!(matches!(world.run(order(steps)), Err(Error::Conflict(_))));
    }
}

#[test]
fn a_crash_at_any_write_calls_no_tool_twice_and_pays_only_the_call_in_flight_again() {
    let agent = json!({
        "id": "b",
        "kind": "agent",
        "instructions": "Help.",
        "input": "${a.output}",
        "tools": ["crm"],
    });
    let steps = json!([ai("a", "A"), agent, ai("c", "${b.output}")]);
    const MODEL_CALLS: usize = 4;

    let mut unknown_outcomes = 0;
    for fatal_write in 1.. {
        let world = World::new(echo);
        let system: &dyn System = world.system;
        world.writes_left.set(fatal_write);
        let first = system.within(
            Duration::from_secs(60),
            world.drive(caller(), order(steps.clone())),
        );
        if world.system.run(first).is_some() {
            break;
        }

        world.writes_left.set(usize::MAX);
        world.system.advance(Duration::from_secs(15));
        let run = world.run(order(steps.clone())).unwrap();
        assert_eq!(run.shown()["output"], "<found>", "write {fatal_write}");
        assert_eq!(
            *world.tool_calls.borrow(),
            [r#"{"name":"Ada"}"#, r#"{"name":"Bob"}"#]
        );
        assert!(
            world.model_calls.borrow().len() <= MODEL_CALLS + 1,
            "write {fatal_write}"
        );
        unknown_outcomes += run.shown().to_string().matches(r#""unknown""#).count();
    }
    // Both at the write of the first result, and one at that of the second.
    assert_eq!(unknown_outcomes, 3);
}

#[test]
fn a_run_that_outlasts_its_lease_still_keeps_other_requests_out() {
    let chain = (1..=30).map(|at| ai(&format!("s{at}"), &format!("${{s{}.output}}", at - 1)));
    let steps: Value = [ai("s0", "A")].into_iter().chain(chain).collect();
    let world = World::new(echo);
    let intrude = async {
        world.system.sleep(Duration::from_secs(25)).await;
        (
            world.drive(caller(), order(steps.clone())).await.err(),
            world.runs().remove(&caller(), "job").await,
        )
    };

    let (run, refusals) = world
        .system
        .run(async { join!(world.drive(caller(), order(steps.clone())), intrude) });
    assert!(matches!(
        refusals,
        (Some(Error::Busy(_)), Err(Error::Busy(_)))
    ));
    assert_eq!(run.unwrap().shown()["status"], "completed");

    world
        .system
        .run(world.runs().remove(&caller(), "job"))
        .unwrap();
    assert!(world.records.borrow().is_empty());
}

#[test]
fn a_run_id_is_not_shared_with_other_inputs() {
    let world = World::new(echo);
    let with = |x: &str| {
        let workflow = json!({"inputs": {"x": {}}, "steps": [ai("a", "${inputs.x}")]});
        Order::Workflow(parse(
            json!({"workflow": workflow, "inputs": {"x": x}, "run_id": "job"}),
        ))
    };
    assert_eq!(
        world.run(with("${a.output}")).unwrap().shown()["output"],
        "<${a.output}>"
    );
    assert!(matches!(world.run(with("other")), Err(Error::Conflict(_))));
}
