//! Reads `.env` with Spin's own parser, and refuses a value that the parser would change.
//!
//! It expands `$NAME`, removes quotes and backslashes, and cuts at `#`. Any of these can shorten a
//! secret unseen.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

/// What the name of each Spin variable starts with.
pub const PREFIX: &str = "SPIN_VARIABLE_";

/// The entries that are Spin variables. No error quotes a value.
pub fn variables(text: &str) -> Result<HashMap<String, String>> {
    let mut variables = HashMap::new();
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        ensure!(
            !line.trim_end().contains('\r'),
            "line {number}: it holds a lone CR: end lines with LF or CRLF"
        );
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        let Some(Entry {
            written,
            name,
            value,
        }) = entry(line, lines.by_ref().map(|(_, more)| more))
        else {
            bail!(
                "line {number}: expected NAME=value, \
                 with single quotes around a value that holds spaces or JSON"
            );
        };

        // Another program's entry is its own affair, unless a stray quote has swallowed a variable.
        if !name.starts_with(PREFIX) {
            let has_swallowed = written.lines().skip(1).any(|line| line.contains(PREFIX));
            ensure!(
                !has_swallowed,
                "line {number}: a quote is opened, and takes in the lines after it"
            );
            continue;
        }

        ensure!(
            written
                .split_once('=')
                .is_some_and(|(_, written)| is_literal(written, &value)),
            "line {number}: {name} would not be read as it is written, \
             because of a `$`, `#`, `\\` or quote in it: \
             put the whole value in single quotes, or set it in the environment"
        );
        let earlier = variables.insert(name.clone(), value.clone());
        ensure!(
            earlier.is_none_or(|earlier| earlier == value),
            "line {number}: {name} is set twice: keep one"
        );
    }
    Ok(variables)
}

struct Entry {
    /// Its lines, as they are in the file.
    written: String,
    name: String,
    value: String,
}

/// The entry that starts at `first`. A value in quotes may go on into the lines after it.
fn entry<'a>(first: &'a str, rest: impl Iterator<Item = &'a str>) -> Option<Entry> {
    let mut written = String::new();
    for line in std::iter::once(first).chain(rest) {
        written.extend([line, "\n"]);
        if let Some(Ok((name, value))) = dotenvy::from_read_iter(written.as_bytes()).next() {
            return Some(Entry {
                written,
                name,
                value,
            });
        }
    }
    None
}

/// Whether `written` is `value`, bare or in one pair of quotes, with at most a comment after it.
fn is_literal(written: &str, value: &str) -> bool {
    let is_quoted = ['\'', '"'].into_iter().any(|quote| {
        let rest = written
            .trim_start()
            .strip_prefix(&format!("{quote}{value}{quote}"));
        rest.is_some_and(|rest| rest.trim().is_empty() || comment(rest).is_some())
    });
    // Without quotes, `#more` could be the rest of the value.
    let rest = if value.is_empty() {
        Some(written)
    } else {
        written.trim_start().strip_prefix(value)
    };
    let is_bare = rest.is_some_and(|rest| {
        rest.trim().is_empty()
            || comment(rest).is_some_and(|text| text.starts_with(char::is_whitespace))
    });
    is_quoted || is_bare
}

/// The text of a comment that follows a value.
fn comment(rest: &str) -> Option<&str> {
    rest.strip_prefix([' ', '\t'])?
        .trim_start()
        .strip_prefix('#')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(written: &str) -> Result<String> {
        Ok(variables(&format!("# keys\nSPIN_VARIABLE_A={written}"))?
            .remove("SPIN_VARIABLE_A")
            .unwrap())
    }

    #[test]
    fn a_value_is_what_is_written_bare_or_between_quotes() {
        for (written, value) in [
            ("plain", "plain"),
            (" spaced ", "spaced"),
            ("a#b&c=d", "a#b&c=d"),
            ("plain # a comment", "plain"),
            (" # unset", ""),
            ("", ""),
            (r#"'Xk3$Qm9v \n #"x"' #comment"#, r#"Xk3$Qm9v \n #"x""#),
            (r#""it's two""#, "it's two"),
            ("'[a]\r\n# b\r\nc = \"d\"'\r\n", "[a]\n# b\nc = \"d\""),
        ] {
            assert_eq!(read(written).unwrap(), value, "{written}");
        }
    }

    #[test]
    fn a_value_that_would_change_is_refused_by_its_line_and_not_quoted() {
        for written in [
            "Xk3$Qm9v",
            "Xk3$",
            "Xk3${PATH}",
            r#""Xk3$Qm9v""#,
            r"Xk3\\Qm9v",
            r#""Xk3\nQm9v""#,
            "Xk3'Qm'9v",
            "'Xk3''Qm9v'",
            r#"{"Xk3":"Qm9v"}"#,
            "#Xk3",
            "Xk3 #Qm9v",
            "Xk3 Qm9v",
            "'Xk3",
            "Xk3\rSPIN_VARIABLE_B=b",
        ] {
            let error = read(written).unwrap_err().to_string();
            assert!(
                error.starts_with("line 2: ") && !error.contains("Xk3"),
                "{written}: {error}"
            );
        }
    }

    #[test]
    fn a_variable_has_one_value() {
        assert_eq!(read("a\nSPIN_VARIABLE_A=a").unwrap(), "a");
        assert!(
            read("a\nSPIN_VARIABLE_A=b")
                .unwrap_err()
                .to_string()
                .contains("line 3: SPIN_VARIABLE_A is set twice")
        );
    }

    #[test]
    fn another_programs_entry_may_expand_and_may_not_hide_a_variable() {
        assert_eq!(read("a\nTOOLS=$HOME/bin").unwrap(), "a");
        assert!(
            variables("A=it's\nSPIN_VARIABLE_A=a\nB=it's")
                .unwrap_err()
                .to_string()
                .starts_with("line 1: a quote")
        );
    }
}
