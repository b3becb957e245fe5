//! `whorl state`.

mod transfer;

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::state_dir;
use crate::variables::Variables;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  whorl state backup backups/monday
  whorl up --state-dir backups/monday
  SPIN_VARIABLE_POSTGRES_URL=postgres://… whorl state to-postgres")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Where the embedded stores are
    #[arg(long, global = true, value_name = "DIR", default_value = ".spin")]
    state_dir: PathBuf,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Copy them to a new folder, while the app runs
    Backup { folder: PathBuf },
    /// Copy tenants, keys, usage, prompts and traces to the Postgres of `postgres_url`. Stop the
    /// app first
    ToPostgres,
}

pub fn run(Arguments { action, state_dir }: Arguments) -> Result<()> {
    match action {
        Action::Backup { folder } => {
            state_dir::create(&folder)?;
            transfer::back_up(&state_dir, &folder)?;
            println!("Wrote {}. Keep `data_key` with it.", folder.display());
        }
        Action::ToPostgres => {
            let variables = Variables::from_environment()?;
            let url = variables
                .get("postgres_url")
                .context("set SPIN_VARIABLE_POSTGRES_URL")?
                .trim();
            // What a running app spent or revoked after the copy would be lost.
            let _lock = state_dir::lock(&state_dir)?;
            for (table, rows) in tokio::runtime::Runtime::new()?
                .block_on(transfer::copy_to_postgres(&state_dir, url))?
            {
                println!("{table}: {rows} rows");
            }
            println!(
                "Documents are not copied: move each namespace with `whorl export` and `whorl ingest`."
            );
        }
    }
    Ok(())
}
