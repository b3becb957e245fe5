//! Word documents: the body and its notes, with tracked changes accepted.

use std::io::{Cursor, Read};

use anyhow::{Context, Result};
use roxmltree::Node;
use serde_json::{Value, json};
use zip::ZipArchive;

use super::blocks::Blocks;
use crate::text_file::decode;

/// Of one part, unpacked.
const LARGEST_PART: u64 = 256 << 20;

/// Text that was deleted or moved, a second copy of a text box, and the tab stops of a paragraph.
const UNSEEN: [&str; 4] = ["del", "moveFrom", "Fallback", "pPr"];

pub fn read(id: &str, bytes: &[u8]) -> Result<Value> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))
        .ok()
        .context("it is not a DOCX file, or it has a password")?;
    let mut part = |name: &str| -> Result<Option<String>> {
        let Ok(file) = archive.by_name(name) else {
            return Ok(None);
        };
        let mut xml = Vec::new();
        file.take(LARGEST_PART)
            .read_to_end(&mut xml)
            .with_context(|| format!("its part {name} is damaged"))?;
        decode(&xml).map(Some)
    };
    // Word on the web gives the body the second name.
    let body = part("word/document.xml")?
        .or(part("word/document2.xml")?)
        .context("it holds no Word document")?;
    let mut blocks = Blocks::default();
    for xml in [
        Some(body),
        part("word/footnotes.xml")?,
        part("word/endnotes.xml")?,
    ]
    .into_iter()
    .flatten()
    {
        let tree = roxmltree::Document::parse(&xml).context("its XML is damaged")?;
        let is_seen = |node: &Node| {
            !node
                .ancestors()
                .any(|it| UNSEEN.contains(&it.tag_name().name()))
        };
        for node in tree.descendants().filter(is_seen) {
            match node.tag_name().name() {
                "t" => blocks.add(node.text().unwrap_or_default()),
                "noBreakHyphen" => blocks.add("-"),
                "tab" | "br" | "cr" => blocks.add(" "),
                "p" if node
                    .parent()
                    .is_some_and(|parent| parent.tag_name().name() == "tc") =>
                {
                    blocks.add(" ")
                }
                "p" | "tr" => blocks.end(),
                _ => {}
            }
        }
    }
    let properties = part("docProps/core.xml")?.unwrap_or_default();
    let title = roxmltree::Document::parse(&properties)
        .ok()
        .and_then(|tree| {
            tree.descendants()
                .find(|node| node.tag_name().name() == "title")?
                .text()
                .map(str::to_owned)
        });
    Ok(json!({"id": id, "title": title, "text": blocks.text()}))
}
