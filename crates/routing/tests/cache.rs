//! The cache's store, on a real database.

#![cfg(test)]

use whorl_routing::cache::store::{get, put};
use whorl_storage::Database;
use whorl_storage::testing::{Now, caller, database};
use whorl_types::routing::{Item, Pool};

#[test]
fn a_value_goes_when_it_expires_or_when_newer_ones_fill_its_pool() {
    let records = Database::Sqlite(&database());
    for (key, pool) in [
        ("r", Pool::Reasoning),
        ("a", Pool::Replies),
        ("b", Pool::Replies),
        ("c", Pool::Replies),
    ] {
        let item = Item {
            key: key.into(),
            value: vec![0; 99],
            meaning: None,
            expires_at: 50,
        };
        put(
            &records,
            &caller("2027-01-31", "ann", &[]),
            pool,
            item,
            250,
            0,
        )
        .now()
        .unwrap();
    }
    let kept = |now| {
        let found = get(
            &records,
            "acme",
            &["r", "a", "b", "c"].map(String::from),
            now,
        )
        .now()
        .unwrap();
        found.iter().map(Option::is_some).collect::<Vec<_>>()
    };
    assert_eq!(kept(49), [true, false, true, true]);
    assert_eq!(kept(50), [false; 4]);
}
