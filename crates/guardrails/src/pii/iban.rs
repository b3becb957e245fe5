//! IBANs with their country's form and a right checksum, in any case and grouped or not. It misses
//! mistyped ones.

use iban::Iban;

use crate::cursor::Cursor;

const SHORTEST: usize = 15;
const LONGEST: usize = 34;

pub fn recognise(cursor: &mut Cursor) -> Option<()> {
    (cursor.run(2, |c| c.is_ascii_alphabetic()).len() == 2 && cursor.digits(2)?.len() == 2)
        .then_some(())?;
    let mut compact = cursor.taken().to_ascii_uppercase();
    while compact.len() < LONGEST {
        cursor.one_of(" -");
        cursor.peek().filter(char::is_ascii_alphanumeric)?;
        compact += &cursor
            .run(LONGEST, |c| c.is_ascii_alphanumeric())
            .to_ascii_uppercase();
        if compact.len() >= SHORTEST && compact.parse::<Iban>().is_ok() {
            return Some(());
        }
    }
    None
}
