//! Definitions and suites in YAML files, with errors that give the line.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::path_map::PathKey;
use walkdir::{DirEntry, WalkDir};
use whorl_definitions::{Invalid, check_name, yaml};

use crate::text_file;

pub struct File {
    pub path: PathBuf,
    text: String,
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let text =
            text_file::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self {
            path: path.to_owned(),
            text,
        })
    }

    /// The files that are named, and those in the folders that are.
    pub fn all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut files = Vec::new();
        for entry in paths
            .iter()
            .flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name())
        {
            let entry = entry?;
            if entry.file_type().is_file() && (entry.depth() == 0 || is_visible_yaml(&entry)) {
                files.push(Self::open(entry.path())?);
            }
        }
        ensure!(!files.is_empty(), "there is no YAML file there");
        Ok(files)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        yaml::read(self.text.as_bytes()).map_err(|invalid| self.problem(invalid))
    }

    /// Its own `name`, or else its file's.
    pub fn name(&self, own: Option<&String>) -> Result<String> {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = own.cloned().unwrap_or(stem.into());
        check_name("its name", &name).map_err(|invalid| self.problem(invalid))?;
        Ok(name)
    }

    pub fn problem(&self, Invalid(problem): Invalid) -> anyhow::Error {
        anyhow!("{}: {problem}", self.path.display())
    }

    /// The file and the line of a top-level field, or of one item if that field is a list.
    pub fn place(&self, field: &str, item: Option<usize>) -> String {
        match self.line(field, item) {
            Some(line) => format!("{}, line {line}", self.path.display()),
            None => self.path.display().to_string(),
        }
    }

    fn line(&self, field: &str, item: Option<usize>) -> Option<u64> {
        let mut paths = None;
        // It fails on a `---` after the document, by when the paths are known.
        _ = serde_saphyr::with_deserializer_from_str_with_options(
            &self.text,
            yaml::options(),
            |it| {
                paths = Some(it.deserialize_with_path_map::<Value>()?.1);
                Ok(())
            },
        );

        let field = PathKey::from(field);
        let found = match item {
            Some(index) => paths?.locations_exact(&field.join_index(index)),
            None => paths?.key_locations_exact(&field),
        };
        Some(found?.reference_location.line())
    }
}

fn is_visible_yaml(entry: &DirEntry) -> bool {
    let extension = entry
        .path()
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    (extension == "yaml" || extension == "yml") && !is_hidden
}

/// Refuses two files that would overwrite each other.
pub fn require_distinct(files: &[File], names: impl Iterator<Item = String>) -> Result<()> {
    let mut seen = BTreeMap::new();
    for (file, name) in files.iter().zip(names) {
        if let Some(other) = seen.insert(name.clone(), &file.path) {
            let (first, second) = (other.display(), file.path.display());
            bail!("{first} and {second} are both `{name}`: give one another `name`");
        }
    }
    Ok(())
}

/// Sends what each file holds, until one is refused.
pub fn push<T>(
    files: &[File],
    contents: &[T],
    send: impl Fn(&T) -> Result<Value>,
) -> Result<Vec<Value>> {
    let mut replies = Vec::new();
    for (file, content) in files.iter().zip(contents) {
        let (path, stored) = (file.path.display(), replies.len());
        let refusal = || format!("{path} is not stored, and the {stored} before it are");
        replies.push(send(content).with_context(refusal)?);
    }
    Ok(replies)
}
