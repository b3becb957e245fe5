//! From a file to documents.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Map, Value, json};

use super::files::File;
use crate::text_file;

pub const UNSUPPORTED: &str = "it is not text (.txt), Markdown (.md) or JSON Lines (.jsonl)";

pub enum Format {
    Text,
    Markdown,
    JsonLines,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "txt" | "text" => Some(Self::Text),
            "md" | "markdown" => Some(Self::Markdown),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            _ => None,
        }
    }
}

/// A document, or why there is none, with the file or line that it comes from.
pub struct Record {
    pub source: String,
    pub document: Result<Value>,
}

pub fn read(file: &File) -> Vec<Record> {
    let format =
        std::fs::metadata(&file.path).map_err(Into::into).and_then(|_| Format::of(&file.path).context(UNSUPPORTED));
    let read = format.and_then(|format| Ok((format, text_file::read(&file.path)?)));
    let document = match read {
        Ok((Format::JsonLines, text)) => return json_lines(&file.id, &text),
        Ok((Format::Markdown, text)) => Ok(markdown(&file.id, text)),
        Ok((Format::Text, text)) => Ok(json!({"id": file.id, "text": text})),
        Err(error) => Err(error),
    };
    vec![Record { source: file.id.clone(), document }]
}

/// The text stays as it is, so that spans point into the file. The first heading is the title.
pub fn markdown(id: &str, text: String) -> Value {
    let title: String = Parser::new_ext(&text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
        .skip_while(|event| !matches!(event, Event::Start(Tag::Heading { .. })))
        .take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))))
        .filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.into_string()),
            Event::SoftBreak => Some(" ".into()),
            _ => None,
        })
        .collect();
    json!({"id": id, "title": (!title.is_empty()).then_some(title), "text": text})
}

fn json_lines(file_id: &str, text: &str) -> Vec<Record> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(number, line)| Record { source: format!("{file_id}, line {number}"), document: json_line(line) })
        .collect()
}

/// `_id` is BEIR's name for `id`. Fields that a document does not have go into its metadata.
fn json_line(line: &str) -> Result<Value> {
    let mut rest: Map<String, Value> = serde_json::from_str(line)
        .map_err(|error| anyhow!("it is not one JSON object on one line (see column {})", error.column().max(1)))?;
    let id = match rest.shift_remove("id").or_else(|| rest.shift_remove("_id")) {
        Some(Value::String(id)) => id,
        Some(Value::Number(id)) if !id.is_f64() => id.to_string(),
        Some(_) => bail!("`id` must be a string or a whole number"),
        None => bail!("it has no `id`"),
    };
    let mut document = Map::from_iter([("id".to_owned(), id.into())]);
    document.extend(
        ["text", "title", "url", "tags", "metadata"].into_iter().filter_map(|field| rest.shift_remove_entry(field)),
    );
    if !rest.is_empty() {
        match document.entry("metadata").or_insert(Value::Null) {
            Value::Object(own) => {
                if let Some(field) = rest.keys().find(|field| own.contains_key(*field)) {
                    bail!("`{field}` stands both beside `metadata` and inside it");
                }
                own.extend(rest);
            }
            absent @ Value::Null => *absent = rest.into(),
            _ => bail!("`metadata` must be an object"),
        }
    }
    Ok(document.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_title_is_the_first_heading_outside_front_matter_and_code() {
        let text = "---\nlayout: page\n---\n```\n# comment\n```\nThe *real* `title`\n===\n## Second";
        assert_eq!(markdown("a.md", text.into())["title"], "The real title");
        assert_eq!(markdown("a.md", "no heading".into())["title"], Value::Null);
    }

    #[test]
    fn a_line_keeps_its_other_fields_as_metadata() {
        assert_eq!(
            json_line(r#"{"_id": 7, "text": "t", "year": 2020, "metadata": {"lang": "en"}}"#).unwrap(),
            json!({"id": "7", "text": "t", "metadata": {"lang": "en", "year": 2020}})
        );
    }
}
