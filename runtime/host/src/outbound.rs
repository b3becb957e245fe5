//! Outbound HTTP, pooled, to the allowed origins alone.

use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use url::{Origin, Url};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

#[derive(Clone)]
pub struct Outbound {
    client: reqwest::Client,
    allowed: Arc<[Origin]>,
}

impl Outbound {
    pub fn new(allowed: Vec<Origin>) -> reqwest::Result<Self> {
        // A redirect or a proxy would carry the key past the allow-list.
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy();
        Ok(Self { client: client.connect_timeout(CONNECT_TIMEOUT).build()?, allowed: allowed.into() })
    }

    async fn send(self, request: http::Request<WasiBody>) -> Result<http::Response<WasiBody>, Error> {
        let (head, body) = request.into_parts();
        let url = Url::parse(&head.uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        if !self.allowed.contains(&url.origin()) {
            return Err(Error::HttpRequestDenied);
        }
        let request = self.client.request(head.method, url).headers(head.headers);
        let upstream =
            request.body(reqwest::Body::wrap_stream(body.into_data_stream())).send().await.map_err(failure)?;

        let mut response = http::Response::new(());
        (*response.status_mut(), *response.headers_mut()) = (upstream.status(), upstream.headers().clone());
        let frames = upstream.bytes_stream().map_ok(Frame::data).map_err(failure);
        Ok(response.map(|()| StreamBody::new(frames).boxed_unsync()))
    }
}

impl WasiHttpHooks for Outbound {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let outbound = self.clone();
        // The pool drives its own connections, so there is no I/O task to hand over.
        Box::new(async move { Ok((outbound.send(request).await?, Box::new(async { Ok(()) }) as Pending<()>)) })
    }
}

fn failure(error: reqwest::Error) -> Error {
    let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    match causes.find_map(|cause| cause.downcast_ref::<std::io::Error>()).map(std::io::Error::kind) {
        _ if error.is_timeout() => Error::ConnectionTimeout,
        _ if error.is_dns() => Error::DnsError { rcode: None, info_code: None },
        Some(std::io::ErrorKind::ConnectionRefused) => Error::ConnectionRefused,
        _ if error.is_connect() => Error::DestinationUnavailable,
        _ => Error::ConnectionTerminated,
    }
}
