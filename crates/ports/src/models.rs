//! Calls to models.

use async_trait::async_trait;
use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use whorl_types::Error;
use whorl_types::calls::{Call, Head, Outcome};
use whorl_types::common::Caller;

/// Resolves once nobody waits for the result of some work.
///
/// Dropping a pending call would cancel the callee, and with it the settlement of a budget. So a
/// caller that has lost interest resolves this, and awaits the outcome.
pub type Stop = LocalBoxFuture<'static, ()>;

/// A streamed call that is under way.
pub struct Reply {
    /// Resolves before the first byte of `body`, or to nothing if the call ends without one.
    ///
    /// Await it or drop it first: until then, `body` may wait for it to be read.
    pub head: LocalBoxFuture<'static, Option<Head>>,
    /// Server-sent events in the call's protocol, cut anywhere.
    pub body: LocalBoxStream<'static, Vec<u8>>,
    /// Resolves after `body` has ended or been dropped.
    pub outcome: LocalBoxFuture<'static, Outcome>,
}

/// A call that has been admitted. Its body decides which of the two it is.
pub enum Started {
    /// It has ended.
    Whole(Box<Outcome>),
    /// It is under way.
    Streamed(Reply),
}

/// The operator's models, behind the budget.
#[async_trait(?Send)]
pub trait Models {
    /// Reserves the call's upper bound and starts it. An error means that it reached no model.
    async fn open(&self, caller: Caller, call: Call, stop: Option<Stop>) -> Result<Started, Error>;

    /// A call of Whorl's own that is not streamed, and passes the caches by.
    async fn complete(&self, caller: Caller, call: Call) -> Outcome;
}
