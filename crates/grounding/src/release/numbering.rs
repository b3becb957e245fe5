//! Numbers the items of a list anew, so that those that were dropped leave no gap.

use crate::statements::ordinal;

/// The numbered lists of an answer so far.
#[derive(Default)]
pub struct Numbering(Vec<List>);

/// Items whose numbers follow each other.
struct List {
    /// What stands before each number, such as an indent or "Step ".
    prefix: String,
    last_written: u32,
    next_shown: u32,
}

impl Numbering {
    /// Notes a line as it was written, and tells which list it is in, if any.
    pub fn read(&mut self, line: &str) -> Option<usize> {
        let digits = ordinal(line)?;
        let prefix = line.get(..digits.start)?;
        let number = line.get(digits)?.parse().ok()?;

        let latest = self
            .0
            .iter_mut()
            .enumerate()
            .rfind(|(_, it)| it.prefix == prefix);
        if let Some((at, list)) = latest.filter(|(_, it)| it.last_written + 1 == number) {
            list.last_written = number;
            return Some(at);
        }
        self.0.push(List {
            prefix: prefix.to_owned(),
            last_written: number,
            next_shown: number,
        });
        Some(self.0.len() - 1)
    }

    /// Gives a text that opens with a number the next one of a list, and tells whether it did.
    pub fn renumber(&mut self, list: usize, text: &mut String) -> bool {
        let (Some(list), Some(digits)) = (self.0.get_mut(list), ordinal(text)) else {
            return false;
        };
        text.replace_range(digits, &list.next_shown.to_string());
        list.next_shown += 1;
        true
    }
}
