//! A call from its first attempt to its last: retries on one provider, then the model's fallbacks.
//! Each attempt is reserved and settled on its own.

use std::collections::VecDeque;
use std::time::Duration;

use futures::{FutureExt, select_biased};
use whorl_guest::{Stopwatch, fields, streams};
use whorl_protocol::carried::Turn;
use whorl_types::Error;
use whorl_types::calls::Head;
use whorl_types::common::{Caller, Fault, Span, Usage};
use whorl_types::settings::{Model, ProviderKind, Settings};
use wit_bindgen::StreamReader;

use crate::attempt::{Attempt, Halt, Stopped};
use crate::budget::Reservation;
use crate::circuit::{self, Circuit};
use crate::delivery::{self, Delivery};
use crate::plan::{Plan, Request};
use crate::watchdog::Watchdog;
use crate::{meter, report, retry};

pub struct Course {
    pub settings: &'static Settings,
    pub caller: Caller,
    pub usage: Usage,
    pub spans: Vec<Span>,
    fallbacks: VecDeque<(&'static Model, Request)>,
    stopped: Stopped,
}

/// The part of a course that runs on one model, with its first attempt reserved.
pub struct Leg {
    plan: Plan,
    circuit: Circuit,
    reservation: Reservation,
}

pub struct Served {
    pub head: Head,
    pub rest: Result<String, Error>,
    pub recording: Option<Vec<u8>>,
    pub turn: Option<Turn>,
}

impl Course {
    pub fn new(
        settings: &'static Settings,
        caller: Caller,
        fallbacks: VecDeque<(&'static Model, Request)>,
        stop: Option<StreamReader<u8>>,
    ) -> Self {
        Self { settings, caller, usage: Usage::NONE, spans: Vec::new(), fallbacks, stopped: streams::watch(stop) }
    }

    /// Reserves on this plan's model, or on the first fallback whose provider may be called.
    pub async fn begin(&mut self, mut plan: Plan) -> Result<Leg, Error> {
        loop {
            let provider = &plan.model.provider;
            let circuit = circuit::ask(provider, &self.caller, self.settings.breaker).await;
            if let Circuit::Resting(until) | Circuit::Open(until) = circuit {
                let wait_ms = u64::try_from(until - whorl_guest::now()).unwrap_or(0);
                match (self.next_fallback(), circuit) {
                    (Some(next), _) => {
                        plan = next;
                        continue;
                    }
                    (None, Circuit::Open(_)) => return Err(circuit::refusal(provider, wait_ms)),
                    (None, _) if wait_ms < provider.timeout_ms => self.pause(Duration::from_millis(wait_ms)).await?,
                    // A rest too long to wait out is for the provider itself to enforce.
                    (None, _) => {}
                }
            }
            return Ok(Leg { reservation: self.reserve(&plan).await?, plan, circuit });
        }
    }

    /// A fallback that cannot honour the request is passed over.
    fn next_fallback(&mut self) -> Option<Plan> {
        std::iter::from_fn(|| self.fallbacks.pop_front())
            .find_map(|(model, request)| Plan::new(request, model, &self.caller).ok())
    }

    /// Whether a fallback can honour the request, and its provider is neither resting nor cut off.
    async fn has_way_out(&self) -> bool {
        for (model, request) in &self.fallbacks {
            if Plan::new(request.clone(), model, &self.caller).is_ok()
                && circuit::is_free(&model.provider, &self.caller, self.settings.breaker).await
            {
                return true;
            }
        }
        false
    }

    /// `capacity` is how much of the provider's reply to record.
    pub async fn run(&mut self, mut leg: Leg, delivery: &mut Delivery, capacity: u64) -> Served {
        loop {
            let served = self.run_leg(leg, delivery, capacity).await;
            let may_move_on = served.rest.as_ref().is_err_and(Error::is_transient) && delivery.events == 0;
            let Some(next) = may_move_on.then(|| self.next_fallback()).flatten() else { return served };
            match self.begin(next).await {
                Ok(next) => leg = next,
                Err(error) => return Served { rest: Err(error), ..served },
            }
        }
    }

    /// Runs a call of Whorl's own on the way, at the caller's cost and with no fallback.
    pub async fn errand(&mut self, plan: Plan) -> Result<String, Error> {
        let fallbacks = std::mem::take(&mut self.fallbacks);
        let result = match self.begin(plan).await {
            Ok(leg) => self.run_leg(leg, &mut Delivery::whole(), 0).await.rest,
            Err(error) => Err(error),
        };
        self.fallbacks = fallbacks;
        result
    }

    async fn run_leg(
        &mut self,
        Leg { mut plan, circuit, mut reservation }: Leg,
        delivery: &mut Delivery,
        capacity: u64,
    ) -> Served {
        let (provider, breaker) = (&plan.model.provider, self.settings.breaker);
        let watchdog = Watchdog::start(Duration::from_millis(provider.timeout_ms));
        let mut number = 1;
        let mut blame;
        let served = loop {
            let mut attempt = Attempt::new(plan.relay(&self.caller), capacity);
            let ended = self.attempt(&plan, &mut attempt, reservation, &watchdog, delivery).await;
            blame = attempt.blame;
            let error = match ended {
                Ok(rest) => {
                    break Served {
                        head: plan.head(),
                        rest: Ok(rest),
                        turn: attempt.relay.carried_turn(),
                        recording: attempt.recording.filter(|_| !attempt.relay.progress.is_void),
                    };
                }
                Err(error) => error,
            };
            circuit::note_rest(provider, &self.caller, breaker, &error, blame).await;
            // Waiting out a rate limit is for a call that has nowhere else to go.
            let is_limited = matches!(&error, Error::Provider(failure) if failure.fault == Fault::RateLimited)
                || attempt.retry_after.is_some_and(|wait| !wait.is_zero());
            let may_retry = error.is_transient() && delivery.events == 0 && !(is_limited && self.has_way_out().await);
            let delay =
                retry::delay(number, attempt.retry_after, watchdog.time_for_retries(), whorl_guest::random_fraction());
            let renewed = match delay.filter(|_| may_retry) {
                Some(delay) => self.renew(&plan, delay).await,
                None if may_refuse_base64(&plan, &error) && plan.prepared.ask_for_floats() => self.reserve(&plan).await,
                None => Err(error),
            };
            match renewed {
                Ok(next) => (reservation, number) = (next, number + 1),
                Err(error) => break Served { head: plan.head(), rest: Err(error), recording: None, turn: None },
            }
        };
        circuit::note_result(provider, &self.caller, breaker, circuit, served.rest.as_ref().err(), blame).await;
        served
    }

    async fn attempt(
        &mut self,
        plan: &Plan,
        attempt: &mut Attempt,
        reservation: Reservation,
        watchdog: &Watchdog,
        delivery: &mut Delivery,
    ) -> Result<String, Error> {
        let clock = Stopwatch::start();
        let ran = select_biased! {
            ran = attempt.run(plan, watchdog, delivery, &mut self.stopped).fuse() => ran,
            timeout = watchdog.expired().fuse() => Err(timeout.into()),
        };
        let ran = if delivery.is_blocked || attempt.has_lost_client() { Err(Halt::Abandoned) } else { ran };
        if let Err(Halt::Provider(failure)) = &ran {
            attempt.blame = circuit::blame(plan, failure);
        }
        let (metered, usage) = meter::measure(plan, attempt.observed());
        self.usage = self.usage.plus(usage);
        let rest = ran.and_then(|()| Ok(attempt.relay.rest(&metered, delivery::note(&plan.head(), &self.usage))?));

        let ending = report::ending(rest.as_ref().err());
        reservation.settle(self.settings, &self.caller, usage, ending).await;
        let attributes = fields![
            model = plan.model.name,
            provider = plan.model.provider.name,
            outcome = ending,
            reserved_tokens = plan.bound().tokens,
            charged_tokens = usage.tokens.total(),
        ];
        self.spans.push(clock.span("provider", attributes));
        match rest {
            Ok(rest) => Ok(rest),
            Err(halt) => Err(report::error(&self.caller, plan, attempt, halt).await),
        }
    }

    async fn renew(&mut self, plan: &Plan, delay: Duration) -> Result<Reservation, Error> {
        self.pause(delay).await?;
        self.reserve(plan).await
    }

    async fn reserve(&self, plan: &Plan) -> Result<Reservation, Error> {
        if let Some(left) = self.caller.ceiling.map(|most| most.saturating_sub(self.usage.amount().cost)) {
            plan.fit_under(left)?;
        }
        Reservation::make(self.settings, &self.caller, plan).await
    }

    async fn pause(&mut self, duration: Duration) -> Result<(), Error> {
        select_biased! {
            () = &mut self.stopped => Err(Error::Abandoned),
            () = whorl_guest::sleep(duration).fuse() => Ok(()),
        }
    }
}

fn may_refuse_base64(plan: &Plan, error: &Error) -> bool {
    plan.model.provider.kind == ProviderKind::OpenaiCompat
        && matches!(error, Error::Provider(failure) if failure.fault == Fault::Rejected)
}
