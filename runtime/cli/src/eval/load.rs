//! A suite from its file, with the line of each problem.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use whorl_evals::suite::{Case, Place, Suite};

use super::case_files;
use crate::yaml::File;

const SHOWN_PROBLEMS: usize = 30;

enum Cases {
    Inline(Vec<Case>),
    File(PathBuf),
    Beir(Beir),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Beir {
    queries: PathBuf,
    qrels: PathBuf,
}

pub fn suite(path: &Path, model: Option<String>, prompt: Option<String>) -> Result<Suite> {
    let (file, folder) = (File::open(path)?, path.parent().unwrap_or(path));
    let mut written: Suite<Cases> = file.parse()?;
    let (places, cases) = match std::mem::replace(&mut written.cases, Cases::Inline(Vec::new())) {
        Cases::Inline(cases) => (Vec::new(), cases),
        Cases::File(name) => case_files::read(&folder.join(name))?.into_iter().unzip(),
        Cases::Beir(Beir { queries, qrels }) => {
            case_files::beir(&folder.join(queries), &folder.join(qrels))?
                .into_iter()
                .unzip()
        }
    };
    let mut suite = written.with_cases(cases);
    suite.target.replace(model, prompt);
    let place = |place: Place| match place {
        Place::Field(field) => file.place(field, None),
        Place::Case(at) => places
            .get(at)
            .cloned()
            .unwrap_or_else(|| file.place("cases", Some(at))),
    };
    let problems = suite.problems().into_iter().take(SHOWN_PROBLEMS);
    let problems: Vec<_> = problems
        .map(|(at, problem)| format!("{}: {}", place(at), problem.0))
        .collect();
    ensure!(problems.is_empty(), problems.join("\n       "));
    Ok(suite)
}

/// An untagged enum would lose the line of an error within a case.
impl<'de> Deserialize<'de> for Cases {
    fn deserialize<D: de::Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        field.deserialize_any(Self::Inline(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Cases {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            "a list of cases, the name of a CSV or JSON Lines file, or `queries` and `qrels`",
        )
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self, E> {
        Ok(Self::File(name.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, cases: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(cases)).map(Self::Inline)
    }

    fn visit_map<A: MapAccess<'de>>(self, files: A) -> Result<Self, A::Error> {
        Beir::deserialize(MapAccessDeserializer::new(files)).map(Self::Beir)
    }
}
