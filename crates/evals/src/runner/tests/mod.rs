//! The runner against fakes of all its ports.

mod world;

use std::time::Duration;

use futures::join;
use serde_json::{Value, json};
use whorl_testing::{caller, hit};
use whorl_types::common::{CachePolicy, Caller, Report as Cost};
use whorl_types::{Error, Result};

use self::world::{PRICE, World, settings};
use crate::report::Report;
use crate::score::Verdict::{self, Failed, Passed, Ungraded};

impl World {
    fn begin_as(&'static self, caller: &Caller, order: Value) -> String {
        let order = whorl_definitions::from_value(order).unwrap();
        self.system
            .run(self.runner().begin(caller, order))
            .unwrap()
            .id
    }

    fn begin(&'static self, suite: Value) -> String {
        self.begin_as(&caller(), json!({"suite": suite}))
    }

    fn advance(&'static self, id: &str) -> Result<Report> {
        let caching = Caller {
            cache: CachePolicy {
                exact: true,
                semantic: true,
            },
            ..caller()
        };
        self.system
            .run(self.runner().advance(caching, id, &mut Cost::default()))
    }

    fn show(&'static self, id: &str) -> Report {
        self.system.run(self.runner().show("acme", id)).unwrap()
    }

    fn finish(&'static self, id: &str) -> Report {
        while self.advance(id).unwrap().gate.is_none() {}
        self.show(id)
    }
}

/// A suite of chat cases, each of which passes if the model's answer holds `yes`.
fn suite(inputs: &[&str]) -> Value {
    let case = |(at, input)| json!({"id": format!("c{at}"), "input": input});
    let cases: Value = inputs.iter().enumerate().map(case).collect();
    json!({"name": "s", "target": {"kind": "chat"}, "expect": {"contains": "yes"}, "cases": cases})
}

fn with(mut suite: Value, fields: Value) -> Value {
    suite
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    suite
}

fn verdicts(report: &Report) -> Vec<Verdict> {
    report
        .cases
        .iter()
        .flat_map(|case| &case.attempts)
        .map(|attempt| attempt.verdict)
        .collect()
}

fn search_suite() -> Value {
    let case = json!({"id": "c", "input": "pay", "relevant": ["payroll"]});
    json!({"name": "s", "target": {"kind": "retrieval", "namespace": "hr"}, "cases": [case]})
}

#[test]
fn a_request_starts_cases_for_three_seconds_as_many_at_once_as_the_suite_allows() {
    let world = World::new();
    let id = world.begin(with(suite(&["yes"; 10]), json!({"concurrency": 2})));

    assert_eq!(
        [(); 3].map(|()| world.advance(&id).unwrap().done),
        [6, 10, 10]
    );
    let calls = world.calls.borrow();
    assert_eq!(calls.len(), 10);
    assert!(
        calls
            .iter()
            .all(|(caller, _)| caller.is_trial && caller.cache == CachePolicy::OFF)
    );
}

#[test]
fn each_round_adds_one_attempt_to_each_case_and_a_rejection_fails_its_case() {
    let world = World::new();
    let id = world.begin_as(
        &caller(),
        json!({"suite": suite(&["yes", "reject"]), "repeat": 2}),
    );
    let report = world.finish(&id);

    assert_eq!(verdicts(&report), [Passed, Passed, Failed, Failed]);
    let summary = report.summary.unwrap();
    assert_eq!(
        (summary.rates, summary.usd),
        (vec![0.5, 0.5], Some(4 * PRICE))
    );
    assert!(!report.gate.unwrap().passed);
}

#[test]
fn an_outage_at_any_case_grades_nothing_and_the_run_goes_on_from_there() {
    for outage_at in 0..3 {
        let world = World::new();
        let id = world.begin(suite(&["yes"; 3]));
        world.outage_at.set(outage_at);
        assert!(world.advance(&id).unwrap_err().is_transient());
        assert_eq!(verdicts(&world.show(&id)), vec![Passed; outage_at]);

        world.outage_at.set(usize::MAX);
        assert!(world.finish(&id).gate.unwrap().passed);
        assert_eq!(world.calls.borrow().len(), 3);
    }
}

#[test]
fn a_judge_without_a_clear_score_leaves_the_case_ungraded_which_fails_any_gate() {
    for (reply, verdict) in [
        (r#"{"reason": "Good.", "score": 0.7}"#, Passed),
        (r#"{"reason": "Curt.", "score": 0.69}"#, Failed),
        (r#"{"reason": "Out of ten.", "score": 8}"#, Ungraded),
        (r#"{"score": "1"}"#, Ungraded),
        ("It is fine.", Ungraded),
    ] {
        let world = World::new();
        world.judge_says.set(reply);
        let judged = json!({"judge_model": "large", "expect": {"judge": "Polite"}});
        let report = world.finish(&world.begin(with(suite(&["Hi"]), judged)));

        assert_eq!(verdicts(&report), [verdict], "{reply}");
        assert_eq!(report.gate.unwrap().passed, verdict == Passed);
        let summary = report.summary.unwrap();
        assert_eq!(
            (summary.usd, summary.grading_usd),
            (Some(PRICE), Some(PRICE))
        );
    }
}

#[test]
fn a_run_measures_and_vouches_for_the_version_that_it_began_with() {
    let world = World::new();
    let target = json!({"target": {"kind": "prompt", "prompt": "reply@production"}});
    let starter = Caller {
        key_id: Some("starter".into()),
        ..caller()
    };
    let id = world.begin_as(&starter, json!({"suite": with(suite(&["yes"]), target)}));
    world.latest_version.set(2);

    assert_eq!(world.finish(&id).prompt.as_deref(), Some("reply@1"));
    assert_eq!(world.calls.borrow()[0].1["messages"][0]["content"], "1");
    let (author, trial) = world.trials.borrow()[0].clone();
    assert_eq!(
        (author.key_id, trial.version, trial.has_passed),
        (starter.key_id, 1, true)
    );
}

#[test]
fn a_run_that_promotes_nothing_notes_no_trial() {
    let world = World::new();
    let suite = with(
        suite(&["yes"]),
        json!({"target": {"kind": "prompt", "prompt": "reply"}}),
    );
    world.finish(&world.begin_as(&caller(), json!({"suite": suite, "promotes": false})));
    assert!(world.trials.borrow().is_empty());
}

#[test]
fn a_run_does_not_go_on_under_another_configuration() {
    let world = World::new();
    let id = world.begin(suite(&["yes"]));
    world
        .settings
        .set(settings("[answers]\nevidence_tokens = 9"));
    assert!(matches!(world.advance(&id), Err(Error::Conflict(_))));
}

#[test]
fn two_requests_do_not_advance_one_run_at_once() {
    let world = World::new();
    let (runner, id) = (world.runner(), world.begin(suite(&["yes"])));
    let advance = async || runner.advance(caller(), &id, &mut Cost::default()).await;

    let (first, second) = world.system.run(async { join!(advance(), advance()) });
    assert!(first.is_ok() && matches!(second, Err(Error::Busy(_))));
}

#[test]
fn an_answer_goes_with_its_documents_and_its_verdict_stays() {
    let world = World::new();
    world.hits.replace(vec![hit("payroll", "Ada earns much.")]);
    let id = world.begin(search_suite());
    assert_eq!(
        world.finish(&id).cases[0].attempts[0].output.as_deref(),
        Some("payroll")
    );

    world
        .records
        .borrow_mut()
        .retain(|_, entry| entry.writer.as_ref().unwrap().sources.is_empty());
    let attempt = &world.show(&id).cases[0].attempts[0];
    assert_eq!((attempt.verdict, &attempt.output), (Passed, &None));
}

#[test]
fn an_answer_from_a_sensitive_document_is_never_stored() {
    let world = World::new();
    let mut secret = hit("merger", "We buy them.");
    secret.passage.attributes.sensitive = true;
    world.hits.replace(vec![secret]);

    assert_eq!(
        verdicts(&world.finish(&world.begin(search_suite()))),
        [Failed]
    );
    for entry in world.records.borrow().values() {
        assert!(!String::from_utf8_lossy(&entry.value).contains("merger"));
    }
}

#[test]
fn a_stored_agent_is_tested_on_its_own_model_and_a_refused_call_has_not_run() {
    let case = |tool| json!({"id": tool, "input": "Hi", "expect": {"tool_called": tool}});
    let cases = [case("crm.find"), case("crm.delete")];
    let world = World::new();
    let id = world
        .begin(json!({"name": "s", "target": {"kind": "agent", "agent": "a"}, "cases": cases}));

    let report = world.finish(&id);
    assert_eq!(
        (report.model.as_deref(), verdicts(&report)),
        (Some("large"), vec![Passed, Failed])
    );
}

#[test]
fn a_mistake_that_only_running_shows_names_its_case() {
    let world = World::new();
    let id = world.begin(with(
        suite(&["Hi"]),
        json!({"target": {"kind": "generate", "namespace": "n"}}),
    ));
    assert_eq!(
        world.advance(&id).unwrap_err().to_string(),
        "case `c0`: the namespace is empty"
    );
}

#[test]
fn the_history_of_a_suite_is_found_behind_a_full_page_of_other_runs() {
    let world = World::new();
    let begin = |name: &str| {
        world.system.advance(Duration::from_millis(1));
        world.begin(with(suite(&["yes"]), json!({"name": name})))
    };
    let wanted = [begin("old"), begin("old")];
    for _ in 0..500 {
        begin("new");
    }

    let found = world
        .system
        .run(world.runner().history("acme", Some("old"), None, 5))
        .unwrap();
    assert_eq!(
        Vec::from_iter(found.iter().rev().map(|run| run.id.clone())),
        wanted
    );
}
