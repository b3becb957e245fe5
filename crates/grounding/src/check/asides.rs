//! Titles and offers, which are claims only if they bring something of their own.

use std::collections::BTreeSet;

use whorl_ports::TimeSlice;
use whorl_text::words;

use super::literals;
use crate::clauses::{clauses, generic, roots};
use crate::index::Index;
use crate::statements::{Assertion, Form, is_framing};

/// Whether there is nothing to check. `asked` holds the roots of the question, which a title may
/// repeat.
pub async fn claims_nothing(
    aside: &Assertion,
    asked: &BTreeSet<String>,
    index: &Index,
    slice: &mut TimeSlice,
) -> bool {
    if literals::is_any_missing(&aside.text, index, slice).await {
        return false;
    }

    // "Here are three ways" counts what follows.
    let mut said = clauses(&aside.text);
    for clause in &mut said {
        clause.quantities.retain(|it| !it.may_be_a_count());
    }
    if said.iter().any(|it| !it.quantities.is_empty()) && index.lacks_a_figure(&said, slice).await {
        return false;
    }

    let own_words = Vec::from_iter(words(&aside.text).into_iter().filter(|it| !is_framing(it)));
    let own = roots(&clauses(&own_words.join(" ")));
    let is_new =
        |root: &&String| !generic::has(root) && !asked.contains(*root) && !index.knows(root);
    let new = own.iter().filter(is_new).count();
    aside.form == Form::Offer || new <= 1 || 3 * new <= own.len()
}
