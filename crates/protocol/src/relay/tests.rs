use proptest::prelude::*;
use serde_json::json;

use super::*;

const CHAT: &str = r#": keep-alive

data: {"choices": [{"index": 0, "delta": {"role": "assistant", "content": ""}}], "usage": null}

data: {"choices": [{"index": 0, "delta": {"content": "é日🙂"}, "finish_reason": ""}]}

data:

data: {"choices": [{"index": 0, "delta": {"tool_calls": [{"id": "c", "function": {"name": "ns__f", "arguments": "{}"}}]}}]}

data: {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": {}}

data: {"choices": [], "usage": {"prompt_tokens": 30, "completion_tokens": 5}}

data: [DONE]

"#;

const DIALECTS: [Dialect; 3] = [Dialect::Chat, Dialect::Responses, Dialect::Messages];

fn relay(client: Dialect, pieces: &[&[u8]]) -> Result<String, Failure> {
    let echo = json!({"tools": [{"type": "namespace", "name": "ns", "tools": [{"name": "f"}]}]});
    let client = Client {
        calls: KnownCalls::default(),
        dialect: Some(client),
        stream: true,
        include_usage: true,
        echo,
        upstream: "m".into(),
    };
    let (mut relay, mut out) = (
        Relay::new(Api::Talk(Dialect::Chat), client, "seed", 0),
        String::new(),
    );
    pieces
        .iter()
        .try_for_each(|piece| relay.feed(piece, &mut out))?;
    relay.end()?;
    let metered = relay.progress.metered.clone().unwrap_or_default();
    Ok(out + &relay.rest(&metered, json!({}))?)
}

#[test]
fn a_stream_cut_at_any_byte_gives_the_same_output_with_lf_and_crlf() {
    for client in DIALECTS {
        let whole = relay(client, &[CHAT.as_bytes()]).unwrap();
        assert!(whole.contains("é日🙂"));
        for stream in [CHAT.to_owned(), CHAT.replace('\n', "\r\n")] {
            for cut in 0..stream.len() {
                let (head, tail) = stream.as_bytes().split_at(cut);
                assert_eq!(relay(client, &[head, tail]).unwrap(), whole);
            }
        }
    }
}

#[test]
fn a_stream_that_ends_anywhere_before_its_finish_reason_is_a_failure() {
    for end in 0..CHAT.find("\"usage\": {}").unwrap() {
        assert_eq!(
            relay(Dialect::Chat, &[&CHAT.as_bytes()[..end]])
                .unwrap_err()
                .fault,
            Fault::Malformed
        );
    }
}

#[test]
fn a_finish_reason_of_error_is_a_failure() {
    assert_eq!(
        relay(
            Dialect::Chat,
            &[CHAT.replace("\"stop\"", "\"error\"").as_bytes()]
        )
        .unwrap_err()
        .fault,
        Fault::Unavailable
    );
}

#[test]
fn a_call_gets_its_namespace_back_and_its_true_finish_reason() {
    assert!(
        relay(Dialect::Responses, &[CHAT.as_bytes()])
            .unwrap()
            .contains(r#""name":"f","arguments":"{}","namespace":"ns""#)
    );
    assert!(
        relay(Dialect::Chat, &[CHAT.as_bytes()])
            .unwrap()
            .contains(r#""finish_reason":"tool_calls""#)
    );
}

#[test]
fn tool_calls_without_a_finish_reason_still_end_as_tool_use() {
    let silent = CHAT.replace("\"finish_reason\": \"stop\"", "\"finish_reason\": null");
    assert!(
        relay(Dialect::Messages, &[silent.as_bytes()])
            .unwrap()
            .contains(r#""stop_reason":"tool_use""#)
    );
}

#[test]
fn arguments_that_are_no_object_are_a_permanent_failure_only_where_the_client_needs_one() {
    let broken = CHAT.replace(r#""arguments": "{}""#, r#""arguments": "{oops""#);
    assert_eq!(
        relay(Dialect::Messages, &[broken.as_bytes()])
            .unwrap_err()
            .fault,
        Fault::InvalidOutput
    );
    assert!(relay(Dialect::Responses, &[broken.as_bytes()]).is_ok());
}

proptest! {
    #![proptest_config(whorl_testing::seeded(512))]

    #[test]
    fn a_damaged_stream_ends_in_a_failure_or_in_the_protocols_last_event(at in 0..CHAT.len(), byte in prop::sample::select(b"{}[]\":,0a\n\xff".to_vec())) {
        let mut damaged = CHAT.as_bytes().to_vec();
        damaged[at] = byte;
        for (client, last) in DIALECTS.into_iter().zip(["data: [DONE]", "event: response.completed", "event: message_stop"]) {
            if let Ok(out) = relay(client, &[&damaged]) {
                prop_assert!(out.trim_end().rsplit("\n\n").next().unwrap().starts_with(last), "{}", out);
            }
        }
    }
}
