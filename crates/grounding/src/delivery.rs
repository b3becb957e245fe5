//! Takes a draft through the checker to the client.
//!
//! Reading and checking run side by side, so that a slow check holds up no text that may be shown
//! unchecked, and little is left to check when the model ends.

use std::cell::RefCell;

use futures::channel::mpsc;
use futures::future::join;
use futures::{SinkExt, StreamExt};
use whorl_ports::TimeSlice;
use whorl_types::Error;
use whorl_types::answers::Evidence;
use whorl_types::common::{Caller, Report};
use whorl_types::questions::{Completion, Ending, FinishReason, Piece};

use crate::check::{Method, Verifier};
use crate::draft::Draft;
use crate::guard::{self, Redacted};
use crate::index::Index;
use crate::ports::Ports;
use crate::release::{Progress, Release, Released, Rules};

/// Where the pieces of an answer go.
pub type Client = mpsc::Sender<Vec<Piece>>;

pub struct Delivery {
    release: RefCell<Release>,
    checker: Checker,
}

struct Checker {
    verifier: Verifier,
    redacted: Redacted,
    slice: TimeSlice,
}

impl Delivery {
    /// For an answer from the `stored` evidence. Also gives that as the client may see it.
    pub async fn prepare(
        ports: Ports,
        caller: &Caller,
        method: Method,
        rules: Rules,
        stored: &[Evidence],
        report: &mut Report,
    ) -> Result<(Self, Vec<Evidence>), Error> {
        let (shown, screened) = guard::evidence(ports.screening, caller, stored).await?;
        report.add(screened);

        let mut slice = TimeSlice::start(ports.system);
        let index = Index::of_evidence(&shown, &mut slice).await;
        let checker = Checker {
            verifier: Verifier::new(ports, method, caller.clone(), index, &rules.question),
            redacted: Redacted::between(stored, &shown),
            slice,
        };
        let release = Release::new(rules).into();
        Ok((Self { release, checker }, shown))
    }

    pub async fn run(mut self, mut draft: Draft, mut client: Client, mut report: Report) -> Ending {
        // Whether the draft has ended or the client has left, the outcome tells the rest.
        self.follow(&mut draft, &client).await;
        let (outcome, finish_reason) = draft.finish().await;
        let cache_hit = outcome.head.cache_hit;
        report.warnings.extend_from_slice(&outcome.head.warnings);

        let Self {
            release,
            mut checker,
        } = self;
        let result = match report.charge(outcome) {
            Ok(_) => {
                let progress = match finish_reason {
                    FinishReason::Length | FinishReason::ContentFilter => Progress::CutOff,
                    FinishReason::Stop | FinishReason::ToolCalls => Progress::Ended,
                };
                let checked = checker.check_what_is_due(&release, progress).await;
                let Released {
                    pieces,
                    verification,
                    cited,
                } = release.into_inner().finish();
                _ = send(&mut client, [checked, pieces].concat()).await;
                Ok(Completion {
                    verification,
                    cited,
                    finish_reason,
                })
            }
            Err(error) => Err(error),
        };

        report.add(checker.verifier.finish(&mut checker.slice).await);
        Ending {
            result,
            cache_hit,
            report,
        }
    }

    /// Sends what may be shown while the draft is written, until it ends or the client leaves.
    ///
    /// A check that has begun is never dropped, since it may have a budget to settle.
    async fn follow(&mut self, draft: &mut Draft, client: &Client) {
        let Self { release, checker } = self;
        let release = &*release;
        let checks_early =
            release.borrow().waits_for_each_verdict() || checker.verifier.gains_by_overlap();
        // It holds one signal, however much has been written during a check.
        let (mut has_grown, mut growth) = mpsc::channel(0);

        let reading = async move {
            let mut client = client.clone();
            while let Some(parts) = draft.next().await {
                let unchecked = release.borrow_mut().add(parts);
                if send(&mut client, unchecked).await.is_err() {
                    break;
                }
                if checks_early {
                    _ = has_grown.try_send(());
                }
            }
        };
        let checking = async {
            let mut client = client.clone();
            while growth.next().await.is_some() && !client.is_closed() {
                let checked = checker.check_what_is_due(release, Progress::Writing).await;
                _ = send(&mut client, checked).await;
            }
        };
        join(reading, checking).await;
    }
}

impl Checker {
    async fn check_what_is_due(
        &mut self,
        release: &RefCell<Release>,
        progress: Progress,
    ) -> Vec<Piece> {
        let mut pieces = Vec::new();
        loop {
            let due = release.borrow().due(progress);
            if due.is_empty() {
                return pieces;
            }
            self.slice.yield_if_spent().await;

            let assertions = Vec::from_iter(due.iter().filter_map(|it| it.assertion.as_ref()));
            let mut decisions = self.verifier.check(&assertions, &mut self.slice).await;
            decisions
                .iter_mut()
                .flatten()
                .for_each(|it| self.redacted.widen(it));

            let mut decisions = decisions.into_iter();
            let checked = due.into_iter().map(|statement| {
                let decision = statement.assertion.as_ref().and_then(|_| decisions.next()?);
                (statement, decision)
            });
            pieces.extend(release.borrow_mut().pass(checked.collect()));
        }
    }
}

/// Fails once the client has left, even if there is nothing to send.
async fn send(client: &mut Client, pieces: Vec<Piece>) -> Result<(), Error> {
    let is_sent = if pieces.is_empty() {
        !client.is_closed()
    } else {
        client.send(pieces).await.is_ok()
    };
    is_sent.then_some(()).ok_or(Error::Abandoned)
}
