//! The ways in which Whorl, and the bare proxy, are run for the benchmark.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::app::{isolated, whorl};
use whorl_e2e::instant::{CHAT, Upstream, chat};
use whorl_e2e::{App, Launch};

use crate::subject::{Server, Subject};

#[derive(Clone, Copy, PartialEq)]
pub enum Setup {
    BareProxy,
    Default,
    /// With 10,000 tenants and a million usage rows.
    LargeStore,
    BudgetsInSqlite,
    /// `spin up` in the folder from `whorl init`, with no `whorl up` in front.
    Plain,
}

impl Setup {
    pub fn on(runtime: &str) -> impl Iterator<Item = Self> {
        let plain = (runtime == "spin").then_some(Self::Plain);
        [
            Self::BareProxy,
            Self::Default,
            Self::LargeStore,
            Self::BudgetsInSqlite,
        ]
        .into_iter()
        .chain(plain)
    }

    pub fn name(self, runtime: &str) -> String {
        match self {
            Self::BareProxy => format!("bare Wasm proxy, {runtime}"),
            Self::Default => format!("Whorl, {runtime}, default"),
            Self::LargeStore => format!("Whorl, {runtime}, large store"),
            Self::BudgetsInSqlite => format!("Whorl, {runtime}, budgets in SQLite"),
            Self::Plain => "Whorl, plain spin up".to_owned(),
        }
    }

    /// Starts it twice, and times the start that finds its compiled code and its database.
    pub async fn start(
        self,
        runtime: &str,
        upstream: &Upstream,
        app: &Path,
        proxy: &Path,
    ) -> Subject {
        let (config, wasm) = (
            self.config(upstream),
            if self == Self::BareProxy { proxy } else { app },
        );
        let launch = Launch::new(&config).runtime(runtime).wasm(wasm);
        let start_in = async |dir| match self {
            Self::Plain => spin_up(&launch, dir).await,
            _ => launch.start_in(dir).await,
        };

        let dir = TempDir::new().unwrap();
        if self == Self::Plain {
            init(dir.path(), &config, wasm);
        }
        let first = start_in(dir).await;

        if self == Self::BareProxy {
            let (dir, began) = (first.kill(), Instant::now());
            let proxy = start_in(dir).await;
            let client = proxy
                .client(None)
                .with_header("x-upstream", upstream.url.trim_start_matches("http://"));
            return Subject::new(&self.name(runtime), client)
                .started(Server::BareProxy(proxy), began)
                .await;
        }

        let client = first.tenant("bench", json!({})).await;
        client.post(CHAT, chat(1, false)).await.ok();
        if self == Self::LargeStore {
            first
                .database()
                .execute_batch(include_str!("large.sql"))
                .unwrap();
        }
        // Else the disk is still taking what came before, and every checkpoint waits behind that.
        assert!(Command::new("sync").status().unwrap().success());

        let (dir, began) = (first.kill(), Instant::now());
        let app = start_in(dir).await;
        let subject = Subject::new(&self.name(runtime), client.at(&app.url));
        subject.calls.set(1);
        subject.started(Server::Whorl(app), began).await
    }

    /// A provider key, and a rate limit and two caps that are checked on each call and not reached.
    fn config(self, upstream: &Upstream) -> String {
        let budgets_in = if self == Self::BudgetsInSqlite {
            "sqlite"
        } else {
            "key_value"
        };
        format!(
            r#"budgets_in = "{budgets_in}"
               models.small = {{ provider = "instant", price = {{ input = 1, output = 2 }} }}

               [providers.instant]
               kind = "openai_compat"
               endpoint = "{}/v1"
               secret = "openai_api_key"

               [limits]
               requests_per_minute = 1_000_000
               daily_tokens = 1_000_000_000_000
               monthly_usd = 100_000"#,
            upstream.url
        )
    }
}

fn init(dir: &Path, config: &str, wasm: &Path) {
    fs::write(dir.join("whorl.toml"), config).unwrap();
    assert!(whorl(dir).arg("init").output().unwrap().status.success());
    fs::copy(wasm, dir.join("whorl.wasm")).unwrap();
}

async fn spin_up(launch: &Launch, dir: TempDir) -> App {
    let mut spin = isolated("spin", dir.path());
    spin.args(["up", "--listen", "127.0.0.1:0"])
        .envs(launch.variables.iter().cloned());
    App::spawn(spin, dir).await
}
