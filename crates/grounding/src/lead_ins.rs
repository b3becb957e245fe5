//! What stands above a sentence and says what it is about. "Water damage" means one thing under
//! "We cover:", and another under "We do not cover:".

use std::ops::Range;

use whorl_text::{after_list_mark, last_sentence};

use crate::blocks::{self, Block, Kind};
use crate::markers;
use crate::statements::{is_finished, leads_in};

/// In bytes: how far above a sentence they are looked for. A stored chunk is shorter.
const REACH: usize = 8 << 10;

/// Of a list that is nested more deeply, the outer ones are left out.
const MOST: usize = 4;

/// The lead-ins of a sentence.
#[derive(Default)]
pub struct Above {
    /// Whether the sentence opens a list item.
    pub is_item: bool,
    /// The nearest first: the last sentence of each item that holds it, that of the paragraph
    /// before its list, and its heading. A sentence in no list has only the last.
    pub lead_ins: Vec<Range<usize>>,
    /// Whether its list has begun before the text.
    pub is_list_cut: bool,
    /// Of a table's row.
    pub head: Option<Range<usize>>,
}

/// `sentence` is in bytes of `text`, as the results are.
pub fn above(text: &str, sentence: &Range<usize>, begins_in_list: bool) -> Above {
    let start = text.floor_char_boundary(sentence.start.saturating_sub(REACH));
    let window = text.get(start..sentence.end).unwrap_or_default();
    let written = |block: &Block| window.get(block.bytes.clone()).unwrap_or_default();
    let in_text = |bytes: &Range<usize>| start + bytes.start..start + bytes.end;

    let mut blocks = if begins_in_list && start == 0 {
        blocks::split_within_list(window)
    } else {
        blocks::split(window)
    };
    find_unmarked_items(&mut blocks, window);
    let Some(own) = blocks.pop().filter(|it| it.kind != Kind::Heading) else {
        return Above::default();
    };
    let before_its_rows = blocks.iter().rfind(|it| it.kind != Kind::Row);
    let head = before_its_rows.filter(|it| own.kind == Kind::Row && it.kind == Kind::Head);

    // It is `None` once the top of the list has been passed.
    let mut depth = (own.kind == Kind::Item).then(|| depth_of(written(&own)));
    let mut lead_ins = Vec::new();
    for block in blocks.iter().rev() {
        let text = written(block);
        match block.kind {
            Kind::Heading => depth = None,
            Kind::Item if Some(depth_of(text)) < depth => depth = Some(depth_of(text)),
            // One that is indented further is part of an earlier item.
            Kind::Paragraph if depth.is_some_and(|(indent, _)| depth_of(text).0 <= indent) => {
                depth = None
            }
            _ => continue,
        }

        let Range { start, .. } = in_text(&block.bytes);
        lead_ins.extend(last_sentence(text).map(|it| start + it.start..start + it.end));
        if block.kind == Kind::Heading || lead_ins.len() == MOST {
            break;
        }
    }

    let before = text
        .get(start + own.bytes.start..sentence.start)
        .unwrap_or_default();
    let before = after_list_mark(before.trim_start()).unwrap_or(before);
    Above {
        is_item: own.kind == Kind::Item && markers::remove(before).trim().is_empty(),
        lead_ins,
        is_list_cut: depth.is_some(),
        head: head.map(|it| in_text(&it.bytes)),
    }
}

/// A list that has lost its bullets is a run of phrases after a colon.
fn find_unmarked_items(blocks: &mut [Block], text: &str) {
    let mut is_in_list = false;
    for block in blocks {
        let written = text.get(block.bytes.clone()).unwrap_or_default().trim();
        if block.kind != Kind::Paragraph || is_finished(written) {
            is_in_list = false;
        } else if leads_in(written) {
            is_in_list = true;
        } else if is_in_list {
            block.kind = Kind::Item;
        }
    }
}

/// Bullets and letters under a numbered item are within it, even where they are not indented.
fn depth_of(item: &str) -> (usize, bool) {
    let marked = item.trim_start();
    let is_numbered = marked.starts_with(|c: char| c.is_ascii_digit());
    (item.len() - marked.len(), !is_numbered)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = "# Warranty

Read this first. The warranty does not
cover:

- Wear

  That is normal.
- Accidents. These are:
  - drops
  - spills
- Loss

Claims:
1. By post:
* a form
";

    fn found(sentence: &str) -> Vec<&'static str> {
        let start = PAGE.find(sentence).unwrap();
        let ranges = above(PAGE, &(start..start + sentence.len()), false).lead_ins;
        ranges.into_iter().flat_map(|it| PAGE.get(it)).collect()
    }

    #[test]
    fn an_item_is_under_the_items_that_hold_it_its_paragraph_and_its_heading() {
        let outer = ["The warranty does not\ncover:", "# Warranty"];
        assert_eq!(found("Wear"), outer);
        assert_eq!(found("Loss"), outer);
        assert_eq!(found("spills"), ["These are:", outer[0], outer[1]]);
        assert_eq!(found("a form"), ["By post:", "Claims:", "# Warranty"]);
        assert_eq!(found("Read this first."), ["# Warranty"]);
    }
}
