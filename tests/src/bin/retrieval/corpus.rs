//! Made-up documents, and storing many.

use std::ops::Range;

use serde_json::{Value, json};
use whorl_e2e::Client;

/// About `bytes` of sentences from 20,000 words, a few of them common and most of them rare.
pub fn prose(seed: usize, bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let mut text = String::new();
    while text.len() < bytes {
        let mut word = fastrand::Rng::with_seed(20_000_f64.powf(random.f64()) as u64);
        text.extend((0..word.usize(3..10)).map(|_| word.lowercase()));
        text += if random.usize(..15) == 0 { ". " } else { " " };
    }
    text
}

/// The body of one request that stores a document for each number.
pub fn body(numbers: Range<usize>, document: impl Fn(usize) -> Value) -> String {
    json!({"documents": Value::from_iter(numbers.map(document))}).to_string()
}

/// Sends such a body, all of which must be stored.
pub async fn send(client: &Client, namespace: &str, body: String) {
    let reply = client
        .send(
            http::Method::POST,
            &format!("/v1/memory/{namespace}/documents"),
            body,
        )
        .await;
    assert!(
        reply.status == 200 && !reply.text.contains("\"failed\""),
        "{:.500}",
        reply.text
    );
}

/// Stores a document for each number, a thousand to a request.
pub async fn store(
    client: &Client,
    namespace: &str,
    numbers: Range<usize>,
    document: impl Fn(usize) -> Value,
) {
    for first in numbers.clone().step_by(1000) {
        send(
            client,
            namespace,
            body(first..numbers.end.min(first + 1000), &document),
        )
        .await;
    }
}
