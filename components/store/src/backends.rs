//! Which store holds what, by the operator's variables.

use std::sync::OnceLock;

use whorl_types::Error;

use crate::Result;
use crate::bindings::whorl::vault::storage;
use crate::database::Database;
use crate::host::EMBEDDED;
use crate::host::postgres::Postgres;
use crate::ledger::Ledger;
use crate::ledger::counters::Counters;
use crate::ledger::journal::Journal;
use crate::records::Records;
use crate::redis::Redis;
use crate::sql::Sql;

struct Servers {
    redis: Option<Redis>,
    postgres: Option<Postgres>,
    is_one_node: bool,
    has_budgets_in_sqlite: bool,
}

pub struct Backends {
    pub redis: Option<&'static Redis>,
    /// Postgres if there is one, else SQLite.
    pub database: Database<'static>,
    /// Holds what is brief and often written when Redis does not.
    pub nearby: Database<'static>,
    counters: &'static dyn Counters,
    sums_in: Option<&'static dyn Sql>,
}

impl Backends {
    pub async fn get() -> Result<Self> {
        static SERVERS: OnceLock<Servers> = OnceLock::new();
        let locate = async {
            storage::locate().await.map(|found| Servers {
                redis: found.redis_url.map(Redis::at),
                postgres: found.postgres_url.map(Postgres::at),
                is_one_node: found.is_one_node,
                has_budgets_in_sqlite: found.has_budgets_in_sqlite,
            })
        };
        let Servers { redis, postgres, is_one_node, has_budgets_in_sqlite } =
            whorl_guest::once(&SERVERS, locate).await?;
        let lacking =
            || Error::Misconfigured("the portable build needs the variables `redis_url` and `postgres_url`".into());
        let embedded = EMBEDDED.map(|embedded| Database::Sqlite(embedded.database));
        let database = postgres.as_ref().map(Database::Postgres).or(embedded).ok_or_else(lacking)?;
        let counters = redis
            .as_ref()
            .map(|redis| redis as &dyn Counters)
            .or(EMBEDDED.map(|it| it.counters))
            .ok_or_else(lacking)?;
        let nearby = embedded.filter(|_| *is_one_node || redis.is_some()).unwrap_or(database);
        let sums_in = EMBEDDED.filter(|_| *has_budgets_in_sqlite).map(|it| it.database);
        Ok(Self { redis: redis.as_ref(), database, nearby, counters, sums_in })
    }

    /// Redis, if it stands in for a database.
    pub fn redis_alone(&self) -> Option<&'static Redis> {
        self.redis.filter(|_| matches!(self.database, Database::Sqlite(_)))
    }

    pub fn records(&self) -> &dyn Records {
        self.redis_alone().map_or(&self.database as &dyn Records, |redis| redis)
    }

    /// For metrics and circuits, which may be lost.
    pub fn brief_records(&self) -> &dyn Records {
        self.redis.map_or(&self.nearby as &dyn Records, |redis| redis)
    }

    pub fn journal(&self) -> &dyn Journal {
        self.redis_alone().map_or(&self.database as &dyn Journal, |redis| redis)
    }

    pub fn ledger(&self) -> Ledger<'_> {
        Ledger { journal: self.journal(), counters: self.counters, sums_in: self.sums_in }
    }

    pub async fn check(&self) -> Result<()> {
        self.database.run("SELECT 1 FROM records LIMIT 1", &[]).await?;
        match self.redis {
            Some(redis) => redis.call("PING", &[]).await.map(drop),
            None => EMBEDDED.map_or(Ok(()), |embedded| (embedded.check_counters)()),
        }
    }
}
