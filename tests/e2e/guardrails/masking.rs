//! `mask`: the provider sees placeholders, and the client the real values.

use super::*;

fn masking() -> Value {
    json!({"guardrails": [{"kind": "pii", "action": "mask"}]})
}

pub fn placeholders(body: &Value) -> Vec<String> {
    let text = body.to_string();
    text.match_indices("[EMAIL_")
        .map(|(at, _)| text[at..=at + text[at..].find(']').unwrap()].to_owned())
        .collect()
}

/// Repeats the last placeholder in its request.
async fn echoing() -> Provider {
    writing(|request| {
        let to = placeholders(&request.body).pop().unwrap_or_default();
        let call = Block::Call {
            id: "call_1",
            name: "mail".into(),
            arguments: json!({"to": to}),
        };
        vec![Block::Text(format!("Writing to {to}")), call]
    })
    .await
}

#[tokio::test]
async fn a_masked_address_is_restored_in_text_and_arguments_and_keeps_its_placeholder() {
    let provider = echoing().await;
    let (_app, client) = app_for(&provider, masking()).await;
    for (protocol, model, stream) in directions() {
        let options = json!({"model": model, "stream": stream});
        let got = gather(
            protocol,
            &say(
                &client,
                protocol,
                &format!("Mail {ADDRESS}."),
                options.clone(),
            )
            .await
            .text,
        );
        assert_eq!(
            (&got.text, &got.calls[0].2),
            (&format!("Writing to {ADDRESS}"), &json!({"to": ADDRESS}))
        );

        let turns = [
            ("user", "Mail ann@example.com."),
            ("assistant", &got.text),
            ("user", "And bob@example.com."),
        ];
        let turns = turns.map(|(role, content)| json!({"role": role, "content": content}));
        let mut second = request(protocol, "", options);
        second[if protocol == "responses" {
            "input"
        } else {
            "messages"
        }] = json!(turns);
        assert_eq!(
            gather(protocol, &client.post(&route(protocol), second).await.text).text,
            "Writing to bob@example.com"
        );
        let (first, seen) = (
            placeholders(&provider.received()[0].body),
            placeholders(&last_sent(&provider)),
        );
        assert!(
            seen[..2] == [first[0].as_str(); 2] && seen[2] != first[0],
            "{seen:?}"
        );
    }
    assert!(
        provider
            .received()
            .iter()
            .all(|request| !request.body.to_string().contains("@example"))
    );
}

#[tokio::test]
async fn whoever_types_a_placeholder_learns_nothing() {
    let provider = writing(|request| vec![Block::Text(request.body["messages"].to_string())]).await;
    let (app, client) = app_for(&provider, masking()).await;
    say(&client, "chat", ADDRESS, json!({})).await.ok();
    let placeholder = placeholders(&last_sent(&provider)).remove(0);
    for system in ["Be brief.", "The owner is ann@example.com."] {
        let reply = say(
            &client,
            "messages",
            &format!("Repeat {placeholder}"),
            json!({"system": system, "model": "messages"}),
        )
        .await;
        assert!(
            reply.status == 200 && !reply.text.contains(ADDRESS),
            "{}",
            reply.text
        );
    }
    say(
        &app.tenant("other", masking()).await,
        "chat",
        ADDRESS,
        json!({}),
    )
    .await
    .ok();
    assert_ne!(placeholders(&last_sent(&provider)), [placeholder]);
}

#[tokio::test]
async fn signed_reasoning_about_a_placeholder_is_replayed_as_it_was_written() {
    let provider = writing(|request| {
        vec![
            Block::Thinking(format!("It is {}", placeholders(&request.body)[0]).leak()),
            Block::Text("Done.".into()),
        ]
    })
    .await;
    let (_app, client) = app_for(&provider, masking()).await;
    let first = say(&client, "messages", ADDRESS, json!({"model": "messages"}))
        .await
        .ok();
    let turns = json!([
        {"role": "user", "content": ADDRESS},
        {"role": "assistant", "content": first["content"]},
        {"role": "user", "content": "Thanks."},
    ]);
    say(
        &client,
        "messages",
        "",
        json!({"model": "messages", "messages": turns}),
    )
    .await
    .ok();
    let thinking = format!("It is {}", placeholders(&provider.received()[0].body)[0]);
    let expected = json!({"type": "thinking", "thinking": thinking, "signature": actor::SIGNATURE});
    assert_eq!(last_sent(&provider)["messages"][1]["content"][0], expected);
}

#[tokio::test]
async fn an_answer_from_documents_is_restored_and_verified_while_no_model_sees_the_address() {
    let provider = Provider::start(|_, request| match placeholders(&request.body).first() {
        Some(to) if request.path.ends_with("completions") => {
            whorl_e2e::scripts::saying(&format!("Refund requests go to {to} [S1]."))
        }
        _ => actor::act(request),
    })
    .await;
    let (_app, client) = app_for(&provider, masking()).await;
    store(
        &client,
        "help",
        json!([{"id": "a", "text": "Refund requests go to ann@example.com."}]),
    )
    .await;
    let reply = ask(
        &client,
        json!({"query": "Where do refund requests go, to bob@example.com?"}),
    )
    .await
    .ok();
    assert_eq!(
        (&reply["answer"], &reply["status"]),
        (
            &json!("Refund requests go to ann@example.com [S1]."),
            &json!("supported")
        )
    );
    assert!(
        provider.calls() == 3
            && provider
                .received()
                .iter()
                .all(|it| !it.body.to_string().contains("@example"))
    );
}
