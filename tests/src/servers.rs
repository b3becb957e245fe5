//! Real Redis and Postgres on loopback, each for one test.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use crate::app::{Group, isolated};
use crate::{App, Launch, eventually, installed};

const RECORDS: &str = "whorl/v1/records/values";

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    Embedded,
    Redis,
    Postgres,
    Both,
}

/// Makes a module of tests for each `async fn(Stores)`, one on each backend.
#[macro_export]
macro_rules! on_backends {
    ($backends:tt: $($test:ident),+ $(,)?) => {$( $crate::on_backends!(@one $test $backends); )+};
    (@one $test:ident [$($backend:ident),+]) => {
        mod $test {$(
            #[tokio::test]
            #[expect(non_snake_case, reason = "named after its backend")]
            async fn $backend() {
                if let Some(stores) = $crate::Stores::start($crate::Backend::$backend).await {
                    super::$test(stores).await;
                }
            }
        )+}
    };
}

pub struct Stores {
    pub redis: Option<Redis>,
    pub postgres: Option<Postgres>,
}

impl Stores {
    pub const EMBEDDED: Self = Self { redis: None, postgres: None };

    /// Nothing if a server is not installed.
    pub async fn start(backend: Backend) -> Option<Self> {
        let mut stores = Self::EMBEDDED;
        if matches!(backend, Backend::Redis | Backend::Both) {
            stores.redis = Some(Redis::start(installed("target/servers/bin")?).await);
        }
        if matches!(backend, Backend::Postgres | Backend::Both) {
            stores.postgres = Some(Postgres::start(installed("target/servers/bin")?).await);
        }
        Some(stores)
    }

    pub fn launch(&self, config: &str) -> Launch {
        let stated =
            if self.postgres.is_some() && self.redis.is_none() { "without_redis = \"one_node\"\n" } else { "" };
        let redis = self.redis.iter().map(|redis| ("redis_url", format!("redis://127.0.0.1:{}", redis.port)));
        let urls = redis.chain(self.postgres.iter().map(|postgres| ("postgres_url", postgres.url())));
        urls.fold(Launch::new(&format!("{stated}{config}")), |launch, (name, url)| launch.variable(name, &url))
    }

    pub async fn app(&self, config: &str) -> App {
        self.launch(config).start().await
    }

    /// Replaces part of a stored record, behind the app's back.
    pub fn edit_record(&self, app: &App, path: &str, old: &str, new: &str) {
        match (&self.postgres, &self.redis) {
            (Some(postgres), _) => drop(postgres.query(&format!(
                "UPDATE records SET value = convert_to(replace(convert_from(value, 'UTF8'), '{old}', '{new}'), 'UTF8') WHERE path = '{path}'"
            ))),
            (None, Some(redis)) => {
                let value = redis.command(&["HGET", RECORDS, path]).replace(old, new);
                redis.command(&["HSET", RECORDS, path, &value]);
            }
            (None, None) => {
                let update = "UPDATE records SET value = CAST(replace(value, ?1, ?2) AS BLOB) WHERE path = ?3";
                app.database().execute(update, [old, new, path]).unwrap();
            }
        }
    }

    /// All that the servers hold, as text.
    pub fn dump(&self) -> String {
        let redis = self.redis.iter().map(|redis| redis.command(&["HGETALL", RECORDS]));
        redis
            .chain(self.postgres.iter().map(|postgres| postgres.query("SELECT encode(value, 'escape') FROM records")))
            .collect()
    }
}

/// Starts a server on a port that was free a moment ago, and again if something else has taken it since.
async fn serve(start: impl Fn(&str) -> Command, is_ready: impl Fn(&str) -> bool) -> (Group, String) {
    for _ in 0..5 {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let mut server = Group::spawn(start(&port).stdout(Stdio::null()).stderr(Stdio::null()));
        let came_up =
            async || server.0.try_wait().unwrap().map_or_else(|| is_ready(&port).then_some(true), |_| Some(false));
        if eventually("the server is ready", came_up).await {
            return (server, port);
        }
    }
    panic!("the server does not start");
}

fn printed(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.output().unwrap().stdout).trim().to_owned()
}

pub struct Redis {
    server: Group,
    port: String,
    programs: PathBuf,
    dir: TempDir,
}

impl Redis {
    async fn start(programs: PathBuf) -> Self {
        let dir = TempDir::new().unwrap();
        let start = |port: &str| {
            let mut server = isolated(programs.join("redis-server"), dir.path());
            server.args(["--bind", "127.0.0.1", "--port", port, "--unixsocket", "socket", "--save", ""]);
            server
        };
        let (server, port) = serve(start, |_| Self::send(&programs, dir.path(), &["PING"]) == "PONG").await;
        Self { server, port, programs, dir }
    }

    fn send(programs: &Path, dir: &Path, words: &[&str]) -> String {
        printed(isolated(programs.join("redis-cli"), dir).args(["-s", "socket"]).args(words))
    }

    pub fn command(&self, words: &[&str]) -> String {
        Self::send(&self.programs, self.dir.path(), words)
    }

    /// A stalled server takes connections and commands, and runs them only when it goes on.
    pub fn stall(&self, is_stalled: bool) {
        kill_process(Pid::from_child(&self.server.0), if is_stalled { Signal::STOP } else { Signal::CONT }).unwrap();
    }
}

pub struct Postgres {
    server: Group,
    port: String,
    programs: PathBuf,
    dir: TempDir,
}

impl Postgres {
    async fn start(programs: PathBuf) -> Self {
        let dir = TempDir::new().unwrap();
        // Postgres refuses to run as root.
        let program = |name: &str| {
            if !geteuid().is_root() {
                return isolated(programs.join(name), dir.path());
            }
            let mut unshare = isolated("unshare", dir.path());
            unshare.args(["--map-user=nobody", "--map-group=65534"]).arg(programs.join(name));
            unshare
        };
        let made =
            program("initdb").args(["-D", "data", "-U", "whorl", "-A", "trust", "-E", "UTF8", "--no-sync"]).output();
        assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        let start = |port: &str| {
            let mut server = program("postgres");
            server.args(["-D", "data", "-h", "127.0.0.1", "-p", port, "-F", "-N", "300", "-k"]).arg(dir.path());
            server
        };
        let (server, port) = serve(start, |port| Self::send(&programs, dir.path(), port, "SELECT 1") == "1").await;
        Self { server, port, programs, dir }
    }

    fn url(&self) -> String {
        format!("postgres://whorl:made-up-password@127.0.0.1:{}/postgres?sslmode=disable", self.port)
    }

    fn send(programs: &Path, dir: &Path, port: &str, statement: &str) -> String {
        printed(
            isolated(programs.join("psql"), dir)
                .args(["-XAt", "-U", "whorl", "-d", "postgres", "-p", port, "-c", statement, "-h"])
                .arg(dir),
        )
    }

    pub fn query(&self, statement: &str) -> String {
        Self::send(&self.programs, self.dir.path(), &self.port, statement)
    }
}

/// Its children leave the process group, and it frees its shared memory only if it is asked to stop.
impl Drop for Postgres {
    fn drop(&mut self) {
        _ = kill_process(Pid::from_child(&self.server.0), Signal::QUIT);
        _ = self.server.0.wait();
    }
}
