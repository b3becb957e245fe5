//! Server-sent events, as a handler makes them.

use std::cell::Cell;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, poll_fn, select};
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

/// Events that a handler has made, until they are taken. A channel would do, but each of its
/// wake-ups is a trip through the host.
type Outbox = Rc<Cell<Option<Vec<u8>>>>;

/// A handler's end of its stream.
pub struct EventSink(Outbox);

impl EventSink {
    /// Waits until the events are taken, so a slow client slows the work.
    pub async fn send(&mut self, events: impl Into<Vec<u8>>) {
        self.0.set(Some(events.into()));
        // It needs no waker: `Events::next` looks in the outbox before it waits.
        futures::pending!();
    }
}

/// The events of a reply. The handler's work runs while they are waited for.
pub struct Events {
    work: LocalBoxFuture<'static, LastEvents>,
    outbox: Outbox,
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
    pub fn new(
        stop: Stop,
        write: impl AsyncFnOnce(&mut EventSink) -> LastEvents + 'static,
    ) -> Self {
        Self::of(Some(stop), write)
    }

    fn of(
        stop: Option<Stop>,
        write: impl AsyncFnOnce(&mut EventSink) -> LastEvents + 'static,
    ) -> Self {
        let outbox = Outbox::default();
        let mut sink = EventSink(Rc::clone(&outbox));
        Self {
            work: async move { write(&mut sink).await }.boxed_local(),
            outbox,
            stop,
        }
    }

    /// The events that `relay` makes of these.
    pub fn through(
        mut self,
        relay: impl AsyncFnOnce(Self, &mut EventSink) -> LastEvents + 'static,
    ) -> Self {
        let stop = self.stop.take();
        Self::of(stop, async move |sink| relay(self, sink).await)
    }

    /// Nothing is lost if this is dropped. Do not ask again after the last.
    pub fn next(&mut self) -> impl Future<Output = Output> + Unpin {
        poll_fn(|context| {
            if let Some(events) = self.outbox.take() {
                return Poll::Ready(Output::More(events));
            }
            if let Poll::Ready(last) = self.work.poll_unpin(context) {
                return Poll::Ready(Output::Last(last));
            }
            self.outbox
                .take()
                .map_or(Poll::Pending, |events| Poll::Ready(Output::More(events)))
        })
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
            match select(self.next(), deadline.as_mut()).await {
                Either::Left((Output::More(events), _)) => gathered.extend(events),
                Either::Left((Output::Last(last), _)) => {
                    let has_succeeded = last.is_ok();
                    gathered.extend(last.unwrap_or_else(|failure| failure).into_bytes());
                    return Gathered::Ended {
                        events: gathered,
                        has_succeeded,
                    };
                }
                Either::Right(_) => break,
            }
        }

        if !gathered.is_empty() {
            self.outbox.set(Some(gathered));
        }
        Gathered::Running(self)
    }
}
