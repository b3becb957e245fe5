use std::collections::BTreeMap;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use serde_json::{Value, json};
use whorl_guardrails::{Filter, Rule, Session};
use whorl_types::Error;
use whorl_types::calls::Protocol;

use super::*;
use crate::json::Json;

const ADDRESS: &str = "wren@example.com";

fn filter(terms: &[&str]) -> Filter {
    let list = [
        json!({"kind": "pii"}),
        json!({"kind": "blocklist", "terms": terms, "action": "redact"}),
    ];
    let rules = list.map(|it| Rule::compile(&serde_json::from_value(it).unwrap()).unwrap());
    Filter::new(
        rules.into_iter().flatten().collect::<Vec<Rc<Rule>>>(),
        &Session::new(None),
    )
}

fn redacted(mut request: Value, terms: &[&str]) -> Value {
    visit_request(&mut request, &mut |text, _| {
        filter(terms).push(text, true).ok().filter(|it| it != text)
    });
    request
}

fn said(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn blocks(texts: &[&str]) -> Value {
    texts
        .iter()
        .map(|text| json!({"type": "text", "text": text}))
        .collect()
}

#[test]
fn no_name_of_a_key_hides_the_text_under_it() {
    let keys = "name id type data model role status format detail signature seal whorl include file_data url \
                usage logit_bias reasoning encrypted_content properties";
    for key in keys.split_whitespace() {
        for secret in ["bluefinch", ADDRESS] {
            let schema = json!({"properties": {key: {"description": secret, "enum": [secret], "default": {key: secret}}}});
            let own = json!({key: secret});
            let request = json!({
                "tools": [{"function": {"parameters": schema}}, {"input_schema": schema, "input_examples": [own]}],
                "response_format": {"json_schema": {"schema": schema}},
                "text": {"format": {"schema": schema}},
                "a_new_field": own,
                "input": [{"type": "additional_tools", "tools": [{"parameters": schema}]}],
                "messages": [
                    {"role": "assistant", "a_new_field": own, "tool_calls": [{"function": {"arguments": own}}]},
                    said("assistant", json!([{"type": "tool_use", "input": own}])),
                ],
            });
            let sent = redacted(request, &["bluefinch"]).to_string();
            assert!(!sent.contains(secret), "{sent}");
        }
    }
}

#[test]
fn keys_numbers_and_what_is_no_identifier_are_read() {
    let schema = json!({"properties": {"bluefinch": {"const": 4111111111111111u64}}, "required": ["bluefinch"]});
    let request = json!({
        "tools": [{"name": ADDRESS, "input_schema": schema}],
        "a_new_field": {ADDRESS: 1},
        "messages": [{"role": "tool", "tool_call_id": "415-555-0132", "content": {"id": "bluefinch"}}],
    });
    let schema = json!({"properties": {"[REDACTED]": {"const": "[CREDIT_CARD]"}}, "required": ["[REDACTED]"]});
    let expected = json!({
        "tools": [{"name": "[EMAIL]", "input_schema": schema}],
        "a_new_field": {"[EMAIL]": 1},
        "messages": [{"role": "tool", "tool_call_id": "[PHONE]", "content": {"id": "[REDACTED]"}}],
    });
    assert_eq!(redacted(request, &["bluefinch"]), expected);
}

#[test]
fn the_protocols_own_words_and_media_are_not_read() {
    let terms = [
        "text", "user", "function", "object", "string", "auto", "high", "png", "mail", "base64",
        "AAAA",
    ];
    let schema = json!({"type": "object", "properties": {"to": {"type": ["string"], "maximum": 4111111111111111u64}}});
    let request = json!({
        "model": "text@example.com",
        "tool_choice": {"type": "function", "function": {"name": "mail"}},
        "reasoning": {"effort": "high", "summary": "auto"},
        "tools": [{"type": "function", "function": {"name": "mail", "parameters": schema}}],
        "messages": [said("user", json!([
            {"type": "text", "text": "Hi"},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "high"}},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
            {"type": "tool_use", "id": "mail", "name": "mail", "input": {}},
            {"type": "thinking", "thinking": "Hm", "signature": "AAAA"},
        ]))],
    });
    assert_eq!(redacted(request.clone(), &terms), request);
}

#[test]
fn a_data_url_is_text_outside_media_and_an_inline_text_file_is_read() {
    let file = |text: &str| {
        let url = format!("data:text/csv;base64,{}", BASE64_STANDARD.encode(text));
        json!([{"type": "input_file", "file_data": url}, {"type": "file", "file": {"file_data": url}}])
    };
    let request =
        json!({"input": [said("user", "data:x;base64,bluefinch"), said("user", file(ADDRESS))]});
    let expected =
        json!({"input": [said("user", "data:x;base64,[REDACTED]"), said("user", file("[EMAIL]"))]});
    assert_eq!(redacted(request, &["bluefinch"]), expected);
}

#[test]
fn a_text_file_in_utf16_is_read() {
    let file = |bytes: &[u8]| {
        let url = format!("data:text/plain;base64,{}", BASE64_STANDARD.encode(bytes));
        json!({"input": [said("user", json!([{"type": "input_file", "file_data": url}]))]})
    };
    let bytes: Vec<_> = "\u{feff}A bluefinch"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        redacted(file(&bytes), &["bluefinch"]),
        file(b"A [REDACTED]")
    );
}

#[test]
fn adjacent_blocks_and_turns_are_read_joined_and_apart_and_none_is_left_empty() {
    for (turns, expected) in [
        (
            vec![said("user", blocks(&["A blue", "finch."]))],
            vec![said("user", blocks(&["A [REDACTED]", "."]))],
        ),
        (
            vec![said("user", blocks(&["bl", "uefi", "nch"]))],
            vec![said("user", blocks(&["[REDACTED]"]))],
        ),
        (
            vec![said("user", blocks(&["A", "bluefinch", "B"]))],
            vec![said("user", blocks(&["A", "[REDACTED]", "B"]))],
        ),
        (
            vec![
                said("user", "wren@"),
                said("user", blocks(&["example.com"])),
            ],
            vec![said("user", "[EMAIL]")],
        ),
        (
            vec![said("user", "blue"), said("assistant", "finch")],
            vec![said("user", "blue"), said("assistant", "finch")],
        ),
    ] {
        assert_eq!(
            redacted(json!({"messages": turns}), &["bluefinch"]),
            json!({"messages": expected})
        );
    }
    let neutral = |parts: Value| json!({"messages": [{"role": "user", "parts": parts}]});
    assert_eq!(
        redacted(
            neutral(json!([{"Text": "blue"}, {"Text": "finch!"}])),
            &["bluefinch"]
        ),
        neutral(json!([{"Text": "[REDACTED]"}, {"Text": "!"}]))
    );
    let inputs = json!({"input": ["blue", "finch"]});
    assert_eq!(redacted(inputs.clone(), &["bluefinch"]), inputs);
}

#[derive(Default)]
struct Redacting(BTreeMap<String, Filter>);

impl Lanes for Redacting {
    async fn push(
        &mut self,
        lane: &str,
        _: Kind,
        text: &str,
        has_ended: bool,
    ) -> Result<String, Error> {
        Ok(self
            .0
            .entry(lane.into())
            .or_insert_with(|| filter(&["bluefinch"]))
            .push(text, has_ended)
            .unwrap())
    }

    async fn whole(&mut self, _: Kind, text: &str) -> Result<Option<String>, Error> {
        Ok(filter(&["bluefinch"]).push(text, true).ok())
    }

    fn has_changed_reasoning(&self) -> bool {
        false
    }
}

proptest! {
    #![proptest_config(whorl_testing::seeded(200))]

    #[test]
    fn each_streamed_block_ends_with_the_text_that_it_has_in_the_whole_reply(
        texts in prop::collection::vec(
            prop::collection::vec(prop::sample::select(&["blue", "fin", "ch", " ", "wren@", "example.com"][..]), 1..4),
            1..6,
        ),
    ) {
        let (mut events, mut output) = (Vec::new(), Vec::new());
        for (at, pieces) in texts.iter().enumerate() {
            let item = said("assistant", json!([{"type": "output_text", "text": pieces.concat()}]));
            events.push(json!({"type": "response.output_item.added", "output_index": at, "item": {"type": "message"}}));
            let delta = |piece| json!({"type": "response.output_text.delta", "output_index": at, "delta": piece});
            events.extend(pieces.iter().map(delta));
            events.push(json!({"type": "response.output_text.done", "output_index": at, "text": pieces.concat()}));
            events.push(json!({"type": "response.output_item.done", "output_index": at, "item": item}));
            output.push(item);
        }
        events.push(json!({"type": "response.completed", "response": {"output": output}}));
        let stream: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
        let mut out = String::new();
        let (mut rewriter, mut lanes) = (Rewriter::new(Protocol::Responses), Redacting::default());
        let fed = rewriter.feed(stream.as_bytes(), &mut lanes, &mut out);
        whorl_testing::Simulated::new(0).run(fed).unwrap();

        let (mut streamed, mut is_open) = (Vec::<String>::new(), false);
        for data in out.lines().filter_map(|line| line.strip_prefix("data: ")) {
            let event: Value = serde_json::from_str(data).unwrap();
            let is_in_order = event["output_index"] == streamed.len().wrapping_sub(1);
            match event.kind().trim_start_matches("response.") {
                "output_item.added" => {
                    streamed.push(String::new());
                    is_open = true;
                }
                "output_text.delta" => {
                    prop_assert!(is_open && is_in_order);
                    *streamed.last_mut().unwrap() += event.text("delta").unwrap();
                }
                "output_text.done" => {
                    is_open = false;
                    prop_assert_eq!(&event["text"], streamed.last().unwrap());
                }
                "output_item.done" => prop_assert_eq!(&event["item"]["content"][0]["text"], streamed.last().unwrap()),
                _ => {
                    let whole = event["response"].list("output").iter().map(|it| it["content"][0].text("text").unwrap());
                    prop_assert_eq!(whole.collect::<Vec<_>>(), streamed.clone());
                }
            }
        }
        prop_assert!(streamed.len() == texts.len() && out.contains("response.completed"));
    }
}
