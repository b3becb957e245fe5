//! Futures that are joined in one task all run their statement before any of them commits.

use std::fs;
use std::pin::pin;

use futures::future::join_all;
use futures::poll;
use rusqlite::types::Value;
use tempfile::TempDir;

use super::*;

const SCHEMA: &str = "
    CREATE TABLE numbers (n INTEGER PRIMARY KEY, padding BLOB);
    CREATE TABLE children (n INTEGER REFERENCES numbers DEFERRABLE INITIALLY DEFERRED)";

struct Fixture {
    database: Database,
    /// Stands for another process.
    outsider: rusqlite::Connection,
    dir: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let database = Database::open(dir.path()).unwrap();
        let outsider = rusqlite::Connection::open(dir.path().join(DATABASE_FILE)).unwrap();
        outsider.execute_batch(SCHEMA).unwrap();
        Self {
            database,
            outsider,
            dir,
        }
    }

    async fn guest(&self) -> Connection {
        let mut guest = self.database.connect().unwrap();
        guest
            .execute("PRAGMA synchronous = NORMAL", &[])
            .await
            .unwrap();
        guest
    }

    /// Runs each statement for a guest of its own, all at once.
    async fn together<const N: usize>(
        &self,
        statements: [&str; N],
    ) -> Vec<Result<Vec<Vec<Value>>>> {
        let mut guests = join_all(statements.map(|_| self.guest())).await;
        join_all(
            guests
                .iter_mut()
                .zip(statements)
                .map(|(guest, sql)| guest.execute(sql, &[])),
        )
        .await
    }

    fn committed(&self) -> Vec<i64> {
        let mut select = self.outsider.prepare("SELECT n FROM numbers").unwrap();
        select
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(|n| n.unwrap())
            .collect()
    }

    fn log_bytes(&self) -> u64 {
        fs::metadata(self.dir.path().join(format!("{DATABASE_FILE}-wal")))
            .unwrap()
            .len()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_write_gets_its_own_rows_once_it_is_committed() {
    let fixture = Fixture::new();
    let statements = [
        "INSERT INTO numbers (n) VALUES (1) RETURNING n",
        "WITH two (n) AS (VALUES (2)) INSERT INTO numbers (n) SELECT n FROM two RETURNING n",
    ];
    let rows: Vec<_> = fixture
        .together(statements)
        .await
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert_eq!(rows, [[[Value::Integer(1)]], [[Value::Integer(2)]]]);
    assert_eq!(fixture.committed(), [1, 2]);
}

#[tokio::test(flavor = "multi_thread")]
async fn writes_that_are_ready_together_share_commits() {
    let fixture = Fixture::new();
    let before = fixture.log_bytes();
    fixture
        .together(["INSERT INTO numbers (n) VALUES (NULL)"; 50])
        .await;

    // Each commit logs the table's one page again.
    let commits = (fixture.log_bytes() - before) / 4096;
    assert!(commits < 25, "{commits} commits");
    assert_eq!(fixture.committed().len(), 50);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_statement_that_fails_is_undone_alone() {
    let fixture = Fixture::new();
    let statements = [
        "INSERT INTO numbers (n) VALUES (1)",
        "INSERT INTO numbers (n) VALUES (2), (1)",
        "INSERT INTO numbers (n) VALUES (3)",
    ];
    let results = fixture.together(statements).await;
    assert_eq!(
        Vec::from_iter(results.iter().map(Result::is_ok)),
        [true, false, true]
    );
    assert_eq!(fixture.committed(), [1, 3]);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_write_succeeds_whose_transaction_does_not() {
    // The first spoils the transaction at once, and the second at its commit.
    for spoiler in [
        "INSERT OR ROLLBACK INTO numbers (n) VALUES (7), (7)",
        "INSERT INTO children VALUES (7)",
    ] {
        let fixture = Fixture::new();
        let results = fixture
            .together(["INSERT INTO numbers (n) VALUES (1)", spoiler])
            .await;
        assert!(results[1].is_err());
        assert_eq!(results[0].is_ok(), fixture.committed() == [1]);

        fixture
            .guest()
            .await
            .execute("INSERT INTO numbers (n) VALUES (2)", &[])
            .await
            .unwrap();
        assert!(fixture.committed().contains(&2));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_runs_under_the_pragmas_of_its_own_guest() {
    let fixture = Fixture::new();
    let (mut lax, mut strict) = (fixture.guest().await, fixture.guest().await);
    let orphan = "INSERT INTO children VALUES (7)";
    lax.execute(orphan, &[]).await.unwrap_err();

    lax.execute("PRAGMA foreign_keys = OFF", &[]).await.unwrap();
    lax.execute("PRAGMA synchronous = FULL", &[]).await.unwrap();
    let (lax, strict) = tokio::join!(lax.execute(orphan, &[]), strict.execute(orphan, &[]));
    assert!(lax.is_ok() && strict.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transaction_holds_up_writers_but_not_readers_and_dies_with_its_guest() {
    let fixture = Fixture::new();
    let (mut holder, mut writer, mut reader) = (
        fixture.guest().await,
        fixture.guest().await,
        fixture.guest().await,
    );
    holder.execute("BEGIN IMMEDIATE", &[]).await.unwrap();
    holder
        .execute("INSERT INTO numbers (n) VALUES (1)", &[])
        .await
        .unwrap();

    let mut write = pin!(writer.execute("INSERT INTO numbers (n) VALUES (2)", &[]));
    assert!(poll!(&mut write).is_pending());
    assert!(
        reader
            .execute("SELECT n FROM numbers", &[])
            .await
            .unwrap()
            .is_empty()
    );

    drop(holder);
    write.await.unwrap();
    assert_eq!(fixture.committed(), [2]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_guests_checkpoint_commits_what_is_pending_and_empties_the_log() {
    let fixture = Fixture::new();
    let results = fixture
        .together([
            "INSERT INTO numbers (n) VALUES (1)",
            "PRAGMA wal_checkpoint(TRUNCATE)",
        ])
        .await;
    assert!(results.iter().all(Result::is_ok));
    assert_eq!((fixture.log_bytes(), fixture.committed()), (0, vec![1]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_log_is_copied_and_starts_over() {
    let fixture = Fixture::new();
    let mut guest = fixture.guest().await;
    guest
        .execute("INSERT INTO numbers VALUES (1, zeroblob(40000000))", &[])
        .await
        .unwrap();

    let pages = || {
        fixture
            .outsider
            .query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| {
                row.get::<_, i64>(1)
            })
            .unwrap()
    };
    assert!(pages() > 9000);
    for _ in 0..6000 {
        guest
            .execute("INSERT INTO children VALUES (1)", &[])
            .await
            .unwrap();
        if pages() < 9000 {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    panic!("the log never started over");
}
