//! Evals of an answer's status and sources.

use super::*;

fn passes(report: &Value) -> Value {
    let cases = report["cases"].as_array().unwrap().iter();
    cases
        .map(|case| case["attempts"][0]["verdict"].clone())
        .collect()
}

#[tokio::test]
async fn a_target_has_a_filter_and_namespaces_and_a_case_expects_a_status_and_sources() {
    let desk = Desk::new(&parrot().await, json!({})).await;
    let page = |id, days, land| json!({"id": id, "text": format!("Refunds take {days} days."), "metadata": {"land": land}});
    store(&desk.client, "help", json!([page("us", 30, "us")])).await;
    store(&desk.client, "more", json!([page("eu", 14, "eu")])).await;

    let target = |filter| json!({"target": {"kind": "generate", "model": "extractive", "strategy": "keyword", "namespaces": ["help", "more"], "filter": filter}});
    desk.write(
        "cases.csv",
        "id,input,status,sources,not_sources\n\
         a,How long do refunds take?,supported,eu,us\n\
         b,How long do refunds take?,,us,\n\
         c,Do you accept bitcoin?,not_found|unsupported,,\n\
         d,Do you accept bitcoin?,supported,,\n",
    );
    desk.suite(
        json!("cases.csv"),
        target(json!({"metadata": {"land": "eu"}})),
    );
    assert_eq!(
        passes(&desk.report("", 1).await),
        json!(["passed", "failed", "passed", "failed"])
    );

    desk.suite(json!("cases.csv"), target(json!({"tag": "eu"})));
    desk.expect("eval run s.yaml", 2, "`filter`").await;
}

#[tokio::test]
async fn reasoning_is_not_scored_and_any_answer_gives_valid_xml() {
    let desk = Desk::new(&parrot().await, json!({})).await;
    let awkward = "a\u{0}\u{1b}[1m\u{8}\u{fffe}\u{ffff} ]]> <b> &amp; \"\r";
    let cases = [
        case(
            "think",
            "<think>Paris? No.</think>\nRome",
            json!({"equals": "Rome", "not_contains": "Paris"}),
        ),
        case(
            "only",
            "<think>Paris?</think>Rome",
            json!({"contains": "Paris"}),
        ),
        case(
            "awkward <\u{ffff}>",
            awkward,
            json!({"equals": "\u{ffff}\u{1}"}),
        ),
    ];
    let suite = json!({"name": "s", "target": {"kind": "chat"}, "cases": cases}).to_string();
    desk.write(
        "s.yaml",
        suite
            .replace('\u{fffe}', "\\ufffe")
            .replace('\u{ffff}', "\\uffff"),
    );
    assert_eq!(
        passes(&desk.report("--report r.xml", 1).await),
        json!(["passed", "failed", "failed"])
    );

    let xml = fs::read_to_string(desk.dir.path().join("r.xml")).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(
        document
            .descendants()
            .filter(|it| it.has_tag_name("testcase"))
            .count(),
        4
    );
}
