//! What a trace keeps of a reply: its words, and nothing of how they were sent.

use serde_json::{Value, json};
use whorl_e2e::actor::{self, Block};
use whorl_e2e::{Client, Provider, Reply};

use crate::gateway::{acting, app_for};
use crate::support::{column, store};

async fn kept(client: &Client, reply: &Reply) -> Value {
    let id = reply.header("x-whorl-trace-id").unwrap();
    client.get(&format!("/v1/traces/{id}")).await.ok()["text"].take()
}

#[tokio::test]
async fn a_reply_in_any_vendors_form_is_kept_as_the_same_parts() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({"traces": {"text": true}})).await;
    let (messages, schema) = (
        json!([{"role": "user", "content": "Weather?"}]),
        json!({"type": "object"}),
    );
    let function = json!({"name": "weather", "parameters": schema});
    let calls = [
        (
            "/v1/chat/completions",
            json!({"model": "chat", "messages": messages, "tools": [{"type": "function", "function": function}]}),
        ),
        (
            "/v1/responses",
            json!({"model": "responses", "input": messages, "tools": [actor::merged(&function, json!({"type": "function"}))]}),
        ),
        (
            "/v1/messages",
            json!({"model": "messages", "max_tokens": 99, "messages": messages, "tools": [{"name": "weather", "input_schema": schema}]}),
        ),
    ];

    for (path, body) in calls {
        for is_streamed in [false, true] {
            let body = actor::merged(&body, json!({"stream": is_streamed}));
            let text = kept(&client, &client.post(path, body).await).await;
            assert_eq!(
                column(&text["parts"], "text"),
                json!([
                    actor::THOUGHT,
                    "Checking.",
                    r#"{"city":"Oslo"}"#,
                    r#"{"city":"Rome"}"#
                ]),
                "{path} {is_streamed}"
            );
            assert_eq!(text["parts"][3]["name"], "weather");
            assert_eq!(text["reply"] == "Checking.", is_streamed, "{path}");
        }
    }
}

#[tokio::test]
async fn a_run_keeps_its_tool_calls_and_its_answer_after_much_reasoning() {
    let thought: &str = "hm ".repeat(1000).leak();
    let provider = Provider::start(move |_, request| {
        let search = Block::Call {
            id: "call_1",
            name: "memory_search".into(),
            arguments: json!({"query": "tea"}),
        };
        let blocks = match request.body["messages"][2] {
            _ if request.path.ends_with("/embeddings") => return actor::act(request),
            Value::Null => vec![Block::Thinking(thought), search],
            _ => vec![Block::Text("It is green.".into())],
        };
        actor::reply_in(request, &blocks, actor::characters)
    })
    .await;
    let (_app, client) = app_for(&provider, json!({"traces": {"text": true}})).await;
    store(
        &client,
        "help",
        json!([{"id": "tea", "text": "Our tea is green."}]),
    )
    .await;

    let agent = json!({"instructions": "Help.", "input": "Tea?", "tools": ["memory_search"], "namespace": "help"});
    let text = kept(&client, &client.post("/v1/agents/run", agent).await).await;
    assert_eq!(
        column(&text["parts"], "type"),
        json!(["reasoning", "tool_call", "tool_result", "text"])
    );
    assert_eq!(text["parts"][0]["text"], thought);
    assert_eq!(text["reply"], "It is green.");
}
