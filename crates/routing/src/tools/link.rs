//! Requests to one server of tools, for one caller.

use std::time::Duration;

use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::settings::ToolServer;

use crate::ports::Gateway;
use crate::transport::{self, Method, Request, Response, SendError};

/// Read past the limit on a result, so that a secret which the cut would split is still scrubbed.
pub const SPARE_BYTES: usize = 8 << 10;

/// A server, as one caller reaches it.
#[derive(Clone)]
pub struct Link {
    pub gateway: Gateway,
    pub server: &'static ToolServer,
    pub headers: Vec<(String, String)>,
}

impl Link {
    pub async fn new(gateway: Gateway, caller: &Caller, server: &str) -> Result<Self, Error> {
        let server = gateway.settings.tool_server(server, Some(&caller.tenant))?;
        let key = gateway.credentials.tool_key(&server.name).await;
        let mut headers =
            Vec::from_iter(key.map(|key| transport::credential(server.key_header.as_ref(), key)));
        let user = caller
            .user
            .as_ref()
            .map(|user| form_urlencoded::byte_serialize(user.as_bytes()).collect());
        let origin = [
            ("x-whorl-tenant", Some(caller.tenant.clone())),
            (
                "x-whorl-user",
                user.map(|user: String| user.replace('+', "%20")),
            ),
            ("x-whorl-trace-id", Some(caller.trace_id.clone())),
            ("traceparent", caller.traceparent.clone()),
            ("content-type", Some("application/json".into())),
        ];
        headers.extend(
            origin
                .into_iter()
                .filter_map(|(name, value)| Some((name.to_owned(), value?))),
        );
        Ok(Self {
            gateway,
            server,
            headers,
        })
    }

    pub fn with_headers(&self, more: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut link = self.clone();
        link.headers.extend(more);
        link
    }

    pub async fn send(
        &self,
        method: Method,
        query: &str,
        body: String,
    ) -> Result<Box<dyn Response>, SendError> {
        let url = format!("{}{query}", self.server.url);
        let request = Request {
            method,
            url,
            headers: self.headers.clone(),
            body: body.into(),
        };
        self.gateway.transport.send(request).await
    }

    pub async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, String>>,
    ) -> Result<T, String> {
        let limit = Duration::from_millis(self.server.timeout_ms);
        self.gateway
            .system
            .within(limit, work)
            .await
            .unwrap_or_else(|| Err(format!("it did not answer within {} s", limit.as_secs())))
    }

    pub async fn bounded(&self, text: String) -> String {
        let (mut text, most) = (
            self.gateway.credentials.scrub(text).await,
            self.server.max_result_bytes as usize,
        );
        if text.len() > most {
            text.truncate(text.floor_char_boundary(most));
            text += &format!("\n[cut after {most} bytes]");
        }
        text
    }
}
