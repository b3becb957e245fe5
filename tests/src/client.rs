//! An HTTP client that fails the test on anything but a reply.

use std::time::Duration;

use http::{HeaderMap, Method};
use serde_json::Value;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub url: String,
    pub key: Option<String>,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Client {
    pub fn new(url: &str, key: Option<&str>) -> Self {
        // No roots: it only speaks plain HTTP, and loading them takes longer than most tests.
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .timeout(Duration::from_secs(120));
        Self {
            http: http.build().unwrap(),
            url: url.to_owned(),
            key: key.map(str::to_owned),
            headers: Vec::new(),
        }
    }

    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    /// The same client, for an app that has restarted on another port.
    pub fn at(&self, url: &str) -> Self {
        Self {
            url: url.to_owned(),
            ..self.clone()
        }
    }

    /// Returns as soon as the head has come.
    pub async fn open(
        &self,
        method: Method,
        path: &str,
        body: impl Into<reqwest::Body>,
    ) -> reqwest::Response {
        self.request(method, path, body).send().await.unwrap()
    }

    /// The status of a reply that arrived whole, from an app that may be dying.
    pub async fn try_post(&self, path: &str, body: Value) -> reqwest::Result<u16> {
        let response = self
            .request(Method::POST, path, body.to_string())
            .send()
            .await?;
        let status = response.status().as_u16();
        response.bytes().await.map(|_| status)
    }

    fn request(
        &self,
        method: Method,
        path: &str,
        body: impl Into<reqwest::Body>,
    ) -> reqwest::RequestBuilder {
        let request = self
            .http
            .request(method, format!("{}{path}", self.url))
            .body(body);
        let request = self
            .key
            .iter()
            .fold(request, |request, key| request.bearer_auth(key));
        self.headers.iter().fold(request, |request, (name, value)| {
            request.header(name, value)
        })
    }

    pub async fn send(&self, method: Method, path: &str, body: impl Into<reqwest::Body>) -> Reply {
        let response = self.open(method, path, body).await;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let reply = Reply {
            status,
            headers,
            text: response.text().await.unwrap(),
        };
        assert_eq!(
            reply.header("x-whorl-trace-id").map(str::len),
            Some(32),
            "every reply has a trace id: {reply:?}"
        );
        reply
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.send(Method::GET, path, "").await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        self.send(Method::DELETE, path, "").await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.send(Method::POST, path, body.to_string()).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        self.send(Method::PUT, path, body.to_string()).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        self.send(Method::PATCH, path, body.to_string()).await
    }

    /// Reads a stream until it holds `needle`, then hangs up.
    pub async fn leave_at(&self, path: &str, body: Value, needle: &str) {
        let mut response = self.open(Method::POST, path, body.to_string()).await;
        let mut seen = Vec::new();
        while !String::from_utf8_lossy(&seen).contains(needle) {
            seen.extend(
                response
                    .chunk()
                    .await
                    .unwrap()
                    .expect("the stream ended too soon"),
            );
        }
    }

    pub async fn tokens_today(&self) -> u64 {
        self.get("/v1/usage").await.ok()["day"]["tokens"]
            .as_u64()
            .unwrap()
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        self.json()
    }

    /// Checks the status and that the message names its cause. Returns the error object.
    #[track_caller]
    pub fn refused(&self, status: u16, cause: &str) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        let error = self.json()["error"].take();
        assert!(
            error["message"].as_str().unwrap().contains(cause),
            "{error} does not name {cause:?}"
        );
        assert!(
            error["type"].is_string() && error["code"].is_string(),
            "{error}"
        );
        error
    }

    /// The name and data of each event. Data that is not JSON becomes a string.
    #[track_caller]
    pub fn events(&self) -> Vec<(String, Value)> {
        assert_eq!(
            (self.status, self.header("content-type")),
            (200, Some("text/event-stream")),
            "{}",
            self.text
        );
        let event = |block: &str| {
            let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
            let data = field("data: ")?;
            Some((
                field("event: ").unwrap_or_default().to_owned(),
                serde_json::from_str(data).unwrap_or(data.into()),
            ))
        };
        self.text.split("\n\n").filter_map(event).collect()
    }
}
