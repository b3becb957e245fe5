//! `whorl import litellm`.

mod environment;
mod models;
mod providers;
mod section;
mod settings;
mod upstream;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use environment::Environment;
use models::{Model, Models};
use section::{Notes, Section};
use serde_json::Value;
use settings::Carrier;
use toml_edit::{DocumentMut, Item, Table};
use whorl_types::settings::Settings;

use crate::text_file;

#[derive(clap::Args)]
pub struct Arguments {
    /// The proxy's config.yaml
    config: PathBuf,
    /// Where to write the configuration
    #[arg(long, short, value_name = "FILE", default_value = "whorl.toml")]
    output: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(
    Arguments {
        config,
        output,
        force,
    }: &Arguments,
) -> Result<()> {
    ensure!(
        *force || !output.exists(),
        "{} exists: name another with --output, or give --force",
        output.display()
    );
    let mut notes = Notes::default();
    let Some(converted) = convert(read_with_includes(config)?, &mut notes) else {
        print_left_out(&notes);
        bail!(
            "{} has no `model_list` with a model that Whorl can call",
            config.display()
        );
    };
    let settings = super::load(&converted)
        .context("the result is no valid configuration, and was not written")?;
    fs::write(output, converted).with_context(|| format!("cannot write {}", output.display()))?;

    let mut names: Vec<_> = settings.models.iter().map(|it| &it.name).collect();
    names.dedup();
    println!(
        "Wrote {}. Models: {}; deployments: {}.",
        output.display(),
        names.len(),
        settings.models.len()
    );
    ask_for_prices(&settings, &mut notes);
    notes.ask("run `whorl check`, and make tenants and keys with `whorl tenant`");
    println!("\nTo do:");
    notes.to_do.iter().for_each(|step| println!("  {step}"));
    print_left_out(&notes);
    Ok(())
}

fn read(path: &Path) -> Result<Section> {
    let read = || match whorl_definitions::yaml::to_json(text_file::read(path)?.as_bytes())
        .map_err(|it| anyhow!(it.0))?
    {
        Value::Object(fields) => Ok(Section {
            path: String::new(),
            fields,
        }),
        _ => bail!("it is no mapping of settings"),
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// As in LiteLLM, an included list goes on the end of the file's own, and all else replaces it.
fn read_with_includes(path: &Path) -> Result<Section> {
    let mut root = read(path)?;
    for included in root.texts("include") {
        for (key, value) in read(&path.with_file_name(included))?.fields {
            match (root.fields.get_mut(&key), value) {
                (Some(Value::Array(own)), Value::Array(more)) => own.extend(more),
                (_, value) => _ = root.fields.insert(key, value),
            }
        }
    }
    Ok(root)
}

/// Nothing if no model can be carried.
fn convert(mut root: Section, notes: &mut Notes) -> Option<String> {
    let mut environment = Environment::new(root.section("environment_variables"));
    let credential = |mut entry: Section| {
        Some((
            entry.text("credential_name")?,
            entry.section("credential_values").fields,
        ))
    };
    let mut models = Models {
        listed: Vec::new(),
        providers: Default::default(),
        credentials: root
            .sections("credential_list")
            .into_iter()
            .filter_map(credential)
            .collect(),
        environment: &mut environment,
        notes,
    };
    root.sections("model_list")
        .into_iter()
        .for_each(|entry| models.add(entry));
    let Models {
        mut listed,
        providers,
        ..
    } = models;

    let mut config = DocumentMut::new();
    let default = listed.iter().find(|it| it.writes()).or(listed.first())?;
    config.insert("default_model", (&default.name).into());
    Carrier {
        config: &mut config,
        models: &mut listed,
        environment: &mut environment,
        notes,
    }
    .carry(&mut root);
    config.insert("providers", tables(providers.into_tables()));
    config.insert("models", tables(listed.into_iter().map(Model::into_table)));

    environment.leave(notes);
    root.leave(notes);
    Some(config.to_string())
}

fn tables(named: impl Iterator<Item = (String, Item)>) -> Item {
    let mut parent = Table::from_iter(named);
    parent.set_implicit(true);
    parent.into()
}

fn ask_for_prices(settings: &Settings, notes: &mut Notes) {
    let unpriced = settings.models.iter().filter(|it| it.price.is_none());
    let mut names: Vec<_> = unpriced.map(|it| it.name.as_str()).collect();
    names.dedup();
    if !names.is_empty() {
        notes.ask(format!(
            "a cap in USD refuses what has no price. Run `whorl import prices`, or add a `price`, for: {}",
            names.join(", ")
        ));
    }
}

/// Settings that share a reason stand together.
fn print_left_out(Notes { left_out, .. }: &Notes) {
    let mut reasons = Vec::new();
    for (_, why) in left_out {
        reasons.extend((!reasons.contains(&why)).then_some(why));
    }
    if !reasons.is_empty() {
        println!("\nNot carried:");
    }
    for reason in reasons {
        println!("  {reason}");
        for (path, _) in left_out.iter().filter(|(_, why)| why == reason) {
            println!("    {}", path.replace(char::is_control, " "));
        }
    }
}
