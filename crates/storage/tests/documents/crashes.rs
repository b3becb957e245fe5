//! A process that dies at any statement leaves no half of anything, and maintenance does the rest.

use std::time::Duration;

use whorl_keyspace::{Collection, Collections, Condition, Kind, Writer};
use whorl_ports::System;
use whorl_retrieval::ports::DocumentStore;
use whorl_storage::erasure;
use whorl_types::index::{Entry, Holdings, Selection};
use whorl_types::{Result, sources};

use crate::fixture::{Fixture, entry, namespace, notes, numbered, within};

/// Lets a job die after one statement, then after two, and so on until it ends by itself.
fn at_every_statement<T>(
    prepare: fn() -> Fixture,
    job: impl AsyncFn(&Fixture) -> Result<T>,
    check: impl Fn(&Fixture),
) {
    for lifetime in 0.. {
        let fixture = prepare();
        fixture.sqlite.lifetime.set(lifetime);
        let has_ended = fixture.system.run(job(&fixture)).is_ok();
        fixture.sqlite.lifetime.set(u32::MAX);
        check(&fixture);
        if has_ended {
            assert!(lifetime > 10);
            return;
        }
    }
}

/// Sweeps, and holds that nothing is left over and that every count is right.
fn sweep(fixture: &Fixture) {
    fixture.system.advance(Duration::from_secs(3601));
    while fixture.run(fixture.store.sweep(50)) >= 50 {}

    for leftovers in [
        "documents WHERE pending IS NOT NULL OR version < 0",
        "namespaces WHERE former_name IS NOT NULL",
        "chunks WHERE document NOT IN (SELECT id FROM documents WHERE is_latest)",
        "occurrences WHERE doc >> 16 NOT IN (SELECT id FROM chunks)",
        "namespaces WHERE (document_count, chunk_count, bytes) <> (
           SELECT total(is_latest), (SELECT count(*) FROM chunks WHERE namespace = namespaces.id), total(bytes)
           FROM documents WHERE namespace = namespaces.id)",
        "holdings FULL JOIN (
           SELECT tenant, sum(iif(document_count, bytes, 256)) AS used, sum(document_count) AS held
           FROM namespaces GROUP BY tenant
         ) USING (tenant) WHERE bytes IS NOT used OR documents IS NOT held",
    ] {
        assert_eq!(fixture.count(leftovers), 0, "{leftovers}");
    }
}

/// Keeps a trace text of a tenant's that quotes one of its documents in `notes`.
fn quote(fixture: &Fixture, tenant: &str, id: &str) {
    let path = whorl_keyspace::tenant_path(tenant);
    fixture
        .sqlite
        .connection
        .execute(
            "INSERT OR IGNORE INTO records (path, value) VALUES (?, x'')",
            [path],
        )
        .unwrap();
    let sources = vec![sources::document(tenant, "notes", id)];
    let writer = Some(Writer {
        since: fixture.system.now(),
        sources,
        most_bytes: None,
    });
    let entry = whorl_keyspace::Entry {
        key: "t".into(),
        value: Vec::new(),
        subject: None,
        expires_at: None,
        writer,
    };
    assert!(fixture.run(fixture.store.put(
        &Collection::of(tenant, Kind::TraceTexts),
        entry,
        Condition::Always
    )));
}

fn is_quote_served(fixture: &Fixture, tenant: &str) -> bool {
    let texts = Collection::of(tenant, Kind::TraceTexts);
    fixture
        .run(fixture.store.get(&texts, &["t".into()]))
        .pop()
        .flatten()
        .is_some()
}

#[test]
fn a_large_document_replaces_another_whole_or_not_at_all() {
    at_every_statement(
        || Fixture::with([entry("a", "old", 150)]),
        async |fixture| fixture.commit(&notes(), [entry("a", "new", 250)]).await,
        |fixture| {
            let found = || (fixture.chunks_with("old"), fixture.chunks_with("new"));
            let before = found();
            assert!([(150, 0), (0, 250)].contains(&before), "{before:?}");
            sweep(fixture);
            assert_eq!(found(), before);
        },
    );
}

#[test]
fn a_namespace_goes_at_once_with_its_quotes_and_frees_its_name() {
    at_every_statement(
        || {
            let fixture = Fixture::with(numbered(140));
            quote(&fixture, "acme", "000139");
            fixture
        },
        async |fixture| fixture.store.delete_namespace(&notes(), None).await,
        |fixture| {
            let is_there = fixture.system.run(fixture.store.describe(&notes())).is_ok();
            let kept = if is_there { 140 } else { 0 };
            assert_eq!(
                fixture.run(fixture.store.holdings_of("acme")).documents,
                kept
            );
            assert_eq!(is_quote_served(fixture, "acme"), is_there);

            fixture.system.advance(Duration::from_millis(1));
            fixture.run(fixture.commit(&notes(), [entry("new", "tea", 1)]));
            sweep(fixture);
            assert_eq!(u64::from(fixture.count("contents")), kept + 1);
        },
    );
}

#[test]
fn what_a_deletion_has_hidden_is_found_by_no_search_and_can_be_stored_anew() {
    at_every_statement(
        || Fixture::with(numbered(20)),
        async |fixture| fixture.delete(within("rest", 0, 4)).await,
        |fixture| {
            let listed = fixture
                .run(fixture.store.versions(&notes(), Selection::ALL, "", 100))
                .len();
            assert_eq!(fixture.chunks_with("tea"), listed);
            let number = if listed == 20 { 2 } else { 1 };
            assert_eq!(
                fixture.run(fixture.commit(&notes(), [entry("000000", "rain", 1)])),
                [number]
            );
            sweep(fixture);
        },
    );
}

#[test]
fn erasing_a_user_again_leaves_nothing_of_theirs_not_even_what_was_staged() {
    at_every_statement(
        Fixture::new,
        async |fixture| {
            fixture
                .commit(
                    &notes(),
                    [Entry {
                        user: Some("ann".into()),
                        ..entry("a", "tea", 150)
                    }],
                )
                .await?;
            erasure::user(&fixture.store, "acme", "ann").await
        },
        |fixture| {
            fixture.run(erasure::user(&fixture.store, "acme", "ann"));
            assert_eq!(
                ["contents", "chunks", "occurrences"].map(|table| fixture.count(table)),
                [0; 3]
            );
        },
    );
}

#[test]
fn a_tenant_that_is_erased_holds_nothing() {
    let fixture = Fixture::with(numbered(3));
    fixture.run(erasure::tenant(&fixture.store, "acme"));
    assert_eq!(
        fixture.run(fixture.store.holdings_of("acme")),
        Holdings {
            bytes: 0,
            documents: 0
        }
    );
    assert_eq!(
        ["namespaces", "holdings", "documents", "blocks"].map(|table| fixture.count(table)),
        [0; 4]
    );
}

#[test]
fn a_reader_is_served_no_quote_of_what_has_expired_and_leaves_other_tenants_to_maintenance() {
    let fixture = Fixture::new();
    let expires_at = Some(fixture.system.now() + 60_000);
    for tenant in ["acme", "other"] {
        fixture.run(fixture.commit(
            &namespace(tenant, "notes"),
            [Entry {
                expires_at,
                ..entry("a", "tea", 1)
            }],
        ));
        quote(&fixture, tenant, "a");
    }
    assert!(is_quote_served(&fixture, "acme"));

    fixture.system.advance(Duration::from_secs(60));
    assert!(!is_quote_served(&fixture, "acme"));
    assert_eq!(fixture.run(fixture.store.holdings_of("other")).documents, 1);
    sweep(&fixture);
    assert_eq!(
        (
            fixture.count("contents"),
            fixture.count("records WHERE path GLOB '*/trace-texts/*'")
        ),
        (0, 0)
    );
}
