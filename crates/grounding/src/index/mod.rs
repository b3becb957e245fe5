//! The evidence, read once into sentences and an index of their terms.
//!
//! A client may bring megabytes of it, so whatever reads all of it yields as it goes.

mod literal;
mod squeezed;
mod windows;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use squeezed::{Squeezed, squeeze};
use whorl_ports::TimeSlice;
use whorl_text::{code_points, words};
use whorl_types::answers::{Evidence, Quotation};
use windows::{Found, sentences_by_window};

use crate::clauses::{Clause, clauses, roots};
use crate::lead_ins::{self, Above};

/// A root that is in more sentences than this points only to the first of them.
const MOST_POSTINGS: usize = 2000;

/// A part of one passage.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    /// The passage's place in the index.
    pub(crate) passage: usize,
    pub(crate) bytes: Range<usize>,
}

pub(crate) struct Passage {
    pub marker: u32,
    /// All of the next three, as one text.
    pub title: Option<String>,
    /// Its document's title and its headings, the outermost first.
    pub headings: Vec<String>,
    /// Of the table that it begins within.
    pub table_head: Option<String>,
    /// Of the list that it begins within.
    pub lead_in: Option<String>,
    pub text: String,
    /// The roots of its terms, with those of its title.
    pub roots: BTreeSet<String>,
    /// What its title says, which holds for each of its sentences.
    pub context: Vec<Clause>,
    /// In code points of its document.
    start: u32,
    /// Made when the first quotation is looked for.
    squeezed: OnceCell<Squeezed>,
    /// Its title and text as literals are looked for in them, and the same in lower case.
    plain: OnceCell<[String; 2]>,
}

pub(crate) struct Sentence {
    pub excerpt: Excerpt,
    pub clauses: Vec<Clause>,
    pub roots: BTreeSet<String>,
}

/// A sentence that shares roots with an assertion.
#[derive(Clone, Copy)]
pub(crate) struct Match<'a> {
    pub sentence: &'a Sentence,
    pub shared_roots: usize,
}

/// The passages against which assertions are checked.
#[derive(Default)]
pub struct Index {
    pub(crate) passages: Vec<Passage>,
    pub(crate) sentences: Vec<Sentence>,
    /// For each root, the sentences that hold it. A hash table would grow in long steps.
    postings: BTreeMap<String, Vec<usize>>,
}

/// A question in the evidence, which states nothing unless it is answered with yes or no.
struct OpenQuestion {
    start: usize,
    clauses: Vec<Clause>,
}

impl Index {
    /// Quotations will have the markers of the evidence, and offsets in its documents.
    pub async fn of_evidence(evidence: &[Evidence], slice: &mut TimeSlice) -> Self {
        let mut index = Self::default();
        for Evidence { marker, hit } in evidence {
            let stored = &hit.passage;
            let title = Some(stored.context()).filter(|context| !context.is_empty());
            let passage = Passage {
                headings: stored.titles().map(str::to_owned).collect(),
                table_head: stored.table_head.clone(),
                lead_in: stored.lead_in.clone(),
                ..Passage::new(*marker, title, stored.start, stored.text.clone())
            };
            index.add(passage, slice).await;
        }
        index
    }

    /// The texts get the markers 1, 2 and so on.
    pub async fn of_texts(texts: Vec<String>, slice: &mut TimeSlice) -> Self {
        let mut index = Self::default();
        for (marker, text) in (1..).zip(texts) {
            index.add(Passage::new(marker, None, 0, text), slice).await;
        }
        index
    }

    async fn add(&mut self, mut passage: Passage, slice: &mut TimeSlice) {
        let mut question = None;
        for window in sentences_by_window(&passage.text) {
            for found in window {
                self.add_sentence(found, &mut question, &mut passage.roots);
                slice.yield_if_spent().await;
            }
            slice.yield_if_spent().await;
        }
        self.passages.push(passage);
    }

    fn add_sentence(
        &mut self,
        found: Found,
        question: &mut Option<OpenQuestion>,
        in_passage: &mut BTreeSet<String>,
    ) {
        let Found { mut bytes, text } = found;
        let mut own = clauses(&text);
        if text.trim_end_matches('*').ends_with(['?', '？']) {
            in_passage.extend(roots(&own));
            *question = Some(OpenQuestion {
                start: bytes.start,
                clauses: own,
            });
            return;
        }

        if let Some(mut question) = question.take()
            && let Some(reply @ ("yes" | "no")) = words(&text).first().map(String::as_str)
        {
            if reply == "no" {
                question.clauses.iter_mut().for_each(Clause::deny);
            }
            own = clauses(text.get(reply.len()..).unwrap_or(&text));
            own.extend(question.clauses);
            bytes.start = question.start;
        }

        let roots = roots(&own);
        for root in &roots {
            let postings = self.postings.entry(root.clone()).or_default();
            if postings.len() < MOST_POSTINGS {
                postings.push(self.sentences.len());
            }
        }
        in_passage.extend(roots.iter().cloned());

        let excerpt = Excerpt {
            passage: self.passages.len(),
            bytes,
        };
        self.sentences.push(Sentence {
            excerpt,
            clauses: own,
            roots,
        });
    }

    /// Frees it in steps, since a large one holds millions of strings.
    pub async fn dispose(self, slice: &mut TimeSlice) {
        slice.for_each(self.sentences, drop).await;
        slice.for_each(self.postings, drop).await;
        slice
            .for_each(
                self.passages.into_iter().flat_map(|passage| passage.roots),
                drop,
            )
            .await;
    }

    /// The sentences that hold any of these roots, in order.
    pub(crate) async fn matches(
        &self,
        roots: &BTreeSet<String>,
        slice: &mut TimeSlice,
    ) -> Vec<Match<'_>> {
        let mut counts = vec![0; self.sentences.len()];
        for postings in roots.iter().filter_map(|root| self.postings.get(root)) {
            for sentence in postings {
                counts
                    .get_mut(*sentence)
                    .into_iter()
                    .for_each(|count| *count += 1);
            }
            slice.yield_if_spent().await;
        }

        let counted = self
            .sentences
            .iter()
            .zip(counts)
            .filter(|(_, count)| *count > 0);
        counted
            .map(|(sentence, shared_roots)| Match {
                sentence,
                shared_roots,
            })
            .collect()
    }

    /// Where these very words first stand, however they are spaced or wrapped.
    pub(crate) async fn find(&self, quotation: &str, slice: &mut TimeSlice) -> Option<Excerpt> {
        let wanted = squeeze(quotation);
        for (at, passage) in self.passages.iter().enumerate() {
            if let Some(bytes) = passage.squeezed(slice).await.find(&wanted, &passage.text) {
                return Some(Excerpt { passage: at, bytes });
            }
            slice.yield_if_spent().await;
        }
        None
    }

    /// Whether a flag, a path or the like stands whole in any passage.
    pub(crate) async fn holds(&self, wanted: &str, slice: &mut TimeSlice) -> bool {
        let wanted = literal::plain(wanted);
        for passage in &self.passages {
            if passage.holds(&wanted) {
                return true;
            }
            slice.yield_if_spent().await;
        }
        false
    }

    /// Whether a claim has a figure that is nowhere in the evidence.
    pub(crate) async fn lacks_a_figure(&self, claim: &[Clause], slice: &mut TimeSlice) -> bool {
        let mut missing = Vec::from_iter(claim.iter().flat_map(|clause| &clause.quantities));
        let contexts = self.passages.iter().map(|it| &it.context);
        let strike = |clauses: &Vec<Clause>| {
            let given = || clauses.iter().flat_map(|clause| &clause.quantities);
            missing.retain(|wanted| !given().any(|it| wanted.equals(it)));
        };
        let all = self.sentences.iter().map(|it| &it.clauses).chain(contexts);
        slice.for_each(all, strike).await;
        !missing.is_empty()
    }

    /// Whether any passage, or its title, has a term with this root.
    pub(crate) fn knows(&self, root: &str) -> bool {
        self.postings.contains_key(root) || self.passages.iter().any(|it| it.roots.contains(root))
    }

    pub(crate) fn passage_of(&self, excerpt: &Excerpt) -> Option<&Passage> {
        self.passages.get(excerpt.passage)
    }

    /// The sentences of its passage that come before one, the nearest first.
    pub(crate) fn before(&self, sentence: &Excerpt) -> impl Iterator<Item = &Sentence> {
        let (passage, start) = (sentence.passage, sentence.bytes.start);
        let is_earlier =
            |it: &Sentence| (it.excerpt.passage, it.excerpt.bytes.start) < (passage, start);
        let earlier = self
            .sentences
            .iter()
            .take(self.sentences.partition_point(is_earlier));
        earlier
            .rev()
            .take_while(move |it| it.excerpt.passage == passage)
    }

    /// The nearest lead-in or heading of a sentence, within its passage.
    pub(crate) fn lead_in_of(&self, sentence: &Excerpt) -> Option<Excerpt> {
        let above = self.passage_of(sentence)?.above(sentence);
        Some(Excerpt {
            passage: sentence.passage,
            bytes: above.lead_ins.into_iter().next()?,
        })
    }

    pub(crate) fn text(&self, excerpt: &Excerpt) -> &str {
        let text = self
            .passage_of(excerpt)
            .and_then(|it| it.text.get(excerpt.bytes.clone()));
        text.unwrap_or_default()
    }

    /// An excerpt as a client is shown it.
    pub(crate) fn quotation(&self, excerpt: &Excerpt) -> Option<Quotation> {
        let passage = self.passage_of(excerpt)?;
        let text = self.text(excerpt);
        let start = passage.start + code_points(passage.text.get(..excerpt.bytes.start)?);
        Some(Quotation {
            marker: passage.marker,
            start,
            end: start + code_points(text),
            text: text.to_owned(),
        })
    }
}

impl Passage {
    fn new(marker: u32, title: Option<String>, start: u32, text: String) -> Self {
        let context = clauses(title.as_deref().unwrap_or_default());
        Self {
            marker,
            title,
            headings: Vec::new(),
            table_head: None,
            lead_in: None,
            text,
            roots: roots(&context),
            context,
            start,
            squeezed: OnceCell::new(),
            plain: OnceCell::new(),
        }
    }

    /// What stands above one of its sentences.
    pub fn above(&self, sentence: &Excerpt) -> Above {
        lead_ins::above(&self.text, &sentence.bytes, self.lead_in.is_some())
    }

    fn holds(&self, wanted: &str) -> bool {
        let [as_written, lower] = self.plain.get_or_init(|| {
            let title = self.title.as_deref().unwrap_or_default();
            let text = literal::plain(&format!("{title}\n{}", self.text));
            let lower = text.to_ascii_lowercase();
            [text, lower]
        });
        // `-f` and `-F` are two flags. Other literals may open a sentence, or be set in capitals.
        if wanted.starts_with('-') {
            literal::stands_in(wanted, as_written)
        } else {
            literal::stands_in(&wanted.to_ascii_lowercase(), lower)
        }
    }

    async fn squeezed(&self, slice: &mut TimeSlice) -> &Squeezed {
        if let Some(squeezed) = self.squeezed.get() {
            return squeezed;
        }
        let squeezed = Squeezed::new(&self.text, slice).await;
        self.squeezed.get_or_init(|| squeezed)
    }
}
