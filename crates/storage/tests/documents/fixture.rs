//! A store, and short ways to use it.

use whorl_ports::System;
use whorl_retrieval::ports::DocumentStore;
use whorl_storage::testing::{self, MemoryCounters};
use whorl_storage::{Backends, Drivers, Embedded};
use whorl_testing::Simulated;
use whorl_types::Result;
use whorl_types::common::Caller;
use whorl_types::index::{
    Chunk, Clause, Entry, Facet, NamespaceId, Probe, Selection, Space, WriteBatch,
};

use crate::metered::Metered;

pub struct Fixture {
    pub system: &'static Simulated,
    pub sqlite: &'static Metered,
    pub store: Backends,
}

impl Fixture {
    pub fn new() -> Self {
        let system = Simulated::new(1);
        let sqlite: &Metered = Box::leak(Box::new(Metered::new(system)));
        let counters: &MemoryCounters = Box::leak(Box::default());
        let drivers = Drivers {
            embedded: Some(Embedded {
                database: sqlite,
                counters,
            }),
            ..Drivers::default()
        };
        Self {
            system,
            sqlite,
            store: Backends::new(drivers, system).unwrap(),
        }
    }

    /// With these in the namespace [`notes`].
    pub fn with(entries: impl IntoIterator<Item = Entry>) -> Self {
        let fixture = Self::new();
        fixture.run(fixture.commit(&notes(), entries));
        fixture
    }

    pub fn run<T>(&self, work: impl Future<Output = Result<T>>) -> T {
        self.system.run(work).unwrap()
    }

    /// How many steps SQLite takes for some work.
    pub fn cost<T>(&self, work: impl Future<Output = Result<T>>) -> u32 {
        let before = self.sqlite.steps();
        self.run(work);
        self.sqlite.steps() - before
    }

    pub async fn commit(
        &self,
        id: &NamespaceId,
        entries: impl IntoIterator<Item = Entry>,
    ) -> Result<Vec<u32>> {
        let mut caller = Caller {
            tenant: id.tenant.clone(),
            user: None,
            ..testing::caller("2026-01-15", "", &[])
        };
        caller.grant.since = self.system.now();
        let entries: Vec<_> = entries.into_iter().collect();
        let dimensions = entries
            .iter()
            .flat_map(|entry| &entry.chunks)
            .map(|chunk| chunk.vector.len())
            .max();
        let space = dimensions.filter(|count| *count > 0).map(space);

        let batch = WriteBatch {
            language: "en".into(),
            entries,
            space,
            is_limited: true,
        };
        let committed = self.store.commit(&caller, &id.name, batch).await?;
        committed.failure.map_or(Ok(committed.numbers), Err)
    }

    /// Hides all that is selected, and then purges it.
    pub async fn delete(&self, selection: Selection) -> Result<u32> {
        let (mut count, mut next) = (0, Some(String::new()));
        while let Some(after) = next {
            let hidden = self.store.hide(&notes(), selection.clone(), &after).await?;
            (count, next) = (count + hidden.documents, hidden.next);
        }
        self.store.purge(&notes()).await.map(|()| count)
    }

    /// How many chunks a search finds for a term, which must also be how many it counts.
    pub fn chunks_with(&self, term: &str) -> usize {
        let probe = Probe {
            terms: vec![term.into()],
            embedding: None,
            pool: 10,
            limit: 10,
        };
        let occurrences = self
            .run(self.store.search(&notes(), Selection::ALL, probe))
            .terms
            .pop()
            .unwrap();
        assert_eq!(occurrences.chunk_count, occurrences.selected.len() as u64);
        occurrences.selected.len()
    }

    pub fn count(&self, rows: &str) -> u32 {
        self.sqlite
            .connection
            .query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| {
                row.get(0)
            })
            .unwrap()
    }
}

pub fn namespace(tenant: &str, name: &str) -> NamespaceId {
    NamespaceId {
        tenant: tenant.into(),
        name: name.into(),
    }
}

pub fn notes() -> NamespaceId {
    namespace("acme", "notes")
}

pub fn space(dimensions: usize) -> Space {
    Space {
        stamp: "ab".into(),
        dimensions: dimensions as u32,
    }
}

/// A document of `chunks` chunks of 1,000 bytes that all hold `term`.
pub fn entry(id: &str, term: &str, chunks: u32) -> Entry {
    let chunk = |n| Chunk {
        start: n * 1000,
        end: (n + 1) * 1000,
        text: vec![b'x'; 1000],
        terms: term.into(),
        vector: Vec::new(),
    };
    Entry {
        id: id.into(),
        replaces: None,
        digest: term.into(),
        is_sealed: false,
        user: None,
        is_scoped: false,
        expires_at: None,
        facets: Vec::new(),
        head: b"{}".into(),
        text: term.into(),
        chunks: (0..chunks).map(chunk).collect(),
    }
}

/// Small documents in the order of their ids. Each has its place as the facet `place`, and as
/// `rest` what is left of that after a division by 10.
pub fn numbered(count: u32) -> impl Iterator<Item = Entry> {
    (0..count).map(|n| {
        let facet = |key: &str, number: u32| Facet {
            key: key.into(),
            number: number.into(),
        };
        Entry {
            facets: vec![facet("place", n), facet("rest", n % 10)],
            ..entry(&format!("{n:06}"), "tea", 1)
        }
    })
}

/// The documents whose facet lies between two numbers, both included.
pub fn within(key: &str, lowest: u32, highest: u32) -> Selection {
    let clause = Clause {
        any_of: vec![key.into()],
        lowest: lowest.into(),
        highest: highest.into(),
    };
    Selection {
        clauses: vec![clause],
        ..Selection::ALL
    }
}
