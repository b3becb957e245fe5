//! The manual's worked examples, through the `whorl` command.

use std::fs;

use tempfile::TempDir;
use whorl_e2e::root;

use super::*;

/// Searches if it can, sorts if it is asked for JSON, and else repeats its instructions.
fn shopkeeper(_: usize, request: &Received) -> Script {
    let (body, turns) = (&request.body, request.body["messages"].as_array().unwrap());
    actor::reply(
        request,
        &match () {
            () if body["tools"].is_array() && turns.len() == 2 => {
                vec![call("c", "memory_search", json!({"query": "refunds"}))]
            }
            () if body["response_format"].is_object() => text(r#"{"urgency": "low"}"#),
            () if body.to_string().contains("Kettle") => {
                text(turns[0]["content"].as_str().unwrap())
            }
            () => text("Refunds take 30 days."),
        },
    )
}

#[tokio::test]
async fn the_example_agent_and_workflow_run_as_the_manual_says() {
    let (_app, client) = app_on(&Provider::start(shopkeeper).await, "openai_compat").await;
    let (code, printed) = command(
        &client,
        root(),
        "agent run examples/agents/support.yaml How long does a refund take?",
    )
    .await;
    assert!(
        code == 0 && printed.starts_with("Refunds take 30 days.\n"),
        "{printed}"
    );
    assert!(
        printed.contains(r#"-> memory_search {"query":"refunds"}"#)
            && printed.contains("<- memory_search (ok)"),
        "{printed}"
    );

    for line in [
        "prompt push examples/prompts",
        "workflow push examples/workflows",
        "agent push examples/agents",
    ] {
        assert_eq!(command(&client, root(), line).await.0, 0, "{line}");
    }
    let (code, printed) =
        command(&client, root(), "workflow run triage --set ticket=Refunds?").await;
    let output: Value = serde_json::from_str(printed.lines().next().unwrap()).expect(&printed);
    let reply =
        "You write to the customers of Kettle & Bean. Be warm, and use at most 3 sentences.\n";
    assert_eq!(
        (code, output),
        (0, json!({"urgency": "low", "reply": reply}))
    );
}

#[tokio::test]
async fn the_example_prompt_is_pushed_compared_labelled_and_tried_against_another_version() {
    let (provider, dir) = (Provider::start(shopkeeper).await, TempDir::new().unwrap());
    let (_app, client) = app_on(&provider, "openai_compat").await;
    let (file, first) = (
        dir.path().join("reply.yaml"),
        fs::read_to_string(root().join("examples/prompts/reply.yaml")).unwrap(),
    );
    let expect = async |line: &str, code: i32, part: &str| {
        let (ended, printed) = command(&client, dir.path(), line).await;
        assert!(
            ended == code && printed.contains(part),
            "{line}: {ended}: {printed}"
        );
    };
    fs::write(&file, &first).unwrap();
    expect("prompt push .", 0, "added").await;
    fs::write(&file, format!("\u{feff}{}", first.replace('\n', "\r\n"))).unwrap();
    expect("prompt push .", 0, "unchanged").await;
    expect("prompt diff .", 0, "").await;
    expect("prompt label reply production --to 1", 0, "production").await;
    fs::write(&file, first.replace("warm", "brisk")).unwrap();
    expect(
        "prompt diff . --label production",
        1,
        "+  You write to the customers of {{shop}}. Be brisk",
    )
    .await;
    expect("prompt push .", 0, "added").await;
    expect("prompt list", 0, "production=1").await;
    fs::write(&file, first.replace("type: integer", "type: whole")).unwrap();
    expect("prompt push .", 1, "line 4").await;

    let manual = fs::read_to_string(root().join("docs/prompts.md")).unwrap();
    let example = manual
        .split("```json\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let mut tones = std::collections::BTreeSet::new();
    for unit in 0..30 {
        let body =
            serde_json::from_str(&example.replace("user-17", &format!("user-{unit}"))).unwrap();
        tones.insert(
            client.post(&route("chat"), body).await.ok()["choices"][0]["message"]["content"]
                .to_string()
                .contains("brisk"),
        );
    }
    assert_eq!(tones.len(), 2);
}

#[tokio::test]
async fn a_push_names_the_files_that_clash_or_are_refused() {
    let (_app, client) = app_on(&Provider::start(shopkeeper).await, "openai_compat").await;
    for (kind, first, second, cause) in [
        (
            "prompt",
            "template: A",
            "name: a\ntemplate: B",
            "b.yaml are both `a`",
        ),
        (
            "agent",
            "instructions: A",
            "name: a\ninstructions: B",
            "b.yaml are both `a`",
        ),
        (
            "prompt",
            "template: A",
            "template: B\nmodel: nope",
            "b.yaml is not stored, and the 1 before it are",
        ),
        (
            "agent",
            "instructions: A",
            "prompt: nope",
            "no prompt `nope`",
        ),
    ] {
        let dir = TempDir::new().unwrap();
        fs::write(dir.path().join("a.yaml"), first).unwrap();
        fs::write(dir.path().join("b.yaml"), second).unwrap();
        let (code, printed) = command(&client, dir.path(), &format!("{kind} push .")).await;
        assert!(code == 1 && printed.contains(cause), "{printed}");
    }
}
