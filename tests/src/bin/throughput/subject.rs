//! A server under test, and the ways in which it is loaded and timed.

use std::cell::Cell;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::future::join_all;
use http::Method;
use tempfile::TempDir;
use whorl_e2e::app::Group;
use whorl_e2e::instant::{CHAT, TOKENS_A_CALL, chat};
use whorl_e2e::{App, Client, percentile};

const CONNECTIONS: usize = 32;
/// Load before each run, since a subject has been idle and has dropped its instances.
const LEAD_IN: Duration = Duration::from_millis(500);
const LATENCY_RUN: Duration = Duration::from_secs(3);

/// The size of a request, and whether its reply is a stream.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Load {
    #[value(name = "1kb")]
    Small,
    #[value(name = "1kb-streamed")]
    SmallStreamed,
    #[value(name = "100kb")]
    Large,
    #[value(name = "100kb-streamed")]
    LargeStreamed,
}

/// What is kept running for a subject.
pub enum Server {
    /// The upstream itself.
    None,
    Whorl(App),
    BareProxy(App),
    Peer {
        process: Group,
        _dir: TempDir,
    },
}

pub struct Subject {
    pub name: String,
    pub client: Client,
    pub path: &'static str,
    pub model: &'static str,
    pub server: Server,
    /// Until the first reply, with any compiled code in its cache.
    pub start_time: Duration,
    /// How many calls it has answered.
    pub calls: Cell<u64>,
}

/// One spell of load.
pub struct Run {
    pub calls_a_second: f64,
    pub cpu_a_call: Duration,
    pub resident_mib: f64,
}

/// Of one call, from when it was sent.
#[derive(Clone, Copy)]
pub struct Timing {
    pub first_token: Duration,
    pub end: Duration,
}

impl Subject {
    pub fn new(name: &str, client: Client) -> Self {
        let (name, server, calls) = (name.to_owned(), Server::None, Cell::new(0));
        Self {
            name,
            client,
            path: CHAT,
            model: "small",
            server,
            start_time: Duration::ZERO,
            calls,
        }
    }

    /// Makes the first call to a server whose start `began` then.
    pub async fn started(mut self, server: Server, began: Instant) -> Self {
        self.call(&self.body(Load::Small)).await;
        (self.server, self.start_time) = (server, began.elapsed());
        self
    }

    fn process(&self) -> Option<&Group> {
        match &self.server {
            Server::None => None,
            Server::Whorl(app) | Server::BareProxy(app) => Some(&app.process),
            Server::Peer { process, .. } => Some(process),
        }
    }

    fn body(&self, load: Load) -> Bytes {
        let mut body = match load {
            Load::Small => chat(1, false),
            Load::SmallStreamed => chat(1, true),
            Load::Large => chat(100, false),
            Load::LargeStreamed => chat(100, true),
        };
        body["model"] = self.model.into();
        body.to_string().into()
    }

    /// Whether it can answer such a call at all. Some peers cannot stream.
    pub async fn serves(&self, load: Load) -> bool {
        let probe = self
            .client
            .open(Method::POST, self.path, self.body(load))
            .await;
        let is_served = probe.status() == 200 && probe.text().await.is_ok();
        self.calls.update(|calls| calls + u64::from(is_served));
        is_served
    }

    async fn call(&self, body: &Bytes) -> Timing {
        let (sent, mut text, mut first_token) = (Instant::now(), String::new(), None);
        let mut response = self
            .client
            .open(Method::POST, self.path, body.clone())
            .await;
        while let Some(chunk) = response.chunk().await.unwrap() {
            text += &String::from_utf8_lossy(&chunk);
            first_token =
                first_token.or_else(|| text.contains("thirty days").then(|| sent.elapsed()));
        }

        let first_token = first_token.filter(|_| response.status() == 200);
        self.calls.update(|calls| calls + 1);
        Timing {
            first_token: first_token.unwrap_or_else(|| panic!("{}: {text}", self.name)),
            end: sent.elapsed(),
        }
    }

    /// Calls on one connection, each after the one before.
    async fn calls_for(&self, load: Load, duration: Duration) -> Vec<Timing> {
        let (body, began, mut timings) = (self.body(load), Instant::now(), Vec::new());
        while began.elapsed() < duration {
            timings.push(self.call(&body).await);
        }
        timings
    }

    pub async fn run(&self, load: Load, duration: Duration) -> Run {
        let saturate =
            |duration| join_all((0..CONNECTIONS).map(move |_| self.calls_for(load, duration)));
        let cpu_time = || self.process().map_or(Duration::ZERO, Group::cpu_time);
        saturate(LEAD_IN).await;

        let (cpu_before, began) = (cpu_time(), Instant::now());
        let calls = saturate(duration).await.concat().len() as f64;
        Run {
            calls_a_second: calls / began.elapsed().as_secs_f64(),
            cpu_a_call: (cpu_time() - cpu_before).div_f64(calls),
            resident_mib: self.process().map_or(0.0, Group::proportional_mib),
        }
    }

    pub async fn on_one_connection(&self, load: Load) -> Vec<Timing> {
        self.calls_for(load, LATENCY_RUN).await
    }

    /// What a call to a new instance of Whorl takes more than the next one.
    pub async fn new_instance_time(&self) -> Option<Duration> {
        let Server::Whorl(_) = self.server else {
            return None;
        };
        let (body, mut extras) = (self.body(Load::Small), Vec::new());
        for _ in 0..5 {
            // An instance is dropped after a second without work.
            tokio::time::sleep(Duration::from_millis(2300)).await;
            let cold = self.call(&body).await.end;
            tokio::time::sleep(Duration::from_millis(100)).await;
            extras.push(cold.saturating_sub(self.call(&body).await.end));
        }
        Some(percentile(extras, 50))
    }

    pub async fn assert_all_charged(&self) {
        if let Server::Whorl(_) = self.server {
            assert_eq!(
                self.client.tokens_today().await,
                self.calls.get() * TOKENS_A_CALL,
                "{}",
                self.name
            );
        }
    }
}
