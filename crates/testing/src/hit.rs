//! A search result to start from.

use whorl_types::documents::{Attributes, Breakdown, Hit, Passage};

/// A perfect match of the whole of one of `acme`'s documents.
pub fn hit(document_id: &str, text: &str) -> Hit {
    let passage = Passage {
        tenant: "acme".into(),
        namespace: "help".into(),
        document_id: document_id.into(),
        version: 1,
        stored_at: 0,
        attributes: Attributes::default(),
        start: 0,
        end: text.chars().count() as u32,
        text: text.into(),
        page: None,
        headings: Vec::new(),
        table_head: None,
        lead_in: None,
    };
    let breakdown = Breakdown {
        keyword: Some(1.0),
        vector: None,
        is_embedded: false,
        rerank: None,
        coverage: 1.0,
        relevance: 1.0,
        importance: 0.5,
        recency: 1.0,
    };
    Hit {
        passage,
        score: 1.0,
        breakdown,
        parent: None,
    }
}
