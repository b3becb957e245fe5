//! `whorl init`.

mod models;
mod spinkube;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use whorl_config::Secrets;

use crate::app::{Build, READER_WASM, WASM};
use crate::text_file;
use crate::variables::{ConfigOption, Variables};
use crate::wasm::Wasm;

const CONFIG: &str = "whorl.toml";
const PRIVATE_FILES: [&str; 4] = [".env", ".spin", "secret.yaml", "secrets.sh"];
/// The most bytes that Akamai takes as one app.
const AKAMAI_APP_BYTES: u64 = 50 << 20;
const GENERATED: &str = "# Written by `whorl init`. Change whorl.toml or .env, and run it again.\n";

#[derive(clap::Args)]
#[command(
    after_help = "It keeps whorl.toml and .env, and writes all else anew, so run it again after a change or an upgrade.

Examples:
  whorl init my-whorl && cd my-whorl && spin up
  whorl init --host spinkube --config whorl.toml --image registry.example/whorl:1 deploy"
)]
pub struct Arguments {
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// What will run it [default: as last time, else spin]
    #[arg(long, value_enum)]
    host: Option<Host>,
    /// A configuration to copy in place of the folder's own
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// For SpinKube: where `spin registry push` will put the app [default: as last time]
    #[arg(long)]
    image: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Host {
    Spin,
    Spinkube,
    Akamai,
}

pub fn run(
    Arguments {
        folder,
        host,
        config,
        image,
    }: Arguments,
) -> Result<()> {
    let write = |name: &str, contents: &[u8]| {
        fs::write(folder.join(name), contents)
            .with_context(|| format!("cannot write {}", folder.join(name).display()))
    };
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let earlier = fs::read_to_string(folder.join("spin.toml")).unwrap_or(GENERATED.into());
    ensure!(
        earlier.starts_with(GENERATED),
        "{} holds another app's spin.toml: name another folder",
        folder.display()
    );
    let last = |label| {
        earlier
            .lines()
            .take(3)
            .find_map(|line| line.strip_prefix(label))
    };
    let host = host
        .or_else(|| Host::from_str(last("# Host: ")?, true).ok())
        .unwrap_or(Host::Spin);
    let image = image.unwrap_or_else(|| {
        last("# Image: ")
            .unwrap_or("registry.example/whorl:1")
            .into()
    });
    ensure!(
        !image.contains(char::is_whitespace),
        "an image's name has no white space"
    );
    let image_line = if host == Host::Spinkube {
        format!("# Image: {image}\n")
    } else {
        String::new()
    };
    let head = format!("{GENERATED}# Host: {host:?}\n{image_line}");
    if config.is_none() && !folder.join(CONFIG).exists() {
        write(CONFIG, include_bytes!("starter.toml"))?;
    }
    ignore_secrets(&folder)?;
    add_secrets(&folder)?;
    let source = config.unwrap_or_else(|| folder.join(CONFIG));
    let variables = Variables::in_folder(&folder)?.with_config(&ConfigOption {
        config: Some(source.clone()),
    })?;
    let (settings, text) = (
        variables.settings_with(Secrets::default().assuming_keys())?,
        text_file::read(&source)?,
    );
    let build = if host == Host::Akamai {
        Build::Portable
    } else {
        Build::Usual
    };
    write(CONFIG, text.as_bytes())?;
    let (wasm, reader) = (build.wasm().to_bytes()?, Wasm::reader().to_bytes()?);
    write(WASM, &wasm)?;
    write(READER_WASM, &reader)?;
    let room = match host {
        Host::Akamai => AKAMAI_APP_BYTES.saturating_sub((wasm.len() + reader.len()) as u64),
        Host::Spin | Host::Spinkube => u64::MAX,
    };
    let mounted = models::copy(&folder, room)?.then_some(Path::new(models::FOLDER));
    write(
        "spin.toml",
        (head + &build.manifest(&settings, &variables, &text, mounted)?).as_bytes(),
    )?;
    let has_stores = ["redis_url", "postgres_url"]
        .iter()
        .all(|name| variables.get(name).is_some());
    if host == Host::Spinkube {
        write("spinapp.yaml", spinkube::app(&image, has_stores).as_bytes())?;
        whorl_env_file::write_private(&folder.join("secret.yaml"), &spinkube::secret(&variables)?)?;
    } else if host == Host::Akamai {
        whorl_env_file::write_private(&folder.join("secrets.sh"), &assignments(&variables))?;
    }

    println!(
        "Wrote {}. Its admin token is in .env. From that folder:\n",
        folder.display()
    );
    match host {
        Host::Spin => println!("  spin up\n  whorl demo"),
        Host::Spinkube => spinkube::commands(&image, has_stores)
            .iter()
            .for_each(|command| println!("  {command}")),
        Host::Akamai => println!(
            "  . ./secrets.sh\n  spin aka deploy{}",
            variable_flags(&variables)
        ),
    }
    if host == Host::Akamai && !has_stores {
        eprintln!(
            "\nFirst put SPIN_VARIABLE_REDIS_URL and SPIN_VARIABLE_POSTGRES_URL in .env, and run this again."
        );
    } else if let Err(error) = variables.settings() {
        eprintln!("\nFirst add to .env what is missing, and run this again: {error:#}");
    }
    Ok(())
}

/// Adds to `.gitignore` what it lacks.
fn ignore_secrets(folder: &Path) -> Result<()> {
    let path = folder.join(".gitignore");
    let present = if path.exists() {
        text_file::read(&path)
    } else {
        Ok(String::new())
    };
    let present = present.with_context(|| format!("cannot read {}", path.display()))?;
    let missing: Vec<_> = PRIVATE_FILES
        .into_iter()
        .filter(|name| !present.lines().any(|line| line == *name))
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    let lines: Vec<_> = present.lines().chain(missing).collect();
    fs::write(&path, lines.join("\n") + "\n")
        .with_context(|| format!("cannot write {}", path.display()))
}

fn add_secrets(folder: &Path) -> Result<()> {
    let path = folder.join(whorl_env_file::NAME);
    let file = whorl_env_file::read(&path)?;
    if ["admin_token", "data_key"]
        .iter()
        .any(|name| file.contains_key(&whorl_env_file::variable(name)))
    {
        return Ok(());
    }
    whorl_env_file::add_generated_secrets(&path)
}

/// A shell cannot read `.env`, where the `&` of a URL needs no quotes.
fn assignments(variables: &Variables) -> String {
    let line = |name| {
        let quoted = variables.get(name)?.replace('\'', r"'\''");
        Some(format!("{}='{quoted}'\n", whorl_env_file::variable(name)))
    };
    whorl_config::SECRET_VARIABLES
        .into_iter()
        .filter_map(line)
        .collect()
}

/// By reference, so that no secret is printed.
fn variable_flags(variables: &Variables) -> String {
    let set = whorl_config::SECRET_VARIABLES
        .into_iter()
        .filter(|name| variables.get(name).is_some());
    set.map(|name| {
        format!(
            " \\\n    --variable {name}=\"${}\"",
            whorl_env_file::variable(name)
        )
    })
    .collect()
}
