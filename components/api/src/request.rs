//! An incoming request. Its body is read only once its key has been accepted.

use std::net::{IpAddr, SocketAddr};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use spin_sdk::wasip3::http::types::{self as wasi, Method};
use whorl_guest::WASI;
use whorl_ports::Stopwatch;
use whorl_types::ids;

use crate::error::Result;
use crate::input;
use crate::upload::Upload;

pub struct Request {
    pub method: String,
    pub path: String,
    /// 32 hex digits, as in W3C trace context.
    pub trace_id: String,
    pub clock: Stopwatch,
    /// Empty until it has been read.
    pub body: Vec<u8>,
    /// How many system turns a token or a prompt has put before those of the body.
    pub added_instructions: usize,
    query: String,
    headers: Vec<(String, Vec<u8>)>,
    pub upload: Upload,
}

impl Request {
    pub fn new(request: wasi::Request) -> Self {
        let clock = Stopwatch::start(WASI);
        let target = request.get_path_with_query().unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        let (method, headers) = (
            method_name(request.get_method()),
            request.get_headers().copy_all(),
        );
        Self {
            method,
            path: path.to_owned(),
            trace_id: ids::new(clock.started_at, &WASI.random_bytes(10)),
            clock,
            query: query.to_owned(),
            headers,
            body: Vec::new(),
            added_instructions: 0,
            upload: Upload::of(request, clock),
        }
    }

    /// A header that is not UTF-8 reads as empty, which no check accepts.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self
            .headers
            .iter()
            .find(|(found, _)| found.eq_ignore_ascii_case(name))?;
        Some(str::from_utf8(value).unwrap_or_default().trim())
    }

    /// All values of a header that may be repeated, as one.
    pub fn header_list(&self, name: &str) -> Option<String> {
        let values = self
            .headers
            .iter()
            .filter(|(found, _)| found.eq_ignore_ascii_case(name));
        values
            .filter_map(|(_, value)| String::from_utf8(value.clone()).ok())
            .reduce(|list, value| list + "," + &value)
    }

    pub fn remove_header(&mut self, name: &str) {
        self.headers
            .retain(|(found, _)| !found.eq_ignore_ascii_case(name));
    }

    /// In lower case.
    pub fn header_names(&self) -> impl Iterator<Item = String> {
        self.headers
            .iter()
            .map(|(name, _)| name.to_ascii_lowercase())
    }

    pub fn is_yaml(&self) -> bool {
        self.header("content-type")
            .is_some_and(|kind| kind.contains("yaml"))
    }

    pub fn query_string(&self) -> &str {
        &self.query
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T> {
        input::query(&self.query)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        input::json(&self.body)
    }

    /// The body as JSON, though it may have come as YAML.
    pub fn document(&self) -> Result<Map<String, Value>> {
        if self.is_yaml() {
            return input::value(input::yaml(&self.body)?);
        }
        self.json()
    }

    /// The key, token or admin token.
    pub fn secret(&self) -> Option<&str> {
        let bearer = self
            .header("authorization")
            .and_then(|value| value.split_once(' '));
        let bearer = bearer
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, key)| key.trim());
        bearer
            .or_else(|| self.header("x-api-key"))
            .filter(|key| !key.is_empty())
    }

    /// The host puts its own header after any that the client has sent. The proxy of `whorl up`
    /// puts one before Spin's.
    pub fn address(&self) -> Option<IpAddr> {
        let proxies = usize::from(std::env::var_os("WHORL_BEHIND_PROXY").is_some());
        let peer: SocketAddr = self
            .header_list("spin-client-addr")?
            .rsplit(',')
            .nth(proxies)?
            .parse()
            .ok()?;
        Some(peer.ip())
    }

    pub fn traceparent(&self) -> Option<String> {
        self.header("traceparent")
            .filter(|value| is_traceparent(value))
            .map(str::to_owned)
    }

    pub fn speaks_anthropic(&self) -> bool {
        let lists_models =
            self.path.starts_with("/v1/models") && self.header("anthropic-version").is_some();
        self.path.starts_with("/v1/messages") || lists_models
    }

    pub fn edit_body(
        &mut self,
        edit: impl FnOnce(&mut Map<String, Value>) -> Result<()>,
    ) -> Result<()> {
        let mut fields = self.json()?;
        edit(&mut fields)?;
        self.body = Value::Object(fields).to_string().into_bytes();
        Ok(())
    }

    pub async fn read_body(&mut self, limit: usize) -> Result<()> {
        let declared = self
            .header("content-length")
            .and_then(|length| length.parse::<u64>().ok());
        self.body = self.upload.read(declared, limit).await?;
        Ok(())
    }
}

/// Version 00 of W3C trace context, the only one so far.
fn is_traceparent(value: &str) -> bool {
    let is_hex = |part: &str, length| {
        part.len() == length
            && part
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    let is_id = |part: &str, length| is_hex(part, length) && part.bytes().any(|byte| byte != b'0');
    let parts: Vec<_> = value.split('-').collect();
    let ["00", trace, parent, flags] = parts.as_slice() else {
        return false;
    };
    is_id(trace, 32) && is_id(parent, 16) && is_hex(flags, 2)
}

fn method_name(method: Method) -> String {
    match method {
        Method::Get => "GET",
        Method::Head => "HEAD",
        Method::Post => "POST",
        Method::Put => "PUT",
        Method::Patch => "PATCH",
        Method::Delete => "DELETE",
        Method::Options => "OPTIONS",
        Method::Connect | Method::Trace | Method::Other(_) => "OTHER",
    }
    .to_owned()
}
