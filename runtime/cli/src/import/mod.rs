//! `whorl import`.

mod litellm;
mod number;
mod price_table;
mod prices;
mod vendors;

use anyhow::Result;
use whorl_config::Secrets;
use whorl_types::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a whorl.toml from a LiteLLM proxy's configuration, and name what it could not carry
    Litellm(litellm::Arguments),
    /// Write the prices and limits of a public table into whorl.toml
    Prices(prices::Arguments),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Litellm(arguments) => litellm::run(&arguments),
        Command::Prices(arguments) => prices::run(&arguments),
    }
}

/// Checks a configuration whose keys need not be set yet.
fn load(config: &str) -> Result<Settings> {
    Ok(whorl_config::load(
        config,
        &Secrets::default().assuming_keys(),
    )?)
}
