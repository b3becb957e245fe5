//! What all the steps of one run share: their caller, their events, their cost and their stop.

use std::cell::{Cell, RefCell};

use futures::channel::mpsc::UnboundedSender;
use serde_json::Value;
use whorl_protocol::sse::Frame;
use whorl_types::common::{Caller, Report, Source};
use whorl_types::{Error, sources};
use wit_bindgen::{StreamReader, StreamWriter};

use crate::Result;
use crate::bindings::whorl::moderation::screening::{self, Stage};
use crate::bindings::whorl::store::authority;
use crate::bindings::wit_stream;

pub struct Shared {
    pub report: RefCell<Report>,
    pub is_private: Cell<bool>,
    pub events: UnboundedSender<String>,
    /// One for each call that has been made. Absent once the client has left.
    signals: RefCell<Option<Vec<StreamWriter<u8>>>>,
}

impl Shared {
    pub fn new(events: UnboundedSender<String>) -> Self {
        Self { report: RefCell::default(), is_private: Cell::new(false), events, signals: Some(Vec::new()).into() }
    }

    /// Notes that the run has read these.
    pub fn rest_on(&self, more: &[Source]) {
        sources::add(&mut self.report.borrow_mut().sources, more.iter().cloned());
    }

    pub fn stop(&self) {
        self.signals.take();
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub caller: &'a Caller,
    pub shared: &'a Shared,
    /// The step of a workflow that this is part of.
    pub step: Option<&'a str>,
}

impl Context<'_> {
    /// The caller, with all that the run has read so far.
    pub fn writer(&self) -> Caller {
        Caller { sources: self.shared.report.borrow().sources.clone(), ..self.caller.clone() }
    }

    /// The same under its tenant's present settings, for the next call. Fails if its authority has ended.
    pub async fn renewed(&self) -> Result<Caller> {
        authority::renew(self.writer()).await
    }

    pub fn emit(&self, event: &str, mut data: Value) {
        if let (Some(fields), Some(step)) = (data.as_object_mut(), self.step) {
            fields.insert("workflow_step".into(), step.into());
        }
        _ = self.shared.events.unbounded_send(Frame::named(event, &data).to_string());
    }

    /// Returns the cost.
    pub fn charge(&self, mut report: Report) -> u64 {
        for span in &mut report.spans {
            span.attributes.extend(self.step.map(|step| ("workflow_step".into(), step.into())));
        }
        let cost = report.usage.amount().cost;
        self.shared.report.borrow_mut().add(report);
        cost
    }

    pub fn note(&self, span: whorl_types::common::Span) {
        self.charge(Report { spans: vec![span], ..Report::default() });
    }

    pub fn warn(&self, warning: String) {
        self.shared.report.borrow_mut().warn(warning);
    }

    /// A stop signal for one more call. Fails once the client has left.
    pub fn signal(&self) -> Result<StreamReader<u8>> {
        let (writer, signal) = wit_stream::new();
        self.shared.signals.borrow_mut().as_mut().ok_or(Error::Abandoned)?.push(writer);
        Ok(signal)
    }

    /// What the guardrails let the client see of a text that no model has written.
    pub async fn shown(&self, text: &str) -> Result<String> {
        self.screen(Stage::Output, text).await
    }

    pub async fn screen(&self, stage: Stage, text: &str) -> Result<String> {
        if self.caller.guardrails.is_empty() {
            return Ok(text.to_owned());
        }
        let (passed, report) = screening::pass(self.caller.clone(), stage, vec![text.to_owned()]).await?;
        self.charge(report);
        Ok(passed.concat())
    }
}
