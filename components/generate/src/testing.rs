//! Evidence for tests.

use whorl_types::answers::Evidence;
use whorl_types::documents::{Hit, Passage};

pub fn hit(id: &str, start: u32, text: &str, score: f64) -> Hit {
    let passage = Passage {
        namespace: "help".into(),
        document_id: id.into(),
        version: 1,
        title: None,
        url: None,
        start,
        end: start + text.chars().count() as u32,
        text: text.into(),
    };
    Hit { passage, score }
}

/// One passage for each text, numbered from 1.
pub fn evidence(texts: &[&str]) -> Vec<Evidence> {
    (1..)
        .zip(texts)
        .map(|(marker, text)| Evidence { marker, hit: hit(&format!("doc{marker}"), 0, text, 1.0) })
        .collect()
}
