//! Getting the models' files, deploying them, and what a damaged one does.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::app::whorl;
use whorl_e2e::{Launch, pulled_models};
use whorl_weights::{EMBEDDING, ENTAILMENT, MODELS};

use super::{EMBEDDINGS, query, store_help_centre, warns};
use crate::cli::run;

async fn with(models: &Path, arguments: &[&str]) -> (bool, String) {
    let dir = TempDir::new().unwrap();
    run(whorl(dir.path())
        .env("WHORL_MODELS", models)
        .args(arguments))
    .await
}

async fn pull_from(from: &Path, models: &Path) -> (bool, String) {
    with(
        models,
        &["models", "pull", "--from", from.to_str().unwrap()],
    )
    .await
}

type Damage = fn(&Path);

fn flip_a_bit(file: &Path, at: u64) {
    let (file, mut byte) = (
        File::options().read(true).write(true).open(file).unwrap(),
        [0],
    );
    file.read_exact_at(&mut byte, at).unwrap();
    file.write_all_at(&[byte[0] ^ 1], at).unwrap();
}

#[tokio::test]
async fn a_damaged_file_is_named_gives_no_vector_and_is_mended_by_a_pull() {
    let (models, name) = (TempDir::new().unwrap(), EMBEDDING.file_name());
    let file = models.path().join(&name);
    let damages: [(&str, Damage); 3] = [
        ("has 1000 bytes", |it| {
            File::options()
                .write(true)
                .open(it)
                .unwrap()
                .set_len(1000)
                .unwrap()
        }),
        ("altered", |it| flip_a_bit(it, 5_000_000)),
        // In the vector of the token that begins every text.
        ("altered", |it| {
            flip_a_bit(it, EMBEDDING.file_bytes() - (30_522 - 101) * 396 + 9)
        }),
    ];
    for (cause, damage) in damages {
        let (ok, printed) = pull_from(&pulled_models(), models.path()).await;
        assert!(ok && with(models.path(), &["check"]).await.0, "{printed}");
        damage(&file);

        let (ok, printed) = with(models.path(), &["check"]).await;
        assert!(
            !ok && printed.contains(&name) && printed.contains(cause),
            "{printed}"
        );

        let app = Launch::new("").models_in(models.path()).start().await;
        app.admin.get("/healthz").await.refused(503, &name);
        let client = app.tenant("acme", json!({})).await;
        client
            .post(EMBEDDINGS, json!({"input": "tea"}))
            .await
            .refused(503, &name);

        store_help_centre(&client).await;
        let found = query(&client, "refund").await;
        assert!(
            found["hits"][0]["document_id"] == "refunds" && warns(&found, &name),
            "{found}"
        );
        assert_eq!(client.get("/v1/memory").await.ok()["data"][0]["pending"], 6);
    }
}

#[tokio::test]
async fn one_missing_file_is_named_and_to_have_none_is_no_fault() {
    let models = TempDir::new().unwrap();
    let (ok, printed) = with(models.path(), &["check"]).await;
    assert!(ok && printed.contains("whorl models pull"), "{printed}");
    let (ok, printed) = pull_from(models.path(), models.path()).await;
    assert!(!ok && printed.contains("tokenizer.json"), "{printed}");

    let bare = Launch::new("").start().await;
    assert_eq!(
        bare.admin.get("/healthz").await.ok(),
        json!({"status": "ok"})
    );
    let client = bare.tenant("acme", json!({})).await;
    client
        .post(EMBEDDINGS, json!({"input": "tea"}))
        .await
        .refused(400, "whorl models pull");

    let name = EMBEDDING.file_name();
    fs::copy(pulled_models().join(&name), models.path().join(&name)).unwrap();
    let (ok, printed) = with(models.path(), &["check"]).await;
    assert!(
        !ok && printed.contains(&ENTAILMENT.file_name()),
        "{printed}"
    );

    let (ok, printed) = with(models.path(), &["init"]).await;
    assert!(ok && printed.contains(&ENTAILMENT.file_name()), "{printed}");

    let app = Launch::new("").models_in(models.path()).start().await;
    assert!(warns(
        &app.admin.get("/healthz").await.ok(),
        &ENTAILMENT.file_name()
    ));
}

#[tokio::test]
async fn a_deployment_holds_the_models_that_its_host_has_room_for() {
    let dir = TempDir::new().unwrap();
    let folder = dir.path().to_str().unwrap();
    let (ok, printed) = with(&pulled_models(), &["init", folder]).await;
    assert!(ok, "{printed}");
    let mounts = || {
        fs::read_to_string(dir.path().join("spin.toml"))
            .unwrap()
            .matches("source = \"models\"")
            .count()
    };
    assert_eq!(mounts(), 2);
    assert!(
        MODELS
            .iter()
            .all(|it| dir.path().join("models").join(it.file_name()).exists())
    );

    // On a machine that has pulled none, the folder keeps its own.
    assert!(with(Path::new("/nowhere"), &["init", folder]).await.0 && mounts() == 2);

    let (ok, printed) = with(&pulled_models(), &["init", "--host", "akamai", folder]).await;
    assert!(
        ok && printed.contains(&format!("{} is left out", ENTAILMENT.name())),
        "{printed}"
    );
    assert!(
        !dir.path()
            .join("models")
            .join(ENTAILMENT.file_name())
            .exists()
    );
}
