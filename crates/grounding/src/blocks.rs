//! A passage as Markdown's blocks. It is a chunk, so it may begin or end within one.

use std::ops::Range;

use whorl_text::after_list_mark;

use crate::statements::{is_fence, is_table_rule};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Heading,
    Paragraph,
    Item,
    /// The row that names a table's columns.
    Head,
    Row,
    Code,
}

#[derive(Debug)]
pub struct Block {
    pub kind: Kind,
    pub bytes: Range<usize>,
}

pub fn split(text: &str) -> Vec<Block> {
    let mut blocks = Vec::<Block>::new();
    let (mut end, mut is_in_code, mut follows_text) = (0, false, false);
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let (bytes, trimmed) = (end..end + line.len(), line.trim());
        end = bytes.end;
        let ends_paragraph = lines.peek().is_none_or(|next| next.trim().is_empty());

        let kind = match blocks.last_mut() {
            Some(code) if is_in_code => {
                (code.bytes.end, is_in_code) = (end, !is_fence(line));
                None
            }
            // It closes a block that began before the passage.
            _ if trimmed == "```" && ends_paragraph => {
                blocks.clear();
                None
            }
            _ if is_fence(line) => {
                is_in_code = true;
                Some(Kind::Code)
            }
            Some(row)
                if row.kind == Kind::Row && is_table_rule(trimmed) && trimmed.contains('|') =>
            {
                row.kind = Kind::Head;
                None
            }
            _ if !trimmed.contains(char::is_alphanumeric) => None,
            _ if trimmed.starts_with('#') => Some(Kind::Heading),
            _ if trimmed.starts_with('|') => Some(Kind::Row),
            _ if after_list_mark(trimmed).is_some() => Some(Kind::Item),
            Some(open) if follows_text && matches!(open.kind, Kind::Paragraph | Kind::Item) => {
                open.bytes.end = end;
                None
            }
            _ => Some(Kind::Paragraph),
        };
        follows_text = !trimmed.is_empty();
        blocks.extend(kind.map(|kind| Block { kind, bytes }));
    }
    blocks
}

/// The same for a chunk that begins within a list, perhaps after the mark of its first item.
pub fn split_within_list(text: &str) -> Vec<Block> {
    let mut blocks = split(text);
    if let Some(first) = blocks.first_mut().filter(|it| it.kind == Kind::Paragraph) {
        first.kind = Kind::Item;
    }
    blocks
}

/// The cells of a table's row.
pub fn cells(row: &str) -> Vec<&str> {
    let inner = row.strip_prefix('|').unwrap_or(row);
    inner
        .strip_suffix('|')
        .unwrap_or(inner)
        .split('|')
        .map(str::trim)
        .collect()
}
