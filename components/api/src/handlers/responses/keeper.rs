//! Gives a request its conversation so far, and stores its response.

use serde_json::Value;
use whorl_guest::WASI;
use whorl_protocol::response_state::{self, Asked};
use whorl_protocol::{own_fields, sse};
use whorl_types::Error;
use whorl_types::common::Caller;

use super::owner::Owner;
use super::turns::{self, Turn};
use crate::bulk::{self, Strings};
use crate::error::Result;
use crate::events::{EventSink, Events, LastEvents, Output};
use crate::guards::auth::Access;
use crate::reply::{Body, Reply};
use crate::request::Request;
use crate::sources::Sources;

/// A turn that is under way.
pub struct Keeper {
    caller: Caller,
    owner: Owner,
    sources: Sources,
    id: String,
    earlier: Vec<String>,
    input: Vec<Value>,
    is_wanted: bool,
    /// Zero where the tenant keeps none.
    retention_days: u32,
}

/// Puts the conversation so far into a request that goes on from one. Nothing if its response has
/// no part in a stored conversation.
pub async fn begin(
    access: &Access,
    request: &mut Request,
    sources: &Sources,
) -> Result<Option<Keeper>> {
    let mut body = own_fields::parse(&request.body).map_err(Error::from)?;
    let Asked {
        store,
        previous,
        input: mut items,
    } = Asked::read(&body).map_err(Error::from)?;
    // What a token or a prompt has added holds for this turn alone, as `instructions` do.
    let input = items.split_off(request.added_instructions.min(items.len()));

    let (owner, mut earlier) = (Owner::of(access), Vec::new());
    if let Some(previous) = previous {
        let so_far;
        (earlier, so_far) =
            turns::conversation(&access.caller.tenant, &owner, previous, sources).await?;
        items.extend(so_far.into_iter().chain(input.clone()));
        response_state::expand(&mut body, items);
        request.body = body.to_string().into_bytes();
        bulk::check(&request.body, Strings::MayHoldJson)?;
    }

    let retention_days = access.response_retention_days;
    let is_wanted = store.unwrap_or(retention_days > 0);
    Ok((is_wanted || !earlier.is_empty()).then(|| Keeper {
        caller: access.caller.clone(),
        owner,
        sources: sources.clone(),
        id: format!("resp_{}", hex::encode(WASI.random_bytes(24))),
        earlier,
        input,
        is_wanted,
        retention_days,
    }))
}

impl Keeper {
    /// Stores the reply's response before its client sees the end. The reply is paid for, so it
    /// goes out even if that fails, and then says `store: false`.
    pub async fn keep(self, mut reply: Reply) -> Reply {
        if self.is_wanted && self.retention_days == 0 {
            reply = reply.header(
                "x-whorl-warning",
                "`store` was turned off: `response_retention_days` is 0",
            );
        }
        reply.body = match reply.body {
            Body::Whole(bytes) => match serde_json::from_slice(&bytes) {
                Ok(mut response) => {
                    if let Err(why) = self.store(&mut response).await {
                        reply.headers.push((
                            "x-whorl-warning".into(),
                            format!("the response was not stored: {why}"),
                        ));
                    }
                    Body::Whole(response.to_string().into_bytes())
                }
                Err(_) => Body::Whole(bytes),
            },
            Body::Events(events) => {
                Body::Events(events.through(async move |it, sink| self.relay(it, sink).await))
            }
            Body::Relayed(events) => {
                Body::Relayed(events.through(async move |it, sink| self.relay(it, sink).await))
            }
        };
        reply
    }

    async fn relay(&self, mut events: Events, sink: &mut EventSink) -> LastEvents {
        let mut reader = sse::Reader::default();
        loop {
            match events.next().await {
                Output::More(bytes) => {
                    let stamped = self.stamp_events(&mut reader, &bytes).await;
                    if !stamped.is_empty() {
                        sink.send(stamped).await;
                    }
                }
                Output::Last(last) => {
                    return Ok(self.stamp_events(&mut reader, last?.as_bytes()).await);
                }
            }
        }
    }

    /// The events that `bytes` completes.
    async fn stamp_events(&self, reader: &mut sse::Reader, mut bytes: &[u8]) -> String {
        let mut events = String::new();
        while let Ok(Some(mut frame)) = reader.next(&mut bytes) {
            // Most events are deltas, and need not be parsed.
            if frame.data.contains("\"response\"")
                && let Ok(mut event) = serde_json::from_str::<Value>(&frame.data)
            {
                let is_final = response_state::is_final(&event);
                match event.get_mut("response") {
                    Some(response) if is_final => _ = self.store(response).await,
                    Some(response) => self.stamp(response, self.stores()),
                    None => {}
                }
                frame.data = event.to_string();
            }
            events += &frame.to_string();
        }
        events
    }

    fn stores(&self) -> bool {
        self.is_wanted && self.retention_days > 0
    }

    fn stamp(&self, response: &mut Value, is_stored: bool) {
        response_state::stamp(
            response,
            &self.id,
            self.earlier.last().map(String::as_str),
            is_stored,
        );
    }

    async fn store(&self, response: &mut Value) -> Result<(), &'static str> {
        self.stamp(response, self.stores());
        if !self.stores() {
            return Ok(());
        }
        let written = self.write(response.clone()).await;
        self.stamp(response, written.is_ok());
        written
    }

    async fn write(&self, response: Value) -> Result<(), &'static str> {
        let caller = self.sources.read_by(&self.caller);
        let turn = Turn {
            owner: self.owner.clone(),
            earlier: self.earlier.clone(),
            sources: caller.sources.clone(),
            input: self.input.clone(),
            response,
        };
        turns::write(&caller, &self.id, turn, self.retention_days).await
    }
}
