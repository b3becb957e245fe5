//! Scorers and targets.

use std::collections::BTreeMap;

use whorl_e2e::provider::Step;
use whorl_evals::retrieval::Metrics;

use super::*;

#[tokio::test]
async fn each_scorer_passes_a_right_answer_and_fails_a_wrong_one() {
    let desk = Desk::new(&parrot().await, json!({})).await;
    let schema = json!({"type": "object", "required": ["a"]});
    let pairs = [
        (json!({"equals": "café"}), " cafe\u{301}\n", "café!"),
        (json!({"contains": "30 days"}), "in 30 days", "in 30 Days"),
        (json!({"contains_all": ["a", "b"]}), "b a", "a"),
        (json!({"not_contains": ["x", "y"]}), "a", "a y"),
        (json!({"regex": r"^\d+$"}), "12", "12a"),
        (
            json!({"json_schema": schema}),
            "```json\n{\"a\": 1}\n```",
            "{}",
        ),
        // The cosines are 1 and 0.71.
        (json!({"similar_to": "a dog"}), "a hound", "a cat"),
    ];
    let mut cases = Vec::new();
    for (at, (expect, right, wrong)) in pairs.into_iter().enumerate() {
        cases.extend([
            case(&format!("right-{at}"), right, expect.clone()),
            case(&format!("wrong-{at}"), wrong, expect),
        ]);
    }
    // A call costs $0.000054.
    cases.extend([
        case("cheap", "a", json!({"max_cost_usd": "0.000054"})),
        case("dear", "a", json!({"max_cost_usd": 0.000053})),
    ]);
    desk.suite(json!(cases), json!({"concurrency": 4}));
    let report = desk.report("", 1).await;
    assert_eq!(verdicts(&report), json!(["passed", "failed"].repeat(8)));
    assert_eq!(
        (&report["summary"]["usd"], &report["summary"]["grading_usd"]),
        (&json!("0.000864"), &json!("0.000006"))
    );
}

#[tokio::test]
async fn a_judge_that_gives_no_score_passes_nothing_and_is_reported_apart() {
    let provider = Provider::start(|_, request| match last_turn(request) {
        asked if !asked.contains("rubric") => actor::reply(request, &[Block::Text("Hello".into())]),
        asked if asked.contains("empty") => scripts::saying("{}"),
        asked if asked.contains("zero") => scripts::saying(r#"{"score":0}"#),
        asked if asked.contains("prose") => scripts::saying("It deserves full marks."),
        asked if asked.contains("fenced") => scripts::saying("```json\n{\"score\": 1}\n```"),
        asked if asked.contains("near") => scripts::saying(r#"{"score": 0.69}"#),
        _ => Script::json(500, json!({"error": {"message": "down"}})),
    })
    .await;
    let desk = Desk::new(&provider, json!({"cache": {"exact": true}})).await;
    let cases = ["empty", "zero", "prose", "outage", "fenced", "near"]
        .map(|id| case(id, "Hi", json!({"judge": {"rubric": id}})));
    desk.suite(json!(cases), json!({}));
    desk.expect("eval run s.yaml", 2, "needs the suite's `judge_model`")
        .await;

    desk.suite(
        json!(cases),
        json!({"judge_model": "chat", "min_pass_rate": 0}),
    );
    let report = desk.report("--repeat 2 --report r.xml", 1).await;
    assert_eq!(
        verdicts(&report),
        json!([
            "ungraded", "failed", "ungraded", "ungraded", "passed", "failed"
        ])
    );
    assert_eq!(
        (
            &report["summary"]["ungraded"],
            &report["cases"][4]["attempts"][0]["scores"][0]["score"]
        ),
        (&json!(6), &json!(1.0))
    );
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .contains("the model under test")
    );
    // Twelve answers, ten verdicts, and three tries at each of two outages.
    assert_eq!(provider.calls(), 28);
    let junit = fs::read_to_string(desk.dir.path().join("r.xml")).unwrap();
    assert_eq!(
        [
            junit.matches("<error ").count(),
            junit.matches("<failure ").count()
        ],
        [3, 3]
    );
}

#[tokio::test]
async fn a_score_on_another_scale_or_in_a_draft_passes_nothing() {
    const REPLIES: [(&str, &str); 6] = [
        (r#"{"reason": "2 out of 10", "score": 2}"#, "ungraded"),
        (r#"{"score": -1}"#, "ungraded"),
        (r#"<think>{"score": 1}? No.</think>{"score": 0}"#, "failed"),
        (r#"<think>{"score": 1}? Let me"#, "ungraded"),
        (r#"It says {"score": 1}. I say {"score": 0}"#, "ungraded"),
        (r#"<think>{"score": 0}? No.</think>{"score": 1}"#, "passed"),
    ];
    let provider = Provider::start(|_, request| {
        let asked: Value = serde_json::from_str(last_turn(request)).unwrap_or_default();
        scripts::saying(
            asked["rubric"]
                .as_str()
                .map_or("Hello", |at| REPLIES[at.parse::<usize>().unwrap()].0),
        )
    })
    .await;
    let desk = Desk::new(&provider, json!({})).await;
    let cases =
        (0..REPLIES.len()).map(|at| case(&at.to_string(), "Hi", json!({"judge": at.to_string()})));
    desk.suite(cases.collect(), json!({"judge_model": "chat"}));
    let report = desk.report("", 1).await;
    assert_eq!(
        verdicts(&report),
        json!(REPLIES.map(|(_, verdict)| verdict))
    );
    assert!(
        report["cases"][0]
            .to_string()
            .contains("score 2 is not from 0 to 1")
    );
}

#[tokio::test]
async fn a_misspelt_schema_keyword_is_an_error_and_a_format_is_checked() {
    let provider = parrot().await;
    let desk = Desk::new(&provider, json!({})).await;
    let misspelt = json!({"properties": {"a": {"type": "object", "requird": ["b"]}}});
    desk.suite(
        json!([case("a", "{}", json!({"json_schema": misspelt}))]),
        json!({}),
    );
    desk.expect("eval run s.yaml", 2, "did you mean `required`?")
        .await;
    let format = json!({"type": "json_schema", "json_schema": {"name": "a", "schema": misspelt}});
    let suite = json!({
        "name": "s",
        "target": {"kind": "chat", "response_format": format},
        "cases": [case("a", "{}", json!({"contains": "{"}))],
    });
    desk.client
        .post("/v1/evals", json!({"suite": suite}))
        .await
        .refused(400, "`requird`");
    assert_eq!(provider.calls(), 0);

    let expect = json!({"json_schema": {"type": "string", "format": "date"}});
    desk.suite(
        json!([
            case("a", "\"2026-03-14\"", expect.clone()),
            case("b", "\"soon\"", expect)
        ]),
        json!({}),
    );
    assert_eq!(
        verdicts(&desk.report("", 1).await),
        json!(["passed", "failed"])
    );
}

#[tokio::test]
async fn a_slow_answer_fails_its_latency_and_no_fallback_stands_in() {
    let slow = scripts::saying("Hi").after(0, Step::Pause(std::time::Duration::from_millis(50)));
    let (main, spare) = (
        Provider::in_turn([slow, Script::json(500, json!({}))]).await,
        parrot().await,
    );
    let spares = spare
        .config("openai_compat")
        .replace("scripted", "spare")
        .replace("models.small", "models.spare");
    let app = App::start(&format!(
        "default_model = \"small\"\n{}fallbacks = [\"spare\"]\n{spares}",
        main.config("openai_compat")
    ))
    .await;
    let desk = Desk {
        client: app.tenant("acme", json!({})).await,
        app,
        dir: TempDir::new().unwrap(),
    };
    desk.suite(
        json!([case("a", "Hi", json!({"max_latency_ms": 40}))]),
        json!({}),
    );
    desk.expect("eval run s.yaml", 1, "max_latency_ms: it took")
        .await;
    desk.expect("eval run s.yaml", 2, "answered 500").await;
    assert_eq!(spare.calls(), 0);
}

#[tokio::test]
async fn agents_and_workflows_are_targets() {
    let provider =
        Provider::start(
            |_, request| match request.body["messages"].as_array().map(Vec::len) {
                None => actor::act(request),
                Some(2) if last_turn(request).contains("refunds") => actor::reply(
                    request,
                    &[Block::Call {
                        id: "c",
                        name: "memory_search".into(),
                        arguments: json!({"query": "refunds"}),
                    }],
                ),
                Some(_) => scripts::saying(last_turn(request)),
            },
        )
        .await;
    let desk = Desk::new(&provider, json!({})).await;
    store(&desk.client, "help", json!([{"id": "a", "text": REFUNDS}])).await;
    let agent = json!({"instructions": "Help.", "tools": ["memory_search"], "namespace": "help"});
    desk.client.put("/v1/agents/helper", agent).await.ok();
    let steps =
        json!([{"id": "a", "kind": "agent", "agent": "helper", "input": "${inputs.input}"}]);
    desk.client
        .put(
            "/v1/workflows/w",
            json!({"inputs": {"input": {}}, "steps": steps}),
        )
        .await
        .ok();
    let expect = json!({"tool_called": "memory_search", "contains": "30 days"});
    let cases = json!([
        case("searches", "On refunds?", expect.clone()),
        case("guesses", "30 days?", expect)
    ]);
    for target in [
        json!({"kind": "agent", "agent": "helper"}),
        json!({"kind": "workflow", "workflow": "w"}),
    ] {
        desk.suite(cases.clone(), json!({"target": target}));
        assert_eq!(
            verdicts(&desk.report("", 1).await),
            json!(["passed", "failed"])
        );
    }
    desk.suite(
        cases,
        json!({"target": {"kind": "agent", "agent": "helper", "max_steps": 1}}),
    );
    desk.expect("eval run s.yaml", 1, "`max_steps` is 1").await;
}

#[tokio::test]
async fn retrieval_is_measured_from_inline_labels_or_beir_files() {
    let desk = Desk::new(&parrot().await, json!({})).await;
    let documents = [
        ("007", "tea tea tea"),
        ("b", "tea and cake"),
        ("c", "coffee"),
    ];
    store(
        &desk.client,
        "n",
        documents
            .map(|(id, text)| json!({"id": id, "text": text}))
            .into(),
    )
    .await;
    let head = "name: s\ntarget: { kind: retrieval, namespace: n, k: 2, strategy: keyword }\n";
    desk.write(
        "queries.jsonl",
        "{\"_id\": \"q\", \"text\": \"tea\"}\n{\"_id\": \"unjudged\", \"text\": \"x\"}",
    );
    desk.write(
        "qrels.tsv",
        "query-id\tcorpus-id\tscore\nq\tb\t2\nq\tc\t1\nq\t007\t0\n",
    );
    for cases in [
        "[{ id: q, input: tea, relevant: { b: 2, c: 1, 007: 0 } }]",
        "{ queries: queries.jsonl, qrels: qrels.tsv }",
    ] {
        desk.write("s.yaml", format!("{head}cases: {cases}"));
        let ndcg = (2.0 / 3f64.log2()) / (2.0 + 1.0 / 3f64.log2());
        assert_eq!(
            desk.report("", 0).await["summary"]["retrieval"],
            json!({"recall": 0.5, "precision": 0.5, "mrr": 0.5, "ndcg": ndcg})
        );
    }
    desk.write(
        "s.yaml",
        format!("{head}expect: {{ min_recall: 1 }}\ncases: [{{ id: q, input: tea, relevant: [007, c] }}]"),
    );
    desk.expect("eval run s.yaml", 1, "min_recall: 0.50 is under 1")
        .await;
}

#[test]
#[cfg_attr(
    missing = "retrieval/scifact",
    ignore = "needs `retrieval/scifact` in WHORL_TEST_DATA"
)]
fn the_metrics_equal_pytrec_evals() {
    let data = whorl_e2e::test_data("retrieval/scifact");
    let [qrels, run, oracle] = ["qrels.tsv", "bm25s.run.trec", "bm25s.pytrec_eval.json"]
        .map(|name| fs::read_to_string(data.join(name)).unwrap());
    let (mut labels, mut scored) = (
        BTreeMap::<_, BTreeMap<_, _>>::new(),
        BTreeMap::<_, Vec<(f64, _)>>::new(),
    );
    for cells in qrels
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect::<Vec<_>>())
    {
        labels
            .entry(cells[0])
            .or_default()
            .insert(cells[1].into(), cells[2].parse().unwrap());
    }
    for cells in run.lines().map(|line| line.split(' ').collect::<Vec<_>>()) {
        scored
            .entry(cells[0])
            .or_default()
            .push((cells[4].parse().unwrap(), cells[2]));
    }
    let oracle: Value = serde_json::from_str(&oracle).unwrap();
    let mut all = Vec::new();
    let agrees = |it: Metrics, expected: &Value| {
        let pairs = [
            (it.recall, "recall_10"),
            (it.precision, "P_10"),
            (it.mrr, "mrr_10"),
            (it.ndcg, "ndcg_cut_10"),
        ];
        pairs
            .iter()
            .all(|(own, name)| (own - expected[name].as_f64().unwrap()).abs() < 1e-9)
    };
    for (query, mut hits) in scored {
        hits.sort_by(|a, b| b.partial_cmp(a).unwrap());
        all.push(Metrics::of(
            &hits.iter().map(|(_, id)| *id).collect::<Vec<_>>(),
            &labels[query].clone().into(),
            10,
        ));
        assert!(
            agrees(all[all.len() - 1], &oracle["per_query"][query]),
            "query {query}"
        );
    }
    assert!(all.len() == 300 && agrees(Metrics::mean(&all).unwrap(), &oracle["mean"]));
}
