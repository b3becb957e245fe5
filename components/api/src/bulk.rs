//! Refuses JSON that would take far more memory parsed than it does as text.

use crate::error::{ApiError, Result};

/// A comma or an opening bracket stands for a value, which can take 250 bytes.
const MOST_MARKS: usize = 1_000_000;
const ESCAPED_MARKS: [&[u8]; 3] = [b"u002c", b"u005b", b"u007b"];

#[derive(Clone, Copy, PartialEq)]
pub enum Strings {
    AreText,
    /// As a tool call's arguments do, which are parsed in their turn.
    MayHoldJson,
}

pub fn check(json: &[u8], strings: Strings) -> Result<()> {
    if json.len() > MOST_MARKS && marks(json, strings) > MOST_MARKS {
        let problem = format!("the body has more than {MOST_MARKS} commas and opening brackets");
        return Err(ApiError::new(413, "BODY_TOO_LARGE", problem));
    }
    Ok(())
}

fn marks(json: &[u8], strings: Strings) -> usize {
    let (mut bytes, mut count, mut is_in_text) = (json.iter(), 0, false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => {
                let is_mark = |code: &[u8]| {
                    ESCAPED_MARKS
                        .iter()
                        .any(|mark| code.eq_ignore_ascii_case(mark))
                };
                count += usize::from(!is_in_text && bytes.as_slice().get(..5).is_some_and(is_mark));
                bytes.next();
            }
            b'"' if strings == Strings::AreText => is_in_text = !is_in_text,
            b',' | b'[' | b'{' if !is_in_text => count += 1,
            _ => {}
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_in_a_string_count_only_where_it_may_be_parsed() {
        let json = br#"{"a": ["1,\",2\u002C\u00e9\\", 3]}"#;
        assert_eq!(
            [
                marks(json, Strings::AreText),
                marks(json, Strings::MayHoldJson)
            ],
            [3, 6]
        );
    }
}
