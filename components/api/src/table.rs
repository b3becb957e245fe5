//! Rows of one shape as CSV that is safe to open in a spreadsheet.

use serde_json::Value;

/// Each row is an object with these fields.
pub fn csv(columns: &[&str], rows: &[Value]) -> Vec<u8> {
    // The byte order mark tells Excel that the file is UTF-8. Writing to memory cannot fail.
    let mut writer = csv::Writer::from_writer(Vec::from("\u{feff}"));
    _ = writer.write_record(columns);
    for row in rows {
        _ = writer.write_record(
            columns
                .iter()
                .map(|column| row.get(column).map(cell).unwrap_or_default()),
        );
    }
    writer.into_inner().unwrap_or_default()
}

/// An apostrophe keeps a spreadsheet from reading text as a formula. Where semicolons or tabs
/// separate columns, the text after one can start a cell too.
fn cell(value: &Value) -> String {
    let defuse = |part: &str| {
        if part
            .trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        {
            format!("'{part}")
        } else {
            part.to_owned()
        }
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text
            .split_inclusive([';', '\t', '\r', '\n'])
            .map(defuse)
            .collect(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_stays_text() {
        let rows = [
            json!({"user": "=1+1", "n": 2}),
            json!({"user": "a,b;@c", "n": null}),
        ];
        assert_eq!(
            String::from_utf8(csv(&["user", "n"], &rows)).unwrap(),
            "\u{feff}user,n\n'=1+1,2\n\"a,b;'@c\",\n"
        );
    }
}
