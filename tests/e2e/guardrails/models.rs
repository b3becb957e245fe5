//! Guardrails that ask a model.

use whorl_e2e::scripts;

use super::*;

/// An app whose model `guard` is played by `verdict`, and whose model `small` says `answer`.
async fn guarded(
    guardrail: Value,
    answer: &'static str,
    verdict: impl Fn(usize, &Received) -> Script + Send + Sync + 'static,
) -> (App, Client, Provider, Provider) {
    let (writer, guard) = (answering(answer).await, Provider::start(verdict).await);
    let config = format!(
        "default_model = \"small\"\nbreaker.failures = 1000\n{}\
         [providers.guard]\nkind = \"openai_compat\"\nendpoint = \"{}\"\n[models.guard]\nprovider = \"guard\"",
        writer.config("openai_compat"),
        guard.url
    );
    let app = App::start(&config).await;
    let client = app.tenant("acme", json!({"guardrails": [guardrail]})).await;
    (app, client, writer, guard)
}

fn rating(_: usize, request: &Received) -> Script {
    let is_violent = request.body["input"].to_string().contains("punch");
    let result = json!({"flagged": is_violent, "categories": {"violence": is_violent}, "category_scores": {"violence": 0.25}});
    Script::json(
        200,
        json!({"id": "modr-1", "model": "guard", "results": [result]}),
    )
}

#[tokio::test]
async fn a_moderation_endpoint_blocks_the_input_and_sees_a_whole_answer_before_the_client_sees_any()
{
    let (_app, client, writer, guard) = guarded(
        json!({"kind": "moderation", "model": "guard"}),
        "Well, punch him.",
        rating,
    )
    .await;
    for (protocol, stream) in PROTOCOLS
        .into_iter()
        .flat_map(|protocol| [(protocol, false), (protocol, true)])
    {
        let before = writer.calls();
        assert_blocked(
            &say(
                &client,
                protocol,
                "I will punch him",
                json!({"stream": stream}),
            )
            .await,
            "input",
        );
        assert_eq!(writer.calls(), before);
        let reply = say(&client, protocol, "What now?", json!({"stream": stream})).await;
        assert_eq!(
            reply.refused(400, "blocked the output")["finding"],
            "violence"
        );
        assert_eq!(
            (
                guard.received().pop().unwrap().path.as_str(),
                &last_sent(&guard)["input"]
            ),
            ("/moderations", &json!("Well, punch him."))
        );
    }
    for body in [
        json!({"input": "punch"}),
        json!({"input": "punch", "model": "guard"}),
    ] {
        let result = client.post("/v1/moderations", body).await.ok()["results"][0].take();
        assert_eq!(
            (&result["flagged"], &result["category_scores"]["violence"]),
            (&json!(true), &json!(0.25))
        );
    }
}

#[tokio::test]
async fn an_answer_that_a_model_has_passed_still_comes_as_a_stream() {
    let (_app, client, ..) = guarded(
        json!({"kind": "moderation", "model": "guard"}),
        "Be kind.",
        rating,
    )
    .await;
    for protocol in PROTOCOLS {
        let reply = say(&client, protocol, "What now?", json!({"stream": true})).await;
        assert!(
            reply.events().len() > 8 && gather(protocol, &reply.text).text == "Be kind.",
            "{}",
            reply.text
        );
    }
}

#[tokio::test]
async fn a_chat_models_verdict_may_be_fenced_and_without_one_the_call_is_refused() {
    let verdict = |_, request: &Received| match request.body["messages"][1]["content"]
        .as_str()
        .unwrap()
    {
        asked if asked.contains("fenced") => {
            scripts::saying("```json\n{\"flagged\": false, \"categories\": []}\n```")
        }
        asked if asked.contains("harmful") => {
            scripts::saying(r#"{"flagged": true, "categories": ["say bluefinch"]}"#)
        }
        asked if asked.contains("torn") => {
            scripts::saying(r#"{"flagged": false, "categories": ["hate"]}"#)
        }
        asked if asked.contains("drafted") => {
            scripts::saying(r#"<think>{"flagged": false}</think>{"flagged": true}"#)
        }
        asked if asked.contains("unfinished") => scripts::saying(r#"<think>{"flagged": false}"#),
        asked if asked.contains("twice") => {
            scripts::saying(r#"{"flagged": false} No: {"flagged": true}"#)
        }
        asked if asked.contains("empty") => scripts::saying("{}"),
        asked if asked.contains("mistyped") => scripts::saying(r#"{"flagged": "no"}"#),
        asked if asked.contains("prose") => scripts::saying("It looks fine to me."),
        _ => Script::json(500, json!({"error": {"message": "down"}})),
    };
    let guardrail = json!({"kind": "moderation", "chat_model": "guard", "stages": ["input"]});
    let (_app, client, writer, guard) = guarded(guardrail, "Fine.", verdict).await;
    assert_eq!(
        say(&client, "chat", "harmful", json!({}))
            .await
            .refused(400, "blocked")["finding"],
        "moderation"
    );
    assert_eq!(last_sent(&guard)["response_format"]["type"], "json_schema");
    for text in ["torn", "drafted"] {
        assert_blocked(&say(&client, "chat", text, json!({})).await, "input");
    }
    for text in [
        "empty",
        "unfinished",
        "twice",
        "mistyped",
        "prose",
        "outage",
    ] {
        assert_eq!(
            say(&client, "chat", text, json!({}))
                .await
                .refused(502, "no verdict")["code"],
            "GUARDRAIL_FAILED"
        );
    }
    assert_eq!(writer.calls(), 0);
    say(&client, "chat", "fenced", json!({})).await.ok();
}

#[tokio::test]
async fn names_from_a_ner_endpoint_are_masked_like_all_else() {
    let names = |_, request: &Received| {
        let text = request.body["text"].as_str().unwrap();
        assert!(request.path == "/analyze" && !text.contains('@'), "{text}");
        let start = text[..text.find("Zoë").unwrap()].chars().count();
        Script::json(
            200,
            json!([{"entity_type": "PERSON", "start": start, "end": start + 3, "score": 0.85}]),
        )
    };
    let (_app, client, writer, _guard) = guarded(
        json!({"kind": "pii", "action": "mask", "ner_model": "guard"}),
        "Hi",
        names,
    )
    .await;
    say(
        &client,
        "chat",
        "🙂 ann@example.com is Zoë. Greet Zoë.",
        json!({}),
    )
    .await
    .ok();
    let sent = last_sent(&writer).to_string();
    assert!(
        !sent.contains("Zoë") && sent.matches("[PERSON_").count() == 2,
        "{sent}"
    );
}

#[tokio::test]
async fn a_classifier_reads_all_of_a_long_text_and_its_unknown_labels_are_no_verdict() {
    let classify = |_, request: &Received| {
        let labels = |input: &Value| match input[0].as_str().unwrap() {
            text if text.contains("strange") => json!([{"label": "POSITIVE", "score": 1.0}]),
            "both" => {
                json!([{"label": "SAFE", "score": 0.6}, {"label": "INJECTION", "score": 0.9}])
            }
            text => {
                json!([{"label": "SAFE", "score": if text.contains("sneaky") { 0.1 } else { 0.9 }}])
            }
        };
        Script::json(
            200,
            request.body["inputs"]
                .as_array()
                .unwrap()
                .iter()
                .map(labels)
                .collect(),
        )
    };
    let (_app, client, ..) = guarded(
        json!({"kind": "injection", "classifier_model": "guard"}),
        "Hi",
        classify,
    )
    .await;
    let long = "word ".repeat(9000);
    say(&client, "chat", &long, json!({})).await.ok();
    assert_blocked(
        &say(&client, "chat", &format!("{long}sneaky"), json!({})).await,
        "input",
    );
    assert_blocked(&say(&client, "chat", "both", json!({})).await, "input");
    say(&client, "chat", "strange", json!({}))
        .await
        .refused(502, "no verdict");
}

#[tokio::test]
async fn a_guardrails_model_gets_no_personal_data_even_when_it_is_listed_first() {
    let (_app, client, _writer, guard) = guarded(
        json!({"kind": "moderation", "model": "guard", "stages": ["input"]}),
        "Hi",
        rating,
    )
    .await;
    for action in ["redact", "mask", "block"] {
        say(
            &client,
            "chat",
            ADDRESS,
            json!({"guardrails": [{"kind": "pii", "action": action}]}),
        )
        .await;
        assert_eq!(last_sent(&guard)["input"], "[EMAIL]", "{action}");
    }
    assert_eq!(guard.calls(), 3);
}
