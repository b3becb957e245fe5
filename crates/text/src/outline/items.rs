//! The items of lists, each with what introduces its list.

use std::ops::Range;

use super::{Kind, lines};
use crate::after_list_mark;

/// An item of a list, without the lists within it.
#[derive(Debug, PartialEq)]
pub struct Item {
    /// From the start of its first line to the end of its last.
    pub bytes: Range<usize>,
    /// The paragraph before its list, or the item that holds that list and ends with a colon. It
    /// may be on an earlier page.
    pub introduction: Option<Range<usize>>,
}

/// A paragraph or an item.
#[derive(Clone)]
struct Block {
    bytes: Range<usize>,
    indent: usize,
    is_item: bool,
}

/// A list that has not ended.
struct List {
    indent: usize,
    introduction: Option<Range<usize>>,
}

/// The items of a text, in order.
pub fn items(text: &str) -> impl Iterator<Item = Item> {
    let (mut open, mut previous) = (Vec::<List>::new(), None);
    blocks(text).filter_map(move |block| {
        let before = std::mem::replace(&mut previous, block.clone());
        let Some(block) = block else {
            open.clear();
            return None;
        };

        // A paragraph ends each list but those whose item it is indented under.
        let goes_on = |list: &List| list.indent < block.indent + usize::from(block.is_item);
        while open.pop_if(|list| !goes_on(list)).is_some() {}
        if !block.is_item {
            return None;
        }

        if open.last().is_none_or(|list| list.indent < block.indent) {
            let introduces = |it: &Block| {
                let written = text.get(it.bytes.clone()).unwrap_or_default();
                !it.is_item
                    || written
                        .trim_end()
                        .trim_end_matches('*')
                        .ends_with([':', '：'])
            };
            let own = before.filter(introduces).map(|it| it.bytes);
            let outer = open.last().and_then(|list| list.introduction.clone());
            open.push(List {
                indent: block.indent,
                introduction: own.or(outer),
            });
        }
        Some(Item {
            bytes: block.bytes,
            introduction: open.last()?.introduction.clone(),
        })
    })
}

/// `None` stands for a heading or a table, which no list goes on over. Code is passed over.
fn blocks(text: &str) -> impl Iterator<Item = Option<Block>> {
    let written = |bytes: &Range<usize>| text.get(bytes.clone()).unwrap_or_default();
    let is_item =
        move |bytes: &Range<usize>| after_list_mark(written(bytes).trim_start()).is_some();

    let mut lines = lines(text).peekable();
    std::iter::from_fn(move || {
        let first = lines.find(|line| !matches!(line.kind, Kind::Blank | Kind::Code))?;
        let opening = written(&first.bytes);
        if matches!(first.kind, Kind::Heading(_)) || opening.starts_with('|') {
            return Some(None);
        }

        let rest = std::iter::from_fn(|| {
            lines.next_if(|line| matches!(line.kind, Kind::Text) && !is_item(&line.bytes))
        });
        let end = rest.last().map_or(first.bytes.end, |line| line.bytes.end);
        Some(Some(Block {
            bytes: first.bytes.start..end,
            indent: opening.len() - opening.trim_start().len(),
            is_item: is_item(&first.bytes),
        }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first word of each item, and the last of its introduction.
    fn found(text: &str) -> Vec<(&str, Option<&str>)> {
        let word = |bytes: Range<usize>| text.get(bytes).unwrap().split_whitespace();
        let pair = |it: Item| {
            (
                word(it.bytes).nth(1).unwrap(),
                it.introduction.and_then(|it| word(it).last()),
            )
        };
        items(text).map(pair).collect()
    }

    #[test]
    fn an_item_has_the_nearest_introduction() {
        let text = "Not\ncovered:\n\n- wear\n\n  It is normal.\n- fruit\n  - pips\n- but never:\n  - fire\n\u{c}\
                    - loss\n\nCovered:\n1. rust\n\n# Claims\n- post";
        let outer = Some("covered:");
        assert_eq!(
            found(text),
            [
                ("wear", outer),
                ("fruit", outer),
                ("pips", outer),
                ("but", outer),
                ("fire", Some("never:")),
                ("loss", outer),
                ("rust", Some("Covered:")),
                ("post", None),
            ]
        );
    }

    #[test]
    fn the_indented_paragraphs_of_plain_text_are_no_items() {
        let text = "  There are two steps:\n(1) assert, and\n(2) offer.\n\n  For your\nprotection.\n\n  \
                    Convey it in these ways:\n\n    a) by post";
        let steps = Some("steps:");
        assert_eq!(
            found(text),
            [("assert,", steps), ("offer.", steps), ("by", Some("ways:"))]
        );
    }
}
