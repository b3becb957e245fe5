//! Requests and replies, from each API to each.

use std::sync::LazyLock;

use serde_json::{Value, json};
use whorl_protocol::prepare::{Envelope, prepare};
use whorl_protocol::relay::Relay;
use whorl_protocol::texts::{self, Kind, Lanes, Rewriter};
use whorl_protocol::{grounded, sse};
use whorl_testing::Simulated;
use whorl_types::Error;
use whorl_types::calls::Protocol;
use whorl_types::settings::Model;

const TALKS: [Protocol; 3] = [Protocol::Chat, Protocol::Responses, Protocol::Messages];
const MOST_OUTPUT: u64 = 1000;

static MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let config = ["openai_compat", "openai_responses", "anthropic"].map(|kind| {
        format!(
            "providers.{kind} = {{ kind = '{kind}', endpoint = 'http://localhost' }}
             models.{kind} = {{ provider = '{kind}', max_output_tokens = {MOST_OUTPUT} }}\n"
        )
    });
    let config = format!("default_model = 'anthropic'\n{}", config.concat());
    let mut models = whorl_config::load(&config, &Default::default())
        .unwrap()
        .models;
    models.retain(|model| model.max_output_tokens == MOST_OUTPUT as u32);
    models
});

/// What reaches a provider names the operator's model, and can write no more than was reserved.
pub fn request(bytes: &[u8]) {
    let Some(body) = serde_json::from_slice(bytes)
        .ok()
        .filter(|body| Envelope::of(body).is_ok())
    else {
        return;
    };
    let mut visited: Value = Value::clone(&body);
    texts::visit_request(&mut visited, &mut |_, _| None);
    assert_eq!(visited, body);
    for protocol in TALKS {
        _ = grounded::read(protocol, &body);
        for model in MODELS.iter() {
            let Ok(prepared) = prepare(protocol, body.clone(), model) else {
                continue;
            };
            let sent = &prepared.body;
            let limits = ["max_tokens", "max_completion_tokens", "max_output_tokens"]
                .map(|name| sent[name].as_u64());
            let limit = limits
                .into_iter()
                .flatten()
                .max()
                .expect("an output limit is sent");
            assert!(
                limit <= MOST_OUTPUT.min(prepared.demand.output_bound),
                "{sent}"
            );
            assert_eq!(sent["model"], model.upstream);
        }
    }
    for protocol in [
        Protocol::Embeddings,
        Protocol::Moderations,
        Protocol::CountTokens,
    ] {
        MODELS
            .iter()
            .for_each(|model| _ = prepare(protocol, body.clone(), model));
    }
}

/// However its bytes are cut, a reply comes to the same, and the client gets nothing but JSON.
pub fn reply(bytes: &[u8]) {
    for (protocol, stream, relays) in directions() {
        let [whole, cut] = [bytes.len().max(1), 7].map(|size| relayed(relays(), bytes, size));
        assert_eq!(whole, cut);
        match whole {
            Some(events) if stream => check_events(protocol, &events),
            Some(body) => {
                texts::visit_reply(&mut serde_json::from_str(&body).unwrap(), &mut |_, _| None)
            }
            None => {}
        }
    }
}

fn directions() -> impl Iterator<Item = (Protocol, bool, impl Fn() -> Relay)> {
    let forms = TALKS
        .into_iter()
        .flat_map(|protocol| [(protocol, false), (protocol, true)]);
    forms.flat_map(|(protocol, stream)| {
        MODELS.iter().map(move |model| {
            let field = if protocol == Protocol::Responses {
                "input"
            } else {
                "messages"
            };
            let body = json!({field: [{"role": "user", "content": "Hi"}], "stream": stream});
            let prepared = prepare(protocol, body, model).unwrap();
            (protocol, stream, move || {
                Relay::new(prepared.api, prepared.client.clone(), "seed", 0)
            })
        })
    })
}

fn relayed(mut relay: Relay, bytes: &[u8], size: usize) -> Option<String> {
    let mut out = String::new();
    bytes
        .chunks(size)
        .try_for_each(|piece| relay.feed(piece, &mut out))
        .ok()?;
    relay.end().ok()?;
    let metered = relay.progress.metered.clone().unwrap_or_default();
    assert!(metered.tokens.total() >= metered.tokens.output);
    Some(out + &relay.rest(&metered, json!({})).ok()?)
}

fn check_events(protocol: Protocol, events: &str) {
    let (mut rewriter, mut rewritten) = (Rewriter::new(protocol), String::new());
    thread_local!(static SYSTEM: &'static Simulated = Simulated::new(0));
    SYSTEM.with(|system| *system).run(async {
        if rewriter
            .feed(events.as_bytes(), &mut Unchanged, &mut rewritten)
            .await
            .is_ok()
        {
            rewriter
                .finish(&mut Unchanged, &mut rewritten)
                .await
                .unwrap();
        }
    });
    for mut bytes in [events.as_bytes(), rewritten.as_bytes()] {
        let mut reader = sse::Reader::default();
        while let Some(frame) = reader.next(&mut bytes).unwrap() {
            assert!(
                frame.data == "[DONE]" || serde_json::from_str::<Value>(&frame.data).is_ok(),
                "{frame}"
            );
        }
    }
}

struct Unchanged;

impl Lanes for Unchanged {
    async fn push(&mut self, _: &str, _: Kind, text: &str, _: bool) -> Result<String, Error> {
        Ok(text.to_owned())
    }

    async fn whole(&mut self, _: Kind, _: &str) -> Result<Option<String>, Error> {
        Ok(None)
    }

    fn has_changed_reasoning(&self) -> bool {
        false
    }
}
