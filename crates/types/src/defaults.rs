//! What is assumed of a document, or a caller, that says nothing.

use crate::common::{Clearance, Room};
use crate::documents::{Attributes, Kind, Passage, Query};
use crate::index::{Selection, Space};

impl Default for Attributes {
    fn default() -> Self {
        Self {
            title: None,
            url: None,
            tags: Vec::new(),
            metadata: None,
            kind: Kind::Document,
            importance: 0.5,
            user: None,
            scopes: Vec::new(),
            sensitive: false,
            created_at: None,
            expires_at: None,
            source: None,
        }
    }
}

impl Clearance {
    /// No scope, no shared namespace, and no limit.
    pub const PLAIN: Self = Self {
        scopes: Some(Vec::new()),
        shared: Vec::new(),
        room: Room {
            bytes: None,
            documents: None,
        },
    };
}

impl Query {
    /// A search as the configuration has it.
    pub fn plain(namespaces: Vec<String>, text: &str, limit: u32) -> Self {
        Self {
            text: text.to_owned(),
            namespaces,
            limit,
            filter: Vec::new(),
            strategy: None,
            fusion: None,
            weights: None,
            diversity: 0.0,
            rerank: false,
            one_per_document: false,
            expand_parents: false,
            known_vector: None,
        }
    }
}

impl Passage {
    /// Its title, and then its headings, without one that only repeats the title.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        let title = self.attributes.title.as_deref();
        let headings = self.headings.iter().map(String::as_str);
        title
            .into_iter()
            .chain(headings.filter(move |heading| Some(*heading) != title))
    }

    /// All that says what it is about, besides its text: its titles, and the head of its table or
    /// the lead-in of its list.
    pub fn context(&self) -> String {
        let above = self
            .table_head
            .iter()
            .chain(&self.lead_in)
            .map(String::as_str);
        Vec::from_iter(self.titles().chain(above)).join("\n")
    }

    /// Whether another passage lies within it.
    pub fn holds(&self, other: &Self) -> bool {
        (&self.namespace, &self.document_id) == (&other.namespace, &other.document_id)
            && self.start <= other.start
            && other.end <= self.end
    }

    /// Every text of it that a client is shown, for guardrails to read.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Attributes { title, url, .. } = &mut self.attributes;
        let labels = title.iter_mut().chain(url).chain(&mut self.headings);
        labels
            .chain(&mut self.table_head)
            .chain(&mut self.lead_in)
            .chain([&mut self.document_id, &mut self.text])
    }
}

impl Attributes {
    /// Whether some keys of its tenant may not read it.
    pub fn is_private(&self) -> bool {
        self.sensitive || !self.scopes.is_empty()
    }
}

impl Space {
    /// The stamp of a chunk for which this space's model is of no use. It sorts right after the
    /// space's own.
    pub fn passed_over(&self) -> String {
        format!("{}0", self.stamp)
    }
}

impl Selection {
    /// The latest version of every document, expired or not, whoever may see it.
    pub const ALL: Self = Self {
        now: None,
        user: None,
        scopes: None,
        clauses: Vec::new(),
        ids: None,
        rows: None,
        version: None,
    };
}
