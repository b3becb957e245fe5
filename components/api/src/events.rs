//! Server-sent events, as a handler makes them.

use std::time::Duration;

use futures::channel::mpsc;
use futures::future::{Either, ready, select};
use futures::stream::{self, LocalBoxStream};
use futures::{SinkExt, StreamExt};
use spin_sdk::wasip3::wit_stream;
use whorl_guest::WASI;
use wit_bindgen::{StreamReader, StreamWriter};

/// How long, and how much, the start of a stream is gathered before its head is sent.
const LONGEST_GATHERING: Duration = Duration::from_millis(20);
const MOST_GATHERED: usize = 64 << 10;

/// The last events of a stream that has succeeded, or of one that has failed.
pub type LastEvents = Result<String, String>;

/// The owner's end of a stop signal. Dropping it tells the callee that nobody waits any more.
pub struct Stop {
    _writer: StreamWriter<u8>,
}

impl Stop {
    pub fn new() -> (Self, StreamReader<u8>) {
        let (writer, signal) = wit_stream::new();
        (Self { _writer: writer }, signal)
    }
}

pub enum Output {
    More(Vec<u8>),
    Last(LastEvents),
}

/// A handler's end of its stream.
pub struct EventSink(mpsc::Sender<Output>);

impl EventSink {
    /// Waits until the events are taken, so a slow client slows the work.
    pub async fn send(&mut self, events: impl Into<Vec<u8>>) {
        _ = self.0.send(Output::More(events.into())).await;
    }
}

/// The events of a reply. The handler's work runs while they are waited for.
pub struct Events {
    outputs: LocalBoxStream<'static, Output>,
    stop: Option<Stop>,
}

/// What a stream has come to in its first moment.
pub enum Gathered {
    Ended {
        events: Vec<u8>,
        has_succeeded: bool,
    },
    /// It still has all of its events.
    Running(Events),
}

impl Events {
    /// `write` runs to its end even if the client leaves, which only closes `stop`.
    pub fn new(stop: Stop, write: impl AsyncFnOnce(&mut EventSink) -> LastEvents + 'static) -> Self {
        let (sender, receiver) = mpsc::channel(0);
        let work = async move {
            let mut sink = EventSink(sender);
            let last = write(&mut sink).await;
            _ = sink.0.send(Output::Last(last)).await;
        };
        let work = stream::once(work).filter_map(|()| ready(None));
        Self { outputs: stream::select(receiver, work).boxed_local(), stop: Some(stop) }
    }

    /// Nothing is lost if this is dropped.
    pub async fn next(&mut self) -> Output {
        self.outputs.next().await.unwrap_or(Output::Last(Err(String::new())))
    }

    /// Tells the work that nobody waits for it any more.
    pub fn stop(&mut self) {
        self.stop = None;
    }

    /// Joins the events that come at once. Spin leaves Nagle's algorithm on, so the second of two
    /// quick writes would wait 40 ms for an ACK.
    pub async fn gather(mut self) -> Gathered {
        let (mut gathered, mut deadline) = (Vec::new(), WASI.sleep(LONGEST_GATHERING));
        while gathered.len() < MOST_GATHERED {
            match select(self.outputs.next(), deadline.as_mut()).await {
                Either::Left((Some(Output::More(events)), _)) => gathered.extend(events),
                Either::Left((Some(Output::Last(last)), _)) => {
                    let has_succeeded = last.is_ok();
                    gathered.extend(last.unwrap_or_else(|failure| failure).into_bytes());
                    return Gathered::Ended { events: gathered, has_succeeded };
                }
                Either::Left((None, _)) | Either::Right(_) => break,
            }
        }

        if !gathered.is_empty() {
            self.outputs = stream::iter([Output::More(gathered)]).chain(self.outputs).boxed_local();
        }
        Gathered::Running(self)
    }
}
