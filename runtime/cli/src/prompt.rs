//! `whorl prompt`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};
use similar::TextDiff;
use whorl_definitions::prompt::Prompt;

use crate::client::{Acting, Client};
use crate::table::{self, field, printable};
use crate::yaml::{self, File};

#[derive(clap::Args)]
#[command(
    after_help = "With the admin token and no --tenant, these work on the operator's prompts.

Examples:
  whorl prompt push prompts/
  whorl prompt label support production --require support
  whorl prompt label support production --to 4
  whorl prompt rollback support production"
)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    acting: Acting,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add each YAML file as a new version, unless the registry says the same already
    Push {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// List the prompts, with their labels and any drift
    List,
    /// Show how YAML files differ from the registry. Exits 1 if any does
    Diff {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Compare with the version that has this label [default: the latest]
        #[arg(long)]
        label: Option<String>,
    },
    /// Move a label, or say which suite must pass before it moves
    Label {
        name: String,
        label: String,
        /// The version to move it to
        #[arg(long, value_name = "VERSION", required_unless_present = "require")]
        to: Option<u32>,
        /// The suite that every later move needs a passing run of
        #[arg(long, value_name = "SUITE")]
        require: Option<String>,
        /// Move it without a passing run. The reason is recorded
        #[arg(long = "override", value_name = "REASON", requires = "to")]
        reason: Option<String>,
    },
    /// Return a label to the version that it had before
    Rollback { name: String, label: String },
    /// Delete a label. Its versions stay
    Unlabel { name: String, label: String },
    /// Delete a prompt, with all its versions and labels
    Delete { name: String },
}

pub fn run(Arguments { action, acting }: Arguments) -> Result<ExitCode> {
    let client = acting.client()?;
    let label_row = |name: &str, label: &str, it: &Value| json!({"prompt": name, "label": label, "version": it.get("version")});
    let rows = match action {
        Action::Push { paths } => {
            let files = File::all(&paths)?;
            yaml::push(&files, &read(&files)?, |(name, prompt)| {
                push(&client, name, prompt)
            })?
        }
        Action::List if acting.connection.json => client.all(&["v1", "prompts"])?,
        Action::List => client.all(&["v1", "prompts"])?.iter().map(row).collect(),
        Action::Diff { paths, label } => {
            return diff(&client, &read(&File::all(&paths)?)?, label.as_deref());
        }
        Action::Label {
            name,
            label,
            to,
            require,
            reason,
        } => {
            let requires = require.map(|suite| ("requires", json!({"suite": suite})));
            let change = [("version", json!(to)), ("override", json!(reason))]
                .into_iter()
                .chain(requires)
                .collect();
            vec![label_row(
                &name,
                &label,
                &client.call(
                    Method::PUT,
                    &["v1", "prompts", &name, "labels", &label],
                    Some(&change),
                )?,
            )]
        }
        Action::Rollback { name, label } => {
            vec![label_row(
                &name,
                &label,
                &client.call(
                    Method::POST,
                    &["v1", "prompts", &name, "labels", &label, "rollback"],
                    None,
                )?,
            )]
        }
        Action::Unlabel { name, label } => {
            vec![client.call(
                Method::DELETE,
                &["v1", "prompts", &name, "labels", &label],
                None,
            )?]
        }
        Action::Delete { name } => {
            vec![client.call(Method::DELETE, &["v1", "prompts", &name], None)?]
        }
    };
    if acting.connection.json {
        println!("{}", json!(rows))
    } else {
        table::print(&rows)
    }
    Ok(ExitCode::SUCCESS)
}

/// All are checked before any is sent.
fn read(files: &[File]) -> Result<Vec<(String, Prompt)>> {
    let read = |file: &File| {
        let prompt: Prompt = file.parse()?;
        prompt.check().map_err(|invalid| file.problem(invalid))?;
        Ok((file.name(prompt.name.as_ref())?, prompt))
    };
    let prompts: Vec<(String, Prompt)> = files.iter().map(read).collect::<Result<_>>()?;
    let id = |(name, prompt): &(String, Prompt)| {
        prompt
            .version
            .map_or(name.clone(), |it| format!("{name}@{it}"))
    };
    yaml::require_distinct(files, prompts.iter().map(id)).map(|()| prompts)
}

/// The version that a file names, else the labelled or the latest one.
fn stored(
    client: &Client,
    name: &str,
    version: Option<u32>,
    label: Option<&str>,
) -> Result<Option<(Prompt, bool)>> {
    let summary = client.send(Method::GET, &["v1", "prompts", name], None)?;
    if summary.status == 404 {
        return Ok(None);
    }
    let summary = summary.success()?;
    let labelled = |label| {
        summary
            .get("labels")
            .and_then(|labels| labels.get(label))
            .map(|it| field(it, "version"))
    };
    let number = label.map_or_else(
        || Some(version.map_or_else(|| field(&summary, "latest"), |it| it.to_string())),
        labelled,
    );
    let Some(number) = number.filter(|number| !number.is_empty()) else {
        return Ok(None);
    };
    let found = client.send(
        Method::GET,
        &["v1", "prompts", name, "versions", &number],
        None,
    )?;
    if found.status == 404 {
        return Ok(None);
    }
    let mut found = found.success()?;
    found
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|name, _| name != "id" && name != "created_at"));
    Ok(Some((
        serde_json::from_value(found)?,
        summary.get("inherited") == Some(&json!(true)),
    )))
}

fn push(client: &Client, name: &str, prompt: &Prompt) -> Result<Value> {
    let same = stored(client, name, prompt.version, None)?
        .filter(|(it, is_inherited)| !is_inherited && it.is_like(prompt));
    if let Some((same, _)) = same {
        return Ok(json!({"prompt": name, "version": same.version, "status": "unchanged"}));
    }
    let added = client.call(
        Method::POST,
        &["v1", "prompts", name, "versions"],
        Some(&json!(prompt)),
    )?;
    Ok(json!({"prompt": name, "version": added.get("version"), "status": "added"}))
}

fn diff(client: &Client, prompts: &[(String, Prompt)], label: Option<&str>) -> Result<ExitCode> {
    let text = |prompt: &Prompt| {
        serde_norway::to_string(&Prompt {
            name: None,
            version: None,
            ..prompt.clone()
        })
    };
    let mut differs = false;
    for (name, prompt) in prompts {
        let old = stored(client, name, prompt.version, label)?.map(|(old, _)| old);
        let title = old
            .as_ref()
            .and_then(|old| old.version)
            .map_or("nothing".into(), |version| format!("{name}@{version}"));
        let (old, new) = (
            old.as_ref().map(text).transpose()?.unwrap_or_default(),
            text(prompt)?,
        );
        differs |= old != new;
        print!(
            "{}",
            printable(
                &TextDiff::from_lines(&old, &new)
                    .unified_diff()
                    .header(&title, name)
                    .to_string()
            )
        );
    }
    Ok(if differs {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn row(prompt: &Value) -> Value {
    let label = |(name, label): (&String, &Value)| {
        let drift: Vec<_> = label
            .get("drift")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        let drift = if drift.is_empty() {
            String::new()
        } else {
            format!(" (drift in {})", drift.join(", "))
        };
        format!("{name}={}{drift}", field(label, "version"))
    };
    let labels: Vec<_> = prompt
        .get("labels")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
        .map(label)
        .collect();
    json!({
        "prompt": prompt.get("name"),
        "latest": prompt.get("latest"),
        "inherited": prompt.get("inherited"),
        "labels": labels.join(", "),
    })
}
