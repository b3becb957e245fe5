//! Models that follow a script.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use async_trait::async_trait;
use futures::channel::oneshot;
use futures::{FutureExt, StreamExt, future, stream};
use whorl_ports::Models;
use whorl_ports::models::{Reply, Started, Stop};
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome};
use whorl_types::common::{Caller, Tokens, Usage};

/// What one call gets.
pub enum Script {
    /// A whole reply, or a failure.
    Whole(Result<String, Error>),
    /// A stream of these chunks.
    Stream(Vec<String>),
    /// A stream of these chunks, which then stalls until its call is stopped.
    Stall(Vec<String>),
}

/// [`Models`] that play one [`Script`] for each call, and charge one token for it.
#[derive(Default)]
pub struct ScriptedModels {
    scripts: RefCell<VecDeque<Script>>,
    calls: RefCell<Vec<(Caller, Call)>>,
    stopped: Rc<Cell<usize>>,
}

impl ScriptedModels {
    /// Leaked, since libraries hold their ports for as long as an instance lives.
    pub fn new(scripts: impl IntoIterator<Item = Script>) -> &'static Self {
        Box::leak(Box::new(Self {
            scripts: RefCell::new(scripts.into_iter().collect()),
            ..Self::default()
        }))
    }

    /// The caller and the body of each call so far.
    pub fn calls(&self) -> Vec<(Caller, String)> {
        let calls = self.calls.borrow();
        calls
            .iter()
            .map(|(caller, call)| (caller.clone(), String::from_utf8_lossy(&call.body).into()))
            .collect()
    }

    /// How many stalled streams have been stopped, and their outcome awaited.
    pub fn stopped(&self) -> usize {
        self.stopped.get()
    }

    fn next(&self, caller: Caller, call: Call) -> Script {
        self.calls.borrow_mut().push((caller, call));
        let script = self.scripts.borrow_mut().pop_front();
        script.unwrap_or(Script::Whole(Err(Error::Misconfigured(
            "no script is left".into(),
        ))))
    }
}

fn charged(rest: Result<String, Error>) -> Outcome {
    let usage = Usage {
        tokens: Tokens {
            output: 1,
            ..Tokens::NONE
        },
        ..Usage::NONE
    };
    Outcome {
        usage,
        ..Outcome::without_model(rest)
    }
}

#[async_trait(?Send)]
impl Models for ScriptedModels {
    async fn open(&self, caller: Caller, call: Call, stop: Option<Stop>) -> Result<Started, Error> {
        // As the gateway's, the body begins only once the head is read or dropped.
        let (unread, is_read) = oneshot::channel::<()>();
        let head = async move {
            drop(unread);
            Some(Outcome::without_model(Ok(String::new())).head)
        };
        let head = head.boxed_local();
        let bytes = |chunks: Vec<String>| {
            is_read
                .map(|_| stream::iter(chunks))
                .flatten_stream()
                .map(String::into_bytes)
        };

        Ok(match self.next(caller, call) {
            Script::Whole(rest) => Started::Whole(Box::new(charged(rest))),
            Script::Stream(chunks) => {
                let outcome = future::ready(charged(Ok(String::new()))).boxed_local();
                Started::Streamed(Reply {
                    head,
                    body: bytes(chunks).boxed_local(),
                    outcome,
                })
            }
            Script::Stall(chunks) => {
                let stop = stop
                    .unwrap_or_else(|| future::pending().boxed_local())
                    .shared();
                let stall = stop
                    .clone()
                    .into_stream()
                    .filter_map(|()| future::ready(None));
                let stopped = Rc::clone(&self.stopped);
                let outcome = stop.map(move |()| {
                    stopped.update(|count| count + 1);
                    charged(Err(Error::Abandoned))
                });
                let body = bytes(chunks).chain(stall).boxed_local();
                Started::Streamed(Reply {
                    head,
                    body,
                    outcome: outcome.boxed_local(),
                })
            }
        })
    }

    async fn complete(&self, caller: Caller, call: Call) -> Outcome {
        charged(match self.next(caller, call) {
            Script::Whole(rest) => rest,
            Script::Stream(_) | Script::Stall(_) => {
                Err(Error::Misconfigured("the script streams".into()))
            }
        })
    }
}
