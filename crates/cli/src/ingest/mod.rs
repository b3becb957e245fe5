//! `whorl ingest`.

mod files;
pub mod formats;
mod prune;
mod upload;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use crate::namespace::{self, Namespace};
use upload::{Report, Upload};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders. A file's id is its path from the working directory
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Delete the documents that came from these paths and are no longer in them
    #[arg(long)]
    prune: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The ISO 639-1 code of a new namespace's language. By default it is guessed
    #[arg(long)]
    language: Option<String>,
    /// Show the documents only to keys and tokens with this scope. It may be repeated
    #[arg(long = "scope")]
    scopes: Vec<String>,
    /// Encrypt the documents
    #[arg(long)]
    sensitive: bool,
    #[command(flatten)]
    target: namespace::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (namespace, found) = (Namespace::new(&arguments.target)?, files::find(&arguments.paths)?);
    let progress = ProgressBar::new(found.files.iter().map(|file| file.size).sum());
    progress.set_style(ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")?);

    let mut upload =
        Upload::new(&namespace, json!({"language": arguments.language, "dry_run": arguments.dry_run}), &progress);
    for file in &found.files {
        let records = formats::read(file);
        let share = file.size / records.len().max(1) as u64;
        for mut record in records {
            record.document = record.document.and_then(|document| marked(document, &file.id, arguments));
            upload.add(&file.id, record, share)?;
        }
    }
    let mut report = upload.finish()?;
    progress.finish_and_clear();
    let stored = report.created + report.updated + report.unchanged;
    // A folder that is empty by mistake must not empty the namespace.
    if arguments.prune && stored > 0 {
        report.pruned = prune::run(&namespace, &found.roots, &report, arguments.dry_run)?;
    }
    report.skipped = found.skipped;
    print(&report, arguments);
    if let Some(first) = report.failed.first() {
        bail!("not everything was stored, starting with {}: {}", first.source, first.error);
    }
    ensure!(stored > 0, "no document was found");
    Ok(())
}

fn marked(mut document: Value, file: &str, arguments: &Arguments) -> Result<Value> {
    let fields = document.as_object_mut().context("it is no document")?;
    fields.insert("source_file".into(), file.into());
    fields.extend(arguments.sensitive.then(|| ("sensitive".into(), true.into())));
    if !arguments.scopes.is_empty() {
        let own = fields.insert("scopes".into(), json!(arguments.scopes));
        ensure!(
            own.is_none_or(|own| own == json!([]) || own == json!(arguments.scopes)),
            "it has other `scopes` than --scope"
        );
    }
    Ok(document)
}

fn print(report: &Report, arguments: &Arguments) {
    if arguments.target.connection.json {
        return println!("{}", json!(report));
    }
    let Report { created, updated, unchanged, failed, skipped, pruned, .. } = report;
    skipped.iter().for_each(|path| eprintln!("skipped {path}: {}", formats::UNSUPPORTED));
    failed.iter().for_each(|failure| eprintln!("failed {}: {}", failure.source, failure.error));
    pruned.iter().for_each(|id| eprintln!("{} {id}", if arguments.dry_run { "would prune" } else { "pruned" }));
    println!(
        "{}: {created} created, {updated} updated, {unchanged} unchanged, {} failed{}{}",
        arguments.target.namespace,
        failed.len(),
        if arguments.prune { format!(", {} pruned", pruned.len()) } else { String::new() },
        if arguments.dry_run { " (a dry run: nothing has changed)" } else { "" }
    );
}
