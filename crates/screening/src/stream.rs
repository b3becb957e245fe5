//! A streamed reply on its way to the client.

use std::collections::BTreeMap;

use futures::channel::{mpsc, oneshot};
use futures::stream::LocalBoxStream;
use futures::{FutureExt, SinkExt, StreamExt};
use whorl_ports::models::{Reply, Stop};
use whorl_ports::{System, TimeSlice};
use whorl_protocol::texts::{Kind, Lanes, Rewriter};
use whorl_types::Error;
use whorl_types::calls::{Head, Outcome, Protocol};
use whorl_types::guardrails::Stage;

use crate::filters::Filters;
use crate::pipeline::{Pipeline, Text};

/// How many bytes of events are rewritten between two chances to yield.
const BYTES_PER_STEP: usize = 16 << 10;

/// Keeps a provider's call going. Dropping it stops the call, so that no more of it is paid for.
pub struct KeepAlive {
    _sender: oneshot::Sender<()>,
}

impl KeepAlive {
    /// Also gives the `Stop` for the call, which resolves with the client's as well.
    pub fn new(client: Option<Stop>) -> (Self, Stop) {
        let (sender, dropped) = oneshot::channel();
        let stop = match client {
            Some(client) => futures::future::select(client, dropped)
                .map(drop)
                .boxed_local(),
            None => dropped.map(drop).boxed_local(),
        };
        (Self { _sender: sender }, stop)
    }
}

/// The sending end of the reply that the client gets.
struct Client {
    head: oneshot::Sender<Option<Head>>,
    body: mpsc::Sender<Vec<u8>>,
}

/// The provider's `reply` as the client may see it. A task checks it, and concludes the call.
pub fn check(
    system: &'static dyn System,
    mut pipeline: Pipeline,
    protocol: Protocol,
    reply: Reply,
    keep_alive: KeepAlive,
) -> Reply {
    let (head_sender, head) = oneshot::channel();
    let (body_sender, body) = mpsc::channel(0);
    let (outcome_sender, outcome) = oneshot::channel();

    system.spawn(Box::pin(async move {
        let client = Client {
            head: head_sender,
            body: body_sender,
        };
        let outcome = if pipeline.asks_model_at(Stage::Output) {
            // The client gets no head and no body, but all events in the outcome.
            let outcome = hold_back(system, &mut pipeline, protocol, reply).await;
            drop(client);
            outcome
        } else {
            forward(&mut pipeline, protocol, reply, client, keep_alive).await
        };
        _ = outcome_sender.send(pipeline.conclude(outcome).await);
    }));

    let abandoned = |_| Outcome::without_model(Err(Error::Abandoned));
    Reply {
        head: head.map(Result::unwrap_or_default).boxed_local(),
        body: body.boxed_local(),
        outcome: outcome
            .map(move |sent| sent.unwrap_or_else(abandoned))
            .boxed_local(),
    }
}

/// Passes each event on as soon as the rules have decided about its text.
async fn forward(
    pipeline: &mut Pipeline,
    protocol: Protocol,
    reply: Reply,
    client: Client,
    keep_alive: KeepAlive,
) -> Outcome {
    _ = client.head.send(reply.head.await);

    let mut rewriter = Rewriter::new(protocol);
    let forwarded = forward_body(pipeline, &mut rewriter, reply.body, client.body).await;
    if forwarded.is_err() {
        drop(keep_alive);
    }

    // However the body has ended, the outcome says what the call has cost.
    let outcome = reply.outcome.await;
    let events = rewriter.events;
    let rest = match (forwarded, outcome.rest) {
        (Err(error), _) | (Ok(_), Err(error)) => Err(error),
        (Ok(mut filters), Ok(rest)) => {
            rewrite_to_end(&mut rewriter, rest.as_bytes(), &mut filters).await
        }
    };
    Outcome {
        rest,
        events,
        ..outcome
    }
}

/// Gives the filters, which may still hold back the end of a text.
async fn forward_body<'a>(
    pipeline: &'a mut Pipeline,
    rewriter: &mut Rewriter,
    mut body: LocalBoxStream<'static, Vec<u8>>,
    mut client: mpsc::Sender<Vec<u8>>,
) -> Result<Filters<'a>, Error> {
    let mut filters = Filters::new(pipeline, &mut []).await?;
    while let Some(bytes) = body.next().await {
        let mut events = String::new();
        let rewritten = rewrite(rewriter, &bytes, &mut filters, &mut events).await;

        // What came before a block is still sent.
        let sent = if events.is_empty() {
            Ok(())
        } else {
            client.send(events.into_bytes()).await
        };
        rewritten?;
        sent.map_err(|_| Error::Abandoned)?;
    }
    Ok(filters)
}

/// Waits for the end of the stream, since a guardrail's model must read all of it first.
async fn hold_back(
    system: &'static dyn System,
    pipeline: &mut Pipeline,
    protocol: Protocol,
    reply: Reply,
) -> Outcome {
    reply.head.await;
    let mut stream = reply.body.concat().await;
    let outcome = reply.outcome.await;

    let checked = async {
        stream.extend(outcome.rest?.into_bytes());
        let mut texts = gather(system, protocol, &stream).await?;
        let mut filters = Filters::new(pipeline, &mut texts).await?;
        rewrite_to_end(&mut Rewriter::new(protocol), &stream, &mut filters).await
    };
    Outcome {
        rest: checked.await,
        events: 0,
        ..outcome
    }
}

async fn rewrite(
    rewriter: &mut Rewriter,
    bytes: &[u8],
    filters: &mut Filters<'_>,
    events: &mut String,
) -> Result<(), Error> {
    for step in bytes.chunks(BYTES_PER_STEP) {
        rewriter.feed(step, filters, events).await?;
        filters.yield_if_spent().await;
    }
    Ok(())
}

async fn rewrite_to_end(
    rewriter: &mut Rewriter,
    bytes: &[u8],
    filters: &mut Filters<'_>,
) -> Result<String, Error> {
    let mut events = String::new();
    rewrite(rewriter, bytes, filters, &mut events).await?;
    rewriter.finish(filters, &mut events).await?;
    Ok(events)
}

/// All the texts of a whole stream.
async fn gather(
    system: &'static dyn System,
    protocol: Protocol,
    stream: &[u8],
) -> Result<Vec<Text>, Error> {
    let mut slice = TimeSlice::start(system);
    let (mut rewriter, mut gathered) = (Rewriter::new(protocol), Gathered::default());
    for step in stream.chunks(BYTES_PER_STEP) {
        rewriter
            .feed(step, &mut gathered, &mut String::new())
            .await?;
        slice.yield_if_spent().await;
    }
    rewriter.finish(&mut gathered, &mut String::new()).await?;

    Ok(gathered
        .0
        .into_values()
        .map(|(text, kind)| Text::new(text, kind))
        .collect())
}

/// Collects texts by their lanes, and releases nothing.
#[derive(Default)]
struct Gathered(BTreeMap<String, (String, Kind)>);

impl Lanes for Gathered {
    async fn push(&mut self, lane: &str, kind: Kind, text: &str, _: bool) -> Result<String, Error> {
        let (gathered, _) = self
            .0
            .entry(lane.to_owned())
            .or_insert((String::new(), kind));
        gathered.push_str(text);
        Ok(String::new())
    }

    async fn whole(&mut self, kind: Kind, text: &str) -> Result<Option<String>, Error> {
        if !self.0.values().any(|(known, _)| known == text) {
            self.0
                .insert(format!("whole {}", self.0.len()), (text.to_owned(), kind));
        }
        Ok(None)
    }

    fn has_changed_reasoning(&self) -> bool {
        false
    }
}
