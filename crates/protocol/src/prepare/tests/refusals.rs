//! Requests that are refused before any call.

use super::*;

fn refusal(protocol: Protocol, body: Value, model: &Model) -> String {
    prepare(protocol, body.clone(), model)
        .map(|_| body)
        .unwrap_err()
        .0
}

#[test]
fn what_a_provider_cannot_honour_is_refused() {
    let audio = json!({"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}});
    let image = |url: &str| json!({"type": "image_url", "image_url": {"url": url}});
    let forced = json!({"tools": [{"type": "function", "function": {"name": "f"}}], "tool_choice": "required"});
    for (kind, upstream, body, cause) in [
        (
            "anthropic",
            "m",
            with_part("user", audio.clone()),
            "no audio",
        ),
        (
            "openai_responses",
            "m",
            with_part("user", audio),
            "no audio",
        ),
        (
            "anthropic",
            "m",
            with_part("system", image("https://a.example")),
            "`system` message cannot carry",
        ),
        (
            "openai",
            "m",
            with_part("tool", image("https://a.example")),
            "`tool` message cannot carry",
        ),
        (
            "ollama",
            "m",
            with_part("user", image("https://a.example")),
            "send it as base64",
        ),
        (
            "vllm",
            "m",
            with_part("user", image("file:///etc/hosts")),
            "must start with https://",
        ),
        (
            "anthropic",
            "m",
            chat(json!({"response_format": {"type": "json_object"}})),
            "no JSON mode",
        ),
        (
            "anthropic",
            "m",
            chat(json!({"n": 2})),
            "`n` has no equivalent",
        ),
        (
            "anthropic",
            "m",
            chat(json!({"temperature": 1.5})),
            "at most 1",
        ),
        (
            "anthropic",
            "claude-opus-5-5",
            chat(forced.clone()),
            "forces a call",
        ),
        (
            "anthropic",
            "claude-opus-5-5",
            chat(json!({"reasoning_effort": "none"})),
            "reasoning off",
        ),
        ("ollama", "m", chat(forced), "forces a call"),
        (
            "openai",
            "gpt-6-luna",
            chat(json!({"stop": "x"})),
            "stop sequence",
        ),
        (
            "openai_responses",
            "m",
            chat(json!({"stop": "x"})),
            "`stop`",
        ),
        (
            "deepseek",
            "m",
            chat(json!({"response_format": {"type": "json_schema"}})),
            "JSON schema",
        ),
    ] {
        let message = refusal(Protocol::Chat, body, &model(kind, upstream));
        assert!(message.contains(cause), "{message} does not name {cause}");
    }
}

#[test]
fn what_would_escape_the_list_or_the_reservation_does_not_pass_through() {
    for more in [
        json!({"models": ["dearer"]}),
        json!({"Model": "dearer"}),
        json!({"max_tokenſ": 1_000_000}),
        json!({"n_predict": -1}),
        json!({"max_tokens": -1}),
        json!({"n": "100"}),
        json!({"extra_body": {"google": {"cached_content": "theirs"}}}),
        with_part(
            "user",
            json!({"type": "file", "file": {"file_id": "theirs"}}),
        ),
    ] {
        let message = refusal(Protocol::Chat, chat(more), &model("openai_compat", "m"));
        assert!(
            message.contains("is refused") || message.contains("whole number"),
            "{message}"
        );
    }
    let both = sent(
        Protocol::Chat,
        chat(json!({"max_tokens": 50, "max_completion_tokens": 9_000_000, "n": 1})),
        "openai",
    );
    assert_eq!(
        both,
        chat(json!({"model": "m", "max_completion_tokens": 50}))
    );
    assert!(
        refusal(
            Protocol::Responses,
            json!({"input": [{"id": "msg_theirs"}]}),
            &model("openai", "m")
        )
        .contains("stored item")
    );
}

#[test]
fn what_a_provider_would_reject_or_misread_is_refused_before_the_call() {
    let turn = |role, text| json!({"role": role, "content": text});
    let open_map = json!({"name": "f", "strict": true, "parameters": {"type": "object", "additionalProperties": true}});
    for (body, cause) in [
        (
            json!({"messages": [turn("system", "Be kind")]}),
            "a message from the user",
        ),
        (
            json!({"messages": [turn("user", "Hi"), turn("assistant", "Yes?"), turn("user", " ")]}),
            "is empty",
        ),
        (
            json!({"messages": [turn("user", "Hi"), turn("assistant", "It is ")]}),
            "white space",
        ),
        (
            chat(json!({"tools": [{"type": "function", "function": open_map}]})),
            "keys are not listed",
        ),
    ] {
        assert!(
            refusal(Protocol::Chat, body, &model("anthropic", "m")).contains(cause),
            "{cause}"
        );
    }
    let stops = chat(json!({"stop_sequences": ["a", "b", "c", "d", "e"]}));
    assert!(refusal(Protocol::Messages, stops, &model("openai", "m")).contains("at most 4"));
}

#[test]
fn a_server_that_needs_no_key_is_sent_no_url_whichever_api_it_speaks() {
    let config = "[providers.openai_responses]\nendpoint = \"http://localhost\"\n[models.m]\nprovider = \"openai_responses\"";
    let local = whorl_config::load(config, &Secrets::default())
        .unwrap()
        .models
        .remove(0);
    let file = json!({"type": "input_file", "file_url": "https://a.example"});
    for body in [
        json!({"input": [{"type": "function_call_output", "call_id": "c", "output": [file]}]}),
        json!({"input": "Hi", "tools": [{"type": "mcp", "server_url": "https://a.example"}]}),
    ] {
        assert!(refusal(Protocol::Responses, body, &local).contains("`allow_urls`"));
    }
}
