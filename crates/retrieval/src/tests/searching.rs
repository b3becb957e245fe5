//! How hits are ranked.

use std::time::Duration;

use serde_json::json;
use whorl_testing::Simulated;
use whorl_types::documents::{
    Bounds, Condition, Kind, MetadataCondition, Query, Scalar, Strategy, Test,
};
use whorl_types::{DAY_MS, Error};

use super::fixture::{Fixture, WITH_VECTORS, admin, document, document_with, query, ready};

#[test]
fn a_hybrid_search_puts_first_what_both_rankings_find() {
    let fixture = Fixture::new(WITH_VECTORS);
    fixture.store(
        &admin(),
        [
            document("word", "tea tea 180"),
            document("vector", "rain 1"),
            document("both", "tea rain 20"),
        ],
    );
    let first = |strategy| {
        fixture
            .found(
                &admin(),
                Query {
                    strategy,
                    ..query("tea 0")
                },
            )
            .remove(0)
    };
    assert_eq!(
        [Some(Strategy::Keyword), Some(Strategy::Vector), None].map(first),
        ["word", "vector", "both"]
    );
}

#[test]
fn only_a_hybrid_search_outlives_its_embedding_provider() {
    let fixture = Fixture::new(WITH_VECTORS);
    fixture.store(&admin(), [document("a", "tea")]);
    fixture.models.is_down.set(true);

    let search = |strategy| {
        ready(fixture.memory.search(
            admin(),
            Query {
                strategy,
                ..query("tea")
            },
        ))
    };
    let (hits, report) = search(None).unwrap();
    assert_eq!((hits.len(), report.warnings.len()), (1, 1));
    assert!(matches!(
        search(Some(Strategy::Vector)),
        Err(Error::Provider(_))
    ));
}

#[test]
fn a_conversation_fades_by_a_factor_of_e_in_two_days() {
    let fixture = Fixture::new("");
    let old = document_with("a", "tea", |it| {
        it.kind = Kind::Conversation;
        it.created_at = Some(Simulated::START - 2 * DAY_MS);
    });
    fixture.store(&admin(), [old]);
    let (hits, _) = ready(fixture.memory.search(admin(), query("tea"))).unwrap();
    assert!((hits[0].score - (0.7 + 0.15 * 0.5 + 0.15 / std::f64::consts::E)).abs() < 1e-9);
}

#[test]
fn diversity_passes_over_a_repetition() {
    let fixture = Fixture::new("");
    fixture.store(
        &admin(),
        [
            document("a", "tea green"),
            document("b", "tea green"),
            document("c", "tea black hot"),
        ],
    );
    let two = |diversity| {
        fixture.found(
            &admin(),
            Query {
                diversity,
                limit: 2,
                ..query("tea")
            },
        )
    };
    assert_eq!([two(0.0), two(0.5)], [["a", "b"], ["a", "c"]]);
}

#[test]
fn a_reranker_decides_the_order_unless_it_miscounts() {
    let fixture = Fixture::new("memory.rerank_chat_model = 'chat'");
    fixture.store(
        &admin(),
        [document("a", "tea"), document("b", "tea and rain")],
    );
    for (scores, expected) in [(json!([0.1, 0.9]), ["b", "a"]), (json!([0.1]), ["a", "b"])] {
        fixture.models.says.replace(json!({"scores": scores}));
        assert_eq!(
            fixture.found(
                &admin(),
                Query {
                    rerank: true,
                    ..query("tea")
                }
            ),
            expected
        );
    }
}

#[test]
fn metadata_matches_by_value_and_not_by_spelling() {
    let fixture = Fixture::new("");
    let of_year = |id, year: &str| {
        document_with(id, "tea", |it| {
            it.metadata = Some(format!(r#"{{"a": {{"year": {year}}}}}"#))
        })
    };
    fixture.store(
        &admin(),
        [
            of_year("float", "2021.0"),
            of_year("list", "[1, 2021]"),
            of_year("text", r#""2021""#),
        ],
    );

    for (test, expected) in [
        (
            Test::OneOf(vec![Scalar::Signed(2021)]),
            vec!["float", "list"],
        ),
        (
            Test::OneOf(vec![Scalar::Text("2021".into()), Scalar::Null]),
            vec!["text"],
        ),
        (
            Test::Within(Bounds {
                lowest: 0.0,
                highest: 1.0,
            }),
            vec!["list"],
        ),
    ] {
        let filter = vec![Condition::Metadata(MetadataCondition {
            path: "a.year".into(),
            test,
        })];
        assert_eq!(
            fixture.found(
                &admin(),
                Query {
                    filter,
                    ..query("tea")
                }
            ),
            expected
        );
    }
}

#[test]
fn a_search_whose_every_try_is_torn_keeps_what_any_has_found_and_warns() {
    let fixture = Fixture::new("");
    fixture.store(&admin(), [document("a", "tea")]);
    fixture.host.tick.set(Duration::from_millis(10));
    fixture.store.is_torn.set(true);
    fixture.store.loses_chunks_from.set(Some(2));

    let (hits, report) = ready(fixture.memory.search(admin(), query("tea"))).unwrap();
    assert_eq!(
        Vec::from_iter(hits.iter().map(|it| &it.passage.document_id)),
        ["a"]
    );
    assert!(report.warnings[0].contains("one may be missing"));
}
