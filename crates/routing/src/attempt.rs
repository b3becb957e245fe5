//! One request to a provider, relayed as it arrives.

use std::pin::pin;
use std::time::Duration;

use futures::future::{Fuse, FusedFuture, LocalBoxFuture};
use futures::{FutureExt, select_biased};
use whorl_ports::Stopwatch;
use whorl_protocol::failure::{Blame, Failure};
use whorl_protocol::prepare::Api;
use whorl_protocol::relay::Relay;
use whorl_types::common::Fault;

use crate::delivery::Delivery;
use crate::meter::{self, Observed};
use crate::plan::Plan;
use crate::ports::Gateway;
use crate::retry;
use crate::transport::{Method, Request, Response, SendError};
use crate::watchdog::Watchdog;

const LARGEST_ERROR_BODY: usize = 64 << 10;
const LARGEST_REPLY: u64 = 64 << 20;

/// 4,096 dimensions, as indented numbers.
const LARGEST_VECTOR: u64 = 128 << 10;

/// How long a provider that has gone quiet is given to send its count, once the client has left.
const WAIT_FOR_COUNT: Duration = Duration::from_secs(5);

/// Resolves when the client has left.
pub type Stopped = Fuse<LocalBoxFuture<'static, ()>>;

/// Far beyond what the output limit allows, so only a provider that ignores the limit gets there.
const MOST_BYTES_A_TOKEN: u64 = 32;
const SPARE_BYTES: u64 = 64 << 10;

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
pub struct Attempt {
    pub relay: Relay,
    /// The provider may be working on the request, and may bill it.
    pub underway: bool,
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    /// Who has caused its failure, if it has failed.
    pub blame: Blame,
    /// The provider's bytes, for the cache, unless they are more than `capacity`.
    pub recording: Option<Vec<u8>>,
    capacity: u64,
    gateway: Gateway,
    was_dropped: bool,
    clock: Stopwatch,
    first_output: Option<Duration>,
    departure: Option<Departure>,
}

/// How far an attempt had come when its client left.
#[derive(Clone, Copy)]
struct Departure {
    at: Duration,
    output_pieces: u64,
}

impl Attempt {
    pub fn new(gateway: Gateway, relay: Relay, capacity: u64) -> Self {
        Self {
            relay,
            underway: false,
            status: None,
            retry_after: None,
            blame: Blame::Unclear,
            recording: Some(Vec::new()),
            capacity,
            gateway,
            was_dropped: false,
            clock: Stopwatch::start(gateway.system),
            first_output: None,
            departure: None,
        }
    }

    pub fn observed(&self) -> Observed<'_> {
        Observed {
            progress: &self.relay.progress,
            underway: self.underway,
            was_dropped: self.was_dropped,
            silence: self.first_output.unwrap_or_else(|| self.clock.elapsed()),
        }
    }

    pub fn has_lost_client(&self) -> bool {
        self.departure.is_some()
    }

    pub async fn run(
        &mut self,
        plan: &Plan,
        watchdog: &Watchdog,
        delivery: &mut Delivery,
        stopped: &mut Stopped,
    ) -> Result<(), Halt> {
        let Gateway {
            credentials,
            transport,
            system,
            ..
        } = self.gateway;
        let provider = &plan.model.provider;
        let key = if provider.secret.is_some() {
            credentials.provider_key(&provider.name).await
        } else {
            None
        };
        if stopped.is_terminated() {
            return Err(Halt::Abandoned);
        }

        let body = serde_json::to_vec(&plan.prepared.body).unwrap_or_default();
        let request = Request {
            method: Method::POST,
            url: plan.url(),
            headers: plan.headers_with(key),
            body,
        };
        self.underway = true;
        let mut response = match self
            .wait_for(transport.send(request), plan, stopped)
            .await?
        {
            Ok(response) => response,
            Err(error) => {
                (self.underway, self.was_dropped) = (error == SendError::Dropped, true);
                return Err(unreachable_provider(error));
            }
        };

        self.status = Some(response.status());
        if !response.is_success() {
            let [milliseconds, usual] =
                ["retry-after-ms", "retry-after"].map(|name| response.header(name));
            self.retry_after =
                retry::asked_wait(milliseconds.as_deref(), usual.as_deref(), system.now());
            self.underway = false;
            let body = response.read_up_to(LARGEST_ERROR_BODY).await;
            return Err(Failure::from_reply(response.status(), &body).into());
        }

        let relayed = self
            .relay(plan, watchdog, response.as_mut(), delivery, stopped)
            .await;
        // A provider that reports its own failure before any output has billed only what it
        // counted.
        let is_reported =
            |failure: &Failure| !matches!(failure.fault, Fault::Malformed | Fault::InvalidOutput);
        self.underway = !matches!(&relayed, Err(Halt::Provider(failure)) if is_reported(failure));
        relayed
    }

    async fn relay(
        &mut self,
        plan: &Plan,
        watchdog: &Watchdog,
        body: &mut dyn Response,
        delivery: &mut Delivery,
        stopped: &mut Stopped,
    ) -> Result<(), Halt> {
        let (head, mut received) = (plan.head(), 0);
        let most_output = plan.prepared.demand.output_bound * MOST_BYTES_A_TOKEN + SPARE_BYTES;
        let most_bytes = match plan.prepared.api {
            Api::Embeddings { inputs, .. } => LARGEST_REPLY.max(inputs as u64 * LARGEST_VECTOR),
            _ => LARGEST_REPLY,
        };
        while !self.relay.progress.closed
            && let Some(bytes) = self.wait_for(body.next(), plan, stopped).await?
        {
            watchdog.feed();
            received += bytes.len() as u64;
            self.recording.take_if(|_| received > self.capacity);
            self.recording
                .iter_mut()
                .for_each(|recording| recording.extend_from_slice(&bytes));
            let mut events = String::new();
            let fed = self.relay.feed(&bytes, &mut events);
            if self.first_output.is_none() && self.relay.progress.output_pieces > 0 {
                self.first_output = Some(self.clock.elapsed());
            }
            if !self.has_lost_client() {
                let is_listening = select_biased! {
                    is_listening = delivery.send(&head, events, self.relay.released).fuse() => is_listening,
                    () = &mut *stopped => false,
                };
                if !is_listening {
                    self.note_departure();
                }
            }
            fed?;

            // A provider's own tools may rightly write past the limit.
            if self.relay.progress.output_bytes > most_output
                && plan.prepared.demand.unbounded.is_none()
            {
                return Err(Failure::too_large("its reply ran far past the output limit").into());
            }
            if received > most_bytes {
                let problem = format!(
                    "its reply is larger than {} MiB: ask for less at once",
                    most_bytes >> 20
                );
                return Err(Failure::too_large(problem).into());
            }
        }
        Ok(self.relay.end()?)
    }

    /// Waits for the provider. Once the client has left, it waits only for the sake of the
    /// provider's count.
    async fn wait_for<T>(
        &mut self,
        next: impl Future<Output = T>,
        plan: &Plan,
        stopped: &mut Stopped,
    ) -> Result<T, Halt> {
        let mut next = pin!(next.fuse());
        let departure = match self.departure {
            Some(departure) => departure,
            None => select_biased! {
                () = &mut *stopped => self.note_departure(),
                arrived = next => return Ok(arrived),
            },
        };

        let progress = &self.relay.progress;
        if progress.finish.is_some() || meter::has_unseen_work(plan, self.observed()) {
            return Ok(next.await);
        }
        // An estimate will do, so a model that goes on writing for nobody is stopped. One that is
        // quiet may be done.
        let is_writing = progress.output_pieces > departure.output_pieces;
        let time_left = (departure.at + WAIT_FOR_COUNT)
            .checked_sub(self.clock.elapsed())
            .filter(|_| !is_writing);
        self.gateway
            .system
            .within(time_left.ok_or(Halt::Abandoned)?, next)
            .await
            .ok_or(Halt::Abandoned)
    }

    fn note_departure(&mut self) -> Departure {
        *self.departure.insert(Departure {
            at: self.clock.elapsed(),
            output_pieces: self.relay.progress.output_pieces,
        })
    }
}

fn unreachable_provider(error: SendError) -> Halt {
    let blame = match error {
        SendError::Denied => return Halt::Denied,
        SendError::Refused | SendError::ConnectTimeout | SendError::Unresolved | SendError::Tls => {
            Blame::Provider
        }
        // A server may hang up on a request that is too large for it.
        SendError::Dropped | SendError::Unsent => Blame::Unclear,
    };
    Failure::new(Fault::Unavailable, error.to_string())
        .blaming(blame)
        .into()
}
