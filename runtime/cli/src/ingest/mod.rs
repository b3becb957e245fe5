//! `whorl ingest`.

mod contested;
mod files;
pub mod formats;
mod prune;
mod source;
mod upload;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use crate::namespace::{self, Namespace};
use contested::Contested;
use source::{Owner, Source};
use upload::{Report, Upload};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders. A file's id is its path from the working directory
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Delete the documents that came from these paths and are no longer in them
    #[arg(long)]
    prune: bool,
    /// What this folder is called, so that it can go on at another path [default: the working
    /// directory]
    #[arg(long, value_name = "NAME", value_parser = source::parse_name)]
    source: Option<String>,
    /// Replace and prune documents that came from another folder too
    #[arg(long)]
    adopt: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The ISO 639-1 code of a new namespace's language. By default it is guessed
    #[arg(long)]
    language: Option<String>,
    /// Show the documents only to keys and tokens with this scope. It may be repeated
    #[arg(long = "scope")]
    scopes: Vec<String>,
    /// Lift the scopes that the documents were stored with. Without this they stay
    #[arg(long, conflicts_with = "scopes")]
    no_scopes: bool,
    /// Encrypt the documents
    #[arg(long)]
    sensitive: bool,
    #[command(flatten)]
    target: namespace::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (namespace, found) = (
        Namespace::new(&arguments.target)?,
        files::find(&arguments.paths)?,
    );
    let source = Source::new(arguments.source.clone())?;
    let mut stored = source.stored(&namespace, &found)?;
    if arguments.adopt {
        stored
            .values_mut()
            .for_each(|document| document.owner = Owner::ThisRun);
    }
    if arguments.prune && arguments.source.is_none() {
        prune::refuse_in_a_new_folder(&stored, &found)?;
    }

    let progress = ProgressBar::new(found.files.iter().map(|file| file.size).sum());
    progress.set_style(ProgressStyle::with_template(
        "{wide_bar} {percent}%, {eta} left",
    )?);

    let mut upload = Upload::new(
        &namespace,
        json!({"language": arguments.language, "dry_run": arguments.dry_run}),
        &progress,
    );
    let mut contested = Vec::new();
    for file in &found.files {
        let (records, source_file) = (
            formats::read(&file.id, &file.path),
            source.source_file(&file.id),
        );
        let share = file.size / records.len().max(1) as u64;
        for mut record in records {
            record.document = record
                .document
                .and_then(|document| marked(document, &source_file, arguments));
            let id = record
                .document
                .as_ref()
                .ok()
                .and_then(|document| document.get("id")?.as_str());
            match id
                .filter(|id| stored.get(*id).is_some_and(|it| it.owner != Owner::ThisRun))
                .map(str::to_owned)
            {
                Some(id) => contested.push(Contested {
                    file: file.id.clone(),
                    id,
                    record,
                    progress: share,
                }),
                None => upload.add(&file.id, record, share)?,
            }
        }
    }
    contested::settle(
        contested,
        &mut stored,
        &found,
        arguments.prune,
        &namespace,
        &mut upload,
    )?;
    let mut report = upload.finish()?;
    progress.finish_and_clear();

    let has_documents = report.created + report.updated + report.unchanged > 0;
    // A folder that is empty by mistake must not empty the namespace.
    if arguments.prune && has_documents {
        prune::run(&namespace, &stored, &found, &mut report, arguments.dry_run)?;
    }
    report.skipped = found.skipped;
    print(&report, arguments);
    if let Some(first) = report.failed.first() {
        bail!(
            "not everything was stored, starting with {}: {}",
            first.source,
            first.error
        );
    }
    ensure!(has_documents, "no document was found");
    Ok(())
}

/// A restriction that neither the record nor an option names is left out, and so stays as it is
/// stored.
fn marked(mut document: Value, source_file: &str, arguments: &Arguments) -> Result<Value> {
    let fields = document.as_object_mut().context("it is no document")?;
    fields.insert("source_file".into(), source_file.into());
    fields.extend(
        arguments
            .sensitive
            .then(|| ("sensitive".into(), true.into())),
    );
    if arguments.no_scopes || !arguments.scopes.is_empty() {
        let own = fields.insert("scopes".into(), json!(arguments.scopes));
        ensure!(
            own.is_none_or(|own| own.is_null()
                || own == json!([])
                || own == json!(arguments.scopes)),
            "it has other `scopes` than --scope or --no-scopes gives"
        );
    }
    Ok(document)
}

fn print(report: &Report, arguments: &Arguments) {
    if arguments.target.connection.json {
        return println!("{}", json!(report));
    }
    let Report {
        created,
        updated,
        unchanged,
        failed,
        skipped,
        pruned,
        ..
    } = report;
    skipped
        .iter()
        .for_each(|path| eprintln!("skipped {path}: {}", formats::UNSUPPORTED));
    failed
        .iter()
        .for_each(|failure| eprintln!("failed {}: {}", failure.source, failure.error));
    pruned.iter().for_each(|id| {
        eprintln!(
            "{} {id}",
            if arguments.dry_run {
                "would prune"
            } else {
                "pruned"
            }
        )
    });
    println!(
        "{}: {created} created, {updated} updated, {unchanged} unchanged, {} failed{}{}",
        arguments.target.namespace,
        failed.len(),
        if arguments.prune {
            format!(", {} pruned", pruned.len())
        } else {
            String::new()
        },
        if arguments.dry_run {
            " (a dry run: nothing has changed)"
        } else {
            ""
        }
    );
}
