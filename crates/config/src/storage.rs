//! Where state is kept, and whether that keeps a cap whole.

use serde::Deserialize;

use crate::error::ConfigError;
use crate::secrets::Secrets;

/// The values of `without_redis`: why a cap holds on Postgres without it.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fleet {
    OneNode,
    SharedKeyValue,
}

/// The values of `budgets_in`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BudgetStore {
    KeyValue,
    Sqlite,
}

/// Without Redis each node counts in its own key-value store, and so would grant the whole of a
/// cap. An operator who has Postgres alone must say why that is safe.
pub(crate) fn is_one_node(stated: Option<Fleet>, secrets: &Secrets) -> Result<bool, ConfigError> {
    let has_postgres_alone =
        secrets.get("postgres_url").is_some() && secrets.get("redis_url").is_none();
    if has_postgres_alone && stated.is_none() {
        return Err(ConfigError::at_key(
            "without_redis",
            "with `postgres_url` and no `redis_url`, each replica would grant the whole of a cap: \
             set `redis_url`, or state without_redis = \"one_node\" or \"shared_key_value\"",
        ));
    }
    Ok(stated == Some(Fleet::OneNode))
}

pub(crate) fn has_budgets_in_sqlite(
    stated: Option<BudgetStore>,
    secrets: &Secrets,
) -> Result<bool, ConfigError> {
    let Some(store) = stated else {
        return Ok(false);
    };
    if let Some(server) = ["redis_url", "postgres_url"]
        .into_iter()
        .find(|name| secrets.get(name).is_some())
    {
        let problem = format!("it is for the embedded stores, and `{server}` is set");
        return Err(ConfigError::at_key("budgets_in", problem));
    }
    Ok(store == BudgetStore::Sqlite)
}
