//! Outbound HTTP over kept connections, to the allowed origins alone.
//!
//! It follows no redirect and uses no proxy: either would carry a key past the allow-list.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use http::Uri;
use http_body_util::BodyExt;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::dns::Name;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::sync::watch;
use tower::util::ServiceFn;
use url::Origin;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use crate::chaining::Chained;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Probes keep a gateway on the way from forgetting a connection while a model thinks.
const KEEPALIVE: Duration = Duration::from_secs(15);

pub type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;
type Lookup = BoxFuture<'static, Result<std::vec::IntoIter<SocketAddr>, UnknownHost>>;
type Connector = HttpsConnector<HttpConnector<ServiceFn<fn(Name) -> Lookup>>>;

/// The client that guests send through. Clones share its connections.
#[derive(Clone)]
pub struct Outbound {
    connector: Connector,
    client: Client<Connector, WasiBody>,
    allowed: Arc<AllowList>,
    chained: Arc<Chained>,
    /// Counts the requests. Each subscribes to it until its reply is dropped.
    requests: watch::Sender<u64>,
}

impl Outbound {
    pub fn new(allowed: &[Origin], chained: Chained) -> anyhow::Result<Self> {
        let mut tcp =
            HttpConnector::new_with_resolver(tower::service_fn(look_up as fn(Name) -> Lookup));
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        tcp.set_keepalive(Some(KEEPALIVE));

        let connector = Connector::from((tcp, rustls::ClientConfig::with_platform_verifier()?));
        Ok(Self {
            client: client(&connector),
            connector,
            allowed: Arc::new(AllowList::new(allowed)),
            chained: Arc::new(chained),
            requests: watch::Sender::new(0),
        })
    }

    /// Returns once no request has been under way for this long.
    pub async fn quiet_for(&self, duration: Duration) {
        loop {
            self.requests.closed().await;
            let sent = *self.requests.borrow();
            tokio::time::sleep(duration).await;
            if *self.requests.borrow() == sent {
                return;
            }
        }
    }

    /// A copy for another runtime, since a connection is driven by the runtime that opened it.
    pub fn with_own_connections(&self) -> Self {
        Self {
            client: client(&self.connector),
            ..self.clone()
        }
    }
}

fn client(connector: &Connector) -> Client<Connector, WasiBody> {
    Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(connector.clone())
}

impl WasiHttpHooks for Outbound {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        if self.chained.is_at(request.uri()) {
            let chained = Arc::clone(&self.chained);
            return Box::new(async move { Ok((chained.respond(request).await, no_io_task())) });
        }
        if !self.allowed.contains(request.uri()) {
            return Box::new(async { Err(Error::HttpRequestDenied) });
        }

        let under_way = self.requests.subscribe();
        self.requests.send_modify(|sent| *sent += 1);
        let response = self.client.request(request);
        Box::new(async move {
            let response = response.await.map_err(|error| failure(&error))?;
            let broken_off = move |_| {
                let _held_by_the_body = &under_way;
                Error::ConnectionTerminated
            };
            let response = response.map(|body| body.map_err(broken_off).boxed_unsync());
            Ok((response, no_io_task()))
        })
    }
}

/// The client drives its own connections, so there is no I/O task to hand over.
fn no_io_task() -> Pending<()> {
    Box::new(async { Ok(()) })
}

/// Each origin's scheme, host and port.
struct AllowList(Vec<(String, String, u16)>);

impl AllowList {
    fn new(origins: &[Origin]) -> Self {
        let parts = |origin: &Origin| match origin {
            Origin::Tuple(scheme, host, port) => Some((scheme.clone(), host.to_string(), *port)),
            Origin::Opaque(_) => None,
        };
        Self(origins.iter().filter_map(parts).collect())
    }

    /// Reads the URI as the connector will, so that no second parser can see another host in it.
    fn contains(&self, uri: &Uri) -> bool {
        let (Some(scheme), Some(host)) = (uri.scheme_str(), uri.host()) else {
            return false;
        };
        let port = uri
            .port_u16()
            .unwrap_or(if scheme == "https" { 443 } else { 80 });
        self.0
            .iter()
            .any(|(allowed_scheme, allowed_host, allowed_port)| {
                allowed_scheme == scheme
                    && allowed_host.eq_ignore_ascii_case(host)
                    && *allowed_port == port
            })
    }
}

/// Gives a failed look-up a type, by which it can be told from a failed connection.
#[derive(Debug, thiserror::Error)]
#[error("cannot resolve the host")]
struct UnknownHost;

fn look_up(name: Name) -> Lookup {
    Box::pin(async move {
        let addresses = tokio::net::lookup_host((name.as_str(), 0))
            .await
            .map_err(|_| UnknownHost)?;
        Ok(Vec::from_iter(addresses).into_iter())
    })
}

fn failure(error: &hyper_util::client::legacy::Error) -> Error {
    let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| {
        error.source()
    });
    if causes.clone().any(|cause| cause.is::<UnknownHost>()) {
        return Error::DnsError {
            rcode: None,
            info_code: None,
        };
    }
    match causes
        .find_map(|cause| cause.downcast_ref())
        .map(io::Error::kind)
    {
        Some(io::ErrorKind::TimedOut) => Error::ConnectionTimeout,
        Some(io::ErrorKind::ConnectionRefused) => Error::ConnectionRefused,
        _ if error.is_connect() => Error::DestinationUnavailable,
        _ => Error::ConnectionTerminated,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_allowed_by_its_scheme_host_and_port_together() {
        let origins = ["https://api.example/v1", "http://[::1]:8000"]
            .map(|url| url::Url::parse(url).unwrap().origin());
        let allowed = AllowList::new(&origins);
        for (uri, is_allowed) in [
            ("https://api.example/other", true),
            ("https://API.example:443/", true),
            ("http://[::1]:8000/v1", true),
            ("http://api.example:443/", false),
            ("https://api.example:444/", false),
            ("https://api.example.other.example/", false),
            ("https://api.example@other.example/", false),
            ("http://[::1]/", false),
            ("/v1", false),
        ] {
            assert_eq!(allowed.contains(&uri.parse().unwrap()), is_allowed, "{uri}");
        }
    }
}
