//! Definitions and suites in YAML files, with errors that give the line.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use walkdir::WalkDir;

use crate::text_file;

pub struct File {
    pub path: PathBuf,
    text: String,
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let text = text_file::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.to_owned(), text })
    }

    /// The files that are named, and those in the folders that are.
    pub fn all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut files = Vec::new();
        for entry in paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name()) {
            let entry = entry?;
            let is_yaml = entry
                .path()
                .extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("yaml") || it.eq_ignore_ascii_case("yml"));
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if entry.file_type().is_file() && (entry.depth() == 0 || is_yaml && !is_hidden) {
                files.push(Self::open(entry.path())?);
            }
        }
        ensure!(!files.is_empty(), "there is no YAML file there");
        Ok(files)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        whorl_definitions::yaml::read(self.text.as_bytes()).map_err(|error| anyhow!("{}: {error}", self.path.display()))
    }

    /// Its own `name`, or else its file's.
    pub fn name(&self, own: Option<&String>) -> Result<String> {
        let name = own.cloned().unwrap_or_else(|| self.path.file_stem().unwrap_or_default().to_string_lossy().into());
        whorl_definitions::check_name("its name", &name).map(|()| name).map_err(|invalid| self.problem(invalid))
    }

    pub fn problem(&self, whorl_definitions::Invalid(problem): whorl_definitions::Invalid) -> anyhow::Error {
        anyhow!("{}: {problem}", self.path.display())
    }

    /// The file and the line of a value, by its keys and indexes.
    pub fn place(&self, path: &[&str]) -> String {
        let failure = Probe(path).deserialize(serde_norway::Deserializer::from_str(&self.text)).err();
        let line = failure.and_then(|error| error.location()).map(|at| format!(", line {}", at.line()));
        format!("{}{}", self.path.display(), line.unwrap_or_default())
    }
}

/// Refuses two files that would overwrite each other.
pub fn require_distinct(files: &[File], names: impl Iterator<Item = String>) -> Result<()> {
    let mut seen = BTreeMap::new();
    for (file, name) in files.iter().zip(names) {
        if let Some(other) = seen.insert(name.clone(), &file.path) {
            bail!("{} and {} are both `{name}`: give one another `name`", other.display(), file.path.display());
        }
    }
    Ok(())
}

/// Sends what each file holds, until one is refused.
pub fn push<T>(files: &[File], contents: &[T], send: impl Fn(&T) -> Result<Value>) -> Result<Vec<Value>> {
    let push = |(at, (file, content)): (usize, (&File, &T))| {
        send(content).with_context(|| format!("{} is not stored, and the {at} before it are", file.path.display()))
    };
    files.iter().zip(contents).enumerate().map(push).collect()
}

/// Fails at the end of its path, since the parser tells where a value stands only in an error.
struct Probe<'a>(&'a [&'a str]);

impl<'de> DeserializeSeed<'de> for Probe<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Probe<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the way to a value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some((wanted, rest)) = self.0.split_first()
            && let Some(key) = fields.next_key::<String>()?
        {
            if key == *wanted { fields.next_value_seed(Probe(rest))? } else { _ = fields.next_value::<IgnoredAny>()? }
        }
        Err(de::Error::custom("here"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if let Some((index, rest)) = self.0.split_first() {
            (0..index.parse().unwrap_or(0)).try_for_each(|_| items.next_element::<IgnoredAny>().map(drop))?;
            items.next_element_seed(Probe(rest))?;
        }
        Err(de::Error::custom("here"))
    }
}
