//! `whorl eval`.

mod case_files;
mod from_trace;
mod load;
mod reports;
mod show;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use reqwest::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use whorl_evals::gate::{Baseline, Gate};
use whorl_evals::report::{self, Report};
use whorl_evals::suite::Suite;

use crate::client::{Acting, Client};
use crate::{table, text_file};

const COULD_NOT_RUN: u8 = 2;

#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 if the gate is passed, 1 if it is not, and 2 if the suite could not be run.

Examples:
  whorl eval run support.yaml --baseline support.baseline.json --update-baseline
  whorl eval run support.yaml --baseline support.baseline.json --report junit.xml
  whorl eval compare support.yaml --prompt reply@production --prompt reply"
)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    acting: Acting,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Run a suite, and gate on its result
    Run(Run),
    /// Run a suite on several models or prompts, and show them side by side
    Compare {
        suite: PathBuf,
        #[arg(long, required_unless_present = "prompt", conflicts_with = "prompt")]
        model: Vec<String>,
        /// As NAME, NAME@VERSION or NAME@LABEL
        #[arg(long)]
        prompt: Vec<String>,
        #[arg(long, value_name = "N", default_value_t = 1)]
        repeat: usize,
    },
    /// List past runs, the oldest first
    History {
        /// A suite's name
        suite: Option<String>,
    },
    /// Print a trace's request and answer as a case to add to a suite
    Case { trace_id: String },
}

#[derive(clap::Args)]
struct Run {
    suite: PathBuf,
    /// Fail on what has got worse since this file was written
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept this run's results, and write them to the baseline
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    /// Run each case this often
    #[arg(long, value_name = "N", default_value_t = 1)]
    repeat: usize,
    /// In place of the suite's
    #[arg(long)]
    model: Option<String>,
    /// In place of the suite's, as NAME, NAME@VERSION or NAME@LABEL
    #[arg(long)]
    prompt: Option<String>,
    /// Write a report: .json, .xml (JUnit) or .md. May be given several times
    #[arg(long, value_name = "FILE", value_parser = reports::destination)]
    report: Vec<reports::Destination>,
    /// Go on with a run that has stopped
    #[arg(long, value_name = "ID", conflicts_with_all = ["repeat", "model", "prompt"])]
    resume: Option<String>,
}

pub fn run(Arguments { action, acting }: Arguments) -> ExitCode {
    let as_json = acting.connection.json;
    let ended = acting.client().and_then(|client| match action {
        Action::Run(run) => run_gate(&client, &run, as_json),
        Action::Compare {
            suite,
            model,
            prompt,
            repeat,
        } => compare(&client, &suite, model, prompt, repeat, as_json).map(|()| true),
        Action::History { suite } => history(&client, suite, as_json).map(|()| true),
        Action::Case { trace_id } => from_trace::print(&client, &trace_id, as_json).map(|()| true),
    });
    ended.map_or_else(
        |error| {
            eprintln!("error: {}", table::printable(&format!("{error:#}")));
            ExitCode::from(COULD_NOT_RUN)
        },
        |has_passed| {
            if has_passed {
                ExitCode::SUCCESS
            } else {
                ExitCode::FAILURE
            }
        },
    )
}

fn run_gate(client: &Client, run: &Run, as_json: bool) -> Result<bool> {
    let suite = load::suite(&run.suite, run.model.clone(), run.prompt.clone())?;
    let readable = run
        .baseline
        .as_deref()
        .filter(|path| path.exists() || !run.update_baseline);
    let baseline = readable
        .map(|path| read_baseline(path).with_context(|| format!("the baseline {}", path.display())))
        .transpose()?;
    let is_foreign = baseline
        .as_ref()
        .is_some_and(|baseline| baseline.suite != suite.name);
    ensure!(
        !(run.update_baseline && is_foreign),
        "the baseline is that of another suite, and is not overwritten"
    );
    let revision = revision(&suite);
    let begun = match &run.resume {
        Some(id) => {
            serde_json::from_value(client.call(Method::GET, &["v1", "evals", id], None)?)?
        }
        None => begin(
            client,
            json!({"suite": suite, "repeat": run.repeat, "baseline": baseline, "revision": revision}),
        )?,
    };
    ensure!(
        begun.revision == Some(revision),
        "that run is of another suite, or this one has changed: start a new run"
    );
    let mut report = finish(client, &begun.id)?;
    // A resumed run is held to the baseline of this command too.
    let (results, ungraded) = (
        report::results(&report.cases),
        report.summary.as_ref().map_or(0, |it| it.ungraded),
    );
    let judge = |baseline| {
        Gate::judge(
            &suite.name,
            suite.min_pass_rate,
            &results,
            ungraded,
            baseline,
        )
    };
    let mut gate = judge(baseline.as_ref());
    if let Some(path) = run.baseline.as_ref().filter(|_| run.update_baseline) {
        let accepted = Baseline::new(
            &suite.name,
            suite.min_pass_rate,
            results.clone(),
            baseline.as_ref(),
        );
        gate = Gate {
            changes: gate.changes,
            change: gate.change,
            ..judge(Some(&accepted))
        };
        if gate.passed {
            let text = serde_json::to_string_pretty(&accepted)? + "\n";
            fs::create_dir_all(path.parent().unwrap_or(path))
                .and_then(|()| fs::write(path, text))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        eprintln!(
            "{} {}",
            if gate.passed {
                "Wrote"
            } else {
                "Did not write"
            },
            path.display()
        );
    }
    let has_passed = gate.passed;
    if has_passed
        && report.prompt.is_some()
        && report.gate.as_ref().is_some_and(|stored| !stored.passed)
    {
        eprintln!(
            "note: it has failed the baseline that it began with. To promote its prompt, run it again"
        );
    }
    report.gate = Some(gate);
    run.report
        .iter()
        .try_for_each(|destination| destination.write(&report))?;
    if as_json {
        println!("{}", json!(report))
    } else {
        show::run(&report)
    }
    Ok(has_passed)
}

fn read_baseline(path: &Path) -> Result<Baseline> {
    let baseline: Baseline = serde_json::from_str(&text_file::read(path)?)?;
    baseline
        .check()
        .map(|()| baseline)
        .map_err(|invalid| anyhow!(invalid.0))
}

/// Of what is asked and expected. The target is left out, since options may have changed it.
fn revision(
    Suite {
        name,
        judge_model,
        expect,
        cases,
        ..
    }: &Suite,
) -> String {
    hex::encode(Sha256::digest(
        json!([name, judge_model, expect, cases]).to_string(),
    ))
}

fn begin(client: &Client, order: Value) -> Result<Report> {
    Ok(serde_json::from_value(client.call(
        Method::POST,
        &["v1", "evals"],
        Some(&order),
    )?)?)
}

fn finish(client: &Client, id: &str) -> Result<Report> {
    let progress = ProgressBar::new(0);
    loop {
        let slice = client.call(Method::POST, &["v1", "evals", id, "advance"], None);
        let slice: Report = serde_json::from_value(
            slice.with_context(|| format!("the run has stopped; go on with --resume {id}"))?,
        )?;
        progress.set_length(slice.total.into());
        progress.set_position(slice.done.into());
        if slice.gate.is_some() {
            progress.finish_and_clear();
            return Ok(serde_json::from_value(client.call(
                Method::GET,
                &["v1", "evals", id],
                None,
            )?)?);
        }
    }
}

fn compare(
    client: &Client,
    path: &Path,
    models: Vec<String>,
    prompts: Vec<String>,
    repeat: usize,
    as_json: bool,
) -> Result<()> {
    ensure!(
        models.len() + prompts.len() >= 2,
        "give --model twice, or --prompt twice"
    );
    let variants = models
        .into_iter()
        .map(|it| (Some(it), None))
        .chain(prompts.into_iter().map(|it| (None, Some(it))));
    // All begin before any is paid for, so that a mistyped name costs nothing.
    let begun = variants.map(|(model, prompt)| {
        begin(client, json!({"suite": load::suite(path, model, prompt)?, "repeat": repeat, "promotes": false}))
    });
    let reports = begun
        .collect::<Result<Vec<_>>>()?
        .iter()
        .map(|run| finish(client, &run.id))
        .collect::<Result<Vec<_>>>()?;
    if as_json {
        println!("{}", json!(reports))
    } else {
        show::side_by_side(&reports)
    }
    Ok(())
}

fn history(client: &Client, suite: Option<String>, as_json: bool) -> Result<()> {
    let (mut url, mut runs) = (client.url(&["v1", "evals"])?, Vec::<Report>::new());
    url.query_pairs_mut()
        .extend_pairs(suite.map(|suite| ("suite", suite)));
    client.each(&url, |run: Value| {
        Ok(serde_json::from_value(run).map(|run| runs.push(run))?)
    })?;
    runs.reverse();
    if as_json {
        println!("{}", json!(runs))
    } else {
        show::history(&runs)
    }
    Ok(())
}
