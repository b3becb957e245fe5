//! This component's exports, over the library.

use whorl_evals::runner::Runner;
use whorl_evals::wit::{Order, Report};
use whorl_types::Result;
use whorl_types::common::{Caller, Report as Cost};

use crate::bindings::exports::whorl::eval::evaluating;
use crate::imports::ports;

pub struct Eval;

async fn runner() -> Result<Runner> {
    ports().await.map(Runner::new)
}

impl evaluating::Guest for Eval {
    async fn begin(caller: Caller, order: Order) -> Result<Report> {
        runner().await?.begin(&caller, order).await
    }

    async fn advance(caller: Caller, id: String) -> (Result<Report>, Cost) {
        let mut spent = Cost::default();
        let result = async { runner().await?.advance(caller, &id, &mut spent).await }.await;
        (result, spent)
    }

    async fn show(tenant: String, id: String) -> Result<Report> {
        runner().await?.show(&tenant, &id).await
    }

    async fn order_of(tenant: String, id: String) -> Result<Order> {
        runner().await?.order_of(&tenant, &id).await
    }

    async fn remove(tenant: String, id: String) -> Result<()> {
        runner().await?.remove(&tenant, &id).await
    }

    async fn history(
        tenant: String,
        suite: Option<String>,
        before: Option<String>,
        limit: u32,
    ) -> Result<Vec<Report>> {
        runner()
            .await?
            .history(&tenant, suite.as_deref(), before, limit as usize)
            .await
    }
}
