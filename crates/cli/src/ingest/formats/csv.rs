//! Tables: one document a row, under a row of column names.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::{Record, json_lines, numbers};

/// How far down a row with a `text` column is looked for, past a sheet's title.
const LATEST_HEADER: usize = 10;

struct Row {
    line: usize,
    /// Without the empty ones at its end.
    cells: Vec<String>,
}

pub fn read(file_id: &str, text: &str) -> Result<Vec<Record>> {
    let text = format!("{text}\n");
    // Spreadsheets write semicolons where the comma is a decimal sign, and tabs in Unicode text.
    let width = |separator: &u8| {
        let first: Vec<_> = rows(&text, *separator).map_while(Result::ok).take(LATEST_HEADER).collect();
        first.get(header_at(&first)).map(|header| (has_text(header), header.cells.len()))
    };
    let separator = [b'\t', b';', b','].into_iter().max_by_key(width).unwrap_or(b',');
    let mut rows = rows(&text, separator).collect::<Result<Vec<_>>>()?;
    let mut rows = rows.split_off(header_at(&rows)).into_iter();
    let header = rows.next().context("it is empty")?;
    let names: Vec<_> = header.cells.iter().map(|name| column_name(name)).collect();
    if let Some((_, twice)) = names
        .iter()
        .enumerate()
        .find(|(at, name)| !name.is_empty() && names.iter().take(*at).any(|other| other == *name))
    {
        bail!("line {}: two columns are named `{twice}`", header.line);
    }
    ensure!(rows.len() > 0, "it has column names, and no row");
    let decimal_sign = match separator {
        b',' => Some('.'),
        _ => numbers::decimal_sign(rows.as_slice().iter().flat_map(|row| &row.cells)),
    };
    let record = |(number, row): (usize, Row)| Record {
        source: format!("{file_id}, line {}", row.line),
        document: document(format!("{file_id}#{number}"), &names, row.cells, decimal_sign),
    };
    Ok((1..).zip(rows).map(record).collect())
}

fn has_text(row: &Row) -> bool {
    row.cells.iter().any(|cell| column_name(cell) == "text")
}

fn header_at(rows: &[Row]) -> usize {
    let is_under_titles = |at: &usize| {
        rows.iter().take(*at).all(|above| rows.get(*at).is_some_and(|row| above.cells.len() < row.cells.len()))
    };
    rows.iter().take(LATEST_HEADER).position(has_text).filter(is_under_titles).unwrap_or(0)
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

/// Leaves out empty rows.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row>> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut start, mut line) = (0, 1);
    let next = move || {
        let mut record = csv::StringRecord::new();
        reader.read_record(&mut record).unwrap_or(false).then_some(())?;
        let raw = text.get(start..reader.position().byte() as usize)?;
        let first_line = line + raw.bytes().take_while(|byte| *byte == b'\n').count();
        (start, line) = (start + raw.len(), line + raw.matches('\n').count());
        // The library ends a quoted cell at any later quote, or at the end of the file, and so would merge rows.
        if record.iter().any(|cell| cell.contains('\n') && !raw.contains(&format!("\"{}\"", cell.replace('"', "\"\""))))
        {
            return Some(Err(anyhow::anyhow!("line {first_line}: a quote is opened and never closed")));
        }
        let mut cells: Vec<_> = record.iter().map(|cell| cell.trim().to_owned()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Some(Ok(Row { line: first_line, cells }))
    };
    std::iter::from_fn(next).filter(|row| !row.as_ref().is_ok_and(|row| row.cells.is_empty()))
}

/// Without a column `text`, the text is the whole row, with the name of each column.
fn document(usual_id: String, names: &[String], cells: Vec<String>, decimal_sign: Option<char>) -> Result<Value> {
    ensure!(
        cells.len() <= names.len(),
        "it has {} cells, and there are {} column names: quote a cell that holds the separator",
        cells.len(),
        names.len()
    );
    let filled: Vec<_> = names.iter().zip(cells).filter(|(name, cell)| !name.is_empty() && !cell.is_empty()).collect();
    let has = |column: &str| names.iter().any(|name| name == column);
    let mut fields = Map::new();
    if !has("id") && !has("_id") {
        fields.insert("id".into(), usual_id.into());
    }
    if !has("text") {
        fields.insert(
            "text".into(),
            filled.iter().map(|(name, cell)| format!("{name}: {cell}")).collect::<Vec<_>>().join("\n").into(),
        );
    }
    for (name, cell) in filled {
        fields.insert(name.clone(), value(name, cell, decimal_sign)?);
    }
    json_lines::document(fields)
}

fn value(name: &str, cell: String, decimal_sign: Option<char>) -> Result<Value> {
    Ok(match name {
        "id" | "_id" | "text" | "title" | "url" | "user" => cell.into(),
        "tags" | "scopes" => cell.split([',', ';']).map(str::trim).filter(|item| !item.is_empty()).collect(),
        _ => match cell.to_ascii_lowercase().parse::<bool>() {
            Ok(flag) => flag.into(),
            Err(_) => numbers::read(&cell, decimal_sign)?.unwrap_or(cell.into()),
        },
    })
}
