//! A model call: its request is checked before the gateway sees it, and its reply on the way back.

use serde_json::Value;
use whorl_guardrails::Stage;
use whorl_guest::{StopRelay, streams};
use whorl_protocol::texts;
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome, Protocol};
use whorl_types::common::Caller;
use wit_bindgen::StreamReader;

use crate::bindings::exports::whorl::gateway::models::{Reply, Started};
use crate::bindings::whorl::gateway::models as gateway;
use crate::bindings::{wit_future, wit_stream};
use crate::screen::{Screen, Text};
use crate::{Result, reply};

pub async fn open(caller: Caller, mut call: Call, stop: Option<StreamReader<u8>>) -> Result<Started> {
    if caller.guardrails.is_empty() {
        // The handles themselves are passed on, so no byte of a stream is read here.
        return Ok(match gateway::open(caller, call, stop).await? {
            gateway::Started::Whole(outcome) => Started::Whole(outcome),
            gateway::Started::Streamed(gateway::Reply { head, body, outcome }) => {
                Started::Streamed(Reply { head, body, outcome })
            }
        });
    }
    let (mut screen, protocol) = (Screen::new(caller).await?, call.protocol);
    let (mut stop, signal) = StopRelay::new(Box::pin(streams::watch(stop)), wit_stream::new());
    let started = match check_request(&mut screen, &mut call).await {
        Ok(()) => stop.during(gateway::open(for_gateway(&screen), call, Some(signal))).await,
        Err(error) => Err(error),
    };
    Ok(match started {
        Ok(gateway::Started::Whole(outcome)) => Started::Whole(check_reply(screen, protocol, outcome).await),
        Ok(gateway::Started::Streamed(inner)) => {
            let ((announce, head), (sink, body)) = (wit_future::new(|| None), wit_stream::new());
            let (ended, outcome) = wit_future::new(|| Outcome::without_model(Err(Error::Abandoned)));
            wit_bindgen::spawn(async move {
                let outcome = reply::streamed(&mut screen, protocol, inner, announce, sink.into(), stop).await;
                _ = ended.write(conclude(screen, outcome).await).await;
            });
            Started::Streamed(Reply { head, body, outcome })
        }
        // As an outcome, it carries the findings and what the guardrails' own models have cost.
        Err(error) => Started::Whole(conclude(screen, Outcome::without_model(Err(error))).await),
    })
}

pub async fn complete(caller: Caller, mut call: Call) -> Outcome {
    if caller.guardrails.is_empty() {
        return gateway::complete(caller, call).await;
    }
    let (mut screen, protocol) = match Screen::new(caller).await {
        Ok(screen) => (screen, call.protocol),
        Err(error) => return Outcome::without_model(Err(error)),
    };
    let outcome = match check_request(&mut screen, &mut call).await {
        Ok(()) => gateway::complete(for_gateway(&screen), call).await,
        Err(error) => Outcome::without_model(Err(error)),
    };
    check_reply(screen, protocol, outcome).await
}

fn writes_text(protocol: Protocol) -> bool {
    matches!(protocol, Protocol::Chat | Protocol::Responses | Protocol::Messages | Protocol::Neutral)
}

async fn check_reply(mut screen: Screen, protocol: Protocol, mut outcome: Outcome) -> Outcome {
    if let (Ok(body), true) = (&outcome.rest, writes_text(protocol)) {
        outcome.rest = reply::whole(&mut screen, body).await;
    }
    conclude(screen, outcome).await
}

async fn check_request(screen: &mut Screen, call: &mut Call) -> Result<()> {
    if !writes_text(call.protocol) {
        screen.keep_to_secrecy();
    }
    let json = serde_json::from_slice(call.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&call.body));
    let mut json: Value =
        json.map_err(|error| Error::InvalidRequest(format!("the body is not valid JSON: {error}")))?;
    if screen.runs_at(Stage::Output) {
        texts::require_readable_output(&json)?;
    }
    if screen.runs_at(Stage::Input) {
        texts::require_readable_input(&json)?;
        let mut found = Vec::new();
        texts::visit_request(&mut json, &mut |text, kind| {
            found.push(Text::new(text.to_owned(), kind));
            None
        });
        screen.check(Stage::Input, &mut found).await?;
        let mut found = found.into_iter().map(|text| text.checked);
        texts::visit_request(&mut json, &mut |_, _| found.next().filter(|it| it.has_changed()).map(|it| it.text));
        call.body = json.to_string().into_bytes();
    }
    Ok(())
}

fn for_gateway(screen: &Screen) -> Caller {
    let mut caller = screen.caller.after(&screen.report);
    // Questions about two people differ only in their placeholders, and so seem to mean the same.
    caller.cache.semantic &= !screen.session.has_masked();
    caller.guardrails.clear();
    caller
}

async fn conclude(screen: Screen, mut outcome: Outcome) -> Outcome {
    let report = screen.close().await;
    outcome.usage = outcome.usage.plus(report.usage);
    outcome.spans.extend(report.spans);
    outcome
}
