//! From a file to documents. Each format has one module.

mod blocks;
mod csv;
mod docx;
mod html;
pub mod json_lines;
pub mod markdown;
mod pdf;
mod record;

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

pub use self::record::Record;
use crate::text_file::decode;

pub const UNSUPPORTED: &str =
    "it is not text (.txt), Markdown, HTML, PDF, DOCX, CSV or JSON Lines (.jsonl)";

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
    Ok(vec![Record {
        source: id.to_owned(),
        document: Ok(document),
    }])
}

pub fn read(id: &str, path: &Path) -> Vec<Record> {
    let read = || {
        std::fs::metadata(path)?;
        reader(path).context(UNSUPPORTED)?(id, &std::fs::read(path)?)
    };
    read().unwrap_or_else(|error| {
        vec![Record {
            source: id.to_owned(),
            document: Err(error),
        }]
    })
}
