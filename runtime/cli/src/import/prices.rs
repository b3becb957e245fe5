//! `whorl import prices`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, InlineTable, Item, TableLike};
use whorl_types::settings::Model;

use super::price_table::{self, PriceTable};
use super::vendors::{COMPATIBLE, FOUNDRY, VENDORS, Vendor};
use crate::text_file;

const BUILT_IN_HEAD: &str = "\
# Written by `whorl import prices --built-in` from LiteLLM's model_prices_and_context_window.json (MIT licence).
# One line for each kind of provider and model. `models.toml` wins where it has the model.";

#[derive(clap::Args)]
pub struct Arguments {
    /// LiteLLM's model_prices_and_context_window.json
    table: PathBuf,
    /// The configuration to change
    #[arg(long, value_name = "FILE", default_value = "whorl.toml")]
    config: PathBuf,
    /// Also replace the prices that the configuration already has
    #[arg(long)]
    replace: bool,
    /// Change nothing, and print the table that is built into Whorl
    #[arg(long, conflicts_with_all = ["config", "replace"])]
    built_in: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let table = text_file::read(&arguments.table)
        .and_then(|text| price_table::read(&text))
        .with_context(|| format!("cannot read {}", arguments.table.display()))?;
    if arguments.built_in {
        print_built_in(&table);
        return Ok(());
    }

    let path = arguments.config.display();
    let text = text_file::read(&arguments.config).with_context(|| format!("cannot read {path}"))?;
    let settings = super::load(&text).with_context(|| path.to_string())?;
    let mut config: DocumentMut = text.parse()?;
    for model in &settings.models {
        let outcome = match listed(&table, model) {
            Some(entry) => {
                write(&mut config, model, entry, arguments.replace).unwrap_or("not changed")
            }
            None if model.price.is_some() => "not in the table, and keeps its price",
            None => "not in the table, and has no price",
        };
        println!("{} at {}: {outcome}", model.name, model.provider.name);
    }

    let changed = config.to_string();
    super::load(&changed).context("the table's prices cannot be used, so nothing was written")?;
    fs::write(&arguments.config, changed).with_context(|| format!("cannot write {path}"))
}

fn print_built_in(table: &PriceTable) {
    println!("{BUILT_IN_HEAD}");
    for ((vendor, upstream), entry) in table {
        // Foundry shares its preset with Azure OpenAI, and lists some models a second time.
        let is_hosted_preset = |it: &&Vendor| {
            it.kind != COMPATIBLE && it.key_variable.is_some() && it.name() != FOUNDRY
        };
        if let Some(Vendor { kind, .. }) = Vendor::named(vendor).filter(is_hosted_preset) {
            println!("{:?} = {entry}", format!("{kind}/{upstream}"));
        }
    }
}

/// A vendor without a preset is known by its address.
fn listed<'a>(table: &'a PriceTable, model: &Model) -> Option<&'a InlineTable> {
    let provider = &model.provider;
    let mut vendors = VENDORS.iter().filter(|vendor| match vendor.endpoint {
        Some(endpoint) => endpoint == provider.endpoint,
        None => vendor.kind == provider.vendor,
    });
    vendors.find_map(|vendor| table.get(&(vendor.name(), model.upstream.clone())))
}

/// Says what it did.
fn write(
    config: &mut DocumentMut,
    model: &Model,
    entry: &InlineTable,
    replace: bool,
) -> Option<&'static str> {
    let table = config
        .get_mut("models")?
        .get_mut(&model.name)?
        .as_table_like_mut()?;
    let (is_pool, has_shared_price) = (
        table.contains_key("deployments"),
        table.contains_key("price"),
    );
    let priced = if is_pool {
        deployment(table, model)?
    } else {
        table
    };
    if (has_shared_price || priced.contains_key("price")) && !replace {
        return Some("keeps the configuration's price");
    }
    priced.insert("price", Item::Value(entry.get("price")?.clone()));
    if let Some(tokens) = entry.get("context_tokens").filter(|_| !is_pool) {
        priced
            .entry("context_tokens")
            .or_insert(Item::Value(tokens.clone()));
    }
    priced.fmt();
    Some("priced")
}

fn deployment<'a>(pool: &'a mut dyn TableLike, model: &Model) -> Option<&'a mut dyn TableLike> {
    let usual = pool
        .get("upstream")
        .and_then(Item::as_str)
        .unwrap_or(&model.name)
        .to_owned();
    let listed: Vec<&mut dyn TableLike> = match pool.get_mut("deployments")? {
        Item::ArrayOfTables(tables) => tables.iter_mut().map(|it| it as _).collect(),
        inline => {
            let tables = inline.as_array_mut()?.iter_mut();
            tables
                .filter_map(|it| Some(it.as_inline_table_mut()? as _))
                .collect()
        }
    };
    listed.into_iter().find(|deployment| {
        let text = |key| deployment.get(key).and_then(Item::as_str);
        text("provider") == Some(&model.provider.name)
            && text("upstream").unwrap_or(&usual) == model.upstream
    })
}
