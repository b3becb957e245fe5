//! `whorl up`.

mod log;
mod spin;

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use whorl_host::{App, Listener, Mount, PrivateComponent};
use whorl_types::settings::Settings;

use crate::app::{self, Build};
use crate::variables::{ConfigOption, Variables};
use crate::wasm::Wasm;
use crate::{models, state_dir};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  whorl up
  whorl up --config whorl.toml --listen 0.0.0.0:3000 --state-dir /var/lib/whorl")]
pub struct Arguments {
    #[command(flatten)]
    config: ConfigOption,
    /// Where to listen
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3000", value_parser = address)]
    listen: SocketAddr,
    /// Where the databases live. Both runtimes use the same files
    #[arg(long, value_name = "DIR", default_value = ".spin")]
    state_dir: PathBuf,
    /// What runs the app [default: spin when 4.1 or later is on PATH]
    #[arg(long)]
    runtime: Option<Runtime>,
    /// How long requests in flight may go on after SIGTERM or Ctrl-C
    #[arg(long, value_name = "N", default_value_t = 25)]
    drain_seconds: u32,
    /// Run this component in place of Whorl's own
    #[arg(long, value_name = "FILE", hide = true)]
    wasm: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Runtime {
    Spin,
    Builtin,
}

fn address(text: &str) -> Result<SocketAddr> {
    text.to_socket_addrs()?
        .next()
        .context("it names no address")
}

pub fn run(arguments: Arguments) -> Result<()> {
    log::to_stderr();
    let variables =
        with_own_secrets(Variables::from_environment()?)?.with_config(&arguments.config)?;
    let settings = variables.settings()?;
    let on_spin = arguments.runtime != Some(Runtime::Builtin) && spin::is_recent();
    if arguments.runtime == Some(Runtime::Spin) && !on_spin {
        bail!("--runtime spin needs Spin 4.1 or later on PATH");
    }

    let wasm = arguments.wasm.map_or_else(Wasm::usual_app, Wasm::Given);
    let state_dir = arguments.state_dir;
    state_dir::create(&state_dir)?;
    let lock = state_dir::lock(&state_dir)?;
    // Each stream holds two sockets, and the usual limit of 1,024 ends Spin at about 500.
    rlimit::increase_nofile_limit(u64::MAX).context("cannot raise the limit on open files")?;

    let runtime = if on_spin { "Spin" } else { "the built-in host" };
    println!(
        "Starting Whorl on {runtime} with {}; the default model is `{}`",
        variables.config_source(),
        settings.default_model
    );
    let mounted = models::in_use();
    match &mounted {
        Some(folder) => println!("The built-in models are in {}", folder.display()),
        None => println!("There are {}", models::ABSENT),
    }
    let executor = tokio::runtime::Runtime::new()?;
    let served = executor.block_on(async {
        let listener = Listener::bind(
            arguments.listen,
            Duration::from_secs(arguments.drain_seconds.into()),
        )?;
        if on_spin {
            let manifest = Build::Usual.manifest(&settings, &variables, "", mounted.as_deref())?;
            let app = spin::App {
                wasm: &wasm,
                manifest: &manifest,
                variables: &variables,
                state_dir: &state_dir,
            };
            spin::run(app, listener, lock.try_clone()?).await
        } else {
            let app = hosted(&wasm, &settings, &variables, mounted, state_dir)?;
            whorl_host::serve(app, listener).await
        }
    });
    // A guest that is still busy ends with the process, and the lock lasts as long. Cancelled, it
    // would log a crash.
    std::mem::forget((executor, lock));
    served
}

/// The app as the built-in host takes it.
fn hosted(
    wasm: &Wasm,
    settings: &Settings,
    variables: &Variables,
    models: Option<PathBuf>,
    state_dir: PathBuf,
) -> Result<App> {
    Ok(App {
        wasm: wasm.to_bytes()?,
        private: PrivateComponent {
            name: whorl_files::READER,
            wasm: || Wasm::reader().to_bytes(),
        },
        routes: app::routes()?,
        variables: variables
            .all()
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect(),
        allowed_origins: app::origins(settings)?,
        mount: models.map(|source| Mount {
            source,
            destination: whorl_weights::MOUNT,
        }),
        state_dir,
    })
}

/// A first run, given neither an admin token nor a data key, gets both in `.env`.
fn with_own_secrets(variables: Variables) -> Result<Variables> {
    if variables.mentions("admin_token") || variables.mentions("data_key") {
        return Ok(variables);
    }
    whorl_env_file::add_generated_secrets(Path::new(whorl_env_file::NAME))?;
    println!("Wrote a new admin token to {}", whorl_env_file::NAME);
    Variables::from_environment()
}
