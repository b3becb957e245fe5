//! With Redis and no Postgres, documents lie in the SQLite of one node, the *document node*. The
//! others refuse all that needs them.

use whorl_types::{Error, Result};

use crate::backends::Backends;
use crate::format::PREFIX;
use crate::row::{Row, params, unexpected};
use crate::sql::Database;

const KEY: &str = "documents-node";

/// Whether the node of this id is the document node, or nil while there is none. It takes the place
/// if that is free and it asks to.
const ASK: &str = "if ARGV[2] == '1' then redis.call('SETNX', KEYS[1], ARGV[1]) end
local node = redis.call('GET', KEYS[1])
return { node and (node == ARGV[1] and 1 or 0) }";

#[derive(PartialEq)]
enum Intent {
    Read,
    Write,
}

impl Backends {
    /// The database that holds the documents. Fails if that is another node's.
    pub(crate) async fn documents(&self) -> Result<Database<'static>> {
        self.check_node(Intent::Read).await.map(|()| self.database)
    }

    /// The same, to store one in. The first node that does so becomes the document node.
    pub(crate) async fn documents_to_write(&self) -> Result<Database<'static>> {
        self.check_node(Intent::Write).await.map(|()| self.database)
    }

    async fn check_node(&self, intent: Intent) -> Result<()> {
        let Some(redis) = self.redis_alone().filter(|_| !self.is_document_node.get()) else {
            return Ok(());
        };
        let wants_place = intent == Intent::Write
            || self
                .database
                .count("SELECT 1 FROM namespaces LIMIT 1", &[])
                .await?
                > 0;
        let node = node_id(self.database).await?;

        match redis
            .script(ASK, &[KEY.into()], params![node, wants_place])
            .await?
            .take::<Option<bool>>()?
        {
            None => Ok(()),
            Some(true) => {
                self.is_document_node.set(true);
                Ok(())
            }
            Some(false) => Err(Error::Misconfigured(format!(
                "another node holds the documents: send document routes and erasures to it, or set \
                 `postgres_url` so that all nodes share them. If that node's disk is gone for \
                 good, delete the Redis key `{PREFIX}{KEY}`"
            ))),
        }
    }
}

/// It lies beside the documents, and so moves with them.
async fn node_id(database: Database<'_>) -> Result<i64> {
    database
        .run(
            "INSERT INTO tallies VALUES ('node', 'id', random()) ON CONFLICT DO NOTHING",
            &[],
        )
        .await?;
    let select = "SELECT value FROM tallies WHERE sheet = 'node' AND name = 'id'";
    database
        .first(select, &[], Row::take)
        .await?
        .ok_or_else(unexpected)
}
