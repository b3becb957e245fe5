//! Outbound HTTP, as the gateway needs it.

use std::fmt;

use async_trait::async_trait;
pub use http::Method;

/// A request with its whole body.
pub struct Request {
    /// The method.
    pub method: Method,
    /// An absolute URL.
    pub url: String,
    /// All but `content-length`.
    pub headers: Vec<(String, String)>,
    /// The body, which may be empty.
    pub body: Vec<u8>,
}

/// Why a request has no response.
#[derive(Clone, Copy, PartialEq)]
pub enum SendError {
    /// The host's allow-list lacks the endpoint.
    Denied,
    /// The server refused the connection.
    Refused,
    /// The connection was not made in time.
    ConnectTimeout,
    /// The server's name was not found.
    Unresolved,
    /// The TLS handshake failed.
    Tls,
    /// The connection failed after the request may have arrived.
    Dropped,
    /// Anything else that kept the request from leaving.
    Unsent,
}

impl fmt::Display for SendError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Denied => "the host does not let Whorl call it",
            Self::Refused => "it refused the connection",
            Self::ConnectTimeout => "connecting to it timed out",
            Self::Unresolved => "its name could not be resolved",
            Self::Tls => "TLS failed",
            Self::Dropped | Self::Unsent => "the connection to it failed",
        })
    }
}

/// An HTTP client that follows no redirect.
#[async_trait(?Send)]
pub trait Transport {
    /// Resolves once the head of the response has arrived.
    async fn send(&self, request: Request) -> Result<Box<dyn Response>, SendError>;
}

/// A response whose body is still arriving. Dropping it hangs up.
#[async_trait(?Send)]
pub trait Response {
    /// The status code.
    fn status(&self) -> u16;

    /// The first value of a header.
    fn header(&self, name: &str) -> Option<String>;

    /// More of the body, or nothing at its end.
    async fn next(&mut self) -> Option<Vec<u8>>;

    /// Whether the body was cut short. Ask once it has ended.
    async fn has_broken_off(self: Box<Self>) -> bool;
}

impl dyn Response {
    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status())
    }

    /// The whole body, or else its start, which is a little longer than `limit`.
    pub(crate) async fn read_up_to(&mut self, limit: usize) -> Vec<u8> {
        let mut body = Vec::new();
        while body.len() <= limit
            && let Some(more) = self.next().await
        {
            body.extend(more);
        }
        body
    }
}

/// The header that carries a key: the named one, or else `Authorization: Bearer`.
pub(crate) fn credential(header: Option<&String>, key: String) -> (String, String) {
    match header {
        Some(name) => (name.clone(), key),
        None => ("authorization".into(), format!("Bearer {key}")),
    }
}
