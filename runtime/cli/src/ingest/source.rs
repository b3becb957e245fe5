//! Which folder each stored document came from.
//!
//! A source is the working directory of a run, or the name given with `--source`. A document's
//! `source_file` is `{source}//{path}`. A file outside the working directory has its absolute path
//! alone.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::files::{self, Found};
use crate::namespace::Namespace;

const SEPARATOR: &str = "//";

pub fn parse_name(name: &str) -> Result<String> {
    let name = name.trim_end_matches('/');
    ensure!(
        !name.trim().is_empty() && !name.contains(SEPARATOR),
        "a name is not empty, and holds no `{SEPARATOR}`"
    );
    Ok(name.to_owned())
}

/// Whose a stored document is, as one run sees it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    ThisRun,
    /// A file of this source that still exists, and that the run does not read.
    OtherFile(String),
    OtherSource(String),
    /// Its `source_file` is a relative path alone.
    Unrecorded,
}

/// Whose it is, and how to go on.
impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ThisRun => write!(f, "these paths"),
            Self::OtherFile(file) => write!(f, "another file, {file}. To take over, pass --adopt"),
            Self::OtherSource(source) => write!(
                f,
                "another folder, `{source}`. If this is that folder at a new path, pass --source '{source}'; \
                 to take over, pass --adopt"
            ),
            Self::Unrecorded => write!(
                f,
                "a folder that was not recorded. If it is this one, pass --adopt once"
            ),
        }
    }
}

/// A stored document that came from a file.
pub struct Stored {
    pub source_file: String,
    /// The file's id, without its source.
    pub file: String,
    pub owner: Owner,
}

pub struct Source {
    name: String,
    /// The working directory. A folder that is given a name keeps what it has stored without one.
    folder: String,
}

impl Source {
    pub fn new(name: Option<String>) -> Result<Self> {
        let folder = files::with_slashes(&std::env::current_dir()?)
            .trim_end_matches('/')
            .to_owned();
        Ok(Self {
            name: name.unwrap_or_else(|| folder.clone()),
            folder,
        })
    }

    pub fn source_file(&self, file: &str) -> String {
        if Path::new(file).is_absolute() {
            file.to_owned()
        } else {
            format!("{}{SEPARATOR}{file}", self.name)
        }
    }

    /// The namespace's documents that came from files, by id.
    pub fn stored(&self, namespace: &Namespace, found: &Found) -> Result<BTreeMap<String, Stored>> {
        let mut stored = BTreeMap::new();
        if namespace.exists()? {
            namespace.each_document(false, |document| {
                let text = |field| document.get(field).and_then(Value::as_str);
                if let Some((id, source_file)) = text("id").zip(text("source_file")) {
                    let (owner, file) = self.owner(source_file, found);
                    stored.insert(
                        id.into(),
                        Stored {
                            source_file: source_file.into(),
                            file: file.into(),
                            owner,
                        },
                    );
                }
                Ok(())
            })?;
        }
        Ok(stored)
    }

    fn owner<'a>(&self, source_file: &'a str, found: &Found) -> (Owner, &'a str) {
        let in_source = |source: &String| {
            source_file
                .strip_prefix(source.as_str())?
                .strip_prefix(SEPARATOR)
        };
        let own = in_source(&self.name).or_else(|| in_source(&self.folder));
        let file = match (own, source_file.split_once(SEPARATOR)) {
            (Some(file), _) => file,
            (None, Some((source, file))) => return (Owner::OtherSource(source.to_owned()), file),
            (None, None) if Path::new(source_file).is_absolute() => source_file,
            (None, None) => return (Owner::Unrecorded, source_file),
        };
        if !found.covers(file) && Path::new(file).exists() {
            (Owner::OtherFile(file.to_owned()), file)
        } else {
            (Owner::ThisRun, file)
        }
    }
}
