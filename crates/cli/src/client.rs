//! A client of a running app.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use reqwest::Method;
use serde_json::Value;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Connection {
    /// Where the app runs
    #[arg(long, env = "WHORL_URL", default_value = "http://127.0.0.1:3000")]
    pub url: Url,
    /// A tenant's key, or the admin token
    #[arg(long, env = "WHORL_KEY", hide_env_values = true)]
    pub key: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::blocking::Client,
    url: Url,
    key: String,
    tenant: Option<String>,
}

pub struct Reply {
    pub status: u16,
    pub body: Value,
}

impl Client {
    pub fn new(connection: &Connection) -> Result<Self> {
        let key = connection.key.clone().context("a key is needed: pass --key, or set WHORL_KEY")?;
        let http = reqwest::blocking::Client::builder().timeout(TIMEOUT).build()?;
        Ok(Self { http, url: connection.url.clone(), key: key.trim().to_owned(), tenant: None })
    }

    /// Acts for a tenant, which only the admin token may.
    pub fn for_tenant(&self, tenant: Option<&str>) -> Self {
        Self { tenant: tenant.map(str::to_owned), ..self.clone() }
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
        let mut request = self.http.request(method, self.url(segments)?).bearer_auth(&self.key);
        if let Some(tenant) = &self.tenant {
            request = request.header("x-whorl-tenant", tenant);
        }
        if let Some(body) = body {
            request = request.json(body);
        }
        let response = request.send().with_context(|| format!("cannot reach Whorl at {}", self.url))?;
        let status = response.status().as_u16();
        let body =
            response.json().ok().with_context(|| format!("{} answered {status}, and not as Whorl does", self.url))?;
        Ok(Reply { status, body })
    }
}

impl Reply {
    /// The body of a success, or the app's own words for a failure.
    pub fn success(self) -> Result<Value> {
        if self.status >= 300 {
            bail!("Whorl answered {}: {}", self.status, error_message(&self.body));
        }
        Ok(self.body)
    }
}

pub fn error_message(holder: &Value) -> &str {
    holder.pointer("/error/message").and_then(Value::as_str).unwrap_or("it gave no reason")
}
