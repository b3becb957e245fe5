//! A short list item that stands in the evidence as it is written, under the same lead-in.
//!
//! The nearest sentences would not show that. The lead-in is a sentence apart, and the other items
//! are as near to the claim as its own.

use whorl_ports::TimeSlice;
use whorl_text::after_list_mark;

use crate::clauses::{Clause, roots};
use crate::index::{Excerpt, Index};
use crate::statements::Assertion;

/// How many lines below a lead-in are read.
const LONGEST_LIST: usize = 200;

/// The lead-in and the item, if the assertion is such an item.
pub async fn find(
    assertion: &Assertion,
    claim: &[Clause],
    index: &Index,
    slice: &mut TimeSlice,
) -> Option<[Excerpt; 2]> {
    let item = assertion.item.as_deref()?;
    let lead_in = assertion.text.strip_suffix(item)?.trim_end();
    for candidate in index.matches(&roots(claim), slice).await {
        let above = &candidate.sentence.excerpt;
        if index.text(above).trim_end_matches([':', '*']) == lead_in
            && let Some(below) = item_under(above, item, index)
        {
            return Some([above.clone(), below]);
        }
        slice.yield_if_spent().await;
    }
    None
}

/// An item of the list itself. One of a list within it belongs to another lead-in.
fn item_under(lead_in: &Excerpt, item: &str, index: &Index) -> Option<Excerpt> {
    let rest = index.passage_of(lead_in)?.text.get(lead_in.bytes.end..)?;
    let (mut end, mut own_indent) = (lead_in.bytes.end, None);
    for line in rest.split_inclusive('\n').take(LONGEST_LIST) {
        let start = end;
        end += line.len();
        let written = line.trim();
        let indent = line.len() - line.trim_start().len();
        if written.is_empty() || indent > *own_indent.get_or_insert(indent) {
            continue;
        }

        // Any other line ends the list.
        let text = after_list_mark(written)
            .filter(|_| own_indent == Some(indent))?
            .trim_start();
        if text == item {
            let start = start + indent + written.len() - text.len();
            return Some(Excerpt {
                passage: lead_in.passage,
                bytes: start..start + text.len(),
            });
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use whorl_testing::Simulated;

    use crate::check::lexical::read;
    use crate::statements::parse;

    use super::*;

    const EVIDENCE: &str = "Higher levels of optimization take longer.

The valid options are:

- 0: no optimizations
- 1: basic optimizations
- Never these:
  - 7: wild optimizations
- 2: some optimizations

The old options were:

1. 9: secret optimizations";

    /// What an item under the first lead-in is a plain copy of.
    fn copied(item: &str) -> Option<String> {
        let system = Simulated::new(0);
        system.run(async {
            let slice = &mut TimeSlice::start(system);
            let index = Index::of_texts(vec![EVIDENCE.into()], slice).await;
            let answer = format!("The valid options are: [S1]\n\n- {item} [S1]");
            let assertion = parse(&answer, "").last()?.assertion?;
            let reading = read(&assertion, &index, slice).await;
            (reading.phrasing == 1.0 && reading.is_copy()).then_some(reading.premise)
        })
    }

    #[test]
    fn an_item_is_a_copy_under_its_own_lead_in_and_under_no_other() {
        for item in [
            "0: no optimizations",
            "1: basic optimizations",
            "2: some optimizations",
        ] {
            assert_eq!(copied(item), Some(format!("The valid options are: {item}")));
        }
        for item in [
            "2: basic optimizations",
            "7: wild optimizations",
            "9: secret optimizations",
        ] {
            assert_eq!(copied(item), None, "{item}");
        }
    }
}
