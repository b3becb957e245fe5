//! Deletes what earlier runs stored from the same paths, and this one has not found.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::upload::Report;
use crate::namespace::Namespace;

/// Returns the ids. Nothing is pruned of a file or folder that could not be read whole.
pub fn run(namespace: &Namespace, roots: &[String], report: &Report, is_dry: bool) -> Result<Vec<String>> {
    // The working directory's id is empty, and a file outside it has an absolute one.
    let is_under =
        |file: &Path, root: &String| file.starts_with(root) && file.is_absolute() == Path::new(root).is_absolute();
    let mut gone = Vec::new();
    let listed = namespace.each_document(false, |document| {
        let text = |field| document.get(field).and_then(Value::as_str);
        if let Some((id, file)) = text("id").zip(text("source_file").map(Path::new))
            && !report.origins.contains_key(id)
            && roots.iter().any(|root| is_under(file, root))
            && !report.failed.iter().any(|failure| is_under(file, &failure.file))
        {
            gone.push(id.to_owned());
        }
        Ok(())
    });
    // A dry run has not made its namespace.
    if !(is_dry && report.updated + report.unchanged == 0) {
        listed?;
    }
    for ids in gone.chunks(200).filter(|_| !is_dry) {
        namespace.post("delete", &json!({"ids": ids}))?.success()?;
    }
    Ok(gone)
}
