//! A job's cost grows with the job, and none of its writes is long.

use std::time::Duration;

use whorl_retrieval::ports::DocumentStore;
use whorl_storage::erasure;
use whorl_types::index::{Entry, Selection};

use crate::fixture::{Fixture, entry, namespace, notes, numbered, within};

/// Holds that the steps for one item grow by at most half at ten times the size.
#[track_caller]
fn assert_scales(size: u32, steps_for_one: impl Fn(u32) -> u32) {
    let (small, large) = (steps_for_one(size), steps_for_one(10 * size));
    assert!(2 * large <= 3 * small, "{small} steps have become {large}");
}

#[test]
fn a_page_costs_the_same_among_ten_times_as_many() {
    let fixtures = [1500, 15_000].map(|size| (size, Fixture::with(numbered(size))));
    let selections: [fn(u32) -> Selection; 5] = [
        |_| Selection::ALL,
        |_| within("rest", 0, 4),
        |_| within("rest", 7, 7),
        |size| within("place", 50, size),
        |size| within("place", size - 150, size),
    ];
    for selection in selections {
        assert_scales(1500, |size| {
            let (_, fixture) = fixtures.iter().find(|(own, _)| *own == size).unwrap();
            fixture.cost(fixture.store.versions(&notes(), selection(size), "", 100))
        });
    }
}

#[test]
fn deleting_costs_the_same_for_each_of_ten_times_as_many() {
    assert_scales(500, |size| {
        let fixture = Fixture::with(numbered(size));
        fixture.cost(fixture.delete(within("rest", 0, 4))) / size
    });
    assert_scales(500, |size| {
        let fixture = Fixture::with(numbered(size));
        fixture.cost(fixture.store.delete_namespace(&notes(), Some(Vec::new()))) / size
    });
    assert_scales(500, |size| {
        let fixture = Fixture::with(numbered(size).map(|it| Entry {
            user: Some("ann".into()),
            ..it
        }));
        fixture.cost(erasure::user(&fixture.store, "acme", "ann")) / size
    });
}

#[test]
fn a_store_costs_the_same_among_ten_times_as_many_namespaces() {
    assert_scales(100, |size| {
        let fixture = Fixture::new();
        for n in 0..size {
            fixture.run(fixture.commit(&namespace("acme", &n.to_string()), numbered(1)));
        }
        fixture.cost(fixture.store.holdings_of("acme"))
            + fixture.cost(fixture.commit(&notes(), numbered(1)))
    });
}

#[test]
fn with_nothing_to_do_a_sweep_costs_the_same_among_ten_times_as_many() {
    assert_scales(200, |size| {
        let fixture = Fixture::with(numbered(size).map(|it| Entry {
            expires_at: Some(i64::MAX),
            ..it
        }));
        for n in 0..size / 10 {
            fixture.run(fixture.commit(&namespace("acme", &n.to_string()), numbered(1)));
        }
        fixture.cost(fixture.store.sweep(100))
    });
}

#[test]
fn a_long_job_holds_the_write_lock_briefly_and_for_at_most_half_the_time() {
    let fixture = Fixture::new();
    let assert_paced = |job: &str| {
        // A writer that waits gets the lock only in a pause of some milliseconds.
        let writes = fixture.sqlite.writes.take();
        let turns = writes.chunk_by(|a, b| b.start - a.end < Duration::from_millis(2));
        let lengths: Vec<Duration> = turns
            .map(|turn| turn.iter().map(|it| it.end - it.start).sum())
            .collect();
        assert!(lengths.len() > 5, "{job} is too short to tell");
        assert!(
            lengths.iter().all(|length| length.as_millis() < 20),
            "{job}: {lengths:?}"
        );

        let whole = writes.last().unwrap().end - writes.first().unwrap().start;
        assert!(
            2 * lengths.iter().sum::<Duration>() < whole,
            "{job}: {lengths:?} in {whole:?}"
        );
    };

    fixture.run(fixture.commit(&notes(), numbered(3000)));
    assert_paced("storing many");
    fixture.run(fixture.commit(&notes(), [entry("huge", "old", 4000)]));
    assert_paced("storing a huge one");
    fixture.run(fixture.commit(&notes(), [entry("huge", "new", 1)]));
    assert_paced("replacing it");
    fixture.run(fixture.delete(within("rest", 0, 4)));
    assert_paced("deleting by filter");
    fixture.run(erasure::tenant(&fixture.store, "acme"));
    assert_paced("erasing the tenant");
}
