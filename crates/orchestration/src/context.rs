//! What all the steps of one run share: their caller, their events, their cost and their stop.

use std::cell::{Cell, RefCell};

use futures::FutureExt;
use futures::channel::mpsc::UnboundedSender;
use futures::channel::oneshot;
use whorl_definitions::event::{Event, EventKind};
use whorl_ports::models::Stop;
use whorl_types::common::{Caller, Report, Source, Span};
use whorl_types::documents::Passage;
use whorl_types::guardrails::Stage;
use whorl_types::{Error, Result, sources};

use crate::ports::Ports;

/// What one request's work on a run adds up, from steps that may run at once.
pub struct Shared {
    report: RefCell<Report>,
    is_private: Cell<bool>,
    events: UnboundedSender<Event>,
    is_stopped: Cell<bool>,
    /// One for each call that has been made. Dropping it resolves that call's [`Stop`].
    stops: RefCell<Vec<oneshot::Sender<()>>>,
}

impl Shared {
    pub fn new(events: UnboundedSender<Event>) -> Self {
        Self {
            report: RefCell::default(),
            is_private: Cell::new(false),
            events,
            is_stopped: Cell::new(false),
            stops: RefCell::default(),
        }
    }

    /// Tells the calls in flight that the client has left, and lets no other begin.
    pub fn stop(&self) {
        self.is_stopped.set(true);
        self.stops.take();
    }

    pub fn end_events(&self) {
        self.events.close_channel();
    }

    /// Whether the run has read a sensitive or scoped document.
    pub fn is_private(&self) -> bool {
        self.is_private.get()
    }

    pub fn mark_private(&self) {
        self.is_private.set(true);
    }

    /// Notes that erasing any of these must erase what the run stores from now on.
    pub fn rest_on(&self, more: &[Source]) {
        sources::add(&mut self.report.borrow_mut().sources, more.iter().cloned());
    }

    pub fn into_report(self) -> Report {
        self.report.into_inner()
    }
}

/// The view of a run from one of its parts.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub ports: &'a Ports,
    pub caller: &'a Caller,
    pub shared: &'a Shared,
    /// The step of a workflow that this is part of.
    pub workflow_step: Option<&'a str>,
}

impl Context<'_> {
    /// The caller, resting on all that the run has read so far.
    pub fn writer(&self) -> Caller {
        Caller {
            sources: self.shared.report.borrow().sources.clone(),
            ..self.caller.clone()
        }
    }

    /// The caller for the next call, under its tenant's present settings. Fails if its authority
    /// has ended.
    pub async fn renewed(&self) -> Result<Caller> {
        self.ports.authority.renew(self.writer()).await
    }

    pub fn emit(&self, kind: EventKind) {
        let workflow_step = self.workflow_step.map(str::to_owned);
        _ = self.shared.events.unbounded_send(Event {
            kind,
            workflow_step,
        });
    }

    /// Adds a call's report to the run's, and returns its cost.
    pub fn charge(&self, mut report: Report) -> u64 {
        if let Some(step) = self.workflow_step {
            for span in &mut report.spans {
                span.attributes.push(("workflow_step".into(), step.into()));
            }
        }
        let cost = report.usage.amount().cost;
        self.shared.report.borrow_mut().add(report);
        cost
    }

    pub fn trace(&self, span: Span) {
        self.charge(Report {
            spans: vec![span],
            ..Report::default()
        });
    }

    pub fn warn(&self, warning: String) {
        self.shared.report.borrow_mut().warn(warning);
    }

    /// Notes whether any of the passages that the run has been given is private.
    pub fn note_privacy<'p>(&self, passages: impl IntoIterator<Item = &'p Passage>) {
        if passages
            .into_iter()
            .any(|passage| passage.attributes.is_private())
        {
            self.shared.mark_private();
        }
    }

    /// Fails once the client has left.
    pub fn require_client(&self) -> Result<()> {
        if self.shared.is_stopped.get() {
            Err(Error::Abandoned)
        } else {
            Ok(())
        }
    }

    /// The stop for one more call. Fails once the client has left.
    pub fn stop_for_call(&self) -> Result<Stop> {
        self.require_client()?;
        let (sender, dropped) = oneshot::channel();
        self.shared.stops.borrow_mut().push(sender);
        Ok(dropped.map(drop).boxed_local())
    }

    /// What the guardrails let through of a text that passes no model.
    pub async fn screen(&self, stage: Stage, text: &str) -> Result<String> {
        if self.caller.guardrails.is_empty() {
            return Ok(text.to_owned());
        }
        let (passed, report) = self
            .ports
            .screening
            .pass(self.caller.clone(), stage, text.to_owned())
            .await?;
        self.charge(report);
        Ok(passed)
    }
}
