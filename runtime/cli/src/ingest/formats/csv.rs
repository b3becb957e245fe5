//! Tables: one document a row, under a row of column names.

use anyhow::Result;
use serde_json::{Map, Value};

use super::json_lines;
use super::record::Record;
use crate::numbers;
use crate::sheet::{Row, Sheet};

pub fn read(file_id: &str, text: &str) -> Result<Vec<Record>> {
    let sheet = Sheet::read(text, "text", column_name)?;
    let record = |(number, row): (usize, &Row)| Record {
        source: format!("{file_id}, line {}", row.line),
        document: document(format!("{file_id}#{number}"), &sheet, row),
    };
    Ok((1..).zip(&sheet.rows).map(record).collect())
}

/// A document's own fields are found in any case. Other names stay as they are.
fn column_name(cell: &str) -> String {
    let lower = cell.trim().to_lowercase();
    if json_lines::FIELDS.contains(&lower.as_str()) || lower == "id" || lower == "type" {
        lower
    } else {
        cell.trim().to_owned()
    }
}

/// Without a column `text`, the text is the whole row, with the name of each column.
fn document(usual_id: String, sheet: &Sheet, row: &Row) -> Result<Value> {
    let (filled, has) = (sheet.filled(row)?, |column| sheet.has(column));
    let mut fields = Map::new();
    if !has("id") && !has("_id") {
        fields.insert("id".into(), usual_id.into());
    }
    if !has("text") {
        fields.insert(
            "text".into(),
            filled
                .iter()
                .map(|(name, cell)| format!("{name}: {cell}"))
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        );
    }
    for (name, cell) in filled {
        fields.insert(
            name.to_owned(),
            value(name, cell.to_owned(), sheet.decimal_sign)?,
        );
    }
    json_lines::document(fields)
}

fn value(name: &str, cell: String, decimal_sign: Option<char>) -> Result<Value> {
    Ok(match name {
        "id" | "_id" | "text" | "title" | "url" | "user" => cell.into(),
        "tags" | "scopes" => cell
            .split([',', ';'])
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .collect(),
        _ => match cell.to_ascii_lowercase().parse::<bool>() {
            Ok(flag) => flag.into(),
            Err(_) => numbers::read(&cell, decimal_sign)?.unwrap_or(cell.into()),
        },
    })
}
