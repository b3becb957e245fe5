//! Suites and cases as people save them.

use super::*;

const HEAD: &str = "name: s\ntarget: { kind: chat }\n";

fn savings(text: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into(),
    ]
}

#[tokio::test]
async fn cases_read_the_same_from_yaml_csv_and_json_lines_however_they_are_saved() {
    let desk = Desk::new(&parrot().await, json!({})).await;
    let yaml = "cases:\n  - id: 007\n    input: \"Café, 4.90\\nok\"\n    expect: { contains: 4.90, max_cost_usd: 0.5 }\n";
    let sources = [
        ("s.yaml", HEAD.to_owned() + yaml),
        (
            "c.csv",
            "id,input,contains,max_cost_usd,Notes\n007,\"Café, 4.90\nok\",4.90,0.5,new\n\n".into(),
        ),
        (
            "c.csv",
            "My cases\nID;Input;Contains;Max cost USD\n007;\"Café, 4.90\nok\";4.90;0,5\n;;;\n"
                .into(),
        ),
        (
            "c.jsonl",
            format!(
                "{}\n\n",
                case(
                    "007",
                    "Café, 4.90\nok",
                    json!({"contains": "4.90", "max_cost_usd": 0.5})
                )
            ),
        ),
    ];
    for (name, text) in sources {
        for saved in savings(&text) {
            desk.write("s.yaml", format!("{HEAD}cases: {name}"));
            desk.write(name, saved);
            let case = desk.report("", 0).await["cases"][0].take();
            assert_eq!(
                (&case["id"], &case["attempts"][0]["output"]),
                (&json!("007"), &json!("Café, 4.90\nok"))
            );
            assert_eq!(
                column(&case["attempts"][0]["scores"], "scorer"),
                json!(["contains", "max_cost_usd"])
            );
        }
    }
}

#[tokio::test]
async fn each_mistake_is_named_with_its_line_before_anything_is_called() {
    let provider = parrot().await;
    let desk = Desk::new(&provider, json!({})).await;
    let right = "  - { id: a, input: x, expect: { contains: x } }\n";
    desk.write("quote.csv", "id,input,contains\na,x,x\nb,\"x,x\nc,x,x\n");
    desk.write("column.csv", "id,input,contians\na,x,x\n");
    desk.write("broken.jsonl", "{\"id\": 1, \"input\": \"x\"}\n{oops\n");
    for (cases, causes) in [
        (" []", &["line 3: the suite has no cases"][..]),
        ("", &["the suite has no cases"]),
        (
            &format!("\n{right}{right}  - {{ id: b, input: x }}\n"),
            &[
                "line 5: case `a`: an earlier case",
                "line 6: case `b`: `expect` names no",
            ],
        ),
        (
            &format!("\n{right}  - {{ id: b, input: x, expect: {{ contians: x }} }}\n"),
            &["unknown field `contians`", "line 5"],
        ),
        (
            "\n  - { id: b, input: x, expect: { regex: '(' } }",
            &["line 4: case `b`: `regex`"],
        ),
        (
            "\n  - { id: b, input: x, expect: { contains: '' } }",
            &["nothing to look for"],
        ),
        (
            "\n  - id: b\n    expect:\n      contains: #1",
            &["nothing to look for", "line 6"],
        ),
        (
            "\n  - { id: b, input: x, expect: { json_schema: { name: n, schema: {} } } }",
            &["the schema itself"],
        ),
        (
            "\n  - { id: b, input: x, expect: { min_supported: 1 } }",
            &["cannot score this kind"],
        ),
        (
            "\n  - { id: b, input: x, expect: { json_schema: { type: 1 } } }",
            &["no usable JSON Schema"],
        ),
        ("\n  - { id: b, id: c }", &["duplicate"]),
        (" quote.csv", &["quote.csv: line 3"]),
        (" column.csv", &["column.csv, line 2", "contians"]),
        (" broken.jsonl", &["broken.jsonl, line 2"]),
        (" absent.csv", &["cannot read absent.csv"]),
    ] {
        desk.write("s.yaml", format!("{HEAD}cases:{cases}"));
        let printed = desk.expect("eval run s.yaml", 2, "").await;
        assert!(
            causes.iter().all(|cause| printed.contains(cause)),
            "{cases}: {printed}"
        );
    }
    desk.client
        .post(
            "/v1/evals",
            json!({"suite": {"name": "s", "target": {"kind": "chat"}, "cases": []}}),
        )
        .await
        .refused(400, "no cases");
    assert_eq!(provider.calls(), 0);
}
