//! Reads a model's file block by block, and checks each.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::catalogue::Model;
use crate::layout::{CHECKSUM_BYTES, Part};
use crate::tensors::{Classifier, Cursor, Embeddings, Layer, Vocabulary};

/// How many bytes [`ModelFile::verify_from`] reads at once, unless one block has more.
const VERIFIED_AT_ONCE: usize = 1 << 20;

/// Why a model cannot be used. Each names its file.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FileError {
    /// There is no such file.
    #[error("the model file `{0}` is missing: run `whorl models pull`")]
    Missing(String),
    /// It has been cut short, or added to.
    #[error("the model file `{0}` has {1} bytes and not {2}: run `whorl models pull`")]
    WrongLength(String, u64, u64),
    /// A block does not match its checksum.
    #[error("the model file `{0}` has been altered: run `whorl models pull`")]
    Altered(String),
    /// The system has refused.
    #[error("the model file `{0}` cannot be read: {1}")]
    Unreadable(String, io::ErrorKind),
}

/// An open file of the right length.
pub struct ModelFile {
    model: &'static Model,
    file: File,
}

impl ModelFile {
    /// Opens the model's file in a folder.
    pub fn open(model: &'static Model, folder: &Path) -> Result<Self, FileError> {
        let failed = |error| unreadable(model, &error);
        let file = File::open(folder.join(model.file_name())).map_err(failed)?;
        let (found, wanted) = (file.metadata().map_err(failed)?.len(), model.file_bytes());
        if found != wanted {
            return Err(FileError::WrongLength(model.file_name(), found, wanted));
        }
        Ok(Self { model, file })
    }

    /// Checks all of it.
    pub fn verify(&self) -> Result<(), FileError> {
        let mut next = Some(0);
        while let Some(first) = next {
            next = self.verify_from(first)?;
        }
        Ok(())
    }

    /// Checks some blocks, beginning with that of this index. Gives the next index, if any is left.
    pub fn verify_from(&self, first: usize) -> Result<Option<usize>, FileError> {
        let (mut parts, mut length) = (Vec::new(), 0);
        for part in self.model.parts().skip(first) {
            if length >= VERIFIED_AT_ONCE {
                break;
            }
            length += self.model.length(part) + CHECKSUM_BYTES;
            parts.push(part);
        }
        let Some(start) = parts.first() else {
            return Ok(None);
        };

        let bytes = self.read(*start, length)?;
        let mut rest = bytes.as_slice();
        for part in &parts {
            self.take_block(*part, &mut rest)?;
        }
        Ok(Some(first + parts.len()))
    }

    /// The tokens and their merges.
    pub fn vocabulary(&self) -> Result<Vocabulary, FileError> {
        self.block(Part::Vocabulary, |block| block.vocabulary())
    }

    /// What comes before the first layer.
    pub fn embeddings(&self) -> Result<Embeddings, FileError> {
        self.block(Part::Embeddings, |block| block.embeddings())
    }

    /// One layer, counted from 0.
    pub fn layer(&self, index: usize) -> Result<Layer, FileError> {
        self.block(Part::Layer(index), |block| block.layer())
    }

    /// What comes after the last layer.
    pub fn classifier(&self) -> Result<Classifier, FileError> {
        self.block(Part::Classifier, |block| block.classifier())
    }

    /// The vector of one token.
    pub fn token(&self, id: u32) -> Result<Vec<f32>, FileError> {
        self.block(Part::Token(id as usize), |block| block.token())
    }

    fn block<T>(&self, part: Part, parse: fn(Cursor) -> T) -> Result<T, FileError> {
        let block = self.read(part, self.model.length(part) + CHECKSUM_BYTES)?;
        let bytes = self.take_block(part, &mut block.as_slice())?;
        Ok(parse(Cursor {
            model: self.model,
            bytes,
        }))
    }

    fn take_block<'a>(&self, part: Part, rest: &mut &'a [u8]) -> Result<&'a [u8], FileError> {
        let bytes = rest.split_off(..self.model.length(part));
        match (bytes, rest.split_off(..CHECKSUM_BYTES)) {
            (Some(bytes), Some(stored)) if stored == self.model.checksum(part, bytes) => Ok(bytes),
            _ => Err(FileError::Altered(self.model.file_name())),
        }
    }

    fn read(&self, start: Part, length: usize) -> Result<Vec<u8>, FileError> {
        let (mut file, mut bytes) = (&self.file, vec![0; length]);
        file.seek(SeekFrom::Start(self.model.offset(start)))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(|error| unreadable(self.model, &error))?;
        Ok(bytes)
    }
}

fn unreadable(model: &Model, error: &io::Error) -> FileError {
    match error.kind() {
        io::ErrorKind::NotFound => FileError::Missing(model.file_name()),
        kind => FileError::Unreadable(model.file_name(), kind),
    }
}
