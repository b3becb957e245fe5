//! Finds a quotation in a text, however the two are spaced or wrapped.

use std::ops::Range;

use whorl_ports::TimeSlice;

/// How many bytes are read between two chances to yield.
const STEP: usize = 16 << 10;

/// A text without its white space.
pub struct Squeezed {
    text: String,
    /// Where each step began: in `text`, and in the original.
    steps: Vec<(usize, usize)>,
}

pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

impl Squeezed {
    pub async fn new(original: &str, slice: &mut TimeSlice) -> Self {
        let mut squeezed = Self {
            text: String::new(),
            steps: Vec::new(),
        };
        let mut rest = original;
        while !rest.is_empty() {
            let (step, after) = rest.split_at(rest.floor_char_boundary(STEP));
            squeezed
                .steps
                .push((squeezed.text.len(), original.len() - rest.len()));
            squeezed.text.extend(step.split_whitespace());
            rest = after;
            slice.yield_if_spent().await;
        }
        squeezed
    }

    /// The bytes of `original` at which `wanted`, which is squeezed too, first stands.
    pub fn find(&self, wanted: &str, original: &str) -> Option<Range<usize>> {
        let first = self.text.find(wanted)?;
        let last = first + wanted.len().checked_sub(1)?;
        Some(self.origin(first, original)?..self.origin(last, original)? + 1)
    }

    /// Where a byte of the squeezed text stands in the original.
    fn origin(&self, at: usize, original: &str) -> Option<usize> {
        let (squeezed_start, start) = self.steps.iter().rfind(|(start, _)| *start <= at)?;
        let kept = original
            .get(*start..)?
            .char_indices()
            .filter(|(_, c)| !c.is_whitespace());
        let mut bytes = kept.flat_map(|(offset, c)| offset..offset + c.len_utf8());
        Some(start + bytes.nth(at - squeezed_start)?)
    }
}
