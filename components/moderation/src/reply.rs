//! A reply on its way to the client: masked values are restored, and then the guardrails on the output apply.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;
use whorl_guardrails::{Filter, Rule, Stage};
use whorl_guest::StopRelay;
use whorl_guest::streams::{Sink, Source};
use whorl_protocol::texts::{self, Kind, Lanes, Rewriter};
use whorl_types::Error;
use whorl_types::calls::{Head, Outcome, Protocol};
use whorl_types::common::Fault;
use wit_bindgen::FutureWriter;

use crate::Result;
use crate::bindings::whorl::gateway::models::Reply;
use crate::screen::{self, Screen, Text};

pub async fn whole(screen: &mut Screen, body: &str) -> Result<String> {
    if !screen.runs_at(Stage::Output) && !screen.session.has_masked() {
        return Ok(body.to_owned());
    }
    let unreadable = |_| Error::provider(Fault::Malformed, "the reply is not JSON");
    let (mut json, mut found): (Value, _) = (serde_json::from_str(body).map_err(unreadable)?, Vec::new());
    if screen.asks_model_at(Stage::Output) {
        texts::visit_reply(&mut json, &mut |text, kind| {
            found.push(Text::new(text.to_owned(), kind));
            None
        });
    }
    let (mut filters, mut failure) = (Filters::new(screen, &mut found).await?, Ok(()));
    texts::visit_reply(&mut json, &mut |text, kind| {
        let released = filters.push("", kind, text, true).map_err(|error| failure = Err(error));
        released.ok().filter(|released| released != text)
    });
    failure.map(|()| json.to_string())
}

pub async fn streamed(
    screen: &mut Screen,
    protocol: Protocol,
    Reply { head, body, outcome }: Reply,
    announce: FutureWriter<Option<Head>>,
    mut sink: Sink<u8>,
    mut stop: StopRelay,
) -> Outcome {
    let (head, mut body) = (stop.during(head.into_future()).await, Source::from(body));
    if screen.asks_model_at(Stage::Output) {
        let (start, outcome) = stop.during(async { (body.collect().await, outcome.await) }).await;
        let rest = match &outcome.rest {
            Ok(rest) => buffered(screen, protocol, &[&start, rest.as_bytes()].concat()).await,
            Err(error) => Err(error.clone()),
        };
        return Outcome { rest, events: 0, ..outcome };
    }
    _ = announce.write(head).await;
    let (mut rewriter, mut filters) = (Rewriter::new(protocol), Filters::new(screen, &mut []).await);
    while let Ok(lanes) = &mut filters
        && let Some(bytes) = stop.during(body.next()).await
    {
        let mut events = String::new();
        let fed = rewriter.feed(&bytes, lanes, &mut events);
        let is_listening = stop.during(sink.send(events.into_bytes())).await;
        if let Err(error) = fed.and(is_listening.then_some(()).ok_or(Error::Abandoned)) {
            filters = Err(error);
        }
    }
    // After a block, this ends the provider's work, so no more of it is paid for.
    let stop = filters.is_ok().then_some(stop);
    drop((body, sink));
    let outcome = outcome.await;
    drop(stop);
    let events = rewriter.events;
    let rest = filters.and_then(|mut filters| to_end(&mut rewriter, outcome.rest.clone()?.as_bytes(), &mut filters));
    Outcome { rest, events, ..outcome }
}

async fn buffered(screen: &mut Screen, protocol: Protocol, stream: &[u8]) -> Result<String> {
    let mut gathered = Gathered::default();
    to_end(&mut Rewriter::new(protocol), stream, &mut gathered)?;
    let mut found: Vec<_> = gathered.0.into_values().map(|(text, kind)| Text::new(text, kind)).collect();
    to_end(&mut Rewriter::new(protocol), stream, &mut Filters::new(screen, &mut found).await?)
}

fn to_end(rewriter: &mut Rewriter, bytes: &[u8], lanes: &mut dyn Lanes) -> Result<String> {
    let mut events = String::new();
    rewriter.feed(bytes, lanes, &mut events)?;
    rewriter.finish(lanes, &mut events).map(|()| events)
}

struct Filters<'a> {
    screen: &'a mut Screen,
    rules: Vec<Rc<Rule>>,
    open: BTreeMap<String, Filter>,
    has_changed_reasoning: bool,
}

impl<'a> Filters<'a> {
    async fn new(screen: &'a mut Screen, whole_reply: &mut [Text]) -> Result<Self> {
        let rules = screen.rules_for_reply(whole_reply).await?;
        Ok(Self { screen, rules, open: BTreeMap::new(), has_changed_reasoning: false })
    }

    /// Reasoning keeps its placeholders, since its signature covers them.
    fn filter(&self, kind: Kind) -> Filter {
        let restoring = (kind == Kind::Plain && self.screen.session.has_masked()).then(Rule::restoring);
        Filter::new(restoring.into_iter().chain(self.rules.iter().cloned()), &self.screen.session)
    }
}

impl Lanes for Filters<'_> {
    fn push(&mut self, lane: &str, kind: Kind, text: &str, has_ended: bool) -> Result<String> {
        let mut filter = self.open.remove(lane).unwrap_or_else(|| self.filter(kind));
        let released = filter.push(text, has_ended);
        self.has_changed_reasoning |= kind == Kind::Reasoning && filter.has_changed();
        if has_ended || released.is_err() {
            self.screen.tally.add(Stage::Output, filter.findings());
        } else {
            self.open.insert(lane.to_owned(), filter);
        }
        released.map_err(|halt| screen::error(halt, Stage::Output))
    }

    fn whole(&mut self, kind: Kind, text: &str) -> Result<Option<String>> {
        match self.filter(kind).push(text, true) {
            Ok(released) => Ok(Some(released).filter(|released| released != text)),
            Err(_) => self.push("", kind, text, true).map(Some),
        }
    }

    fn has_changed_reasoning(&self) -> bool {
        self.has_changed_reasoning
    }
}

/// What was found in a stream that broke off still counts.
impl Drop for Filters<'_> {
    fn drop(&mut self) {
        self.screen.tally.add(Stage::Output, self.open.values().flat_map(Filter::findings));
    }
}

/// All the texts of a stream.
#[derive(Default)]
struct Gathered(BTreeMap<String, (String, Kind)>);

impl Lanes for Gathered {
    fn push(&mut self, lane: &str, kind: Kind, text: &str, _: bool) -> Result<String> {
        self.0.entry(lane.to_owned()).or_insert((String::new(), kind)).0 += text;
        Ok(String::new())
    }

    fn whole(&mut self, kind: Kind, text: &str) -> Result<Option<String>> {
        if !self.0.values().any(|(known, _)| known == text) {
            self.0.insert(format!("whole {}", self.0.len()), (text.to_owned(), kind));
        }
        Ok(None)
    }

    fn has_changed_reasoning(&self) -> bool {
        false
    }
}
