//! A real Redis or Postgres on loopback, for one test.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use crate::app::{Group, isolated};
use crate::eventually;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Redis,
    Postgres,
}

pub struct Server {
    kind: Kind,
    process: Option<Group>,
    port: String,
    programs: PathBuf,
    dir: TempDir,
}

impl Server {
    /// On a port that was free a moment ago, and on another if something has taken it since.
    pub async fn start(kind: Kind, programs: PathBuf) -> Self {
        let mut server = Self {
            kind,
            process: None,
            port: String::new(),
            programs,
            dir: TempDir::new().unwrap(),
        };
        if kind == Kind::Postgres {
            let options = [
                "-D",
                "data",
                "-U",
                "whorl",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-sync",
            ];
            let made = server
                .unprivileged("initdb")
                .args(options)
                .output()
                .unwrap();
            assert!(made.status.success(), "{made:?}");
        }
        for _ in 0..5 {
            server.port = TcpListener::bind("127.0.0.1:0")
                .unwrap()
                .local_addr()
                .unwrap()
                .port()
                .to_string();
            if server.comes_up().await {
                return server;
            }
        }
        panic!("the server does not start");
    }

    async fn comes_up(&mut self) -> bool {
        let mut process = Group::spawn(self.serving().stdout(Stdio::null()).stderr(Stdio::null()));
        let is_ready = || match self.kind {
            Kind::Redis => self.command(&["PING"]) == "PONG",
            Kind::Postgres => self.query("SELECT 1") == "1",
        };
        let verdict = async || {
            process
                .0
                .try_wait()
                .unwrap()
                .map(|_| false)
                .or_else(|| is_ready().then_some(true))
        };
        let is_up = eventually("the server is ready", verdict).await;
        self.process = is_up.then_some(process);
        is_up
    }

    fn serving(&self) -> Command {
        let mut command;
        if self.kind == Kind::Redis {
            command = self.program("redis-server");
            command.args([
                "--bind",
                "127.0.0.1",
                "--port",
                &self.port,
                "--unixsocket",
                "socket",
            ]);
            command.args(["--save", "", "--appendonly", "yes", "--appendfsync", "no"]);
        } else {
            command = self.unprivileged("postgres");
            command.args([
                "-D",
                "data",
                "-h",
                "127.0.0.1",
                "-p",
                &self.port,
                "-F",
                "-N",
                "300",
                "-k",
            ]);
            command.arg(self.dir.path());
        }
        command
    }

    fn program(&self, name: &str) -> Command {
        isolated(self.programs.join(name), self.dir.path())
    }

    /// Postgres refuses to run as root.
    fn unprivileged(&self, name: &str) -> Command {
        if !geteuid().is_root() {
            return self.program(name);
        }
        let mut unshare = isolated("unshare", self.dir.path());
        unshare
            .args(["--map-user=nobody", "--map-group=65534"])
            .arg(self.programs.join(name));
        unshare
    }

    pub fn url(&self) -> String {
        match self.kind {
            Kind::Redis => format!("redis://127.0.0.1:{}", self.port),
            Kind::Postgres => {
                format!(
                    "postgres://whorl:made-up-password@127.0.0.1:{}/postgres?sslmode=disable",
                    self.port
                )
            }
        }
    }

    /// For Redis.
    pub fn command(&self, words: &[&str]) -> String {
        printed(self.program("redis-cli").args(["-s", "socket"]).args(words))
    }

    /// For Postgres.
    pub fn query(&self, statement: &str) -> String {
        let options = [
            "-XAt", "-U", "whorl", "-d", "postgres", "-p", &self.port, "-c", statement, "-h",
        ];
        printed(self.program("psql").args(options).arg(self.dir.path()))
    }

    /// A stalled server takes connections and commands, and runs them only when it goes on.
    pub fn stall(&self, is_stalled: bool) {
        let signal = if is_stalled {
            Signal::STOP
        } else {
            Signal::CONT
        };
        let server = Pid::from_child(&self.process.as_ref().unwrap().0);
        if self.kind == Kind::Postgres {
            // It has a process for each connection, outside its group.
            let children =
                printed(Command::new("pgrep").args(["-P", &server.as_raw_nonzero().to_string()]));
            let children = children
                .lines()
                .filter_map(|child| Pid::from_raw(child.parse().ok()?));
            children.for_each(|child| _ = kill_process(child, signal));
        }
        kill_process(server, signal).unwrap();
    }

    /// On the same port, with what it had written to its files.
    pub async fn crash_and_restart(&mut self) {
        self.crash();
        assert!(self.comes_up().await, "the server does not start again");
    }

    fn crash(&mut self) {
        // Postgres ends its children and frees its shared memory only on this signal. It saves
        // nothing first.
        if let (Some(mut process), Kind::Postgres) = (self.process.take(), self.kind) {
            _ = kill_process(Pid::from_child(&process.0), Signal::QUIT);
            _ = process.0.wait();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.crash();
    }
}

fn printed(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.output().unwrap().stdout)
        .trim()
        .to_owned()
}
