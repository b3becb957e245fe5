//! Finds the files to read, and names them.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::formats;

pub struct File {
    pub path: PathBuf,
    pub id: String,
    pub size: u64,
}

#[derive(Default)]
pub struct Found {
    /// The ids of the paths that were named.
    pub roots: Vec<String>,
    pub files: Vec<File>,
    /// Files of other formats inside folders. One that is named outright fails instead.
    pub skipped: Vec<String>,
}

impl Found {
    /// Whether a file's id lies under a path that was named.
    pub fn covers(&self, file: &str) -> bool {
        self.roots.iter().any(|root| is_under(file, root))
    }
}

/// The working directory's id is empty, and a file outside it has an absolute one.
pub fn is_under(file: &str, root: &str) -> bool {
    let (file, root) = (Path::new(file), Path::new(root));
    file.starts_with(root) && file.is_absolute() == root.is_absolute()
}

pub fn find(paths: &[PathBuf]) -> Result<Found> {
    let here = std::env::current_dir()?;
    let (mut found, mut seen) = (Found::default(), BTreeSet::new());
    // Word keeps a file whose name starts with `~$` beside each one that is open.
    let is_hidden = |name: &[u8]| name.starts_with(b".") || name.starts_with(b"~$");
    let is_shown =
        |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.file_name().as_encoded_bytes());
    for root in paths {
        found.roots.push(id_of(root, &here));
        for entry in WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_shown)
        {
            let entry = match entry {
                Ok(entry) => entry,
                // Reading it fails in its turn, with the others' results.
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    found.files.push(File {
                        id: id_of(path, &here),
                        path: path.to_owned(),
                        size: 0,
                    });
                    continue;
                }
            };
            let id = id_of(entry.path(), &here);
            if entry.file_type().is_dir() || !seen.insert(id.clone()) {
                continue;
            }
            if entry.depth() == 0 || formats::reader(entry.path()).is_some() {
                found.files.push(File {
                    size: entry.metadata()?.len(),
                    path: entry.into_path(),
                    id,
                });
            } else {
                found.skipped.push(id);
            }
        }
    }
    Ok(found)
}

/// The same on every system, and however the path was typed.
fn id_of(path: &Path, here: &Path) -> String {
    let mut whole = PathBuf::new();
    for part in here.join(path).components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            other => whole.push(other),
        }
    }
    with_slashes(whole.strip_prefix(here).unwrap_or(&whole))
}

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
