//! `whorl ingest` from more than one folder, and what a second run leaves as it was.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use whorl_e2e::{App, Client};

use crate::ingest::{document, folder, ingest};
use crate::support::{command, store, token};

async fn start() -> (App, Client) {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    (app, client)
}

/// The text of each document, by its id.
async fn texts(client: &Client) -> Value {
    let page = client.get("/v1/memory/docs/documents?text=true").await.ok();
    page["data"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["id"].as_str().unwrap(), it["text"].clone()))
        .collect()
}

async fn expect(client: &Client, dir: &TempDir, arguments: &str, succeeds: bool, told: &str) {
    let (ok, printed) = ingest(client, dir, arguments).await;
    assert!(
        ok == succeeds && printed.contains(told),
        "{arguments}: {printed}"
    );
}

#[tokio::test]
async fn a_second_folder_neither_replaces_nor_prunes_the_documents_of_the_first() {
    let (_app, client) = start().await;
    let first = folder(&[
        ("a.txt", b"First."),
        ("both.txt", b"First."),
        ("same.txt", b"Same."),
    ]);
    let second = folder(&[
        ("b.txt", b"Second."),
        ("both.txt", b"Second."),
        ("same.txt", b"Same."),
    ]);
    expect(&client, &first, ".", true, "3 created").await;
    let before = texts(&client).await;

    expect(&client, &second, ". --prune", false, "--prune is refused").await;
    assert_eq!(texts(&client).await, before);
    expect(
        &client,
        &second,
        ".",
        false,
        "it would replace `both.txt`, which came from another folder",
    )
    .await;
    expect(
        &client,
        &second,
        ". --prune --source second",
        false,
        "1 unchanged, 1 failed, 0 pruned",
    )
    .await;

    fs::remove_file(first.path().join("a.txt")).unwrap();
    expect(&client, &first, ". --prune", true, "1 pruned").await;
    assert_eq!(
        texts(&client).await,
        json!({"b.txt": "Second.", "both.txt": "First.", "same.txt": "Same."})
    );

    expect(
        &client,
        &first,
        ". --prune",
        true,
        "other sources are not pruned: 1 kept",
    )
    .await;

    fs::remove_file(second.path().join("same.txt")).unwrap();
    expect(&client, &second, ". --prune --adopt", true, "1 pruned").await;
    assert_eq!(
        texts(&client).await,
        json!({"b.txt": "Second.", "both.txt": "Second."})
    );
}

#[tokio::test]
async fn a_checkout_at_a_new_path_goes_on_under_its_name_or_its_old_path() {
    for is_named in [true, false] {
        let (_app, client) = start().await;
        let (old, new) = (
            folder(&[("a.txt", b"Old."), ("gone.txt", b"Old.")]),
            folder(&[("a.txt", b"New.")]),
        );
        expect(&client, &old, ".", true, "2 created").await;
        let mut name = old.path().canonicalize().unwrap().display().to_string();
        if is_named {
            name = "handbook".into();
            expect(&client, &old, ". --source handbook", true, "2 updated").await;
        }
        expect(
            &client,
            &new,
            ". --prune",
            false,
            &format!("pass --source '{name}'"),
        )
        .await;
        expect(
            &client,
            &new,
            &format!(". --prune --source {name}"),
            true,
            "1 updated",
        )
        .await;
        assert_eq!(texts(&client).await, json!({"a.txt": "New."}));
    }
}

#[tokio::test]
async fn a_record_moves_between_files_and_does_not_replace_that_of_a_file_which_is_not_read() {
    let (_app, client) = start().await;
    let dir = folder(&[
        ("hr/a.jsonl", br#"{"id": 1, "text": "HR."}"#),
        ("it/a.jsonl", br#"{"id": 1, "text": "IT."}"#),
    ]);
    expect(&client, &dir, "hr", true, "1 created").await;
    expect(&client, &dir, "it", false, "another file, hr/a.jsonl").await;
    fs::remove_file(dir.path().join("hr/a.jsonl")).unwrap();
    expect(&client, &dir, "it", true, "1 updated").await;
}

#[tokio::test]
async fn a_folder_outside_the_working_directory_is_the_same_from_anywhere() {
    let (_app, client) = start().await;
    let files = folder(&[("a.txt", b"Words."), ("b.txt", b"Words.")]);
    let arguments = format!("{} --prune", files.path().display());
    expect(&client, &folder(&[]), &arguments, true, "2 created").await;
    fs::remove_file(files.path().join("b.txt")).unwrap();
    expect(
        &client,
        &folder(&[]),
        &arguments,
        true,
        "1 unchanged, 0 failed, 1 pruned",
    )
    .await;
}

#[tokio::test]
async fn documents_without_a_recorded_folder_go_to_the_one_that_holds_most_of_them() {
    let (_app, client) = start().await;
    let names = ["a.txt", "b.txt", "c.txt", "d.txt", "e.txt"];
    store(
        &client,
        "docs",
        json!(names.map(|id| json!({"id": id, "text": "Old.", "source_file": id}))),
    )
    .await;
    let before = texts(&client).await;

    let other = folder(&[("a.txt", b"Old."), ("b.txt", b"Other.")]);
    expect(
        &client,
        &other,
        ". --prune",
        false,
        "c.txt: it is not pruned",
    )
    .await;
    expect(
        &client,
        &other,
        ". --prune --source other",
        false,
        "--adopt",
    )
    .await;
    assert_eq!(texts(&client).await, before);

    let own = folder(&names.map(|name| (name, b"Old.".as_slice())));
    expect(&client, &own, ". --prune", true, "5 unchanged").await;
    fs::write(own.path().join("a.txt"), "New.").unwrap();
    fs::remove_file(own.path().join("e.txt")).unwrap();
    expect(
        &client,
        &own,
        ". --prune",
        true,
        "4 updated, 0 unchanged, 0 failed, 1 pruned",
    )
    .await;
    expect(&client, &other, ". --prune", false, "--prune is refused").await;
}

#[tokio::test]
async fn a_restriction_stays_until_a_run_lifts_it_by_name() {
    let (app, client) = start().await;
    let hr = app.client(
        app.admin
            .post("/v1/admin/tenants/acme/keys", json!({"scopes": ["hr"]}))
            .await
            .ok()["key"]
            .as_str(),
    );
    let dir = folder(&[("pay.jsonl", br#"{"id": "pay", "text": "Open."}"#)]);
    expect(&hr, &dir, "pay.jsonl", true, "1 created").await;
    let export = command(&hr, dir.path(), "export").await.1;
    assert!(
        ["scopes", "user", "sensitive", "expires_at"]
            .iter()
            .all(|field| !export.contains(field)),
        "{export}"
    );

    let restricted = json!({"id": "pay", "text": "Closed.", "user": "ann", "expires_at": "2999-01-01T00:00:00Z"});
    fs::write(dir.path().join("pay.jsonl"), restricted.to_string()).unwrap();
    expect(&hr, &dir, "pay.jsonl --scope hr", true, "1 updated").await;
    fs::write(dir.path().join("pay.jsonl"), export).unwrap();
    expect(&hr, &dir, "pay.jsonl", true, "1 updated").await;
    let kept = document(&hr, "pay").await;
    assert_eq!(
        (&kept["scopes"], &kept["user"]),
        (&json!(["hr"]), &json!("ann"))
    );
    assert!(kept["expires_at"].is_string());

    expect(&hr, &dir, "pay.jsonl --no-scopes", true, "1 updated").await;
    assert_eq!(document(&client, "pay").await["scopes"], json!([]));
}

#[tokio::test]
async fn a_browser_is_not_told_the_folder() {
    let (_app, client) = start().await;
    expect(
        &client,
        &folder(&[("a.txt", b"Tea.")]),
        ".",
        true,
        "1 created",
    )
    .await;
    let browser = token(
        &client,
        json!({"user": "ann", "namespaces": ["docs"], "allow": ["query"]}),
    )
    .await;
    let hit = async |by: &Client| {
        by.post("/v1/memory/docs/query", json!({"query": "tea"}))
            .await
            .ok()["hits"][0]
            .take()
    };
    assert!(
        hit(&client).await["source_file"]
            .as_str()
            .unwrap()
            .ends_with("//a.txt")
    );
    let shown = hit(&browser).await;
    assert_eq!(
        (&shown["document_id"], shown.get("source_file")),
        (&json!("a.txt"), None)
    );
}
