//! One request to a provider, relayed as it arrives.

use std::time::Duration;

use spin_sdk::wasip3::http::types::ErrorCode;
use whorl_guest::streams::{Sink, Source, TooLong};
use whorl_protocol::StreamDecoder;
use whorl_protocol::failure::Failure;
use whorl_protocol::neutral::Event;
use whorl_types::common::Fault;

use crate::bindings::whorl::vault::credentials;
use crate::meter::Meter;
use crate::plan::Plan;
use crate::transport;
use crate::watchdog::Watchdog;

const LARGEST_ERROR_BODY: usize = 64 * 1024;

/// Why an attempt did not reach its end.
pub enum Halt {
    Provider(Failure),
    /// The host's allow-list lacks the endpoint.
    Denied,
    Abandoned,
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Provider(failure)
    }
}

/// What is known of an attempt. It stays true when the attempt is cut off at any point.
#[derive(Default)]
pub struct Attempt {
    pub meter: Meter,
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    /// It is the client, not the provider, that the attempt is waiting for.
    pub delivering: bool,
}

impl Attempt {
    pub async fn run(&mut self, plan: &Plan, watchdog: &Watchdog, sink: &mut Sink<u8>) -> Result<(), Halt> {
        let key = credentials::provider_key(plan.model.provider.name.clone()).await;
        self.meter.underway = true;
        let sent = transport::post(&plan.url, plan.headers(key), plan.body.clone()).await;
        self.meter.underway = sent.as_ref().is_ok_and(|reply| (200..300).contains(&reply.status));
        let mut reply = sent.map_err(unreachable_provider)?;
        (self.status, self.retry_after) = (Some(reply.status), reply.retry_after);
        if !self.meter.underway {
            let body = reply.body.all(LARGEST_ERROR_BODY).await.unwrap_or_else(|TooLong(start)| start);
            return Err(Failure::from_reply(reply.status, &body).into());
        }
        self.relay(plan, watchdog, &mut reply.body, sink).await
    }

    async fn relay(
        &mut self,
        plan: &Plan,
        watchdog: &Watchdog,
        body: &mut Source<u8>,
        sink: &mut Sink<u8>,
    ) -> Result<(), Halt> {
        let mut decoder = StreamDecoder::new(plan.model.provider.kind);
        while !decoder.is_closed()
            && let Some(bytes) = body.next().await
        {
            watchdog.feed();
            let mut events = Vec::new();
            let decoded = decoder.feed(&bytes, &mut events);
            self.meter.reported = decoder.reported();
            self.deliver(events, sink).await?;
            // A provider that reports its own failure before any output has billed only what it counted.
            decoded.inspect_err(|failure| self.meter.underway = failure.fault == Fault::Malformed)?;
            if self.meter.is_endless(plan) {
                return Err(Failure::new(Fault::Malformed, "its reply ran far past the output limit").into());
            }
        }
        self.deliver(vec![decoder.finish()?], sink).await
    }

    async fn deliver(&mut self, events: Vec<Event>, sink: &mut Sink<u8>) -> Result<(), Halt> {
        let mut lines = Vec::new();
        for event in events {
            if let Event::Text(text) = &event {
                self.meter.count_output(text);
            }
            lines.extend(serde_json::to_vec(&event).unwrap_or_default());
            lines.push(b'\n');
        }
        self.delivering = true;
        let delivered = sink.send(lines).await;
        self.delivering = false;
        delivered.then_some(()).ok_or(Halt::Abandoned)
    }
}

fn unreachable_provider(error: ErrorCode) -> Halt {
    let detail = match error {
        ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited => return Halt::Denied,
        ErrorCode::ConnectionRefused => "it refused the connection",
        ErrorCode::ConnectionTimeout => "connecting to it timed out",
        ErrorCode::DnsError(_) | ErrorCode::DnsTimeout => "its name could not be resolved",
        ErrorCode::TlsProtocolError | ErrorCode::TlsCertificateError | ErrorCode::TlsAlertReceived(_) => "TLS failed",
        _ => "the connection to it failed",
    };
    Failure::new(Fault::Unavailable, detail).into()
}
