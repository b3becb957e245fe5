//! The addresses of Redis and Postgres, and whether they keep a cap whole.

use url::Url;

use crate::file::{BudgetStore, Fleet};
use crate::{ConfigError, Secrets};

/// What is wrong with a secret, if it should be a store's address.
pub(crate) fn problem(name: &str, value: &str) -> Option<String> {
    let schemes = match name {
        "redis_url" => ["redis", "rediss"],
        "postgres_url" => ["postgres", "postgresql"],
        _ => return None,
    };
    let is_usable = Url::parse(value).is_ok_and(|url| url.has_host() && schemes.contains(&url.scheme()));
    let [usual, other] = schemes;
    (!is_usable).then(|| {
        format!(
            "must be a URL with a host that starts with {usual}:// or {other}://, with any password percent-encoded"
        )
    })
}

/// Without Redis each node counts in its own key-value store, and so would grant the whole of a cap.
pub(crate) fn is_one_node(stated: Option<Fleet>, secrets: &Secrets) -> Result<bool, ConfigError> {
    if stated.is_none() && secrets.get("postgres_url").is_some() && secrets.get("redis_url").is_none() {
        return Err(ConfigError::at_key(
            "without_redis",
            "with `postgres_url` and no `redis_url`, each replica would grant the whole of a cap: \
             set `redis_url`, or state without_redis = \"one_node\" or \"shared_key_value\"",
        ));
    }
    Ok(stated == Some(Fleet::OneNode))
}

pub(crate) fn has_budgets_in_sqlite(stated: Option<BudgetStore>, secrets: &Secrets) -> Result<bool, ConfigError> {
    let server = ["redis_url", "postgres_url"].into_iter().find(|name| secrets.get(name).is_some());
    match server.filter(|_| stated.is_some()) {
        Some(server) => {
            Err(ConfigError::at_key("budgets_in", format!("it is for the embedded stores, and `{server}` is set")))
        }
        None => Ok(stated == Some(BudgetStore::Sqlite)),
    }
}
