//! Runs the app on Spin, as a child process behind this one's listener.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::oneshot;
use whorl_host::{Counters, Listener};

use crate::app::{HEAVY_COMPONENT, LIGHT_COMPONENT, READER_WASM, WASM};
use crate::variables::Variables;
use crate::wasm::Wasm;

/// Tells the app that Spin's client is the proxy, which has named the real one.
const BEHIND_PROXY: &str = "WHORL_BEHIND_PROXY=1";

/// Spin has one limit for all components, on each memory of an instance.
const MEMORY_LIMIT_VARIABLE: &str = "SPIN_MAX_INSTANCE_MEMORY";
const MEMORY_LIMIT: usize = 1 << 30;

/// What Spin is to run.
pub struct App<'a> {
    pub wasm: &'a Wasm,
    pub manifest: &'a str,
    pub variables: &'a Variables,
    pub state_dir: &'a Path,
}

/// WASI 0.3 in its final form came with Spin 4.1.
pub fn is_recent() -> bool {
    let output = std::process::Command::new("spin").arg("--version").output();
    output.is_ok_and(|output| version(&String::from_utf8_lossy(&output.stdout)) >= Some((4, 1)))
}

fn version(banner: &str) -> Option<(u32, u32)> {
    let mut parts = banner.strip_prefix("spin ")?.split('.');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}

/// Returns once Spin has ended. `lock` is that of the state directory.
pub async fn run(app: App<'_>, listener: Listener, lock: File) -> Result<()> {
    let state_dir = std::path::absolute(app.state_dir)?;
    let app_dir = state_dir.join("app");
    // Spin is killed at the end, and leaves its temporary files for the next start to remove.
    let temporary = app_dir.join("tmp");
    if temporary.exists() {
        fs::remove_dir_all(&temporary)?;
    }
    fs::create_dir_all(&temporary)?;
    app.wasm.write_to(&app_dir.join(WASM))?;
    Wasm::reader().write_to(&app_dir.join(READER_WASM))?;
    fs::write(app_dir.join("spin.toml"), app.manifest)?;
    // The built-in host may have crashed with increments in its log.
    Counters::open(&state_dir)?.fold()?;

    let mut command = Command::new("spin");
    // Away from `.env`, which has been read already. Secrets go by environment, where `ps` does not
    // show them.
    command.current_dir(&app_dir).env("TMPDIR", &temporary);
    command.envs(
        app.variables
            .all()
            .map(|(name, value)| (whorl_env_file::variable(name), value)),
    );
    command
        .args(["up", "--listen", "127.0.0.1:0", "--env", BEHIND_PROXY])
        .arg("--state-dir")
        .arg(&state_dir);
    // Spin's pool runs out at a few hundred instances, which a burst of streams reaches.
    command.arg("--disable-pooling");
    // Or it would copy the models for each component, at each start.
    command.arg("--direct-mounts");
    if std::env::var_os(MEMORY_LIMIT_VARIABLE).is_none() {
        command.env(MEMORY_LIMIT_VARIABLE, MEMORY_LIMIT.to_string());
    }
    // As their input, each of Spin's processes holds the lock until it ends.
    command.stdin(lock).stdout(Stdio::piped());

    let watchdog = watch_over(&mut command).context("cannot run sh")?;
    let mut spin = command.spawn().context("cannot run spin")?;
    let (announce, url) = oneshot::channel();
    tokio::spawn(relay_output(
        spin.stdout.take().context("Spin has no output")?,
        announce,
    ));
    let Ok(url) = url.await else {
        bail!("Spin did not start: {}", spin.wait().await?)
    };
    let address = url
        .strip_prefix("http://")
        .context("Spin serves TLS: unset SPIN_TLS_CERT, and put TLS in front")?;

    tokio::select! {
        drained = whorl_host::proxy(listener, address) => drained?,
        status = spin.wait() => bail!("Spin has stopped: {}", status?),
    }
    match watchdog {
        Some(watchdog) => drop(watchdog),
        None => spin.start_kill()?,
    }
    spin.wait().await?;
    Ok(())
}

/// Gives Spin a process group of its own, so that Ctrl-C reaches only this process, which drains
/// first.
///
/// The group's leader ends the group when its input closes: when it is dropped, or when this
/// process is killed. Spin saves nothing on SIGTERM, and would log each instance that it cancels as
/// a crash.
#[cfg(unix)]
fn watch_over(spin: &mut Command) -> Result<Option<Child>> {
    let leader = Command::new("sh")
        .args(["-c", "read -r line; kill -s KILL 0"])
        .stdin(Stdio::piped())
        .process_group(0)
        .spawn()?;
    spin.process_group(leader.id().context("it has ended")?.try_into()?);
    Ok(Some(leader))
}

#[cfg(not(unix))]
fn watch_over(_: &mut Command) -> Result<Option<Child>> {
    Ok(None)
}

/// Sends Spin's URL once it serves. Prints the lines that do not show it, as it is not for clients.
async fn relay_output(output: ChildStdout, announce: oneshot::Sender<String>) {
    let (mut lines, mut announce) = (BufReader::new(output).split(b'\n'), Some(announce));
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(&line);
        if let Some(url) = line.strip_prefix("Serving ")
            && let Some(announce) = announce.take()
        {
            _ = announce.send(url.trim().to_owned());
        } else if !lists_routes(&line) {
            // `println!` would panic on a closed pipe.
            _ = writeln!(std::io::stdout(), "{line}");
        }
    }
}

fn lists_routes(line: &str) -> bool {
    let component = line
        .split_once(": http://")
        .map(|(name, _)| name.trim_start());
    line.starts_with("Available Routes")
        || matches!(component, Some(LIGHT_COMPONENT | HEAVY_COMPONENT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_read_from_the_banner() {
        assert_eq!(
            version("spin 4.1.0-pre0 (94a8fc8 2026-08-21)\n"),
            Some((4, 1))
        );
        assert_eq!(version("Spin Version 6.5.2 -- 6 December 2019"), None);
    }
}
