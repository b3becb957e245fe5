//! How `whorl up` holds its state directory, treats a client that stalls, and stops.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use http::Method;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use whorl_e2e::app::{runtime, whorl};
use whorl_e2e::provider::Step;
use whorl_e2e::{App, Client, Launch, Provider, eventually, scripts};

use crate::caps::CHAT;
use crate::cli::run;
use crate::support::{right_answer, usage_rows};

fn address(app: &App) -> SocketAddr {
    app.url.trim_start_matches("http://").parse().unwrap()
}

fn pid(app: &App) -> Pid {
    Pid::from_child(&app.process.0)
}

/// It holds each reply after its first words.
async fn slow_provider() -> Provider {
    let script = right_answer(scripts::openai);
    Provider::always(script.clone().after(script.find("Refunds") + 1, Step::Hold)).await
}

async fn open_stream(client: &Client) -> reqwest::Response {
    let body = json!({"messages": [{"role": "user", "content": "Hi"}], "stream": true});
    client.open(Method::POST, CHAT, body.to_string()).await
}

async fn stops_listening(app: &App) {
    eventually("no connection is taken", async || {
        TcpStream::connect(address(app)).await.err()
    })
    .await;
}

/// Waits for a clean exit, and starts the app again on its files.
async fn restart(mut app: App, config: &str) -> App {
    assert!(
        eventually("it has stopped", async || app.process.0.try_wait().unwrap())
            .await
            .success()
    );
    Launch::new(config).start_in(app.kill()).await
}

async fn assert_settled(app: &App, calls: usize) {
    assert_eq!(
        app.admin
            .get("/v1/admin/tenants/acme/reservations")
            .await
            .ok()["data"],
        json!([])
    );
    assert_eq!(usage_rows(app).await.len(), calls);
}

#[tokio::test]
async fn a_state_directory_serves_one_app_at_a_time() {
    let (app, dir) = (App::start("").await, TempDir::new().unwrap());
    let launch = Launch::new("budgets_in = \"sqlite\"");
    let with_postgres = Launch::new("").variable(
        "postgres_url",
        "postgres://127.0.0.1:1/none?sslmode=disable",
    );
    for (arguments, launch) in [
        (
            format!("up --listen 127.0.0.1:0 --runtime {}", runtime()),
            &launch,
        ),
        ("up --listen 127.0.0.1:0 --runtime builtin".into(), &launch),
        ("state to-postgres".into(), &with_postgres),
    ] {
        let mut second = whorl(dir.path());
        second
            .args(arguments.split(' '))
            .arg("--state-dir")
            .arg(app.state_dir())
            .envs(launch.variables.clone());
        let (ok, printed) = run(&mut second).await;
        assert!(
            !ok && printed.contains("in use by another `whorl`"),
            "{printed}"
        );
    }
    app.admin.get("/healthz").await.ok();

    // Its children end with it, or they would keep the lock.
    kill_process(pid(&app), Signal::KILL).unwrap();
    let mut next = whorl(dir.path());
    next.args(["up", "--listen", "127.0.0.1:0", "--state-dir"])
        .arg(app.state_dir())
        .envs(launch.variables);
    App::spawn(next, dir).await.admin.get("/healthz").await.ok();
}

#[tokio::test]
async fn a_signal_to_stop_lets_the_calls_in_flight_finish_and_settle() {
    // A service manager signals the process, and a terminal its whole group.
    let signals: [fn(Pid) -> _; 2] = [
        |it| kill_process(it, Signal::TERM),
        |it| kill_process_group(it, Signal::INT),
    ];
    for signal in signals {
        let provider = slow_provider().await;
        let config = provider.config("openai");
        let app = App::start(&config).await;
        let client = app
            .tenant("acme", json!({"limits": {"daily_tokens": 1_000_000}}))
            .await;
        let _idle = TcpStream::connect(address(&app)).await.unwrap();
        let stream = open_stream(&client).await;
        let whole = client.post(
            CHAT,
            json!({"messages": [{"role": "user", "content": "Hi"}]}),
        );
        let stop = async {
            eventually("both calls are made", async || {
                (provider.calls() == 2).then_some(())
            })
            .await;
            signal(pid(&app)).unwrap();
            stops_listening(&app).await;
            provider.release();
        };
        assert!(
            tokio::join!(whole, stop)
                .0
                .ok()
                .to_string()
                .contains("30 days")
        );
        assert!(stream.text().await.unwrap().ends_with("data: [DONE]\n\n"));

        let app = restart(app, &config).await;
        assert_settled(&app, 2).await;
        assert_eq!(client.at(&app.url).tokens_today().await, 2 * 47);
    }
}

#[tokio::test]
async fn a_call_whose_client_has_left_is_settled_before_the_app_stops() {
    let provider = slow_provider().await;
    let config = provider.config("openai");
    let app = App::start(&config).await;
    let client = app.tenant("acme", json!({})).await;
    // With this header a stream runs on without its client.
    drop(open_stream(&client.with_header("idempotency-key", "first")).await);
    kill_process(pid(&app), Signal::TERM).unwrap();
    stops_listening(&app).await;
    tokio::time::sleep(Duration::from_millis(1500)).await;
    provider.release();
    assert_settled(&restart(app, &config).await, 1).await;
}

#[tokio::test]
async fn a_call_that_outlasts_the_time_for_draining_is_cut() {
    let (provider, dir) = (slow_provider().await, TempDir::new().unwrap());
    let config = provider.config("openai");
    let mut up = whorl(dir.path());
    up.args([
        "up",
        "--listen",
        "127.0.0.1:0",
        "--drain-seconds",
        "1",
        "--runtime",
        &runtime(),
    ]);
    up.envs(Launch::new(&config).variables);
    let app = App::spawn(up, dir).await;
    let stream = open_stream(&app.tenant("acme", json!({})).await).await;

    let started = Instant::now();
    kill_process(pid(&app), Signal::TERM).unwrap();
    assert!(stream.text().await.is_err());
    assert!((1..20).contains(&started.elapsed().as_secs()));
    restart(app, &config).await;
}

#[tokio::test]
async fn a_client_that_stalls_in_its_headers_is_ended() {
    let app = App::start("").await;
    let stall = async |sent: &str| {
        let mut socket = TcpStream::connect(address(&app)).await.unwrap();
        socket.write_all(sent.as_bytes()).await.unwrap();
        tokio::time::timeout(Duration::from_secs(60), socket.read_to_end(&mut Vec::new()))
            .await
            .is_ok()
    };
    assert_eq!(
        tokio::join!(stall(""), stall("GET /livez HTTP/1.1\r\nhost: who")),
        (true, true)
    );
}

/// Only Linux has every address of 127.0.0.0/8.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_app_sees_each_clients_own_address() {
    let app = App::start("failed_auth_per_minute = 1").await;
    for (source, status) in [
        ("127.0.0.2:0", "401"),
        ("127.0.0.2:0", "429"),
        ("127.0.0.3:0", "401"),
    ] {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(source.parse().unwrap()).unwrap();
        let (mut socket, mut reply) = (socket.connect(address(&app)).await.unwrap(), String::new());
        socket
            .write_all(b"GET /v1/usage HTTP/1.1\r\nhost: whorl\r\nconnection: close\r\n\r\n")
            .await
            .unwrap();
        socket.read_to_string(&mut reply).await.unwrap();
        assert_eq!(reply.split(' ').nth(1), Some(status), "{reply}");
    }
}
