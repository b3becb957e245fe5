//! Cases from CSV, from JSON Lines, and from BEIR's queries and judgements.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value, json};
use whorl_definitions::variables::as_text;
use whorl_evals::retrieval::Relevance;
use whorl_evals::suite::Case;
use whorl_files::numbers;
use whorl_files::sheet::{Row, Sheet};
use whorl_files::text::json_line;

use crate::text_file;

/// Each case, with its file and line.
type Placed = Vec<(String, Case)>;

pub fn read(path: &Path) -> Result<Placed> {
    let text = text(path)?;
    match path
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase()
        .to_str()
    {
        Some("csv" | "tsv") => {
            let sheet = Sheet::read(&text, "id", column_name)
                .with_context(|| path.display().to_string())?;
            gather(
                path,
                sheet
                    .rows
                    .iter()
                    .map(|row| (row.line, from_row(&sheet, row).and_then(case))),
            )
        }
        Some("jsonl" | "ndjson") => gather(
            path,
            json_lines(&text).map(|(line, fields)| (line, fields.and_then(case))),
        ),
        _ => bail!(
            "{}: cases come from a .csv, .tsv or .jsonl file",
            path.display()
        ),
    }
}

fn text(path: &Path) -> Result<String> {
    text_file::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Fails with every line that is wrong.
fn gather<T>(
    path: &Path,
    lines: impl Iterator<Item = (usize, Result<T>)>,
) -> Result<Vec<(String, T)>> {
    let (mut items, mut problems) = (Vec::new(), Vec::new());
    for (line, item) in lines {
        let place = format!("{}, line {line}", path.display());
        match item {
            Ok(item) => items.push((place, item)),
            Err(error) => problems.push(format!("{place}: {error:#}")),
        }
    }
    problems.truncate(30);
    ensure!(problems.is_empty(), problems.join("\n       "));
    Ok(items)
}

fn json_lines(text: &str) -> impl Iterator<Item = (usize, Result<Map<String, Value>>)> {
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty());
    lines.map(|(number, line)| (number, json_line(line)))
}

fn case(mut fields: Map<String, Value>) -> Result<Case> {
    fields
        .get_mut("id")
        .into_iter()
        .filter(|id| id.is_u64())
        .for_each(|id| *id = as_text(id).into());
    whorl_definitions::from_value(fields.into()).map_err(|invalid| anyhow!(invalid.0))
}

/// A variable's own name keeps its case.
fn column_name(cell: &str) -> String {
    let (field, rest) = cell
        .trim()
        .split_at(cell.trim().find('.').unwrap_or(cell.trim().len()));
    field.to_lowercase().replace(' ', "_") + rest
}

fn from_row(sheet: &Sheet, row: &Row) -> Result<Map<String, Value>> {
    let (mut fields, mut expect, mut variables) = (Map::new(), Map::new(), Map::new());
    for (name, cell) in sheet.filled(row)? {
        let items = || {
            cell.split(['\n', '|'])
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .map(String::from)
        };
        let list = || {
            json!(serde_json::from_str::<Vec<String>>(cell).unwrap_or_else(|_| items().collect()))
        };
        let parsed =
            || serde_json::from_str::<Value>(cell).with_context(|| format!("`{name}` is not JSON"));
        // Other columns hold prose, which says nothing of how this number is written.
        let sign = numbers::decimal_sign([cell].into_iter()).or(sheet.decimal_sign);
        let number =
            || numbers::read(cell, sign)?.with_context(|| format!("`{name}` is not a number"));
        if let Some(variable) = name.strip_prefix("variables.") {
            variables.insert(variable.to_owned(), cell.into());
            continue;
        }
        match name {
            "id" | "input" => _ = fields.insert(name.into(), cell.into()),
            // Any other unknown column is refused, since it may be a misspelt scorer.
            "description" | "note" | "notes" | "comment" | "comments" | "remarks" => {}
            "relevant" => _ = fields.insert(name.into(), list()),
            "history" => _ = fields.insert(name.into(), parsed()?),
            "variables" => variables.extend(
                parsed()?
                    .as_object()
                    .cloned()
                    .context("`variables` is no JSON object")?,
            ),
            "contains_all" | "not_contains" | "tool_called" | "status" | "sources"
            | "not_sources" => _ = expect.insert(name.into(), list()),
            "json_schema" => _ = expect.insert(name.into(), parsed()?),
            _ if name.starts_with("min_") || name.starts_with("max_") => {
                _ = expect.insert(name.into(), number()?)
            }
            _ => _ = expect.insert(name.into(), cell.into()),
        }
    }
    fields.extend([
        ("expect".into(), expect.into()),
        ("variables".into(), variables.into()),
    ]);
    Ok(fields)
}

/// The queries that have a relevant document.
pub fn beir(queries: &Path, qrels: &Path) -> Result<Placed> {
    let sheet = Sheet::read(&text(qrels)?, "query-id", column_name)
        .with_context(|| qrels.display().to_string())?;
    let judgement = |row| {
        let cells = BTreeMap::from_iter(sheet.filled(row)?);
        let cell = |name| {
            cells
                .get(name)
                .copied()
                .with_context(|| format!("it has no `{name}`"))
        };
        Ok((
            cell("query-id")?,
            cell("corpus-id")?,
            cell("score")?
                .parse()
                .context("`score` is no whole number")?,
        ))
    };
    let mut labels = BTreeMap::<&str, BTreeMap<String, i32>>::new();
    for (_, (query, document, grade)) in gather(
        qrels,
        sheet.rows.iter().map(|row| (row.line, judgement(row))),
    )? {
        labels
            .entry(query)
            .or_default()
            .insert(document.to_owned(), grade);
    }
    labels.retain(|_, labels| labels.values().any(|grade| *grade > 0));
    let query = |fields: Map<String, Value>| {
        let field = |name| {
            fields
                .get(name)
                .map(as_text)
                .with_context(|| format!("it has no `{name}`"))
        };
        let id = field("_id")?;
        Ok(Case {
            input: Some(field("text")?),
            relevant: labels.get(id.as_str()).cloned().map(Relevance::from),
            id,
            ..Case::default()
        })
    };
    let mut cases = gather(
        queries,
        json_lines(&text(queries)?).map(|(line, fields)| (line, fields.and_then(query))),
    )?;
    cases.retain(|(_, case)| case.relevant.is_some());
    cases
        .iter()
        .for_each(|(_, case)| _ = labels.remove(case.id.as_str()));
    labels.keys().next().map_or(Ok(cases), |id| {
        Err(anyhow!("{} lacks the query `{id}`", queries.display()))
    })
}
