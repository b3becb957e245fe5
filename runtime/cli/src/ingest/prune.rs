//! Deletes what earlier runs stored from the same paths of the same source, and this one has not
//! found.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde_json::json;

use super::files::{Found, is_under};
use super::source::{Owner, Stored};
use super::upload::{Failure, Report};
use crate::namespace::Namespace;

/// A folder that has stored nothing here has nothing to prune. It is the wrong one, or it has
/// moved.
pub fn refuse_in_a_new_folder(stored: &BTreeMap<String, Stored>, found: &Found) -> Result<()> {
    let is_foreign = |document: &&Stored| matches!(document.owner, Owner::OtherSource(_));
    if stored.values().all(|document| is_foreign(&document))
        && let Some(Stored { owner, .. }) = stored
            .values()
            .find(|document| found.covers(&document.file))
    {
        bail!(
            "--prune is refused, and nothing has changed: this namespace's documents came from {owner}; \
             to store this folder beside it, name it with --source"
        );
    }
    Ok(())
}

/// Nothing is pruned of a file or folder that could not be read whole.
pub fn run(
    namespace: &Namespace,
    stored: &BTreeMap<String, Stored>,
    found: &Found,
    report: &mut Report,
    is_dry: bool,
) -> Result<()> {
    let is_gone = |(id, Stored { file, .. }): &(&String, &Stored)| {
        !report.origins.contains_key(*id)
            && found.covers(file)
            && !report
                .failed
                .iter()
                .any(|failure| is_under(file, &failure.file))
    };
    let gone: Vec<_> = stored.iter().filter(is_gone).collect();
    let ids_of = |owner| {
        gone.iter()
            .filter(move |(_, it)| it.owner == owner)
            .map(|(id, _)| (*id).clone())
    };

    report.pruned = ids_of(Owner::ThisRun).collect();
    report
        .failed
        .extend(ids_of(Owner::Unrecorded).map(|id| Failure {
            file: String::new(),
            source: id,
            error: format!(
                "it is not pruned, because it came from {}",
                Owner::Unrecorded
            ),
        }));
    let foreign = gone
        .iter()
        .filter(|(_, it)| matches!(it.owner, Owner::OtherSource(_)))
        .count();
    if foreign > 0 {
        eprintln!("note: documents of other sources are not pruned: {foreign} kept");
    }

    for ids in report.pruned.chunks(200).filter(|_| !is_dry) {
        namespace.post("delete", &json!({"ids": ids}))?.success()?;
    }
    Ok(())
}
