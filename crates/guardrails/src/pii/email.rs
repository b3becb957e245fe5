//! E-mail addresses. It misses disguised ones, such as `ann at example dot com`, and quoted local
//! parts.

use crate::cursor::Cursor;
use crate::fold::is_word;

/// Twice what the standard allows.
const LONGEST_LOCAL: usize = 128;
const LONGEST_LABEL: usize = 63;
const MOST_LABELS: usize = 8;
/// As in `logo@2x.png`.
const FILE_TYPES: [&str; 6] = ["png", "jpg", "jpeg", "gif", "svg", "webp"];

pub fn recognise(cursor: &mut Cursor) -> Option<()> {
    cursor.next_if(is_word)?;
    cursor.run(LONGEST_LOCAL, |c| is_word(c) || "._%+-'’".contains(c));
    cursor.one_of("@")?;
    cursor.next_if(is_word)?;
    cursor.run(LONGEST_LABEL, |c| is_word(c) || c == '-');
    let (mut reader, mut found) = (*cursor, None);
    for _ in 0..MOST_LABELS {
        let Some(label) = reader
            .one_of(".")
            .map(|_| reader.run(LONGEST_LABEL, is_word))
        else {
            break;
        };
        if label.len() >= 2
            && label.starts_with(char::is_alphabetic)
            && !FILE_TYPES.contains(&label)
        {
            (*cursor, found) = (reader, Some(()));
        }
        if label.is_empty() {
            break;
        }
        reader.run(LONGEST_LABEL, |c| is_word(c) || c == '-');
    }
    found
}
