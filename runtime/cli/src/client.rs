//! A client of a running app.

use std::io::BufRead;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use reqwest::Method;
use reqwest::blocking::{RequestBuilder, Response};
use serde_json::Value;
use url::Url;
use whorl_protocol::sse;
use whorl_types::KEY_PREFIX;

use crate::variables::Variables;

pub const ADMIN_HELP: &str =
    "Without --key, the admin token comes from SPIN_VARIABLE_ADMIN_TOKEN or .env.";

const TIMEOUT: Duration = Duration::from_secs(300);
const MOST_TRIES: usize = 20;

#[derive(clap::Args)]
pub struct Connection {
    /// Where the app runs
    #[arg(
        long,
        global = true,
        env = "WHORL_URL",
        default_value = "http://127.0.0.1:3000"
    )]
    pub url: Url,
    /// A tenant's key, or the admin token [env: WHORL_KEY]
    #[arg(long, global = true)]
    key: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Connection {
    fn key(&self) -> Option<String> {
        self.key.clone().or_else(exported_key)
    }
}

fn exported_key() -> Option<String> {
    std::env::var("WHORL_KEY").ok()
}

/// For a command that a tenant's key or the admin token may run.
#[derive(clap::Args)]
pub struct Acting {
    /// The tenant to act for, when the key is the admin token
    #[arg(long, global = true)]
    tenant: Option<String>,
    #[command(flatten)]
    pub connection: Connection,
}

impl Acting {
    pub fn client(&self) -> Result<Client> {
        let client = Client::with_key_or_admin_token(&self.connection, self.connection.key())?;
        Ok(client.for_tenant(self.tenant.as_deref()))
    }
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::blocking::Client,
    url: Url,
    key: String,
    tenant: Option<String>,
}

#[derive(serde::Deserialize)]
struct Page {
    data: Vec<Value>,
    next_cursor: Option<String>,
}

pub struct Reply {
    pub status: u16,
    pub body: Value,
}

impl Client {
    pub fn new(connection: &Connection) -> Result<Self> {
        let key = connection.key();
        Self::with_key(
            connection,
            &key.context("a key is needed: pass --key, or set WHORL_KEY")?,
        )
    }

    /// For a command that only the operator may run. A tenant's key in the environment is there for
    /// other commands.
    pub fn admin(connection: &Connection) -> Result<Self> {
        let exported = || exported_key().filter(|key| !key.trim().starts_with(KEY_PREFIX));
        Self::with_key_or_admin_token(connection, connection.key.clone().or_else(exported))
    }

    fn with_key_or_admin_token(connection: &Connection, key: Option<String>) -> Result<Self> {
        if let Some(key) = key {
            return Self::with_key(connection, &key);
        }
        let variables = Variables::from_environment()?;
        Self::with_key(
            connection,
            variables
                .get("admin_token")
                .context("the admin token is needed: pass --key, or run this beside .env")?,
        )
    }

    fn with_key(connection: &Connection, key: &str) -> Result<Self> {
        let http = reqwest::blocking::Client::builder()
            .timeout(TIMEOUT)
            .build()?;
        Ok(Self {
            http,
            url: connection.url.clone(),
            key: key.trim().to_owned(),
            tenant: None,
        })
    }

    /// Acts for a tenant, which only the admin token may.
    pub fn for_tenant(&self, tenant: Option<&str>) -> Self {
        Self {
            tenant: tenant.map(str::to_owned),
            ..self.clone()
        }
    }

    /// The URL of a route. Each segment is percent-encoded.
    pub fn url(&self, segments: &[&str]) -> Result<Url> {
        let mut url = self.url.clone();
        url.path_segments_mut()
            .ok()
            .context("--url must start with http:// or https://")?
            .pop_if_empty()
            .extend(segments);
        Ok(url)
    }

    pub fn send(&self, method: Method, segments: &[&str], body: Option<&Value>) -> Result<Reply> {
        self.send_to(method, self.url(segments)?, body)
    }

    /// Returns as soon as the head of the reply has come.
    pub fn open(&self, method: Method, url: Url, body: Option<&Value>) -> Result<Response> {
        let mut request = self.http.request(method, url);
        if let Some(body) = body {
            request = request.json(body);
        }
        self.begin(request)
    }

    pub fn put_bytes(&self, url: Url, bytes: Vec<u8>) -> Result<Reply> {
        self.read(self.begin(self.http.put(url).body(bytes))?)
    }

    fn begin(&self, mut request: RequestBuilder) -> Result<Response> {
        request = request.bearer_auth(&self.key);
        if let Some(tenant) = &self.tenant {
            request = request.header("x-whorl-tenant", tenant);
        }
        self.when_admitted(&request)
            .with_context(|| format!("cannot reach Whorl at {}", self.url))
    }

    pub fn send_to(&self, method: Method, url: Url, body: Option<&Value>) -> Result<Reply> {
        self.read(self.open(method, url, body)?)
    }

    /// A reply that is CSV comes back as a JSON string.
    pub fn read(&self, response: Response) -> Result<Reply> {
        let status = response.status().as_u16();
        if response
            .headers()
            .get("content-type")
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/csv"))
        {
            return Ok(Reply {
                status,
                body: String::from_utf8(response.bytes()?.into())?.into(),
            });
        }
        let body = response
            .json()
            .ok()
            .with_context(|| format!("{} answered {status}, and not as Whorl does", self.url))?;
        Ok(Reply { status, body })
    }

    /// Waits out a rate limit, or the lease of a run that was cut off. A spent budget has no
    /// `Retry-After`.
    fn when_admitted(&self, request: &RequestBuilder) -> Result<Response> {
        let mut tries = 1..MOST_TRIES;
        loop {
            let response = request
                .try_clone()
                .context("the request is not valid")?
                .send()?;
            let seconds = response
                .headers()
                .get("retry-after")
                .and_then(|value| value.to_str().ok()?.parse().ok());
            match seconds.filter(|seconds| {
                matches!(response.status().as_u16(), 409 | 429)
                    && *seconds <= 60
                    && tries.next().is_some()
            }) {
                Some(seconds) => std::thread::sleep(Duration::from_secs(seconds)),
                None => return Ok(response),
            }
        }
    }

    /// The body of a success.
    pub fn call(&self, method: Method, segments: &[&str], body: Option<&Value>) -> Result<Value> {
        self.send(method, segments, body)?.success()
    }

    pub fn all(&self, segments: &[&str]) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        self.each(&self.url(segments)?, |item| {
            items.push(item);
            Ok(())
        })?;
        Ok(items)
    }

    /// Every item of every page of a list.
    pub fn each(&self, list: &Url, mut visit: impl FnMut(Value) -> Result<()>) -> Result<()> {
        let mut after = String::new();
        loop {
            let mut url = list.clone();
            url.query_pairs_mut()
                .append_pair("limit", "1000")
                .append_pair("after", &after);
            let Page { data, next_cursor } =
                serde_json::from_value(self.send_to(Method::GET, url, None)?.success()?)?;
            data.into_iter().try_for_each(&mut visit)?;
            let Some(cursor) = next_cursor else {
                return Ok(());
            };
            after = cursor;
        }
    }
}

impl Reply {
    /// The body of a success, or the app's own words for a failure.
    pub fn success(self) -> Result<Value> {
        if self.status >= 300 {
            bail!(
                "Whorl answered {}: {}",
                self.status,
                error_message(&self.body)
            );
        }
        Ok(self.body)
    }
}

pub fn error_message(holder: &Value) -> &str {
    holder
        .pointer("/error/message")
        .and_then(Value::as_str)
        .unwrap_or("it gave no reason")
}

/// They end where the stream ends or breaks, so the caller must miss its last event.
pub fn events(mut stream: impl BufRead) -> impl Iterator<Item = sse::Frame> {
    let mut reader = sse::Reader::default();
    std::iter::from_fn(move || {
        loop {
            let mut bytes = stream.fill_buf().ok().filter(|bytes| !bytes.is_empty())?;
            let (length, frame) = (bytes.len(), reader.next(&mut bytes).ok()?);
            let taken = length - bytes.len();
            stream.consume(taken);
            if frame.is_some() {
                return frame;
            }
        }
    })
}
