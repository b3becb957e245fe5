//! `whorl check`.

use anyhow::Result;

use crate::variables::{ConfigOption, Variables};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    config: ConfigOption,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let variables = Variables::from_environment()?.with_config(&arguments.config)?;
    let settings = variables.settings()?;
    println!("ok: {}", variables.config_source());
    println!("default model: {}", settings.default_model);
    for model in &settings.models {
        println!(
            "model {}: {} at {}",
            model.name, model.upstream, model.provider.endpoint
        );
    }
    if variables.get("admin_token").is_none() {
        println!("no admin token is set, so nobody can use the admin routes");
    }
    Ok(())
}
