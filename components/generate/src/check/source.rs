//! The evidence, read once into sentences and an index of their terms.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use whorl_text::{sentences, words};
use whorl_types::answers::{Evidence, Quotation};

use super::lexical::clause::{Clause, clauses};
use crate::markers;

/// A longer stretch without an end is cut, so that no claim has to read much of the evidence.
const LONGEST_SENTENCE: usize = 1200;

/// A term that is in more sentences than this points only to the first of them.
const MOST_PLACES: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub passage: usize,
    pub bytes: Range<usize>,
}

pub struct Passage {
    pub marker: u32,
    pub title: Option<String>,
    pub text: String,
    /// In code points of its document.
    start: u32,
    /// Those of its title too.
    pub roots: BTreeSet<String>,
}

pub struct Sentence {
    pub span: Span,
    pub clauses: Vec<Clause>,
    pub roots: BTreeSet<String>,
}

#[derive(Default)]
pub struct Source {
    pub passages: Vec<Passage>,
    pub sentences: Vec<Sentence>,
    places: HashMap<String, Vec<usize>>,
}

/// Joins what stemming leaves apart, such as "analysis" and "analyse", and the two sides of an opposite.
/// A figure in a name keeps it whole.
pub fn root(term: &str) -> &str {
    let term = term.strip_prefix(['+', '-']).unwrap_or(term);
    term.get(..5).filter(|_| term.bytes().all(|byte| byte.is_ascii_lowercase())).unwrap_or(term)
}

pub fn roots(clauses: &[Clause]) -> BTreeSet<String> {
    clauses.iter().flat_map(|clause| &clause.terms).map(|term| root(term).to_owned()).collect()
}

impl Source {
    pub fn of_evidence(evidence: &[Evidence]) -> Self {
        let mut source = Self::default();
        for Evidence { marker, hit } in evidence {
            source.add(*marker, hit.passage.attributes.title.clone(), hit.passage.start, hit.passage.text.clone());
        }
        source
    }

    pub fn of_texts(texts: Vec<String>) -> Self {
        let mut source = Self::default();
        (1..).zip(texts).for_each(|(marker, text)| source.add(marker, None, 0, text));
        source
    }

    fn add(&mut self, marker: u32, title: Option<String>, start: u32, text: String) {
        // What looks like a marker in a document is neither a number nor a citation.
        let blanked = markers::blank(&text);
        let (mut all, mut question) =
            (roots(&clauses(title.as_deref().unwrap_or_default())), None::<(usize, Vec<Clause>)>);
        for mut bytes in sentences(&blanked).into_iter().flat_map(|sentence| cut(&blanked, sentence.bytes)) {
            let sentence = blanked.get(bytes.clone()).unwrap_or_default();
            let mut own = clauses(sentence);
            if sentence.trim_end_matches('*').ends_with(['?', '？']) {
                all.extend(roots(&own));
                question = Some((bytes.start, own));
                continue;
            }
            // A question states nothing, unless it is answered with yes or no.
            if let (Some((from, mut asked)), Some(reply @ ("yes" | "no"))) =
                (question.take(), words(sentence).first().map(String::as_str))
            {
                asked.iter_mut().filter(|_| reply == "no").for_each(Clause::deny);
                own = clauses(sentence.get(reply.len()..).unwrap_or(sentence));
                own.extend(asked);
                bytes.start = from;
            }
            let roots = roots(&own);
            for root in &roots {
                self.places.entry(root.clone()).or_default().push(self.sentences.len());
            }
            all.extend(roots.iter().cloned());
            self.sentences.push(Sentence { span: Span { passage: self.passages.len(), bytes }, clauses: own, roots });
        }
        self.passages.push(Passage { marker, title, text, start, roots: all });
    }

    /// The sentences that hold any of these roots, in order, each with how many.
    pub fn holding<'a>(&self, roots: impl IntoIterator<Item = &'a String>) -> Vec<(&Sentence, usize)> {
        let places = roots.into_iter().filter_map(|root| self.places.get(root));
        let mut places: Vec<usize> = places.flat_map(|places| places.iter().take(MOST_PLACES)).copied().collect();
        places.sort_unstable();
        places.chunk_by(usize::eq).filter_map(|run| Some((self.sentences.get(*run.first()?)?, run.len()))).collect()
    }

    pub fn text(&self, span: &Span) -> &str {
        self.passages.get(span.passage).and_then(|passage| passage.text.get(span.bytes.clone())).unwrap_or_default()
    }

    /// Where these very words stand, however they are spaced or wrapped.
    pub fn find(&self, quotation: &str) -> Option<Span> {
        let solid = |text: &str| text.chars().filter(|c| !c.is_whitespace()).collect::<String>();
        let wanted = Some(solid(quotation)).filter(|wanted| !wanted.is_empty())?;
        self.passages.iter().enumerate().find_map(|(passage, Passage { text, .. })| {
            let before = solid(text).find(&wanted)?;
            let mut places = text
                .char_indices()
                .filter(|(_, c)| !c.is_whitespace())
                .flat_map(|(at, c)| at..at + c.len_utf8())
                .skip(before);
            Some(Span { passage, bytes: places.clone().next()?..places.nth(wanted.len() - 1)? + 1 })
        })
    }

    pub fn quotation(&self, span: &Span) -> Option<Quotation> {
        let (passage, text) = (self.passages.get(span.passage)?, self.text(span));
        let start = passage.start + passage.text.get(..span.bytes.start)?.chars().count() as u32;
        Some(Quotation {
            marker: passage.marker,
            start,
            end: start + text.chars().count() as u32,
            text: text.to_owned(),
        })
    }
}

fn cut(text: &str, sentence: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let starts = sentence.clone().step_by(LONGEST_SENTENCE);
    starts.map(move |start| {
        text.floor_char_boundary(start)..text.floor_char_boundary((start + LONGEST_SENTENCE).min(sentence.end))
    })
}
