//! The `whorl` command: runs the app, and is a client of a running one.

#[macro_use]
mod output;

mod app;
mod ask;
mod audit;
mod check;
mod client;
mod demo;
mod eval;
mod gaps;
mod import;
mod ingest;
mod init;
mod models;
mod namespace;
mod prompt;
mod runs;
mod state;
mod state_dir;
mod table;
mod tenant;
mod text_file;
mod up;
mod usage;
mod variables;
mod wasm;
mod yaml;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// The built-in host makes and frees many small things for each call between components.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The AI backend for multi-tenant edge apps.
#[derive(Parser)]
#[command(
    name = "whorl",
    version,
    after_help = "Examples:
  whorl models pull                            once: fetch the built-in models
  whorl up                                     run it on 127.0.0.1:3000
  whorl demo                                   in a second terminal: a tenant, a key and a request to try
  whorl ingest --key KEY docs/                 store your documents
  whorl ask --key KEY How do refunds work?     get a cited, checked answer
  whorl init --host spinkube deploy/           write a folder to deploy"
)]
enum Command {
    /// Run the app
    Up(up::Arguments),
    /// Write a folder that is ready to deploy to a Spin host
    Init(init::Arguments),
    /// Write a configuration from LiteLLM's, or add prices from a public table
    #[command(subcommand)]
    Import(import::Command),
    /// Fetch the built-in models, with which search and answers go by meaning and need no provider
    #[command(subcommand)]
    Models(models::Command),
    /// Check the configuration, the secrets and the built-in models, without running
    Check(check::Arguments),
    /// Give a running app a demo tenant with a small help centre, and print what to try
    Demo(demo::Arguments),
    /// Answer a question from a namespace, and mark each claim
    Ask(ask::Arguments),
    /// Store files in a namespace: PDF, office files, HTML, Markdown, tables and more
    Ingest(ingest::Arguments),
    /// Print a namespace's documents as JSON Lines, which `ingest` reads
    Export(namespace::Arguments),
    /// Give a namespace the vectors of the current embedding model. It resumes where it stopped
    Reindex(namespace::Arguments),
    /// Show the questions that the documents did not answer, and turn them into eval cases
    Gaps(gaps::Arguments),
    /// Keep versioned prompts, and move their labels
    Prompt(prompt::Arguments),
    /// Store and run agents
    Agent(runs::Arguments),
    /// Store, run and resume workflows
    Workflow(runs::Arguments),
    /// Test a model, a prompt, an agent or retrieval, and gate on the result
    Eval(eval::Arguments),
    /// Manage tenants, their caps and their keys
    Tenant(tenant::Arguments),
    /// Report what tenants have used
    Usage(usage::Arguments),
    /// Back up the embedded stores, or copy them to Postgres
    State(state::Arguments),
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Up(arguments) => up::run(arguments)?,
        Command::Init(arguments) => init::run(arguments)?,
        Command::Import(command) => import::run(command)?,
        Command::State(arguments) => state::run(arguments)?,
        Command::Completions { shell } => clap_complete::generate(
            shell,
            &mut Command::command(),
            "whorl",
            &mut std::io::stdout(),
        ),
        Command::Models(command) => models::run(command)?,
        Command::Check(arguments) => check::run(&arguments)?,
        Command::Demo(arguments) => demo::run(arguments)?,
        Command::Ask(arguments) => ask::run(&arguments)?,
        Command::Ingest(arguments) => ingest::run(&arguments)?,
        Command::Export(arguments) => namespace::export(&arguments)?,
        Command::Reindex(arguments) => namespace::reindex(&arguments)?,
        Command::Gaps(arguments) => gaps::run(arguments)?,
        Command::Prompt(arguments) => return prompt::run(arguments),
        Command::Agent(arguments) => runs::run(runs::Kind::Agent, arguments)?,
        Command::Workflow(arguments) => runs::run(runs::Kind::Workflow, arguments)?,
        Command::Eval(arguments) => return Ok(eval::run(arguments)),
        Command::Tenant(arguments) => tenant::run(arguments)?,
        Command::Usage(arguments) => usage::run(arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}
