//! Knowing a model's files by their content, wherever they are and whatever they are called.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};
use whorl_weights::{Model, Source};

pub fn is_pinned(source: &Source, bytes: &[u8]) -> bool {
    hex::encode(Sha256::digest(bytes)) == source.sha256
}

/// The content of a published file.
pub fn find(source: &Source, folder: &Path) -> Option<Vec<u8>> {
    let has_size = |entry: &DirEntry| entry.metadata().is_ok_and(|it| it.len() == source.bytes);
    let candidates = entries(folder).filter(has_size);
    candidates
        .filter_map(|entry| fs::read(entry.path()).ok())
        .find(|bytes| is_pinned(source, bytes))
}

/// A whole file that another machine has converted.
pub fn find_converted(model: &'static Model, folder: &Path) -> Option<PathBuf> {
    let folders = entries(folder).filter(|entry| entry.file_type().is_dir());
    let mut whole = folders.filter(|entry| super::verify(model, entry.path()).is_ok());
    whole
        .next()
        .map(|entry| entry.path().join(model.file_name()))
}

/// Hugging Face's own cache is made of links.
fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> {
    WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .flatten()
}
