//! Evidence and questions for tests.

use whorl_types::answers::Evidence;
use whorl_types::documents::{Attributes, Breakdown, Hit, Passage, Query};
use whorl_types::questions::{Checking, Question};

pub fn hit(id: &str, start: u32, text: &str, score: f64) -> Hit {
    let passage = Passage {
        page: None,
        headings: Vec::new(),
        table_head: None,
        lead_in: None,
        tenant: "acme".into(),
        namespace: "help".into(),
        document_id: id.into(),
        version: 1,
        stored_at: 0,
        attributes: Attributes::default(),
        start,
        end: start + text.chars().count() as u32,
        text: text.into(),
    };
    let breakdown = Breakdown {
        keyword: Some(score),
        coverage: 1.0,
        vector: None,
        is_embedded: false,
        rerank: None,
        relevance: score,
        importance: 0.5,
        recency: 1.0,
    };
    Hit {
        passage,
        score,
        breakdown,
        parent: None,
    }
}

/// One passage for each text, numbered from 1.
pub fn evidence(texts: &[&str]) -> Vec<Evidence> {
    (1..)
        .zip(texts)
        .map(|(marker, text)| Evidence {
            marker,
            hit: hit(&format!("doc{marker}"), 0, text, 1.0),
        })
        .collect()
}

pub fn question(text: &str) -> Question {
    Question {
        memories: None,
        parts: vec![text.into()],
        search: Query::plain(vec!["help".into()], "", 5),
        history: Vec::new(),
        instructions: None,
        evidence_tokens: None,
        model: None,
        max_tokens: None,
        temperature: None,
        stop: Vec::new(),
        checking: Checking {
            checker: None,
            cascade: None,
        },
        policy: None,
        language: None,
        by_sentence: false,
    }
}
