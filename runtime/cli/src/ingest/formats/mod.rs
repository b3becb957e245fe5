//! From a file to documents. Each format has one module.

mod csv;
mod docx;
mod html;
pub mod json_lines;
pub mod markdown;
mod pdf;

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::files::File;
use crate::text_file::decode;

pub const UNSUPPORTED: &str = "it is not text (.txt), Markdown, HTML, PDF, DOCX, CSV or JSON Lines (.jsonl)";

/// A document, or why there is none, with the file or line that it comes from.
pub struct Record {
    pub source: String,
    pub document: Result<Value>,
}

/// Gets the file's id and its bytes.
type Reader = fn(&str, &[u8]) -> Result<Vec<Record>>;

pub fn reader(path: &Path) -> Option<Reader> {
    Some(match path.extension()?.to_ascii_lowercase().to_str()? {
        "txt" | "text" => |id, bytes| whole(id, json!({"id": id, "text": decode(bytes)?})),
        "md" | "markdown" => |id, bytes| whole(id, markdown::read(id, decode(bytes)?)),
        "html" | "htm" | "xhtml" => |id, bytes| whole(id, html::read(id, &decode(bytes)?)),
        "pdf" => |id, bytes| whole(id, pdf::read(id, bytes)?),
        "docx" => |id, bytes| whole(id, docx::read(id, bytes)?),
        "csv" | "tsv" => |id, bytes| csv::read(id, &decode(bytes)?),
        "jsonl" | "ndjson" => |id, bytes| Ok(json_lines::read(id, &decode(bytes)?)),
        _ => return None,
    })
}

fn whole(id: &str, document: Value) -> Result<Vec<Record>> {
    Ok(vec![Record { source: id.to_owned(), document: Ok(document) }])
}

pub fn read(file: &File) -> Vec<Record> {
    let read = || {
        std::fs::metadata(&file.path)?;
        reader(&file.path).context(UNSUPPORTED)?(&file.id, &std::fs::read(&file.path)?)
    };
    read().unwrap_or_else(|error| vec![Record { source: file.id.clone(), document: Err(error) }])
}

/// Text in which a blank line stands between blocks and one space between words.
#[derive(Default)]
struct Blocks {
    done: Vec<String>,
    open: String,
}

impl Blocks {
    fn add(&mut self, text: &str) {
        self.open.push_str(text);
    }

    fn end(&mut self) {
        let block = std::mem::take(&mut self.open).split_whitespace().collect::<Vec<_>>().join(" ");
        self.done.extend(Some(block).filter(|block| !block.is_empty()));
    }

    fn text(mut self) -> String {
        self.end();
        self.done.join("\n\n")
    }
}
