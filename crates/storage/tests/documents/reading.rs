//! Each way to a page, or to the nearest vectors, gives what reading everything would.

use whorl_retrieval::ports::DocumentStore;
use whorl_types::index::{Embedding, Entry, Probe, Selection};

use crate::fixture::{Fixture, notes, numbered, space, within};

#[test]
fn pages_hold_every_match_once_and_in_order_however_the_matches_lie() {
    const COUNT: u32 = 12_000;
    let fixture = Fixture::with(numbered(COUNT));
    for (key, lowest, highest) in [
        ("rest", 0, 4),
        ("rest", 7, 7),
        ("rest", 10, 10),
        ("place", 3000, COUNT),
        ("place", 500, 530),
    ] {
        let mut listed = Vec::<String>::new();
        loop {
            let after = listed.last().map_or("", String::as_str);
            let page = fixture.run(fixture.store.versions(
                &notes(),
                within(key, lowest, highest),
                after,
                700,
            ));
            let is_last = page.len() < 700;
            listed.extend(page.into_iter().map(|version| version.id));
            if is_last {
                break;
            }
        }

        let matches = (0..COUNT)
            .filter(|n| (lowest..=highest).contains(&if key == "rest" { n % 10 } else { *n }));
        assert_eq!(
            listed,
            Vec::from_iter(matches.map(|n| format!("{n:06}"))),
            "{key} from {lowest}"
        );
    }
}

/// At `turns` of a circle.
fn direction(turns: f32) -> Vec<f32> {
    let (y, x) = (turns * std::f32::consts::TAU).sin_cos();
    vec![x, y]
}

fn pointing(turns: f32, mut entry: Entry) -> Entry {
    entry
        .chunks
        .iter_mut()
        .for_each(|chunk| chunk.vector = direction(turns));
    entry
}

fn with_half_a_circle() -> Fixture {
    Fixture::with(
        numbered(2500)
            .zip(0_u16..)
            .map(|(it, n)| pointing(f32::from(n) / 5000.0, it)),
    )
}

/// The chunks nearest to a direction. Their ids count from 1.
fn nearest(fixture: &Fixture, turns: f32) -> Vec<u64> {
    let embedding = Some(Embedding {
        space: space(2),
        vector: direction(turns),
    });
    let probe = Probe {
        terms: Vec::new(),
        embedding,
        pool: 100,
        limit: 3,
    };
    let findings = fixture.run(fixture.store.search(&notes(), Selection::ALL, probe));
    findings
        .neighbours
        .iter()
        .take(3)
        .map(|neighbour| neighbour.chunk)
        .collect()
}

#[test]
fn blocks_are_split_as_they_grow_and_merged_as_they_shrink_and_lose_no_vector() {
    let fixture = with_half_a_circle();
    assert_eq!(
        (nearest(&fixture, 1023.75 / 5000.0), fixture.count("blocks")),
        (vec![1025, 1024, 1026], 3)
    );

    fixture.run(fixture.delete(within("place", 100, 2000)));
    assert_eq!(
        (nearest(&fixture, 1023.75 / 5000.0), fixture.count("blocks")),
        (vec![100, 99, 98], 1)
    );
    assert_eq!(nearest(&fixture, 0.6), [2500, 2499, 2498]);
}

#[test]
fn codes_are_not_kept_if_a_vector_has_changed_while_they_were_made() {
    let fixture = with_half_a_circle();
    // The floats 0 and -1, which point at three quarters of a turn.
    let turn = "UPDATE chunks SET vector = x'00000000000080bf' WHERE id = 2100";
    fixture
        .sqlite
        .race
        .replace(Some(("SET stamp = ?1, codes", turn)));

    assert_eq!(nearest(&fixture, 0.6), [2500, 2499, 2498]);
    assert_eq!(fixture.count("blocks WHERE stamp = ''"), 1);
    assert_eq!(nearest(&fixture, 0.75).first(), Some(&2100));
}
