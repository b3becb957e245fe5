//! Baselines, repeats, resuming, and the other commands.

use std::sync::atomic::{AtomicBool, Ordering};

use whorl_e2e::{Stores, on_backends, root};

use super::*;

/// Quotes the sentence of the evidence that shares most words with the question.
fn quoting(request: &Received) -> String {
    let (evidence, question) = last_turn(request).rsplit_once("Question:").unwrap();
    let stems = |text: &str| {
        text.to_lowercase()
            .split(' ')
            .filter_map(|word| Some(word.get(..4)?.to_owned()))
            .collect::<Vec<_>>()
    };
    let sentences = evidence
        .lines()
        .filter(|line| line.ends_with('.'))
        .flat_map(|line| line.split_inclusive(". "));
    let shared = |sentence: &&str| {
        stems(question)
            .iter()
            .filter(|stem| stems(sentence).contains(stem))
            .count()
    };
    sentences
        .min_by_key(|sentence| std::cmp::Reverse(shared(sentence)))
        .unwrap()
        .trim()
        .to_owned()
}

#[tokio::test]
async fn the_committed_suite_passes_and_a_regressed_provider_fails_it_by_name() {
    static HAS_REGRESSED: AtomicBool = AtomicBool::new(false);
    let provider = Provider::start(|_, request| {
        scripts::saying(&quoting(request).replace(
            "10 business",
            if HAS_REGRESSED.load(Ordering::SeqCst) {
                "3 business"
            } else {
                "10 business"
            },
        ))
    })
    .await;
    let app = App::start(&provider.config("openai_compat")).await;
    assert_eq!(command(&app.admin, root(), "demo").await.0, 0);
    let gate = async |name: &str| {
        let reports = ["json", "xml", "md"]
            .map(|kind| format!(" --report target/eval-reports/{name}.{kind}"))
            .concat();
        let files =
            "fixtures/suites/help-centre.yaml --baseline fixtures/suites/help-centre.baseline.json";
        command(
            &app.admin,
            root(),
            &format!("eval run {files} --tenant demo{reports}"),
        )
        .await
    };
    let (code, printed) = gate("passing").await;
    assert_eq!(code, 0, "{printed}");
    HAS_REGRESSED.store(true, Ordering::SeqCst);
    let (code, printed) = gate("regressed").await;
    assert!(
        code == 1 && printed.contains("case `refund-time` passed, and now fails"),
        "{printed}"
    );
    for kind in ["json", "xml", "md"] {
        let report =
            fs::read_to_string(root().join(format!("target/eval-reports/regressed.{kind}")))
                .unwrap();
        assert!(
            report.contains("refund-time") && report.contains("0.00012"),
            "{report}"
        );
    }
}

#[tokio::test]
async fn a_baseline_is_stable_and_holds_each_case() {
    let desk = Desk::new(&parrot().await, json!({})).await;
    let with = |inputs: &[(&str, &str)]| {
        desk.suite(
            inputs
                .iter()
                .map(|(id, input)| case(id, input, json!({"equals": "yes"})))
                .collect(),
            json!({}),
        )
    };
    let (check, update) = (
        "eval run s.yaml --baseline b.json",
        "eval run s.yaml --baseline b.json --update-baseline",
    );
    let baseline = || fs::read_to_string(desk.dir.path().join("b.json")).unwrap();
    with(&[("b", "no"), ("a", "yes")]);
    desk.expect("eval run s.yaml", 1, "under the minimum of 100.0%")
        .await;
    desk.expect(check, 2, "the baseline b.json").await;
    desk.expect(update, 0, "Wrote").await;
    let first = baseline();
    with(&[("a", "yes"), ("b", "no")]);
    desk.expect(update, 0, "PASSED").await;
    assert_eq!(baseline(), first);

    for (inputs, code, part) in [
        (
            &[("a", "no"), ("b", "yes")][..],
            1,
            "case `a` passed, and now fails",
        ),
        (&[("a", "yes")], 1, "case `b` is in the baseline"),
        (
            &[("a", "yes"), ("b", "no"), ("c", "no")],
            1,
            "under the minimum of 50.0%",
        ),
        (&[("a", "yes"), ("b", "yes"), ("c", "no")], 0, "improved"),
    ] {
        with(inputs);
        desk.expect(check, code, part).await;
    }
    desk.write("b.json", first.replace("\"s\"", "\"other\""));
    desk.expect(check, 1, "that of the suite `other`").await;
    desk.expect(update, 2, "not overwritten").await;
    for broken in [
        "",
        "{}",
        &first[..40],
        &first.replace("\"runs\": 1", "\"runs\": 0"),
        &first.replace("0.5", "5"),
    ] {
        desk.write("b.json", broken);
        desk.expect(check, 2, "the baseline b.json").await;
    }
}

#[tokio::test]
async fn repeats_report_each_rate_and_their_spread() {
    let provider =
        Provider::start(|number, _| scripts::saying(if number == 3 { "no" } else { "yes" })).await;
    let desk = Desk::new(&provider, json!({})).await;
    desk.suite(
        json!([
            case("a", "?", json!({"equals": "yes"})),
            case("b", "?", json!({"equals": "yes"}))
        ]),
        json!({"min_pass_rate": 0.8}),
    );
    let printed = desk
        .expect(
            "eval run s.yaml --repeat 3",
            0,
            "Runs: 100.0%, 50.0%, 100.0%",
        )
        .await;
    assert!(
        printed.contains("Mean 83.3%, minimum 50.0%, maximum 100.0%, distinct results: 2"),
        "{printed}"
    );
}

on_backends!([Embedded, Redis, Postgres]: a_budget_that_is_spent_midway_stops_the_run_which_resumes);

async fn a_budget_that_is_spent_midway_stops_the_run_which_resumes(stores: Stores) {
    let provider = Provider::always(Script::stream(scripts::openai(&["yes"], (600, 400)))).await;
    let app = stores.app(&provider.config("openai_compat")).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_tokens": 2500}}))
        .await;
    let desk = Desk {
        app,
        client,
        dir: TempDir::new().unwrap(),
    };
    desk.suite(
        ["a", "b", "c", "d"]
            .map(|id| case(id, "?", json!({"equals": "yes"})))
            .into(),
        json!({"target": {"kind": "chat", "max_tokens": 500}}),
    );
    let printed = desk.expect("eval run s.yaml", 2, "needs up to").await;
    let id = &printed.split("--resume ").nth(1).unwrap()[..20];
    desk.app
        .admin
        .put("/v1/admin/tenants/acme", json!({}))
        .await
        .ok();
    desk.expect(&format!("eval run s.yaml --resume {id}"), 0, "4 passed")
        .await;
    desk.suite(json!([case("a", "x", json!({"contains": "y"}))]), json!({}));
    desk.expect(&format!("eval run s.yaml --resume {id}"), 2, "has changed")
        .await;
    assert_eq!(provider.calls(), 4);
}

#[tokio::test]
async fn two_models_are_compared_and_history_shows_the_trend() {
    let provider =
        Provider::start(|_, request| actor::reply(request, &[Block::Text(request.path.clone())]))
            .await;
    let desk = Desk::new(&provider, json!({})).await;
    desk.suite(
        json!([
            case("a", "?", json!({"contains": "messages"})),
            case("b", "?", json!({"contains": "v1"}))
        ]),
        json!({}),
    );
    let printed = desk
        .expect(
            "eval compare s.yaml --model chat --model messages",
            0,
            "median latency",
        )
        .await;
    let row = |name: &str| {
        printed
            .lines()
            .find_map(|line| line.trim().strip_prefix(name))
            .map(|rest| rest.split_whitespace().collect::<Vec<_>>())
    };
    assert_eq!(
        (row("pass rate").unwrap(), row("cost").unwrap()),
        (vec!["50.0%", "100.0%"], vec!["$0.000108"; 2])
    );
    assert_eq!(
        (row("case a"), row("case b")),
        (Some(vec!["0/1", "1/1"]), None)
    );
    let history = desk.expect("eval history s", 0, "").await;
    assert!(
        history.find("50.0%").unwrap() < history.find("100.0%").unwrap(),
        "{history}"
    );
    desk.expect("eval history other", 0, "nothing to show")
        .await;
}

#[tokio::test]
async fn a_trace_of_any_protocol_becomes_a_case_that_runs() {
    let desk = Desk::new(&acting().await, json!({"traces": {"text": true}})).await;
    let mut cases = String::new();
    for (protocol, _, stream) in directions().filter(|(_, model, _)| *model == "chat") {
        let reply = say(
            &desk.client,
            protocol,
            "Hi: there",
            json!({"stream": stream}),
        )
        .await;
        let line = format!("eval case {}", reply.header("x-whorl-trace-id").unwrap());
        let printed = desk
            .expect(&line, 0, &format!("answer: {}'", actor::GREETING))
            .await;
        assert!(printed.contains("input: 'Hi: there'"), "{printed}");
        cases += &printed;
    }
    desk.write(
        "s.yaml",
        format!("name: s\njudge_model: messages\ntarget: {{ kind: chat }}\ncases:\n{cases}"),
    );
    assert_eq!(desk.report("", 1).await["total"], 6);
}
