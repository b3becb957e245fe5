//! With Redis and no Postgres, documents lie in one node's SQLite. The other nodes refuse all that needs them.

use whorl_types::Error;

use crate::backends::Backends;
use crate::format::PREFIX;
use crate::row::{Row, params, unexpected};
use crate::sql::Database;
use whorl_types::Result;

const KEY: &str = "documents-node";

/// Whether the node of this id is the holder, or nil while there is none. It may take the place if that is free.
const ASK: &str = "if ARGV[2] == '1' then redis.call('SETNX', KEYS[1], ARGV[1]) end
local holder = redis.call('GET', KEYS[1])
return { holder and (holder == ARGV[1] and 1 or 0) }";

impl Backends {
    /// The database that holds the documents.
    pub async fn documents(&self) -> Result<Database<'static>> {
        self.check_holder(false).await.map(|()| self.database)
    }

    /// The same, to store one in. The first node that does so becomes the holder.
    pub async fn documents_to_write(&self) -> Result<Database<'static>> {
        self.check_holder(true).await.map(|()| self.database)
    }

    async fn check_holder(&self, will_write: bool) -> Result<()> {
        let Some(redis) = self.redis_alone().filter(|_| !self.is_holder.get()) else { return Ok(()) };
        let claims = will_write || self.database.count("SELECT 1 FROM namespaces LIMIT 1", &[]).await? > 0;
        let node = node_id(self.database).await?;
        match redis.script(ASK, &[KEY.into()], params![node, claims]).await?.take::<Option<bool>>()? {
            None => Ok(()),
            Some(true) => {
                self.is_holder.set(true);
                Ok(())
            }
            Some(false) => Err(Error::Misconfigured(format!(
                "another node holds the documents: send document routes and erasures to it, or set `postgres_url` so \
                 that all nodes share them. If that node's disk is gone for good, delete the Redis key `{PREFIX}{KEY}`"
            ))),
        }
    }
}

/// It lies beside the documents, and so moves with them.
async fn node_id(database: Database<'_>) -> Result<i64> {
    database.run("INSERT INTO tallies VALUES ('node', 'id', random()) ON CONFLICT DO NOTHING", &[]).await?;
    let select = "SELECT value FROM tallies WHERE sheet = 'node' AND name = 'id'";
    database.first(select, &[], Row::take).await?.ok_or_else(unexpected)
}
