//! One `whorl up`, in a folder of its own.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::OnceCell;

use crate::Client;

pub const ADMIN_TOKEN: &str = "made-up-admin-token";
pub const PROVIDER_KEY: &str = "made-up-provider-key-0123456789";

/// `builtin` or `spin`.
pub fn runtime() -> String {
    std::env::var("WHORL_TEST_RUNTIME").unwrap_or("builtin".into())
}

/// A program with nothing of this machine's environment but the way to programs and caches.
pub fn isolated(program: impl AsRef<Path>, dir: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    let kept = ["PATH", "HOME"]
        .into_iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    command
        .env_clear()
        .envs(kept)
        // Where there are none, whatever the user's cache holds.
        .env("WHORL_MODELS", dir.join("no-models"))
        .current_dir(dir)
        .stdin(Stdio::null());
    command
}

pub fn whorl(dir: &Path) -> Command {
    let beside_tests = || {
        std::env::current_exe()
            .unwrap()
            .ancestors()
            .nth(2)
            .unwrap()
            .join("whorl")
    };
    isolated(
        std::env::var_os("WHORL_TEST_BINARY").map_or_else(beside_tests, PathBuf::from),
        dir,
    )
}

pub struct Launch {
    pub variables: Vec<(String, String)>,
    runtime: String,
    wasm: Option<PathBuf>,
}

impl Launch {
    pub fn new(config: &str) -> Self {
        Self {
            variables: Vec::new(),
            runtime: runtime(),
            wasm: None,
        }
        .variable("config", config)
        .variable("admin_token", ADMIN_TOKEN)
        .variable("data_key", "made-up-data-key-0123456789-0123456789")
        .variable("openai_api_key", PROVIDER_KEY)
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((
            format!("SPIN_VARIABLE_{}", name.to_uppercase()),
            value.to_owned(),
        ));
        self
    }

    /// With the built-in models that `cargo xtask test` has pulled.
    pub fn with_models(self) -> Self {
        self.models_in(&crate::pulled_models())
    }

    pub fn models_in(mut self, folder: &Path) -> Self {
        self.variables
            .push(("WHORL_MODELS".into(), folder.to_str().unwrap().into()));
        self
    }

    pub fn runtime(self, runtime: &str) -> Self {
        Self {
            runtime: runtime.to_owned(),
            ..self
        }
    }

    pub fn wasm(self, path: &Path) -> Self {
        Self {
            wasm: Some(path.to_owned()),
            ..self
        }
    }

    pub async fn start(self) -> App {
        // One start fills the cache of compiled code, which all would otherwise fill at once.
        static COMPILED: OnceCell<()> = OnceCell::const_new();
        COMPILED
            .get_or_init(async || Self::new("").runtime(&self.runtime).compile().await)
            .await;
        self.start_in(TempDir::new().unwrap()).await
    }

    /// The built-in host compiles the reader for its first file.
    async fn compile(self) {
        let app = self.start_in(TempDir::new().unwrap()).await;
        let client = app.tenant("first", json!({})).await;
        client
            .put("/v1/memory/a/files/a.txt", json!("Words."))
            .await
            .ok();
    }

    pub async fn start_in(&self, dir: TempDir) -> App {
        let mut up = whorl(dir.path());
        up.args(["up", "--listen", "127.0.0.1:0", "--runtime", &self.runtime])
            .envs(self.variables.iter().cloned());
        up.args(
            self.wasm
                .iter()
                .flat_map(|path| ["--wasm".as_ref(), path.as_os_str()]),
        );
        App::spawn(up, dir).await
    }
}

/// A process and its children, killed when this is dropped.
pub struct Group(pub Child);

impl Group {
    pub fn spawn(command: &mut Command) -> Self {
        Self(command.process_group(0).spawn().unwrap())
    }

    /// The resident memory of all its processes, with shared pages counted once. Only Linux tells.
    pub fn proportional_mib(&self) -> f64 {
        let kib = |pid| kibibytes(format!("/proc/{pid}/smaps_rollup").as_ref(), "Pss:");
        self.pids().filter_map(kib).sum::<f64>() / 1024.0
    }

    /// The CPU time that its living processes have used, in the kernel too. Only Linux tells.
    pub fn cpu_time(&self) -> Duration {
        const TICK: Duration = Duration::from_millis(10);
        let ticks = |pid| Some(status_field(pid, USER_TICKS)? + status_field(pid, KERNEL_TICKS)?);
        TICK * self.pids().filter_map(ticks).sum::<u32>()
    }

    fn pids(&self) -> impl Iterator<Item = u32> {
        let all = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        all.filter(|pid| {
            let mut lineage = std::iter::successors(Some(*pid), |pid| status_field(*pid, PARENT));
            lineage.any(|pid| pid == self.0.id())
        })
    }
}

/// Places in `/proc/PID/stat`, counted from after the program's name.
const PARENT: usize = 1;
const USER_TICKS: usize = 11;
const KERNEL_TICKS: usize = 12;

fn status_field(pid: u32, place: usize) -> Option<u32> {
    fs::read_to_string(format!("/proc/{pid}/stat"))
        .ok()?
        .rsplit(") ")
        .next()?
        .split(' ')
        .nth(place)?
        .parse()
        .ok()
}

fn kibibytes(file: &Path, field: &str) -> Option<f64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines()
        .find_map(|line| line.strip_prefix(field))?
        .trim_end_matches("kB")
        .trim()
        .parse()
        .ok()
}

impl Drop for Group {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        _ = self.0.wait();
    }
}

/// Fails the test if the guest has trapped, whatever the client saw.
struct Log(PathBuf);

impl Log {
    fn text(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.0).unwrap_or_default()).into_owned()
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let text = self.text();
        if std::thread::panicking() {
            eprintln!("the app's log:\n{text}");
        } else {
            assert!(
                !text.contains("worker failed") && !text.contains("panicked"),
                "the guest trapped:\n{text}"
            );
        }
    }
}

pub struct App {
    pub url: String,
    pub admin: Client,
    pub process: Group,
    log: Log,
    dir: TempDir,
}

impl App {
    pub async fn start(config: &str) -> Self {
        Launch::new(config).start().await
    }

    /// Runs a command that prints `Serving {url}` once it is ready.
    pub async fn spawn(mut command: Command, dir: TempDir) -> Self {
        let log = Log(dir.path().join("log"));
        let file = File::create(&log.0).unwrap();
        let mut process = Group::spawn(command.stdout(file.try_clone().unwrap()).stderr(file));
        for _ in 0..30_000 {
            if let Some((url, _)) = log
                .text()
                .split_once("Serving ")
                .and_then(|(_, rest)| rest.split_once('\n'))
            {
                return Self {
                    url: url.to_owned(),
                    admin: Client::new(url, Some(ADMIN_TOKEN)),
                    process,
                    log,
                    dir,
                };
            }
            assert!(
                process.0.try_wait().unwrap().is_none(),
                "the app did not start"
            );
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        panic!("the app never became ready");
    }

    /// Ends the app as a crash would, and keeps its files.
    pub fn kill(self) -> TempDir {
        let Self {
            process, log, dir, ..
        } = self;
        drop((process, log));
        dir
    }

    pub fn log(&self) -> String {
        self.log.text()
    }

    pub fn state_dir(&self) -> PathBuf {
        self.dir.path().join(".spin")
    }

    /// What the process holds in memory, its guests included. Only Linux tells.
    pub fn resident_mib(&self) -> Option<f64> {
        Some(
            kibibytes(
                format!("/proc/{}/status", self.process.0.id()).as_ref(),
                "RssAnon:",
            )? / 1024.0,
        )
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.state_dir().join("sqlite_db.db")).unwrap()
    }

    pub fn client(&self, key: Option<&str>) -> Client {
        Client::new(&self.url, key)
    }

    /// Makes a tenant with these settings, and a client with a new key of its own.
    pub async fn tenant(&self, id: &str, settings: Value) -> Client {
        self.admin
            .put(&format!("/v1/admin/tenants/{id}"), settings)
            .await
            .ok();
        let created = self
            .admin
            .post(&format!("/v1/admin/tenants/{id}/keys"), json!({}))
            .await
            .ok();
        self.client(created["key"].as_str())
    }
}
