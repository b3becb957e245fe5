//! The exported interfaces.

use async_trait::async_trait;
use futures::FutureExt;
use whorl_guest::streams::{self, Sink};
use whorl_ports::BuiltIn;
use whorl_routing::{Admitted, Forwarded, Listener, otlp, tools, webhook};
use whorl_types::calls::{Call, Head, Outcome};
use whorl_types::common::{CachePolicy, Caller};
use whorl_types::inference::{Embedded, Entailment, Lane, PremiseAndClaim};
use whorl_types::routing::{Connection, Offer};
use whorl_types::telemetry::{Trace, TraceContext};
use whorl_types::{Error, Result};
use wit_bindgen::{FutureWriter, StreamReader};

use crate::bindings::exports::whorl::gateway as wit;
use crate::bindings::exports::whorl::gateway::models::{Reply, Started};
use crate::bindings::{wit_future, wit_stream};
use crate::imports::gateway;

pub struct Component;

impl wit::models::Guest for Component {
    async fn open(caller: Caller, call: Call, stop: Option<StreamReader<u8>>) -> Result<Started> {
        let stop = stop.map(|signal| streams::stopped(signal).boxed_local());
        Ok(start(whorl_routing::open(gateway().await?, caller, call, stop).await?).await)
    }

    async fn complete(caller: Caller, call: Call) -> Outcome {
        let caller = Caller {
            cache: CachePolicy::OFF,
            ..caller
        };
        let admitted = async { whorl_routing::open(gateway().await?, caller, call, None).await };
        match admitted.await {
            Ok(admitted) => admitted.run(None).await,
            Err(error) => Outcome::without_model(Err(error)),
        }
    }
}

impl wit::built_in::Guest for Component {
    async fn embed(tenant: String, lane: Lane, texts: Vec<String>) -> Result<Vec<Embedded>> {
        gateway().await?.embed(&tenant, lane, texts).await
    }

    async fn entail(tenant: String, pairs: Vec<PremiseAndClaim>) -> Result<Vec<Entailment>> {
        gateway().await?.entail(&tenant, pairs).await
    }
}

impl wit::proxy::Guest for Component {
    async fn forward(
        caller: Caller,
        call: Call,
        trace: TraceContext,
        stop: StreamReader<u8>,
    ) -> Result<wit::proxy::Forwarded> {
        let stop = streams::stopped(stop).boxed_local();
        let admitted =
            match whorl_routing::forward(gateway().await?, caller, call, trace, stop).await? {
                Forwarded::Admitted(admitted) => *admitted,
                Forwarded::Declined(body) => return Ok(wit::proxy::Forwarded::Declined(body)),
            };
        Ok(match start(admitted).await {
            Started::Whole(outcome) => wit::proxy::Forwarded::Whole(outcome),
            Started::Streamed(Reply {
                head,
                body,
                outcome,
            }) => wit::proxy::Forwarded::Streamed((head, body, outcome)),
        })
    }
}

/// Runs a whole call to its end, and a streamed one beside its caller.
async fn start(admitted: Admitted) -> Started {
    if !admitted.is_streamed() {
        return Started::Whole(admitted.run(None).await);
    }
    let (sink, body) = wit_stream::new();
    let (announce, head) = wit_future::new(|| None);
    let (ended, outcome) = wit_future::new(|| Outcome::without_model(Err(Error::Abandoned)));
    let listener = Streams {
        announce: Some(announce),
        sink: sink.into(),
    };
    wit_bindgen::spawn(async move {
        _ = ended
            .write(admitted.run(Some(Box::new(listener))).await)
            .await
    });
    Started::Streamed(Reply {
        head,
        body,
        outcome,
    })
}

struct Streams {
    /// Taken when the first event goes out.
    announce: Option<FutureWriter<Option<Head>>>,
    sink: Sink<u8>,
}

#[async_trait(?Send)]
impl Listener for Streams {
    async fn send(&mut self, head: &Head, events: String) -> bool {
        if let Some(announce) = self.announce.take() {
            // A client that has no use for the head has dropped it.
            _ = announce.write(Some(head.clone())).await;
        }
        self.sink.send(events.into_bytes()).await
    }
}

impl wit::tools::Guest for Component {
    async fn connect(caller: Caller, server: String) -> Result<(Connection, Vec<Offer>)> {
        tools::connect(gateway().await?, &caller, server).await
    }

    async fn call(
        caller: Caller,
        mut connection: Connection,
        tool: Offer,
        arguments: String,
    ) -> (Connection, Result<String, String>) {
        let result = match gateway().await {
            Ok(gateway) => tools::call(gateway, &caller, &mut connection, &tool, &arguments).await,
            Err(error) => Err(error.to_string()),
        };
        (connection, result)
    }

    async fn disconnect(caller: Caller, connection: Connection) {
        if let Ok(gateway) = gateway().await {
            tools::disconnect(gateway, &caller, connection).await;
        }
    }
}

impl wit::webhooks::Guest for Component {
    async fn deliver() -> Result<u32> {
        webhook::deliver(gateway().await?).await
    }
}

impl wit::collector::Guest for Component {
    async fn send(trace: Trace) {
        if let Ok(gateway) = gateway().await {
            otlp::send(gateway, &trace);
        }
    }
}
