//! HTML, as a browser parses it: the text that a reader sees.

use scraper::{ElementRef, Html};
use serde_json::{Value, json};

use super::blocks::Blocks;

const UNSEEN: &[&str] = &[
    "head", "script", "style", "template", "noscript", "svg", "iframe",
];

/// These do not part one word from the next. Every other element does.
#[rustfmt::skip]
const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd",
    "mark", "nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var",
    "wbr",
];

/// These part words, and keep them in one block.
const SPACED: &[&str] = &["br", "td", "th", "img"];

pub fn read(id: &str, html: &str) -> Value {
    let page = Html::parse_document(html);
    let first = |name| {
        page.root_element()
            .descendent_elements()
            .find(|element| element.value().name() == name)
            .map(text)
    };
    let title = ["title", "h1"]
        .into_iter()
        .filter_map(first)
        .find(|title| !title.is_empty());
    json!({"id": id, "title": title, "text": text(page.root_element())})
}

/// With a stack of its own, since elements can nest deeper than calls can.
fn text(root: ElementRef) -> String {
    let (mut blocks, mut pending) = (Blocks::default(), vec![(*root, false)]);
    while let Some((node, is_leaving)) = pending.pop() {
        blocks.add(node.value().as_text().map_or("", |text| text));
        let Some(element) = node.value().as_element() else {
            continue;
        };
        match element.name() {
            name if UNSEEN.contains(&name) || element.attr("hidden").is_some() => continue,
            name if INLINE.contains(&name) => {}
            name if SPACED.contains(&name) => blocks.add(" "),
            _ => blocks.end(),
        }
        if !is_leaving {
            pending.push((node, true));
            pending.extend(node.children().rev().map(|child| (child, false)));
        }
    }
    blocks.text()
}
