//! `whorl models`, and the folder of the built-in models.

mod download;
mod source;

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use whorl_weights::{FileError, MODELS, Model, ModelFile, Source};

/// In the folder of the models. It holds what a pull that was cut off goes on from.
const UNFINISHED: &str = "unfinished";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download and convert those that are missing or damaged. It resumes where it stopped
    #[command(
        after_help = "They go to the folder that WHORL_MODELS names, or else to whorl/models in your cache."
    )]
    Pull(Pull),
}

#[derive(clap::Args)]
pub struct Pull {
    /// Use no network: take the converted files, or the published ones, from anywhere in this folder
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// Hugging Face, or a mirror of it
    #[arg(
        long,
        value_name = "URL",
        env = "HF_ENDPOINT",
        default_value = "https://huggingface.co"
    )]
    hub: String,
}

pub fn run(Command::Pull(pull): Command) -> Result<()> {
    let folder = folder()?;
    if let Some(from) = &pull.from {
        ensure!(from.is_dir(), "{} is no folder", from.display());
    }
    let cannot_write = || format!("cannot write to {}", folder.display());
    fs::create_dir_all(&folder).with_context(cannot_write)?;

    // Two pulls would write to the same files. The lock is taken only where there is work, so that
    // a folder that is whole may be read-only.
    let mut lock = None;
    for model in MODELS {
        if lock.is_none() && verify(model, &folder).is_err() {
            lock.insert(File::create(folder.join(".lock")).with_context(cannot_write)?)
                .lock()?;
        }
        if verify(model, &folder).is_err() {
            pull.install(model, &folder)
                .with_context(|| format!("cannot get {}", model.repository))?;
        }
        println!(
            "{}: {}",
            model.name(),
            folder.join(model.file_name()).display()
        );
    }
    Ok(())
}

impl Pull {
    fn install(&self, model: &'static Model, folder: &Path) -> Result<()> {
        let unfinished = folder.join(UNFINISHED);
        fs::create_dir_all(&unfinished)?;
        let made = unfinished.join(model.file_name());

        match self
            .from
            .as_ref()
            .and_then(|from| source::find_converted(model, from))
        {
            Some(converted) => drop(fs::copy(converted, &made)?),
            None => {
                let tokenizer = self.read(model, &model.tokenizer, &unfinished)?;
                let tensors = self.read(model, &model.tensors, &unfinished)?;
                whorl_weights::convert(
                    model,
                    &tensors,
                    &tokenizer,
                    BufWriter::new(File::create(&made)?),
                )?;
            }
        }
        verify(model, &unfinished)?;

        // In one step, so that an app that is running never sees half a file.
        fs::rename(made, folder.join(model.file_name()))?;
        for source in [&model.tokenizer, &model.tensors] {
            _ = fs::remove_file(download::path(source, &unfinished));
        }
        // It may still hold some of the other model.
        _ = fs::remove_dir(unfinished);
        Ok(())
    }

    fn read(&self, model: &Model, source: &Source, unfinished: &Path) -> Result<Vec<u8>> {
        let Model {
            repository,
            revision,
            ..
        } = model;
        let hub = self.hub.trim_end_matches('/');
        let url = format!("{hub}/{repository}/resolve/{revision}/{}", source.name);
        match &self.from {
            None => download::fetch(&url, source, model.name(), unfinished),
            Some(from) => source::find(source, from).with_context(|| {
                format!(
                    "{} holds neither a whole {}, nor a copy of {url}",
                    from.display(),
                    model.file_name()
                )
            }),
        }
    }
}

/// Where the models are, or would be.
pub fn folder() -> Result<PathBuf> {
    let folder = whorl_weights::folder().context("there is no home folder: set WHORL_MODELS")?;
    Ok(std::path::absolute(folder)?)
}

pub fn verify(model: &'static Model, folder: &Path) -> Result<(), FileError> {
    ModelFile::open(model, folder)?.verify()
}

/// The folder, if it holds any model, whole or not.
pub fn in_use() -> Option<PathBuf> {
    let holds_any = |folder: &PathBuf| MODELS.iter().any(|it| folder.join(it.file_name()).exists());
    folder().ok().filter(holds_any)
}

/// What there is to say where [`in_use`] gives nothing.
pub const ABSENT: &str = "no built-in models: `whorl models pull` fetches them, so that search and \
    answers go by meaning with no provider";
