mod refusals;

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
