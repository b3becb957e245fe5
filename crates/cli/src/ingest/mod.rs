//! `whorl ingest`.

mod files;
pub mod formats;
mod upload;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::client::{Client, Connection};
use upload::Upload;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders. A file's id is its path from the working directory
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where the documents go
    #[arg(long, short, default_value = "docs")]
    namespace: String,
    /// The tenant to act for, when the key is the admin token
    #[arg(long)]
    tenant: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let client = Client::new(&arguments.connection)?.for_tenant(arguments.tenant.as_deref());
    let found = files::find(&arguments.paths)?;
    let progress = ProgressBar::new(found.files.iter().map(|file| file.size).sum());
    progress.set_style(ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")?);

    let mut upload = Upload::new(&client, &arguments.namespace, &progress);
    for file in &found.files {
        let records = formats::read(file);
        let share = file.size / records.len().max(1) as u64;
        records.into_iter().try_for_each(|record| upload.add(record, share))?;
    }
    let mut report = upload.finish()?;
    progress.finish_and_clear();

    report.skipped = found.skipped;
    if arguments.connection.json {
        println!("{}", json!(report));
    } else {
        report.skipped.iter().for_each(|path| eprintln!("skipped {path}: {}", formats::UNSUPPORTED));
        report.failed.iter().for_each(|failure| eprintln!("failed {}: {}", failure.source, failure.error));
        let (created, updated, unchanged) = (report.created, report.updated, report.unchanged);
        println!(
            "{}: {created} created, {updated} updated, {unchanged} unchanged, {} failed",
            arguments.namespace,
            report.failed.len()
        );
    }
    if let Some(first) = report.failed.first() {
        bail!("not everything was stored, starting with {}: {}", first.source, first.error);
    }
    ensure!(report.created + report.updated + report.unchanged > 0, "no document was found");
    Ok(())
}
