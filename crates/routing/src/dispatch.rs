//! A call from its first attempt to its last: the model's deployments, retries on the last of them,
//! then its fallbacks. Each attempt is reserved and settled on its own.

use std::time::Duration;

use futures::future::pending;
use futures::{FutureExt, select_biased};
use whorl_ports::models::Stop;
use whorl_ports::{Stopwatch, fields};
use whorl_protocol::carried::Turn;
use whorl_protocol::relay::Relay;
use whorl_telemetry::trace;
use whorl_types::calls::Head;
use whorl_types::common::{Caller, Fault, ProviderFailure, Span, Usage};
use whorl_types::routing::Circuit;
use whorl_types::settings::{Model, ProviderKind};
use whorl_types::telemetry::{CallSummary, Trace, TraceContext, Work};
use whorl_types::{Error, Result};

use crate::attempt::{Attempt, Halt, Stopped};
use crate::budget::Reservation;
use crate::circuit::{self, Health};
use crate::delivery::{self, Delivery};
use crate::plan::{Plan, Request};
use crate::pool::Candidates;
use crate::ports::Gateway;
use crate::watchdog::Watchdog;
use crate::{meter, report, retry};

/// One call, with what it has cost so far and the deployments that it has left.
pub struct Dispatch {
    pub gateway: Gateway,
    pub caller: Caller,
    pub usage: Usage,
    pub spans: Vec<Span>,
    pub candidates: Candidates,
    /// Present while the request's trace is the gateway's to store.
    pub trace: Option<TraceContext>,
    stopped: Stopped,
}

/// A model that is about to be called, with its first attempt reserved.
pub struct Target {
    plan: Plan,
    circuit: Circuit,
    reservation: Reservation,
}

/// How a call has ended on one model.
pub struct Served {
    pub model: &'static Model,
    pub head: Head,
    pub rest: Result<String>,
    /// The provider's bytes, for the cache.
    pub recording: Option<Vec<u8>>,
    /// Signed reasoning that the client may not send back.
    pub turn: Option<Turn>,
}

impl Dispatch {
    pub fn new(gateway: Gateway, caller: Caller) -> Self {
        Self {
            gateway,
            caller,
            usage: Usage::NONE,
            spans: Vec::new(),
            candidates: Candidates::default(),
            trace: None,
            stopped: pending().boxed_local().fuse(),
        }
    }

    pub fn stop_on(&mut self, stop: Stop) {
        self.stopped = stop.fuse();
    }

    /// Reserves on this plan's model, or on the first candidate whose provider may be called.
    pub async fn begin(&mut self, mut plan: Plan) -> Result<Target> {
        loop {
            let (circuit, reservation) = self.reserve_if_callable(&mut plan).await?;
            if let Some(reservation) = reservation {
                return Ok(Target {
                    plan,
                    circuit,
                    reservation,
                });
            }

            if let Circuit::Resting(until) | Circuit::Open(until) = circuit {
                if let Some(next) = self.candidates.next(&self.caller) {
                    plan = next;
                    continue;
                }
                let provider = &plan.model.provider;
                let wait_ms = u64::try_from(until - self.gateway.system.now()).unwrap_or(0);
                if let Circuit::Open(_) = circuit {
                    return Err(circuit::refusal(provider, wait_ms));
                }
                // A rest too long to wait out is for the provider itself to enforce.
                if wait_ms < provider.timeout_ms {
                    self.pause(Duration::from_millis(wait_ms)).await?;
                }
            }
            return Ok(Target {
                reservation: self.reserve(&mut plan).await?,
                plan,
                circuit,
            });
        }
    }

    /// Calls the target, and then each candidate while another could do better and the client has
    /// been sent nothing. `capacity` is how much of the provider's reply to record.
    pub async fn run(
        &mut self,
        mut target: Target,
        delivery: &mut Delivery,
        capacity: u64,
    ) -> Served {
        loop {
            let served = self.call_with_retries(target, delivery, capacity).await;
            let next = match &served.rest {
                _ if delivery.events > 0 => None,
                Err(error) if error.is_transient() => self.candidates.next(&self.caller),
                // Another deployment has its own key, account and address.
                Err(Error::Provider(ProviderFailure {
                    fault: Fault::Unauthorized | Fault::Billing | Fault::Misrouted,
                    ..
                })) => self.candidates.next_in_pool(served.model, &self.caller),
                _ => None,
            };
            let Some(next) = next else {
                return served;
            };
            match self.begin(next).await {
                Ok(next) => target = next,
                Err(error) => {
                    return Served {
                        rest: Err(error),
                        ..served
                    };
                }
            }
        }
    }

    /// Runs a call of Whorl's own on the way, at the caller's cost and with no fallback.
    pub async fn call_aside(&mut self, model: &'static Model, request: Request) -> Result<String> {
        let mut aside = Candidates::new(self.gateway, &self.caller, model, request, false);
        let plan = aside.first(&self.caller)?;
        let (own, trace) = (
            std::mem::replace(&mut self.candidates, aside),
            self.trace.take(),
        );
        let result = match self.begin(plan).await {
            Ok(target) => self.run(target, &mut Delivery::to(None), 0).await.rest,
            Err(error) => Err(error),
        };
        (self.candidates, self.trace) = (own, trace);
        result
    }

    /// The request's trace as it stands, unless that is stored already or by someone else.
    pub fn take_trace(&mut self, head: &Head) -> Option<Trace> {
        let context = self.trace.take()?;
        let work = Work::Call(CallSummary {
            head: head.clone(),
            usage: self.usage,
        });
        Some(trace::of(&self.caller, context, work, self.spans.clone()))
    }

    pub fn relay(&self, plan: &Plan) -> Relay {
        let now_s = self.gateway.system.now() / 1000;
        Relay::new(
            plan.prepared.api,
            plan.prepared.client.clone(),
            &self.caller.trace_id,
            now_s,
        )
    }

    async fn call_with_retries(
        &mut self,
        target: Target,
        delivery: &mut Delivery,
        capacity: u64,
    ) -> Served {
        let Target {
            mut plan,
            circuit,
            mut reservation,
        } = target;
        let watchdog = Watchdog::start(
            self.gateway.system,
            Duration::from_millis(plan.model.provider.timeout_ms),
        );
        let mut failures = 0;
        let (served, blame) = loop {
            plan.prepared.hide_user(reservation.pseudonym());
            let mut attempt = Attempt::new(self.gateway, self.relay(&plan), capacity);
            let error = match self
                .attempt(&plan, &mut attempt, reservation, &watchdog, delivery)
                .await
            {
                Ok(rest) => {
                    let turn = attempt.relay.carried_turn();
                    // The cache's key stands for the limit that was not lowered.
                    let recording = attempt
                        .recording
                        .filter(|_| !attempt.relay.progress.is_void && !plan.is_lowered());
                    break (
                        Served {
                            model: plan.model,
                            head: plan.head(),
                            rest: Ok(rest),
                            recording,
                            turn,
                        },
                        attempt.blame,
                    );
                }
                Err(error) => error,
            };
            failures += 1;
            self.health(plan.model)
                .note_rest(&error, attempt.blame)
                .await;

            let may_retry =
                delivery.events == 0 && self.is_worth_retrying(plan.model, &error, &attempt).await;
            let jitter = self.gateway.system.random_fraction();
            let delay = retry::delay(
                failures,
                attempt.retry_after,
                watchdog.time_for_retries(),
                jitter,
            );
            let reserved = match delay.filter(|_| may_retry) {
                Some(delay) => self.reserve_after(delay, &mut plan).await,
                None if may_refuse_base64(&plan, &error) && plan.prepared.ask_for_floats() => {
                    self.reserve(&mut plan).await
                }
                None => Err(error),
            };
            match reserved {
                Ok(next) => reservation = next,
                Err(error) => {
                    break (
                        Served {
                            model: plan.model,
                            head: plan.head(),
                            rest: Err(error),
                            recording: None,
                            turn: None,
                        },
                        attempt.blame,
                    );
                }
            }
        };
        self.health(plan.model)
            .note_result(circuit, served.rest.as_ref().err(), blame)
            .await;
        served
    }

    /// Makes one attempt and settles it.
    async fn attempt(
        &mut self,
        plan: &Plan,
        attempt: &mut Attempt,
        reservation: Reservation,
        watchdog: &Watchdog,
        delivery: &mut Delivery,
    ) -> Result<String> {
        let clock = Stopwatch::start(self.gateway.system);
        let ran = select_biased! {
            ran = attempt.run(plan, watchdog, delivery, &mut self.stopped).fuse() => ran,
            timeout = watchdog.expired().fuse() => Err(timeout.into()),
        };
        let ran = if delivery.is_blocked || attempt.has_lost_client() {
            Err(Halt::Abandoned)
        } else {
            ran
        };
        if let Err(Halt::Provider(failure)) = &ran {
            attempt.blame = circuit::blame(plan, failure);
        }

        let (metered, usage) = meter::measure(plan, attempt.observed());
        self.usage = self.usage.plus(usage);
        let head = plan.head();
        let rest = ran.and_then(|()| {
            Ok(attempt
                .relay
                .rest(&metered, delivery::note(&head, &self.usage))?)
        });
        let ending = report::ending(rest.as_ref().err());
        let mut attributes = fields![
            model = plan.model.name,
            provider = plan.model.provider.name,
            outcome = ending,
            reserved_tokens = plan.bound().tokens,
            charged_tokens = usage.tokens.total(),
        ];
        if self.gateway.settings.otlp.is_some() {
            let (progress, pseudonym) = (&attempt.relay.progress, reservation.pseudonym());
            attributes.extend(report::for_collector(plan, progress, usage, pseudonym));
        }
        self.spans.push(clock.span("provider", attributes));

        // An attempt that succeeds is the last, so the trace can go to the store with its row.
        let trace = if rest.is_ok() {
            self.take_trace(&head)
        } else {
            None
        };
        reservation
            .settle(self.gateway, &self.caller, usage, ending, trace)
            .await;
        match rest {
            Ok(rest) => Ok(rest),
            Err(halt) => Err(report::error(self.gateway, &self.caller, plan, attempt, halt).await),
        }
    }

    /// Another deployment of the same model is better than a retry. Waiting out a rate limit is
    /// for a call that has nowhere else to go.
    async fn is_worth_retrying(&self, model: &Model, error: &Error, attempt: &Attempt) -> bool {
        if !error.is_transient() {
            return false;
        }
        let is_limited = matches!(error, Error::Provider(failure) if failure.fault == Fault::RateLimited)
            || attempt.retry_after.is_some_and(|wait| !wait.is_zero());
        for other in self.candidates.remaining() {
            if (is_limited || other.name == model.name)
                && self.candidates.can_honour(other, &self.caller)
                && self.health(other).is_callable().await
            {
                return false;
            }
        }
        true
    }

    fn health<'a>(&'a self, model: &'a Model) -> Health<'a> {
        Health {
            gateway: self.gateway,
            provider: &model.provider,
            caller: &self.caller,
        }
    }

    /// The provider's circuit, and usually a reservation from the same trip to the store.
    async fn reserve_if_callable(&self, plan: &mut Plan) -> Result<(Circuit, Option<Reservation>)> {
        if Reservation::is_needed_for(plan) && self.check_ceiling(plan).is_ok() {
            Reservation::make_if_callable(self.gateway, &self.caller, plan).await
        } else {
            Ok((self.health(plan.model).ask().await, None))
        }
    }

    async fn reserve(&self, plan: &mut Plan) -> Result<Reservation> {
        self.check_ceiling(plan)?;
        Reservation::make(self.gateway, &self.caller, plan).await
    }

    async fn reserve_after(&mut self, delay: Duration, plan: &mut Plan) -> Result<Reservation> {
        self.pause(delay).await?;
        self.reserve(plan).await
    }

    fn check_ceiling(&self, plan: &Plan) -> Result<()> {
        match self.caller.ceiling {
            Some(ceiling) => plan.fit_under(ceiling.saturating_sub(self.usage.amount().cost)),
            None => Ok(()),
        }
    }

    async fn pause(&mut self, duration: Duration) -> Result<()> {
        select_biased! {
            () = &mut self.stopped => Err(Error::Abandoned),
            () = self.gateway.system.sleep(duration).fuse() => Ok(()),
        }
    }
}

fn may_refuse_base64(plan: &Plan, error: &Error) -> bool {
    plan.model.provider.kind == ProviderKind::OpenaiCompat
        && matches!(error, Error::Provider(failure) if failure.fault == Fault::Rejected)
}
