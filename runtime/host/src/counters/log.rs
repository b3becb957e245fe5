//! The increments that the key-value file does not have yet, in the order that they were made.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

/// One record of the log.
#[derive(Debug, PartialEq)]
pub struct Increment<'a> {
    /// The number of the fold that is to carry it into the key-value file.
    pub fold: u32,
    pub key: &'a str,
    pub delta: i64,
}

impl<'a> Increment<'a> {
    /// A record is the length of its body, the body's CRC-32, and the body. All is little-endian.
    fn encode(&self) -> io::Result<Vec<u8>> {
        let body = [
            self.fold.to_le_bytes().as_slice(),
            &self.delta.to_le_bytes(),
            self.key.as_bytes(),
        ]
        .concat();
        let length = u32::try_from(body.len()).map_err(io::Error::other)?;
        Ok([
            length.to_le_bytes().as_slice(),
            &crc32fast::hash(&body).to_le_bytes(),
            &body,
        ]
        .concat())
    }

    /// Takes the first record from `bytes`, unless it is torn.
    fn decode(bytes: &mut &'a [u8]) -> Option<Self> {
        let (length, rest) = bytes.split_first_chunk()?;
        let (checksum, rest) = rest.split_first_chunk()?;
        let (body, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return None;
        }

        let (fold, body) = body.split_first_chunk()?;
        let (delta, key) = body.split_first_chunk()?;
        let key = str::from_utf8(key).ok()?;
        *bytes = rest;
        Some(Self {
            fold: u32::from_le_bytes(*fold),
            key,
            delta: i64::from_le_bytes(*delta),
        })
    }
}

/// An append-only file. What is appended outlasts the process, though not always a power cut.
pub struct Log {
    file: File,
    /// Where the last whole record ends.
    end: u64,
    /// Whether part of a record may lie past `end`, where it would hide all that follow it.
    is_torn: bool,
}

impl Log {
    /// Opens or makes the log, and gives each of its whole records to `replay`.
    pub fn open(path: &Path, replay: impl FnMut(Increment)) -> io::Result<Self> {
        let mut file = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;

        let mut rest = bytes.as_slice();
        std::iter::from_fn(|| Increment::decode(&mut rest)).for_each(replay);
        Ok(Self {
            file,
            end: (bytes.len() - rest.len()) as u64,
            is_torn: !rest.is_empty(),
        })
    }

    pub fn append(&mut self, increment: &Increment) -> io::Result<()> {
        if self.is_torn {
            self.file.set_len(self.end)?;
            self.is_torn = false;
        }

        let record = increment.encode()?;
        self.file
            .write_all(&record)
            .inspect_err(|_| self.is_torn = true)?;
        self.end += record.len() as u64;
        Ok(())
    }

    pub fn clear(&mut self) -> io::Result<()> {
        self.file.set_len(0)?;
        (self.end, self.is_torn) = (0, false);
        Ok(())
    }
}
