//! Dropping `Counters` writes nothing, so it stands for a crash.

use std::fs;

use rusqlite::Connection;
use tempfile::TempDir;

use super::*;

fn as_spin_reads_it(dir: &TempDir, key: &str) -> i64 {
    let file = Connection::open(dir.path().join(KEY_VALUE_FILE)).unwrap();
    let select = "SELECT value FROM spin_key_value WHERE store = 'default' AND key = ?";
    file.query_row(select, [key], |row| row.get(0).map(i64::from_le_bytes))
        .unwrap()
}

fn open(dir: &TempDir) -> Counters {
    Counters::open(dir.path()).unwrap()
}

#[test]
fn a_fold_leaves_the_sums_in_spins_file() {
    let dir = TempDir::new().unwrap();
    let counters = open(&dir);
    assert!(!counters.exists("a").unwrap());
    assert_eq!(
        [5, -2].map(|delta| counters.increment("a", delta).unwrap()),
        [5, 3]
    );
    assert!(counters.exists("a").unwrap());

    counters.fold().unwrap();
    assert_eq!(as_spin_reads_it(&dir, "a"), 3);
    assert_eq!(fs::read(dir.path().join(LOG_FILE)).unwrap(), b"");
    assert_eq!(counters.increment("a", 1).unwrap(), 4);
}

#[test]
fn increments_outlast_one_crash_after_another() {
    let dir = TempDir::new().unwrap();
    for sum in [7, 14, 21] {
        assert_eq!(open(&dir).increment("a", 7).unwrap(), sum);
    }
    open(&dir).fold().unwrap();
    assert_eq!(as_spin_reads_it(&dir, "a"), 21);
}

#[test]
fn a_crash_before_the_log_is_emptied_counts_nothing_twice() {
    let dir = TempDir::new().unwrap();
    let (counters, log) = (open(&dir), dir.path().join(LOG_FILE));
    counters.increment("a", 7).unwrap();
    let before_fold = fs::read(&log).unwrap();
    counters.fold().unwrap();
    fs::write(&log, before_fold).unwrap();

    assert_eq!(open(&dir).increment("a", 1).unwrap(), 8);
    assert_eq!(open(&dir).increment("a", 0).unwrap(), 8);
}

#[test]
fn a_record_that_is_cut_anywhere_is_dropped_and_hides_no_later_one() {
    let dir = TempDir::new().unwrap();
    let log = dir.path().join(LOG_FILE);
    open(&dir).increment("a", 1).unwrap();
    let first_length = fs::read(&log).unwrap().len();
    open(&dir).increment("a", 10).unwrap();
    let both = fs::read(&log).unwrap();

    for cut in first_length..both.len() {
        for padding in [0, 64] {
            fs::write(&log, [&both[..cut], &vec![0; padding]].concat()).unwrap();
            assert_eq!(open(&dir).increment("a", 100).unwrap(), 101, "cut at {cut}");
            assert_eq!(open(&dir).increment("a", 0).unwrap(), 101, "cut at {cut}");
        }
    }
}

#[test]
fn what_plain_spin_counts_after_a_crash_is_kept() {
    let dir = TempDir::new().unwrap();
    open(&dir).increment("a", 7).unwrap();
    let file = Connection::open(dir.path().join(KEY_VALUE_FILE)).unwrap();
    file.execute(
        "INSERT INTO spin_key_value VALUES ('default', 'a', ?)",
        [100_i64.to_le_bytes()],
    )
    .unwrap();

    assert_eq!(open(&dir).increment("a", 0).unwrap(), 107);
}

#[test]
fn a_fold_that_fails_loses_nothing() {
    let dir = TempDir::new().unwrap();
    let counters = open(&dir);
    counters.increment("a", 7).unwrap();
    let file = Connection::open(dir.path().join(KEY_VALUE_FILE)).unwrap();
    let refuse = "CREATE TRIGGER refuse BEFORE INSERT ON spin_key_value
                  BEGIN SELECT raise(ABORT, 'full'); END";
    file.execute_batch(refuse).unwrap();
    counters.fold().unwrap_err();
    assert_eq!(counters.increment("a", 1).unwrap(), 8);

    file.execute_batch("DROP TRIGGER refuse").unwrap();
    open(&dir).fold().unwrap();
    assert_eq!(as_spin_reads_it(&dir, "a"), 8);
}
