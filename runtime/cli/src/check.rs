//! `whorl check`.

use anyhow::{Result, ensure};
use whorl_weights::MODELS;

use crate::models;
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
        let unpriced = if model.price.is_some() {
            ""
        } else {
            ", with no price"
        };
        println!(
            "model {}: {} at {}{unpriced}",
            model.name, model.upstream, model.provider.endpoint
        );
    }
    if variables.get("admin_token").is_none() {
        println!("no admin token is set, so nobody can use the admin routes");
    }
    check_models()
}

fn check_models() -> Result<()> {
    let Some(folder) = models::in_use() else {
        println!("{}", models::ABSENT);
        return Ok(());
    };
    let mut problems = Vec::new();
    for model in MODELS {
        match models::verify(model, &folder) {
            Ok(()) => println!("built-in model {}: whole", model.name()),
            Err(problem) => problems.push(problem.to_string()),
        }
    }
    ensure!(
        problems.is_empty(),
        "in {}, {}",
        folder.display(),
        problems.join("; ")
    );
    Ok(())
}
