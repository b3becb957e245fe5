//! What the app has said that it did, to be held against what it has kept.

use std::cell::{Cell, RefCell};

use serde_json::{Value, json};
use whorl_e2e::instant::{CHAT, SENTENCE, TOKENS_A_CALL, Upstream, chat};
use whorl_e2e::{App, Client};

const DOCUMENTS: &str = "/v1/memory/help/documents";
pub const TENANT: &str = "load";

/// How many calls have a usage row, and how many are still reserved.
pub async fn settled_and_open(app: &App) -> (u64, u64) {
    let report = app.admin.get("/v1/admin/usage").await.ok();
    let settled = report["data"]
        .as_array()
        .unwrap()
        .iter()
        .map(|line| line["calls"].as_u64().unwrap())
        .sum();
    let (mut open, mut after) = (0, String::new());
    loop {
        let page = app
            .admin
            .get(&format!(
                "/v1/admin/tenants/{TENANT}/reservations?limit=100{after}"
            ))
            .await
            .ok();
        open += page["data"].as_array().unwrap().len() as u64;
        let Value::String(cursor) = &page["next_cursor"] else {
            return (settled, open);
        };
        after = format!("&after={cursor}");
    }
}

#[derive(Default)]
pub struct Acknowledged {
    pub calls: Cell<u64>,
    pub refusals: Cell<u64>,
    pub tries: Cell<u64>,
    documents: RefCell<Vec<String>>,
}

impl Acknowledged {
    /// One call and one document. Fails if the app has gone.
    pub async fn write(&self, client: &Client, refusal: u16) -> reqwest::Result<()> {
        let is_done = |status| {
            assert!(status == 200 || status == refusal, "a reply of {status}");
            self.refusals
                .update(|count| count + u64::from(status == refusal));
            status == 200
        };
        if is_done(client.try_post(CHAT, chat(1, false)).await?) {
            self.calls.update(|count| count + 1);
        }
        let id = format!("note-{}", self.tries.replace(self.tries.get() + 1));
        if is_done(
            client
                .try_post(
                    DOCUMENTS,
                    json!({"documents": [{"id": id, "text": SENTENCE}]}),
                )
                .await?,
        ) {
            self.documents.borrow_mut().push(id);
        }
        Ok(())
    }

    pub async fn check(self, app: &App, client: &Client, upstream: &Upstream) -> String {
        let verdict: String = app
            .database()
            .query_row("PRAGMA integrity_check", [], |row| row.get(0))
            .unwrap();
        assert_eq!(verdict, "ok");
        let (made, (settled, open)) = (upstream.calls(), settled_and_open(app).await);
        assert!(
            settled <= made && made <= settled + open,
            "{made} calls, {settled} rows, {open} open"
        );
        let documents = self.documents.into_inner();
        for id in &documents {
            assert_eq!(
                client.get(&format!("{DOCUMENTS}/{id}")).await.ok()["text"],
                SENTENCE
            );
        }
        let (kept, refusals) = (documents.len(), self.refusals.get());
        format!(
            "{made} calls made, {settled} settled, {open} left reserved; {kept} documents kept; {refusals} refusals"
        )
    }
}

/// Calls until the cap refuses, and fails if the provider was called for more than that.
pub async fn spend_all(client: &Client, upstream: &Upstream, cap: u64) {
    loop {
        assert!(
            upstream.calls() * TOKENS_A_CALL <= cap,
            "the cap was passed"
        );
        let reply = client.post(CHAT, chat(1, false)).await;
        if reply.status != 200 {
            reply.refused(429, "spent or reserved");
            return;
        }
    }
}
