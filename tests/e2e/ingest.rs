//! `whorl ingest`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use whorl_e2e::app::whorl;
use whorl_e2e::{App, Client};

use crate::cli::run;
use crate::support::column;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    dir
}

async fn ingest(client: &Client, dir: &TempDir, path: &str) -> (bool, String) {
    run(whorl(dir.path()).args(["ingest", path, "--url", &client.url, "--key", client.key.as_ref().unwrap()])).await
}

async fn document(client: &Client, id: &str) -> Value {
    client.get(&format!("/v1/memory/docs/documents/{}", id.replace('/', "%2F"))).await.ok()
}

#[tokio::test]
async fn a_folder_of_text_markdown_and_json_lines_is_stored_once() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    let lines: String = (0..450).map(|n| format!("{}\n", json!({"_id": n, "text": format!("record {n}")}))).collect();
    let dir = folder(&[
        ("help/a.txt", b"Plain words."),
        ("help/deep/b.MD", b"# Parking\n\nPermits are renewed in May."),
        ("help/c.jsonl", lines.as_bytes()),
        ("help/logo.png", b"\x89PNG"),
        ("help/.hidden/d.txt", b"Unseen."),
    ]);
    let (ok, printed) = ingest(&client, &dir, "./help/").await;
    assert!(ok && printed.contains("452 created") && printed.contains("skipped help/logo.png"), "{printed}");
    assert_eq!(document(&client, "help/deep/b.MD").await["title"], "Parking");
    assert_eq!(document(&client, "449").await["text"], "record 449");
    let (ok, printed) = ingest(&client, &dir, "help/a.txt").await;
    assert!(ok && printed.contains("0 created, 0 updated, 1 unchanged"), "{printed}");
}

#[tokio::test]
async fn a_file_reads_the_same_however_it_was_saved() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    let clean = "The café shuts\nat nine\n";
    let utf16: Vec<u8> = "\u{feff}The café shuts\r\nat nine\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (marked, old_mac) = (format!("\u{feff}{clean}"), clean.replace('\n', "\r"));
    let dir = folder(&[
        ("a.txt", clean.as_bytes()),
        ("b.txt", marked.as_bytes()),
        ("c.txt", &utf16),
        ("d.txt", old_mac.as_bytes()),
    ]);
    assert!(ingest(&client, &dir, ".").await.0);
    for id in ["a.txt", "b.txt", "c.txt", "d.txt"] {
        assert_eq!(document(&client, id).await["text"], clean, "{id}");
    }
    let found = client.post("/v1/memory/docs/query", json!({"query": "café"})).await.ok();
    assert_eq!(column(&found["hits"], "document_id"), json!(["a.txt", "b.txt", "c.txt", "d.txt"]));
}

#[tokio::test]
async fn each_bad_file_or_line_is_named_the_rest_is_stored_and_the_status_says_so() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    let lines =
        b"{\"id\": \"a\", \"text\": \"good\"}\n\n{broken\n{\"id\": \"a\", \"text\": \"twin\"}\n{\"id\": \"b\"}\n";
    let dir = folder(&[("lines.jsonl", lines), ("latin1.txt", b"caf\xe9"), ("empty.md", b"")]);
    let (ok, printed) = ingest(&client, &dir, ".").await;
    assert!(!ok);
    for expected in [
        "1 created",
        "lines.jsonl, line 3: it is not one JSON object",
        "lines.jsonl, line 4: its id `a` is also the id of lines.jsonl, line 1",
        "lines.jsonl, line 5: missing field `text`",
        "latin1.txt: it is not text in UTF-8",
        "empty.md: `text` is empty",
    ] {
        assert!(printed.contains(expected), "{expected:?} is not in {printed}");
    }
    assert_eq!(document(&client, "a").await["text"], "good");
}
