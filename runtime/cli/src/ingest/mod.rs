//! `whorl ingest`.

mod contested;
mod fields;
mod files;
mod prune;
mod read;
mod source;
mod upload;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use whorl_files::Format;

use crate::namespace::{self, Namespace};
use contested::Contested;
use source::{Owner, Source};
use upload::{Note, Report, Upload};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders. A file's id is its path from the working directory
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Leave out what matches this pattern, as in .gitignore. It may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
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
    #[command(flatten)]
    fields: fields::Arguments,
    #[command(flatten)]
    target: namespace::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (namespace, found) = (
        Namespace::new(&arguments.target)?,
        files::find(&arguments.paths, &arguments.exclude)?,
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
    let (mut contested, mut warnings) = (Vec::new(), Vec::new());
    let unsupported = found
        .unsupported
        .iter()
        .map(|id| Note::new(id, Format::UNSUPPORTED.into()));
    let mut skipped = Vec::from_iter(unsupported);
    for file in &found.files {
        let reading = read::read(&namespace, file)?;
        skipped.extend(reading.skipped.map(|reason| Note::new(&file.id, reason)));
        warnings.extend(
            reading
                .warnings
                .into_iter()
                .map(|text| Note::new(&file.id, text)),
        );

        let source_file = source.source_file(&file.id);
        let share = file.size / reading.records.len().max(1) as u64;
        for mut record in reading.records {
            record.document = record
                .document
                .and_then(|document| arguments.fields.apply(document, file, &source_file));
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

    let has_drafts = skipped.len() > found.unsupported.len();
    let has_documents = report.created + report.updated + report.unchanged > 0 || has_drafts;
    // A folder that is empty by mistake must not empty the namespace.
    if arguments.prune && has_documents {
        prune::run(&namespace, &stored, &found, &mut report, arguments.dry_run)?;
    }
    report.skipped = skipped.iter().map(|note| note.source.clone()).collect();
    report.warnings.extend(warnings);
    print(&report, &skipped, arguments);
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

fn print(report: &Report, skipped: &[Note], arguments: &Arguments) {
    if arguments.target.connection.json {
        return println!("{}", json!(report));
    }
    let Report {
        created,
        updated,
        unchanged,
        failed,
        warnings,
        pruned,
        pending,
        ..
    } = report;
    for (kind, notes) in [("skipped", skipped), ("note on", warnings)] {
        notes
            .iter()
            .for_each(|note| eprintln!("{kind} {}: {}", note.source, note.message));
    }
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
    if *pending > 0 {
        eprintln!(
            "{pending} chunks are found by keyword now, and by meaning once the app has embedded \
             them. `whorl reindex` waits for that"
        );
    }
    println!(
        "{}: {created} created, {updated} updated, {unchanged} unchanged, {} failed{}{}",
        arguments.target.name(),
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
