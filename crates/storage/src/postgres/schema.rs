//! Migrates a Postgres database.

use whorl_types::Result;

use crate::format::{OLDEST_READER, pending};
use crate::row::{Row, Value, unexpected};

const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
    include_str!("migrations/5.sql"),
];

/// The table `whorl_migrations` lists those that have run. Each is one statement, and so all or
/// nothing.
pub async fn migrate(run: impl AsyncFn(&str) -> Result<Vec<Vec<Value>>>) -> Result<()> {
    // Any failure but a missing table comes again below.
    let version: u32 = match run("SELECT coalesce(max(version), 0) FROM whorl_migrations").await {
        Ok(rows) => Row::from(rows.into_iter().next().ok_or_else(unexpected)?).take()?,
        Err(_) => 0,
    };
    let oldest_reader = if version as usize > MIGRATIONS.len() {
        run(OLDEST_READER).await?.pop()
    } else {
        None
    };
    let oldest_reader = || Row::from(oldest_reader?).take().ok();
    for (migration, version) in pending(MIGRATIONS, version, oldest_reader)?
        .iter()
        .zip(version + 1..)
    {
        run(&format!(
            "DO $migration$ BEGIN
               PERFORM pg_advisory_xact_lock(hashtext('whorl migrations'));
               CREATE TABLE IF NOT EXISTS whorl_migrations (version BIGINT PRIMARY KEY);
               INSERT INTO whorl_migrations VALUES ({version}) ON CONFLICT DO NOTHING;
               IF FOUND THEN\n{migration}\nEND IF;
             END $migration$"
        ))
        .await?;
    }
    Ok(())
}
