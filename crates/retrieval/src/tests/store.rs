//! One namespace in a list, with every question answered by reading all of it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::documents::Namespace;
use whorl_types::index::{
    Chunk, ChunkTerms, ChunkVector, Clause, Committed, EmbeddedChunk, Entry, Excerpt, Findings,
    Hidden, Holdings, NamespaceId, Neighbour, Occurrences, Posting, Probe, SealedHead, Selection,
    Space, StaleChunks, Version, WriteBatch,
};

use crate::ports::DocumentStore;

/// A chunk's id is its version's row times this, plus its place there.
const CHUNKS_A_ROW: u64 = 100_000;

#[derive(Clone)]
pub struct Stored {
    pub entry: Entry,
    version: Version,
    is_latest: bool,
    space: Option<Space>,
}

impl Stored {
    fn meets(&self, clause: &Clause) -> bool {
        let numbers = clause.lowest..=clause.highest;
        self.entry
            .facets
            .iter()
            .any(|facet| clause.any_of.contains(&facet.key) && numbers.contains(&facet.number))
    }

    fn is_in(&self, selection: &Selection) -> bool {
        let Self { entry, version, .. } = self;
        let has_scope = |held: &Vec<String>| {
            self.meets(&Clause {
                any_of: held.clone(),
                lowest: 0.0,
                highest: 0.0,
            })
        };
        selection
            .version
            .map_or(self.is_latest, |number| number == version.number)
            && selection
                .now
                .zip(entry.expires_at)
                .is_none_or(|(now, end)| now < end)
            && selection
                .user
                .as_ref()
                .zip(entry.user.as_ref())
                .is_none_or(|(a, b)| a == b)
            && (!entry.is_scoped || selection.scopes.as_ref().is_none_or(has_scope))
            && selection
                .ids
                .as_ref()
                .is_none_or(|ids| ids.contains(&entry.id))
            && selection
                .rows
                .as_ref()
                .is_none_or(|rows| rows.contains(&version.row))
            && selection.clauses.iter().all(|clause| self.meets(clause))
    }

    fn stamp(&self) -> String {
        self.space.iter().map(|it| it.stamp.as_str()).collect()
    }

    fn chunks(&self) -> impl Iterator<Item = (u64, &Chunk)> {
        (self.version.row * CHUNKS_A_ROW..).zip(&self.entry.chunks)
    }
}

#[derive(Default)]
pub struct FakeStore {
    /// With its language, once it exists.
    namespace: RefCell<Option<(NamespaceId, String)>>,
    is_language_given: Cell<bool>,
    /// That of each chunk's terms.
    languages: RefCell<BTreeMap<u64, String>>,
    pub stored: RefCell<Vec<Stored>>,
    last_row: Cell<u64>,
    /// How many of the next commits are refused as if they had lost a race.
    pub conflicts: Cell<u32>,
    /// From which read of excerpts on, counted from 0, all chunks are gone as if replaced.
    pub loses_chunks_from: Cell<Option<u32>>,
    /// Whether every search seems to have run beside a replacement.
    pub is_torn: Cell<bool>,
    /// Whether something has been hidden since the last purge.
    pub needs_purge: Cell<bool>,
}

impl FakeStore {
    fn select(&self, id: &NamespaceId, selection: &Selection) -> Result<Vec<Stored>, Error> {
        if self
            .namespace
            .borrow()
            .as_ref()
            .is_none_or(|(own, _)| own != id)
        {
            return Err(Error::NotFound("there is no such namespace".into()));
        }
        let mut found: Vec<_> = self
            .stored
            .borrow()
            .iter()
            .filter(|it| it.is_in(selection))
            .cloned()
            .collect();
        found.sort_by(|a, b| a.entry.id.cmp(&b.entry.id));
        Ok(found)
    }

    fn add(&self, entry: Entry, space: Option<Space>) -> u32 {
        let mut stored = self.stored.borrow_mut();
        let mut number = 1;
        for earlier in stored.iter_mut().filter(|it| it.entry.id == entry.id) {
            earlier.is_latest = false;
            number += 1;
        }
        self.last_row.update(|row| row + 1);
        let version = Version {
            row: self.last_row.get(),
            id: entry.id.clone(),
            number,
            stored_at: whorl_testing::Simulated::START,
            digest: entry.digest.clone(),
            is_sealed: entry.is_sealed,
            bytes: (entry.head.len() + entry.text.len()) as u64,
            head: entry.head.clone(),
        };
        let language = self.namespace.borrow().clone().unwrap().1;
        let chunks = (version.row * CHUNKS_A_ROW..).take(entry.chunks.len());
        self.languages
            .borrow_mut()
            .extend(chunks.map(|chunk| (chunk, language.clone())));
        stored.push(Stored {
            entry,
            version,
            is_latest: true,
            space,
        });
        number
    }
}

#[async_trait(?Send)]
impl DocumentStore for FakeStore {
    async fn namespaces(&self, tenant: &str) -> Result<Vec<Namespace>, Error> {
        let own = self
            .namespace
            .borrow()
            .clone()
            .filter(|(id, _)| id.tenant == tenant);
        match own {
            Some((id, _)) => Ok(vec![self.describe(&id).await?]),
            None => Ok(Vec::new()),
        }
    }

    async fn holdings_of(&self, _: &str) -> Result<Holdings, Error> {
        let stored = self.stored.borrow();
        let documents = stored.iter().filter(|it| it.is_latest).count() as u64;
        Ok(Holdings {
            bytes: stored.iter().map(|it| it.version.bytes).sum(),
            documents,
        })
    }

    async fn first_sealed(&self) -> Result<Option<SealedHead>, Error> {
        let head = self
            .stored
            .borrow()
            .iter()
            .find(|it| it.entry.is_sealed)
            .map(|it| it.entry.head.clone());
        Ok(head
            .zip(self.namespace.borrow().clone())
            .map(|(head, (id, _))| SealedHead {
                tenant: id.tenant,
                head,
            }))
    }

    async fn describe(&self, id: &NamespaceId) -> Result<Namespace, Error> {
        let has_sensitive = self
            .select(id, &Selection::ALL)?
            .iter()
            .any(|it| it.entry.is_sealed);
        let Holdings { bytes, documents } = self.holdings_of(&id.tenant).await?;
        let (_, language) = self.namespace.borrow().clone().unwrap();
        Ok(Namespace {
            is_language_given: self.is_language_given.get(),
            former_languages: Vec::from_iter(BTreeSet::from_iter(
                self.languages.borrow().values().cloned(),
            )),
            name: id.name.clone(),
            language,
            documents,
            bytes,
            has_sensitive,
        })
    }

    async fn commit(
        &self,
        caller: &Caller,
        name: &str,
        batch: WriteBatch,
    ) -> Result<Committed, Error> {
        if self.conflicts.get() > 0 {
            self.conflicts.update(|left| left - 1);
            return Ok(Committed {
                numbers: Vec::new(),
                failure: Some(Error::Conflict("lost".into())),
            });
        }
        let id = NamespaceId {
            tenant: caller.tenant.clone(),
            name: name.into(),
        };
        self.namespace
            .borrow_mut()
            .get_or_insert((id, batch.language));
        let numbers = batch
            .entries
            .into_iter()
            .map(|entry| self.add(entry, batch.space.clone()));
        Ok(Committed {
            numbers: numbers.collect(),
            failure: None,
        })
    }

    async fn versions(
        &self,
        id: &NamespaceId,
        selection: Selection,
        after: &str,
        limit: u32,
    ) -> Result<Vec<Version>, Error> {
        let versions = self
            .select(id, &selection)?
            .into_iter()
            .map(|it| it.version);
        Ok(versions
            .filter(|it| it.id.as_str() > after)
            .take(limit as usize)
            .collect())
    }

    async fn texts(&self, _: &NamespaceId, rows: Vec<u64>) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let stored = self.stored.borrow();
        let text = |row| {
            stored
                .iter()
                .find(|it| it.version.row == row)
                .map(|it| it.entry.text.clone())
        };
        Ok(rows.into_iter().map(text).collect())
    }

    /// A page is one document.
    async fn hide(
        &self,
        id: &NamespaceId,
        selection: Selection,
        after: &str,
    ) -> Result<Hidden, Error> {
        let next = self
            .versions(id, selection, after, 1)
            .await?
            .pop()
            .map(|version| version.id);
        self.stored
            .borrow_mut()
            .retain(|it| Some(&it.entry.id) != next.as_ref());
        self.needs_purge.update(|was| was || next.is_some());
        Ok(Hidden {
            documents: next.is_some().into(),
            next,
        })
    }

    async fn purge(&self, _: &NamespaceId) -> Result<(), Error> {
        self.needs_purge.set(false);
        Ok(())
    }

    async fn delete_namespace(
        &self,
        id: &NamespaceId,
        scopes: Option<Vec<String>>,
    ) -> Result<bool, Error> {
        let cleared = self.select(
            id,
            &Selection {
                scopes,
                ..Selection::ALL
            },
        )?;
        if cleared.len() < self.select(id, &Selection::ALL)?.len() {
            return Ok(false);
        }
        self.namespace.take();
        self.stored.take();
        Ok(true)
    }

    async fn search(
        &self,
        id: &NamespaceId,
        selection: Selection,
        probe: Probe,
    ) -> Result<Findings, Error> {
        let selected = self.select(id, &selection)?;
        let chunks = || selected.iter().flat_map(Stored::chunks);
        let length = |chunk: &Chunk| chunk.terms.split(' ').count() as u32;
        let occurrences = |term: &String| {
            let count =
                |chunk: &Chunk| chunk.terms.split(' ').filter(|it| it == term).count() as u32;
            let postings = chunks().map(|(chunk, it)| Posting {
                chunk,
                count: count(it),
                length: length(it),
            });
            let selected: Vec<_> = postings.filter(|posting| posting.count > 0).collect();
            Occurrences {
                chunk_count: selected.len() as u64,
                selected,
            }
        };

        let (mut neighbours, mut is_stale) = (Vec::new(), false);
        if let Some(query) = &probe.embedding {
            let (current, stale): (Vec<_>, Vec<_>) = selected
                .iter()
                .partition(|it| it.space.as_ref() == Some(&query.space));
            is_stale = !stale.is_empty();
            for (chunk, it) in current.into_iter().flat_map(Stored::chunks) {
                let cosine = it
                    .vector
                    .iter()
                    .zip(&query.vector)
                    .map(|(a, b)| f64::from(a * b))
                    .sum();
                neighbours.push(Neighbour { chunk, cosine });
            }
            neighbours.sort_by(|a, b| b.cosine.total_cmp(&a.cosine));
        }

        Ok(Findings {
            chunk_count: chunks().count() as u64,
            term_count: chunks().map(|(_, it)| u64::from(length(it))).sum(),
            terms: probe.terms.iter().map(occurrences).collect(),
            neighbours,
            is_stale,
            is_torn: self.is_torn.get(),
        })
    }

    async fn excerpts(
        &self,
        id: &NamespaceId,
        selection: Selection,
        chunks: Vec<u64>,
    ) -> Result<Vec<Excerpt>, Error> {
        let mut excerpts = Vec::new();
        match self.loses_chunks_from.get() {
            Some(0) => return Ok(excerpts),
            later => self.loses_chunks_from.set(later.map(|reads| reads - 1)),
        }
        for stored in self.select(id, &selection)? {
            for (chunk, it) in stored.chunks().filter(|(chunk, _)| chunks.contains(chunk)) {
                let (text, version) = (it.text.clone(), stored.version.clone());
                excerpts.push(Excerpt {
                    chunk,
                    start: it.start,
                    end: it.end,
                    text,
                    stamp: stored.stamp(),
                    version,
                });
            }
        }
        Ok(excerpts)
    }

    async fn stale(
        &self,
        id: &NamespaceId,
        space: Space,
        limit: u32,
    ) -> Result<StaleChunks, Error> {
        let all = self.select(id, &Selection::ALL)?;
        let stale = all.iter().filter(|it| it.space.as_ref() != Some(&space));
        let mut chunks = stale.flat_map(Stored::chunks).map(|(chunk, _)| chunk);
        Ok(StaleChunks {
            chunks: chunks.by_ref().take(limit as usize).collect(),
            remaining: chunks.count() as u64,
        })
    }

    async fn unembedded(&self, id: &NamespaceId, limit: u32) -> Result<StaleChunks, Error> {
        let all = self.select(id, &Selection::ALL)?;
        let bare = all
            .iter()
            .flat_map(Stored::chunks)
            .filter(|(_, it)| it.vector.is_empty());
        let mut chunks = bare.map(|(chunk, _)| chunk);
        Ok(StaleChunks {
            chunks: chunks.by_ref().take(limit as usize).collect(),
            remaining: chunks.count() as u64,
        })
    }

    async fn with_unembedded(&self, language: &str, _: u32) -> Result<Vec<NamespaceId>, Error> {
        let namespace = self.namespace.borrow().clone();
        match namespace.filter(|(_, own)| own == language) {
            Some((id, _)) if self.unembedded(&id, 0).await?.remaining > 0 => Ok(vec![id]),
            _ => Ok(Vec::new()),
        }
    }

    async fn embedded(
        &self,
        id: &NamespaceId,
        row: u64,
        after: u64,
        limit: u32,
    ) -> Result<Vec<EmbeddedChunk>, Error> {
        let all = self.select(id, &Selection::ALL)?;
        let own = all
            .iter()
            .filter(|it| it.version.row == row && it.space.is_some());
        let chunks = own.flat_map(|stored| {
            stored.chunks().map(|(chunk, it)| EmbeddedChunk {
                chunk,
                text: it.text.clone(),
                stamp: stored.stamp(),
                vector: it.vector.clone(),
            })
        });
        Ok(chunks
            .filter(|it| it.chunk > after)
            .take(limit as usize)
            .collect())
    }

    async fn embed(
        &self,
        _: &NamespaceId,
        space: Space,
        vectors: Vec<ChunkVector>,
    ) -> Result<(), Error> {
        for ChunkVector { chunk, vector } in vectors {
            let mut all = self.stored.borrow_mut();
            let stored = all
                .iter_mut()
                .find(|it| it.version.row == chunk / CHUNKS_A_ROW)
                .unwrap();
            stored.entry.chunks[(chunk % CHUNKS_A_ROW) as usize].vector = vector;
            stored.space = Some(space.clone());
        }
        Ok(())
    }

    async fn set_language(
        &self,
        id: &NamespaceId,
        language: &str,
        is_given: bool,
    ) -> Result<(), Error> {
        self.namespace.replace(Some((id.clone(), language.into())));
        self.is_language_given.set(is_given);
        Ok(())
    }

    async fn outdated(&self, id: &NamespaceId, limit: u32) -> Result<StaleChunks, Error> {
        let (language, all) = (
            self.describe(id).await?.language,
            self.select(id, &Selection::ALL)?,
        );
        let chunks = all.iter().flat_map(Stored::chunks).map(|(chunk, _)| chunk);
        let languages = self.languages.borrow();
        let mut chunks = chunks.filter(|chunk| languages[chunk] != language);
        Ok(StaleChunks {
            chunks: chunks.by_ref().take(limit as usize).collect(),
            remaining: chunks.count() as u64,
        })
    }

    async fn replace_terms(
        &self,
        _: &NamespaceId,
        language: &str,
        terms: Vec<ChunkTerms>,
    ) -> Result<(), Error> {
        for ChunkTerms { chunk, terms } in terms {
            let mut all = self.stored.borrow_mut();
            let stored = all
                .iter_mut()
                .find(|it| it.version.row == chunk / CHUNKS_A_ROW)
                .unwrap();
            stored.entry.chunks[(chunk % CHUNKS_A_ROW) as usize].terms = terms;
            self.languages.borrow_mut().insert(chunk, language.into());
        }
        Ok(())
    }
}
