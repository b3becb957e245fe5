//! What another tenant notices of each long job on documents, with the embedded stores.
//!
//! The bystander keeps a stream open whose provider sends an event every 10 ms. Beside that it
//! makes one call after another, each of which writes to the ledger.

use std::cell::Cell;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::FutureExt;
use futures::future::join_all;
use serde_json::{Value, json};
use whorl_e2e::instant::{CHAT, Upstream, chat};
use whorl_e2e::models::reindex;
use whorl_e2e::provider::{Received, Step};
use whorl_e2e::{App, Client, Launch, Provider, Script, scripts};

use crate::corpus::{body, prose, send, store};

const BEAT: Duration = Duration::from_millis(10);
const EVENTS_A_STREAM: usize = 200;
const DIMENSIONS: usize = 1536;

pub async fn run() {
    let (upstream, provider) = (
        Upstream::start().await,
        Provider::start(|_, request| play(request)).await,
    );
    let config = format!(
        r#"{}
           providers.paced = {{ kind = "openai_compat", endpoint = "{}/v1" }}
           models.slow.provider = "paced"
           models.embed.provider = "paced"
           default_model = 'small'"#,
        upstream.config(),
        provider.url
    );

    println!(
        "\n| Job | Runtime | Takes | Bystander's p99 | Its slowest call | Longest gap in its stream |"
    );
    println!("|---|---|---|---|---|---|");
    for runtime in whorl_e2e::runtimes() {
        let app = Launch::new(&config).runtime(runtime).start().await;
        let bystander = Bystander {
            client: app.tenant("bystander", json!({})).await,
            runtime,
        };
        let client = app.tenant("busy", json!({})).await;
        by_keyword(&app, &client, &bystander).await;

        store(&client, "vectors", 0..300, page).await;
        let with_vectors = format!("embedding_model = \"embed\"\n{config}");
        let app = Launch::new(&with_vectors)
            .runtime(runtime)
            .start_in(app.kill())
            .await;
        let bystander = Bystander {
            client: bystander.client.at(&app.url),
            runtime,
        };
        by_vector(&client.at(&app.url), &bystander).await;

        let app = Launch::new(&config)
            .runtime(runtime)
            .with_models()
            .start()
            .await;
        let bystander = Bystander {
            client: app.tenant("bystander", json!({})).await,
            runtime,
        };
        by_built_in(&app, &bystander).await;
    }
}

fn page(n: usize) -> Value {
    json!({"id": n.to_string(), "text": prose(n, 8000)})
}

/// A document of 1 KB, with one more field.
fn note(field: &str, value: &str) -> impl Fn(usize) -> Value {
    move |n| json!({"id": n.to_string(), "text": prose(n, 1000), field: value})
}

async fn by_keyword(app: &App, client: &Client, bystander: &Bystander) {
    bystander
        .watch("nothing", tokio::time::sleep(Duration::from_secs(3)))
        .await;
    bystander
        .watch(
            "storing 1,000 documents of 8 KB",
            send(client, "pages", body(0..1000, page)),
        )
        .await;
    store(client, "pages", 1000..8000, page).await;
    bystander
        .watch(
            "deleting a namespace of 8,000 such",
            delete(client, "/v1/memory/pages"),
        )
        .await;

    for (job, seed) in [("storing one of 4 MB", 0), ("replacing it", 1)] {
        let huge = body(
            0..1,
            |_| json!({"id": "huge", "text": prose(seed, 4_000_000)}),
        );
        bystander.watch(job, send(client, "huge", huge)).await;
    }
    bystander
        .watch(
            "deleting it",
            delete(client, "/v1/memory/huge/documents/huge"),
        )
        .await;

    store(client, "notes", 0..8000, note("type", "episodic")).await;
    let by_filter = client.post(
        "/v1/memory/notes/delete",
        json!({"filter": {"type": "episodic"}}),
    );
    bystander
        .watch("deleting 8,000 of 1 KB by filter", async {
            drop(by_filter.await.ok())
        })
        .await;

    store(client, "notes", 0..8000, note("user", "ann")).await;
    bystander
        .watch(
            "erasing a user with as many",
            delete(client, "/v1/users/ann"),
        )
        .await;

    let leaver = app.tenant("leaver", json!({})).await;
    store(&leaver, "notes", 0..8000, note("type", "document")).await;
    bystander
        .watch(
            "erasing a tenant with as many",
            delete(&app.admin, "/v1/admin/tenants/leaver"),
        )
        .await;

    // Sweeps after replies take some of these as they come, so the storing is watched too.
    let expire = async {
        store(
            client,
            "notes",
            0..8000,
            note("expires_at", "2020-01-01T00:00:00Z"),
        )
        .await;
        while app
            .admin
            .post("/v1/admin/maintenance", json!({}))
            .await
            .ok()["more"]
            == true
        {}
    };
    bystander
        .watch("storing and sweeping as many that have expired", expire)
        .await;
}

async fn by_vector(client: &Client, bystander: &Bystander) {
    bystander
        .watch(
            "re-indexing 300 of 8 KB, at 1,536 dimensions",
            reindex(client, "vectors"),
        )
        .await;
    bystander
        .watch(
            "storing as many with such vectors",
            send(client, "vectors", body(300..600, page)),
        )
        .await;
}

async fn by_built_in(app: &App, bystander: &Bystander) {
    let tenants = join_all(["a", "b", "c", "d"].map(|id| app.tenant(id, json!({})))).await;
    let embed_pages = async |client: &Client| {
        store(client, "pages", 0..4, page).await;
        reindex(client, "pages").await;
    };
    let all_embed = join_all(tenants.iter().map(embed_pages));
    bystander
        .watch(
            "four tenants' pages get the built-in model's vectors",
            all_embed.map(drop),
        )
        .await;

    let embed_text = async |seed| {
        tenants[0]
            .post("/v1/embeddings", json!({"input": prose(seed, 1500)}))
            .await
            .ok()
    };
    let flood = join_all((0..32).map(embed_text));
    bystander
        .watch("one tenant sends it 32 full texts at once", flood.map(drop))
        .await;
}

async fn delete(client: &Client, path: &str) {
    client.delete(path).await.ok();
}

/// Vectors for an embedding call, and else a slow stream.
fn play(request: &Received) -> Script {
    if let Some(texts) = request.body["input"].as_array() {
        let vector = |_| {
            let bytes = (0..DIMENSIONS).flat_map(|_| (fastrand::f32() - 0.5).to_le_bytes());
            BASE64_STANDARD.encode(Vec::from_iter(bytes))
        };
        return scripts::embeddings(texts.iter().map(vector));
    }
    let mut script = Script::stream(scripts::openai(&["word "; EVENTS_A_STREAM], (10, 10)));
    script.steps = script
        .steps
        .into_iter()
        .flat_map(|step| [step, Step::Pause(BEAT)])
        .collect();
    script
}

struct Bystander {
    client: Client,
    runtime: &'static str,
}

impl Bystander {
    async fn watch(&self, name: &str, job: impl Future<Output = ()>) {
        let is_running = Cell::new(true);
        let job = async {
            // So that the stream is open by then.
            tokio::time::sleep(10 * BEAT).await;
            let start = Instant::now();
            job.await;
            is_running.set(false);
            start.elapsed()
        };
        let (took, calls, gap) =
            tokio::join!(job, self.calls(&is_running), self.longest_gap(&is_running));

        let [p99, slowest, gap] =
            [calls[calls.len() * 99 / 100], calls[calls.len() - 1], gap].map(|it| it.as_millis());
        println!(
            "| {name} | {} | {took:.1?} | {p99} ms | {slowest} ms | {gap} ms |",
            self.runtime
        );
    }

    /// How long each call took, shortest first.
    async fn calls(&self, is_running: &Cell<bool>) -> Vec<Duration> {
        let mut times = Vec::new();
        while is_running.get() {
            let start = Instant::now();
            self.client.post(CHAT, chat(1, false)).await.ok();
            times.push(start.elapsed());
            tokio::time::sleep(BEAT).await;
        }
        times.sort();
        times
    }

    async fn longest_gap(&self, is_running: &Cell<bool>) -> Duration {
        let mut request = chat(1, true);
        (request["model"], request["max_tokens"]) = ("slow".into(), 1000.into());
        let mut longest = Duration::ZERO;
        while is_running.get() {
            let mut last = Instant::now();
            let mut stream = self
                .client
                .open(http::Method::POST, CHAT, request.to_string())
                .await;
            assert_eq!(stream.status(), 200);
            while stream.chunk().await.unwrap().is_some() {
                longest = longest.max(std::mem::replace(&mut last, Instant::now()).elapsed());
            }
        }
        longest
    }
}
