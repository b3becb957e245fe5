//! A table as a spreadsheet saves it: any separator, perhaps a title above, and a row of column
//! names.

use anyhow::{Context, Result, bail, ensure};

use crate::numbers;

/// How far down the row of names is looked for, past a sheet's title.
const LATEST_HEADER: usize = 10;

pub struct Sheet {
    pub names: Vec<String>,
    pub rows: Vec<Row>,
    pub decimal_sign: Option<char>,
}

pub struct Row {
    pub line: usize,
    /// Without the empty ones at its end.
    cells: Vec<String>,
}

impl Sheet {
    /// A column named `key` marks the row of names. `column_name` gives the name that a cell there
    /// stands for.
    pub fn read(text: &str, key: &str, column_name: fn(&str) -> String) -> Result<Self> {
        let (text, has_key) = (format!("{text}\n"), |row: &Row| {
            row.cells.iter().any(|cell| column_name(cell) == key)
        });
        let header_at = |rows: &[Row]| {
            let is_under_titles = |at: &usize| {
                rows.iter().take(*at).all(|above| {
                    rows.get(*at)
                        .is_some_and(|row| above.cells.len() < row.cells.len())
                })
            };
            rows.iter()
                .take(LATEST_HEADER)
                .position(has_key)
                .filter(is_under_titles)
                .unwrap_or(0)
        };
        // Spreadsheets write semicolons where the comma is a decimal sign, and tabs in Unicode
        // text.
        let width = |separator: &u8| {
            let first: Vec<_> = rows(&text, *separator)
                .map_while(Result::ok)
                .take(LATEST_HEADER)
                .collect();
            first
                .get(header_at(&first))
                .map(|header| (has_key(header), header.cells.len()))
        };
        let separator = [b'\t', b';', b',']
            .into_iter()
            .max_by_key(width)
            .unwrap_or(b',');
        let mut rows = rows(&text, separator).collect::<Result<Vec<_>>>()?;
        let mut rows = rows.split_off(header_at(&rows)).into_iter();
        let header = rows.next().context("it is empty")?;
        let names: Vec<_> = header.cells.iter().map(|name| column_name(name)).collect();
        let is_repeated = |(at, name): &(usize, &String)| {
            !name.is_empty() && names.iter().take(*at).any(|it| it == *name)
        };
        if let Some((_, twice)) = names.iter().enumerate().find(is_repeated) {
            bail!("line {}: two columns are named `{twice}`", header.line);
        }
        ensure!(rows.len() > 0, "it has column names, and no row");
        let decimal_sign = match separator {
            b',' => Some('.'),
            _ => numbers::decimal_sign(
                rows.as_slice()
                    .iter()
                    .flat_map(|row| &row.cells)
                    .map(String::as_str),
            ),
        };
        Ok(Self {
            names,
            rows: rows.collect(),
            decimal_sign,
        })
    }

    pub fn has(&self, column: &str) -> bool {
        self.names.iter().any(|name| name == column)
    }

    /// The cells of a row that hold something, each with the name of its column.
    pub fn filled<'a>(&'a self, Row { cells, .. }: &'a Row) -> Result<Vec<(&'a str, &'a str)>> {
        ensure!(
            cells.len() <= self.names.len(),
            "it has {} cells, and there are {} column names: quote a cell that holds the separator",
            cells.len(),
            self.names.len()
        );
        let named = self
            .names
            .iter()
            .zip(cells)
            .map(|(name, cell)| (name.as_str(), cell.as_str()));
        Ok(named
            .filter(|(name, cell)| !name.is_empty() && !cell.is_empty())
            .collect())
    }
}

/// Leaves out empty rows.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut start, mut line) = (0, 1);
    let next = move || {
        let mut record = csv::StringRecord::new();
        reader
            .read_record(&mut record)
            .unwrap_or(false)
            .then_some(())?;
        let raw = text.get(start..reader.position().byte() as usize)?;
        let first_line = line + raw.bytes().take_while(|byte| *byte == b'\n').count();
        (start, line) = (start + raw.len(), line + raw.matches('\n').count());
        // The library ends a quoted cell at any later quote, or at the end of the file, and so
        // would merge rows.
        if record.iter().any(|cell| {
            cell.contains('\n') && !raw.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
        }) {
            return Some(Err(anyhow::anyhow!(
                "line {first_line}: a quote is opened and never closed"
            )));
        }
        let mut cells: Vec<_> = record.iter().map(|cell| cell.trim().to_owned()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Some(Ok(Row {
            line: first_line,
            cells,
        }))
    };
    std::iter::from_fn(next).filter(|row| !row.as_ref().is_ok_and(|row| row.cells.is_empty()))
}
