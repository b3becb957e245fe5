//! Bodies that do not arrive whole, or not in time.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use whorl_e2e::{App, Client, eventually};

use crate::support::key_route;

const AGENT: &str = "instructions: Help.\nmax_steps: 3\n";

/// Sends the head of a `PUT`, and the start of its body.
async fn begin(client: &Client, path: &str, headers: &str, start: &str) -> TcpStream {
    let mut stream = TcpStream::connect(client.url.trim_start_matches("http://"))
        .await
        .unwrap();
    let key = client.key.as_ref().unwrap();
    let head = format!(
        "PUT {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {key}\r\n{headers}\r\n\r\n"
    );
    stream.write_all((head + start).as_bytes()).await.unwrap();
    stream
}

async fn status(stream: &mut TcpStream) -> String {
    let mut line = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut line).await.unwrap();
    String::from_utf8_lossy(&line["HTTP/1.1 ".len()..]).into_owned()
}

#[tokio::test]
async fn a_body_that_is_cut_off_is_not_acted_on() {
    let app = App::start("").await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_tokens": 5}}))
        .await;
    let yaml = "content-type: application/yaml\r\n";
    let chunk = format!("{:x}\r\n{AGENT}\r\n", AGENT.len());
    for (client, path, headers, start) in [
        (
            &client,
            "/v1/agents/half",
            format!("{yaml}content-length: 500"),
            AGENT,
        ),
        (
            &client,
            "/v1/agents/half",
            format!("{yaml}transfer-encoding: chunked"),
            &chunk,
        ),
        (
            &app.admin,
            "/v1/admin/tenants/acme",
            "content-length: 500".into(),
            "",
        ),
        (
            &app.admin,
            "/v1/admin/tenants/acme",
            "transfer-encoding: chunked".into(),
            "",
        ),
    ] {
        let mut stream = begin(client, path, &headers, start).await;
        tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        stream.shutdown().await.unwrap();
        let mut reply = String::new();
        _ = stream.read_to_string(&mut reply).await;
        assert!(
            reply.is_empty() || reply.starts_with("HTTP/1.1 400"),
            "{headers}: {reply}"
        );
    }

    let headers = format!("{yaml}transfer-encoding: chunked");
    assert_eq!(
        status(
            &mut begin(
                &client,
                "/v1/agents/whole",
                &headers,
                &(chunk + "0\r\n\r\n")
            )
            .await
        )
        .await,
        "200"
    );
    client.get("/v1/agents/half").await.refused(404, "no agent");
    assert_eq!(client.get("/v1/usage").await.ok()["day"]["token_limit"], 5);
}

#[tokio::test]
async fn an_upload_that_stalls_loses_its_slot() {
    let app = App::start("").await;
    let client = app
        .tenant("acme", json!({"limits": {"concurrent_requests": 1}}))
        .await;
    let mut stream = begin(&client, "/v1/agents/a", "content-length: 500", "{").await;
    assert_eq!(status(&mut stream).await, "408");
    client.get("/v1/usage").await.ok();
}

#[tokio::test]
async fn a_key_that_is_revoked_during_an_upload_stores_nothing() {
    let app = App::start("").await;
    let client = app
        .tenant("acme", json!({"limits": {"concurrent_requests": 1}}))
        .await;
    let headers = format!(
        "content-type: application/yaml\r\ncontent-length: {}",
        AGENT.len()
    );
    let mut stream = begin(&client, "/v1/agents/a", &headers, "").await;
    let slots = || {
        app.database()
            .query_row("SELECT count(*) FROM slots", [], |row| row.get::<_, i64>(0))
            .unwrap()
    };
    eventually("the upload has its slot", async || {
        (slots() == 1).then_some(())
    })
    .await;
    app.admin.delete(&key_route(&client)).await.ok();
    stream.write_all(AGENT.as_bytes()).await.unwrap();
    assert_eq!(status(&mut stream).await, "401");
    app.admin
        .with_header("x-whorl-tenant", "acme")
        .get("/v1/agents/a")
        .await
        .refused(404, "no agent");
}
