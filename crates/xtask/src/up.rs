//! `cargo xtask up`: from a fresh clone to a running demo.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::{build, models, process};

const DEMO_MARK: &str = ".spin/demo-loaded";

/// What a build in an empty target folder costs.
const FIRST_BUILD_CPU_MINUTES: usize = 28;
/// Its longest chain of crates, which more cores do not shorten.
const FIRST_BUILD_LEAST_MINUTES: usize = 3;

/// The configuration to start from when all that the operator has set is one of these keys.
const STARTERS: [(&str, &str); 2] = [
    ("anthropic_api_key", "examples/anthropic.toml"),
    ("openai_api_key", "examples/openai.toml"),
];

pub fn run(arguments: &[String]) -> Result<()> {
    let is_first_build = !build::program("quick", "whorl").exists();
    if is_first_build {
        eprintln!(
            "The first build takes about {} minutes on this machine's cores.",
            first_build_minutes()
        );
    }
    let whorl = build::quick_binary()?;
    build::env_file()?;
    if models::pull(&whorl).is_err() {
        eprintln!(
            "Going on without the built-in models that are missing. The next start tries again."
        );
    }
    eprintln!("This build is quick to make and slow to run: `cargo xtask build` makes a fast one.");
    if is_first_build {
        eprintln!("Its first start compiles the app for this machine, which can take a minute.");
    }

    let mut up = Command::new(&whorl);
    up.arg("up").args(arguments).stdout(Stdio::piped());
    if !arguments
        .iter()
        .any(|argument| argument.starts_with("--config"))
        && let Some(starter) = starter()?
    {
        up.args(["--config", starter]);
    }

    let mut app = up.spawn()?;
    for line in app
        .stdout
        .take()
        .map(BufReader::new)
        .into_iter()
        .flat_map(BufRead::lines)
    {
        let line = line?;
        println!("{line}");
        if let Some(url) = line.strip_prefix("Serving ")
            && let Err(error) = offer_demo(&whorl, url)
        {
            eprintln!("The app runs, but the demo was not loaded: {error}");
        }
    }
    ensure!(app.wait()?.success(), "whorl has stopped");
    Ok(())
}

fn first_build_minutes() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    FIRST_BUILD_CPU_MINUTES
        .div_ceil(cores)
        .max(FIRST_BUILD_LEAST_MINUTES)
}

fn starter() -> Result<Option<&'static str>> {
    let file = whorl_env_file::read(Path::new(whorl_env_file::NAME))?;
    let is_set = |name: &str| {
        let name = whorl_env_file::variable(name);
        env::var(&name)
            .ok()
            .or_else(|| file.get(&name).cloned())
            .is_some_and(|value| !value.is_empty())
    };
    let configured = is_set("config") || Path::new("whorl.toml").exists();
    Ok(STARTERS
        .into_iter()
        .find(|(secret, _)| !configured && is_set(secret))
        .map(|(_, path)| path))
}

fn offer_demo(whorl: &Path, url: &str) -> Result<()> {
    if Path::new(DEMO_MARK).exists() {
        println!(
            "For a new demo key and a request to try, run: {} demo --url {url}",
            whorl.display()
        );
        return Ok(());
    }
    // A tenant's key from an earlier demo would stand in for the admin token.
    process::run(
        Command::new(whorl)
            .args(["demo", "--url", url])
            .env_remove("WHORL_KEY"),
    )?;
    fs::create_dir_all(".spin")?;
    Ok(fs::write(DEMO_MARK, "")?)
}
