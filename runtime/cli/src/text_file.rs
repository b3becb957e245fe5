//! Reading a text file as people save it.

use std::path::Path;

use anyhow::{Result, ensure};

/// The text of a file, with `\n` for every kind of line end.
pub fn read(path: &Path) -> Result<String> {
    decode(&std::fs::read(path)?)
}

/// UTF-8, or the UTF-16 that a byte order mark announces.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(
        !malformed && !text.contains('\0'),
        "it is not text in UTF-8, or in UTF-16 with a byte order mark: save it as UTF-8"
    );
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
