//! `whorl agent` and `whorl workflow`.

use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use reqwest::Method;
use serde_json::{Value, json};
use whorl_definitions::agent::Agent;
use whorl_definitions::variables::as_text;
use whorl_definitions::workflow::Workflow;

use crate::client::{Acting, Client, error_message, events};
use crate::table::{self, field, printable};
use crate::yaml::{self, File};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  whorl agent run examples/agents/support.yaml How long does a refund take?
  whorl workflow push workflows/
  whorl workflow run triage --set ticket='My parcel is late'")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    acting: Acting,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Store each YAML file under its name
    Push {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// List those that are stored
    List,
    /// Run one, and show its events as they come
    Run {
        /// A stored one's name, or a YAML file
        name: String,
        /// An agent's input
        words: Vec<String>,
        /// A variable of an agent's prompt, or an input of a workflow. Write NAME:=JSON for one
        /// that is no string
        #[arg(long = "set", value_name = "NAME=TEXT", value_parser = assignment)]
        values: Vec<(String, Value)>,
    },
    /// Go on with a run that was cut off, or that waits for its client's tools
    Resume {
        run_id: String,
        /// The result of one call
        #[arg(long = "result", value_name = "CALL_ID=TEXT", value_parser = assignment)]
        results: Vec<(String, Value)>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Agent,
    Workflow,
}

fn assignment(text: &str) -> Result<(String, Value)> {
    let (name, value) = text
        .split_once('=')
        .context("expected NAME=TEXT or NAME:=JSON")?;
    Ok(match name.strip_suffix(':') {
        Some(name) => (name.to_owned(), serde_json::from_str(value)?),
        None => (name.to_owned(), value.into()),
    })
}

pub fn run(kind: Kind, Arguments { action, acting }: Arguments) -> Result<()> {
    let (client, as_json) = (acting.client()?, acting.connection.json);
    let collection = if kind == Kind::Agent {
        "agents"
    } else {
        "workflows"
    };
    let stored = match action {
        Action::Push { paths } => {
            let files = File::all(&paths)?;
            let named = |file: &File| {
                read(kind, file).and_then(|(name, it)| Ok((file.name(name.as_ref())?, it)))
            };
            let all: Vec<_> = files.iter().map(named).collect::<Result<_>>()?;
            yaml::require_distinct(&files, all.iter().map(|(name, _)| name.clone()))?;
            yaml::push(&files, &all, |(name, it)| {
                client.call(Method::PUT, &["v1", collection, name], Some(it))
            })?
        }
        Action::List => client.all(&["v1", collection])?,
        Action::Run {
            name,
            words,
            values,
        } => {
            return follow(
                &client,
                &["v1", collection, "run"],
                order(kind, name, &words, values)?,
                as_json,
            );
        }
        Action::Resume { run_id, results } => {
            let results: Value = results
                .into_iter()
                .map(|(id, output)| json!({"id": id, "output": output}))
                .collect();
            return follow(
                &client,
                &["v1", "runs", &run_id, "resume"],
                json!({"results": results}),
                as_json,
            );
        }
    };
    let row = |it: &Value| {
        Value::from_iter(
            ["name", "inherited", "description"].map(|field| (field, json!(it.get(field)))),
        )
    };
    if as_json {
        println!("{}", json!(stored))
    } else {
        table::print(&stored.iter().map(row).collect::<Vec<_>>())
    }
    Ok(())
}

fn read(kind: Kind, file: &File) -> Result<(Option<String>, Value)> {
    let (name, checked, json) = match kind {
        Kind::Agent => file
            .parse::<Agent>()
            .map(|it| (it.name.clone(), it.check_definition(), json!(it)))?,
        Kind::Workflow => file
            .parse::<Workflow>()
            .map(|it| (it.name.clone(), it.check(), json!(it)))?,
    };
    checked.map_err(|invalid| file.problem(invalid))?;
    Ok((name, json))
}

fn order(
    kind: Kind,
    name: String,
    words: &[String],
    values: Vec<(String, Value)>,
) -> Result<Value> {
    let path = Path::new(&name);
    let is_file = path.is_file()
        || name.contains(['/', '\\'])
        || name.ends_with(".yaml")
        || name.ends_with(".yml");
    let inline = is_file
        .then(|| read(kind, &File::open(path)?))
        .transpose()?
        .map(|(_, definition)| definition);
    let values: Value = values.into_iter().collect();
    if kind == Kind::Workflow {
        anyhow::ensure!(
            words.is_empty(),
            "a workflow takes its inputs as --set NAME=TEXT"
        );
        return Ok(json!({"workflow": inline.unwrap_or(name.into()), "inputs": values}));
    }
    let mut order = inline.unwrap_or(json!({"agent": name}));
    let given = [
        ("input", json!((!words.is_empty()).then(|| words.join(" ")))),
        ("variables", values),
    ];
    let given = given
        .into_iter()
        .filter(|(_, value)| *value != json!({}))
        .map(|(name, value)| (name.to_owned(), value));
    order
        .as_object_mut()
        .context("a definition is an object")?
        .extend(given);
    Ok(order)
}

/// The answer goes to standard output, and all else to standard error.
fn follow(client: &Client, route: &[&str], mut body: Value, as_json: bool) -> Result<()> {
    body.as_object_mut()
        .into_iter()
        .for_each(|fields| _ = fields.insert("stream".into(), json!(!as_json)));
    let (response, mut out) = (
        client.open(Method::POST, client.url(route)?, Some(&body))?,
        std::io::stdout(),
    );
    if as_json || !response.status().is_success() {
        return Ok(writeln!(out, "{}", client.read(response)?.success()?)?);
    }
    let id = response
        .headers()
        .get("x-whorl-run-id")
        .and_then(|id| id.to_str().ok())
        .unwrap_or_default()
        .to_owned();
    for frame in events(BufReader::new(response)) {
        let event: Value = serde_json::from_str(&frame.data)?;
        let text = printable(
            event
                .get("text")
                .and_then(Value::as_str)
                .unwrap_or_default(),
        );
        let part = |name| field(&event, name);
        match frame.name.as_deref().unwrap_or_default() {
            "text" if part("workflow_step").is_empty() => {
                write!(out, "{text}").and_then(|()| out.flush())?
            }
            "reasoning" => eprint!("{text}"),
            "tool_call" => eprintln!("\n-> {} {}", part("name"), part("arguments")),
            "tool_result" => eprintln!(
                "<- {} ({}) {:.300}",
                part("name"),
                part("outcome"),
                part("output")
            ),
            "retry" => eprintln!("\n(dropped, and asked again: {})", part("reason")),
            "step_started" => eprintln!("{}: started", part("workflow_step")),
            "step_finished" => eprintln!("{}: {:.300}", part("workflow_step"), part("output")),
            "error" => bail!("{} (run {id})", printable(error_message(&event))),
            "done" => return finish(&event),
            _ => {}
        }
    }
    bail!("the run {id} was cut off")
}

fn finish(result: &Value) -> Result<()> {
    let output = result
        .get("output")
        .filter(|_| result.get("answer").is_none());
    writeln!(
        std::io::stdout(),
        "{}",
        printable(&output.map(as_text).unwrap_or_default())
    )?;
    let list = |name| {
        result
            .get(name)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
    };
    list("warnings").for_each(|warning| eprintln!("note: {}", printable(&as_text(warning))));
    for call in list("tool_calls") {
        eprintln!(
            "It waits for: whorl agent resume {} --result {}=TEXT",
            field(result, "run_id"),
            field(call, "id")
        );
    }
    let usage = result.get("usage").unwrap_or(&Value::Null);
    let cost = Some(field(usage, "usd"))
        .filter(|usd| !usd.is_empty())
        .map(|usd| format!(", ${usd}"));
    eprintln!(
        "{} tokens{}, trace {}",
        field(usage, "total_tokens"),
        cost.unwrap_or_default(),
        field(result, "trace_id")
    );
    Ok(())
}
