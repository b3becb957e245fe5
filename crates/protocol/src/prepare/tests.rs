use serde_json::{Value, json};
use whorl_config::Secrets;
use whorl_types::calls::Protocol;
use whorl_types::settings::Model;

use super::*;
use crate::Dialect;
use crate::json::Json;

fn model(kind: &str, upstream: &str) -> Model {
    let config = format!(
        "[providers.p]\nkind = \"{kind}\"\nendpoint = \"http://localhost\"\nallow_urls = true\n\
         [models.m]\nprovider = \"p\"\nupstream = \"{upstream}\""
    );
    whorl_config::load(&config, &Secrets::default())
        .unwrap()
        .models
        .remove(0)
}

fn chat(more: Value) -> Value {
    let mut body = json!({"messages": [{"role": "user", "content": "Hi"}]});
    body.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    body
}

fn with_part(role: &str, part: Value) -> Value {
    json!({"messages": [{"role": role, "content": [part]}, {"role": "user", "content": "Hi"}]})
}

fn sent(protocol: Protocol, body: Value, kind: &str) -> Value {
    prepare(protocol, body, &model(kind, "m")).unwrap().body
}

fn refusal(protocol: Protocol, body: Value, model: &Model) -> String {
    prepare(protocol, body.clone(), model)
        .map(|_| body)
        .unwrap_err()
        .0
}

/// The three files hold the same conversation, each as its own API writes it.
#[test]
fn each_golden_request_translates_into_the_other_two() {
    let dialects = [
        ("chat", Protocol::Chat, "openai_compat"),
        ("responses", Protocol::Responses, "openai_responses"),
        ("messages", Protocol::Messages, "anthropic"),
    ];
    let golden = |name: &str| -> Value {
        let path = format!(
            "{}/../../fixtures/requests/{name}.json",
            env!("CARGO_MANIFEST_DIR")
        );
        serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
    };
    for (from, protocol, _) in dialects {
        for (to, _, kind) in dialects {
            assert_eq!(
                sent(protocol, golden(from), kind),
                golden(to),
                "{from} to {to}"
            );
        }
    }
}

#[test]
fn every_tool_choice_reaches_anthropic() {
    let tools = json!([{"type": "function", "function": {"name": "f"}}]);
    for (more, expected) in [
        (
            json!({"tool_choice": "auto", "tools": tools}),
            json!({"type": "auto"}),
        ),
        (
            json!({"tool_choice": "none", "tools": tools, "parallel_tool_calls": false}),
            json!({"type": "none"}),
        ),
        (
            json!({"tool_choice": "required", "tools": tools}),
            json!({"type": "any"}),
        ),
        (
            json!({"tools": tools, "parallel_tool_calls": false}),
            json!({"type": "auto", "disable_parallel_tool_use": true}),
        ),
    ] {
        let anthropic = sent(Protocol::Chat, chat(more.clone()), "anthropic");
        assert_eq!(anthropic["tool_choice"], expected);
        assert_eq!(
            sent(Protocol::Messages, anthropic, "openai_compat")["tool_choice"],
            more.get("tool_choice").unwrap_or(&json!("auto")).clone()
        );
    }
}

#[test]
fn only_a_strict_schema_is_changed() {
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}});
    let tools = [false, true]
        .map(|strict| json!({"type": "function", "function": {"name": "f", "parameters": schema, "strict": strict}}));
    for (kind, at) in [
        ("anthropic", "/input_schema"),
        ("openai_compat", "/function/parameters"),
        ("openai_responses", "/parameters"),
    ] {
        let body = sent(Protocol::Chat, chat(json!({"tools": tools})), kind);
        assert_eq!(body["tools"][0].pointer(at), Some(&schema), "{kind}");
        assert_eq!(
            body["tools"][1].pointer(at).unwrap()["additionalProperties"],
            false,
            "{kind}"
        );
    }
}

#[test]
fn cache_marks_are_added_unless_the_client_has_its_own_or_the_operator_says_no() {
    let lookalike =
        json!({"name": "f", "input_schema": {"properties": {"cache_control": {"type": "string"}}}});
    let body = chat(json!({"system": "Be brief.", "tools": [lookalike, lookalike]}));
    let marked = sent(Protocol::Messages, body.clone(), "anthropic");
    assert_eq!(
        [
            &marked["tools"][0],
            &marked["tools"][1],
            &marked["system"][0]
        ]
        .map(|it| it.has("cache_control")),
        [false, true, true]
    );

    let mut own = body.clone();
    own["messages"][0]["content"] =
        json!([{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}]);
    assert_eq!(
        sent(Protocol::Messages, own, "anthropic")["system"],
        "Be brief."
    );
    let mut off = model("anthropic", "m");
    off.provider.prompt_caching = false;
    assert_eq!(
        prepare(Protocol::Messages, body, &off).unwrap().body["system"],
        "Be brief."
    );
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
fn a_model_that_takes_tools_only_through_responses_gets_them_there() {
    let api = |body| {
        prepare(Protocol::Chat, body, &model("openai", "gpt-6-astra"))
            .unwrap()
            .api
    };
    assert_eq!(api(chat(json!({}))), Api::Talk(Dialect::Chat));
    assert_eq!(
        api(chat(
            json!({"tools": [{"type": "function", "function": {"name": "f"}}]})
        )),
        Api::Talk(Dialect::Responses)
    );
}

#[test]
fn effort_becomes_the_thinking_that_the_model_has() {
    let thinking = |upstream| {
        prepare(
            Protocol::Chat,
            chat(json!({"reasoning_effort": "medium"})),
            &model("anthropic", upstream),
        )
        .unwrap()
        .body
    };
    assert_eq!(
        thinking("claude-sonnet-5")["output_config"],
        json!({"effort": "medium"})
    );
    assert_eq!(
        thinking("claude-haiku-4-5")["thinking"],
        json!({"type": "enabled", "budget_tokens": 2048})
    );
}

#[test]
fn base64_counts_as_its_medium_and_a_pdf_as_the_whole_context() {
    let data = "A".repeat(300_000);
    let demand = |part, upstream| {
        prepare(
            Protocol::Chat,
            with_part("user", part),
            &model("openai", upstream),
        )
        .unwrap()
        .demand
    };
    let audio = demand(
        json!({"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}),
        "m",
    );
    assert!((10_000..10_300).contains(&audio.prompt_bound), "{audio:?}");
    let pdf = json!({"type": "file", "file": {"file_data": data}});
    assert_eq!(demand(pdf.clone(), "m").unbounded.as_deref(), Some("a PDF"));
    assert_eq!(demand(pdf, "gpt-5.4-mini").prompt_bound, 272_000);
}

#[test]
fn a_seal_from_another_dialect_is_taken_out_of_a_request_that_passes_through() {
    let blocks = json!([{"type": "thinking", "thinking": "", "signature": "whorl1.bnVsbA"}, {"type": "thinking", "thinking": "", "signature": "own"}]);
    let body = sent(
        Protocol::Messages,
        json!({"messages": [{"role": "assistant", "content": blocks}]}),
        "anthropic",
    );
    assert_eq!(body["messages"][0]["content"], json!([blocks[1]]));
}

#[test]
fn encrypted_reasoning_is_asked_only_of_a_model_that_reasons() {
    let include = |protocol, body, upstream| {
        prepare(protocol, body, &model("openai_responses", upstream))
            .unwrap()
            .body["include"]
            .take()
    };
    let wanted = json!(["reasoning.encrypted_content"]);
    assert_eq!(include(Protocol::Chat, chat(json!({})), "m"), Value::Null);
    assert_eq!(
        include(
            Protocol::Chat,
            chat(json!({"reasoning_effort": "low"})),
            "m"
        ),
        wanted
    );
    assert_eq!(
        include(Protocol::Responses, json!({"input": "Hi"}), "gpt-6-sol"),
        wanted
    );
}

#[test]
fn turning_thinking_off_reaches_a_model_that_reasons_and_keeps_its_tools_in_chat() {
    let sol = model("openai", "gpt-6-sol");
    let off = prepare(
        Protocol::Messages,
        chat(json!({"thinking": {"type": "disabled"}})),
        &sol,
    )
    .unwrap();
    assert_eq!(off.body["reasoning_effort"], "none");
    let tools = chat(
        json!({"reasoning_effort": "none", "tools": [{"type": "function", "function": {"name": "f"}}]}),
    );
    assert_eq!(
        prepare(Protocol::Chat, tools, &sol).unwrap().api,
        Api::Talk(Dialect::Chat)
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

#[test]
fn a_pdf_that_a_providers_tool_has_fetched_is_reserved_when_it_is_replayed() {
    let pdf = json!({"type": "document", "source": {"type": "base64", "data": "AAAA"}});
    let result = json!({"type": "web_fetch_tool_result", "content": {"type": "web_fetch_result", "content": pdf}});
    let prepared = prepare(
        Protocol::Messages,
        with_part("assistant", result),
        &model("anthropic", "claude-haiku-4-5"),
    );
    assert_eq!(prepared.unwrap().demand.prompt_bound, 200_000);
}

#[test]
fn reasoning_that_is_replayed_as_text_loses_its_id() {
    let content = json!([{"type": "reasoning_text", "text": "Hm."}]);
    let body = json!({"input": [{"type": "reasoning", "id": "rs_1", "content": content}]});
    assert_eq!(
        sent(Protocol::Responses, body, "openai")["input"],
        json!([{"type": "reasoning", "content": content}])
    );
}
