//! What all instances share.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;

use crate::app::Mount;
use crate::counters::Counters;
use crate::periodic;
use crate::sqlite::Database;

/// How far Spin's key-value file may lag behind the counters.
const FOLD_PERIOD: Duration = Duration::from_secs(1);

/// The variables, the mounted folder and the stores.
pub struct Services {
    pub variables: HashMap<String, String>,
    pub mount: Option<Mount>,
    pub database: Database,
    pub counters: Arc<Counters>,
    pub postgres: OnceCell<deadpool_postgres::Pool>,
}

impl Services {
    pub fn start(
        variables: HashMap<String, String>,
        mount: Option<Mount>,
        state_dir: &Path,
    ) -> anyhow::Result<Self> {
        let counters = Arc::new(Counters::open(state_dir)?);
        periodic::spawn("counters", FOLD_PERIOD, &counters, |counters| {
            // The log still has all that was not folded, and the next period tries again.
            if let Err(error) = counters.fold() {
                tracing::debug!("cannot fold the counters: {error:#}");
            }
        })?;

        Ok(Self {
            variables,
            mount,
            database: Database::open(state_dir)?,
            counters,
            postgres: OnceCell::new(),
        })
    }

    /// Whether `address` is the one in the operator's own variable. No other may be dialled.
    pub fn allows(&self, variable: &str, address: &str) -> bool {
        self.variables
            .get(variable)
            .is_some_and(|allowed| allowed.trim() == address)
    }
}
