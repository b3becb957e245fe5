//! Sends traces to the operator's OpenTelemetry collector, after their replies.
//!
//! An instance gathers them for a moment, and has one export under way at a time. What cannot be
//! sent is dropped, and is still in Whorl's own store. A collector that keeps failing has a circuit,
//! as a provider has, so that instances do not linger to wait for it.

mod spans;
mod wire;

use std::cell::RefCell;
use std::time::Duration;

use prost::Message;
use whorl_ports::fields;
use whorl_types::routing::{Circuit, Sign};
use whorl_types::settings::{Level, Otlp};
use whorl_types::telemetry::Trace;
use wire::{Export, Span};

use crate::ports::Gateway;
use crate::transport::{self, Method, Request, SendError};

const GATHERING: Duration = Duration::from_millis(200);
const TIMEOUT: Duration = Duration::from_secs(3);
const MOST_WAITING_BYTES: usize = 4 << 20;

/// Its name among the circuits of providers.
const CIRCUIT: &str = "[otlp]";

#[derive(Default)]
struct Queue {
    spans: Vec<Span>,
    bytes: usize,
    has_sender: bool,
}

thread_local!(static QUEUE: RefCell<Queue> = RefCell::default());

/// Queues the trace of a request that ends now, if there is a collector.
pub fn send(gateway: Gateway, trace: &Trace) {
    let Some(collector) = &gateway.settings.otlp else {
        return;
    };
    let spans = spans::of(trace, gateway.system.now(), gateway.system);
    let had_sender = QUEUE.with_borrow_mut(|queue| {
        if queue.bytes < MOST_WAITING_BYTES {
            queue.bytes += spans.iter().map(Span::encoded_len).sum::<usize>();
            queue.spans.extend(spans);
        }
        std::mem::replace(&mut queue.has_sender, true)
    });
    if !had_sender {
        gateway.system.spawn(Box::pin(drain(gateway, collector)));
    }
}

async fn drain(gateway: Gateway, collector: &'static Otlp) {
    loop {
        gateway.system.sleep(GATHERING).await;
        let spans = QUEUE.with_borrow_mut(|queue| {
            queue.bytes = 0;
            std::mem::take(&mut queue.spans)
        });
        export(gateway, collector, spans).await;

        let goes_on = QUEUE.with_borrow_mut(|queue| {
            queue.has_sender = !queue.spans.is_empty();
            queue.has_sender
        });
        if !goes_on {
            return;
        }
    }
}

async fn export(gateway: Gateway, collector: &Otlp, spans: Vec<Span>) {
    let circuits = gateway.circuits;
    let circuit = circuits
        .ask(CIRCUIT, "", gateway.settings.breaker)
        .await
        .unwrap_or(Circuit::Healthy);
    if spans.is_empty() || matches!(circuit, Circuit::Open(_) | Circuit::Resting(_)) {
        return;
    }

    let count = spans.len();
    let posted = post(
        gateway,
        collector,
        Export::new(&collector.service_name, spans),
    );
    let too_late = || Err("it did not answer in time".into());
    match gateway
        .system
        .within(TIMEOUT, posted)
        .await
        .unwrap_or_else(too_late)
    {
        Ok(()) if circuit == Circuit::Healthy => {}
        Ok(()) => _ = circuits.report(CIRCUIT, None, Sign::Success).await,
        Err(problem) => {
            _ = circuits.report(CIRCUIT, None, Sign::Failure).await;
            let details = fields![spans = count, problem = problem];
            gateway
                .log
                .write(Level::Warn, "traces were not exported", details)
                .await;
        }
    }
}

async fn post(gateway: Gateway, collector: &Otlp, export: Export) -> Result<(), String> {
    let (content_type, body) = if collector.is_json {
        (
            "application/json",
            serde_json::to_vec(&export).unwrap_or_default(),
        )
    } else {
        ("application/x-protobuf", export.encode_to_vec())
    };
    let key = gateway.credentials.collector_key().await;
    let mut headers = vec![("content-type".to_owned(), content_type.to_owned())];
    headers.extend(key.map(|key| transport::credential(collector.key_header.as_ref(), key)));
    let request = || Request {
        method: Method::POST,
        url: collector.url.clone(),
        headers: headers.clone(),
        body: body.clone(),
    };

    let sent = match gateway.transport.send(request()).await {
        // Such as a kept connection that the collector had already closed.
        Err(SendError::Dropped) => gateway.transport.send(request()).await,
        sent => sent,
    };
    match sent.map_err(|error| error.to_string())? {
        response if response.is_success() => Ok(()),
        response => Err(format!("it answered {}", response.status())),
    }
}
