//! Outbound HTTP, through the host.

use std::time::Duration;

use async_trait::async_trait;
use spin_sdk::wasip3::http::client;
use spin_sdk::wasip3::http::types::{
    ErrorCode, Fields, Method, Request, RequestOptions, Response, Scheme,
};
use spin_sdk::wasip3::{wit_future, wit_stream};
use whorl_guest::streams::Source;
use whorl_routing::transport::{self, SendError, Transport};
use wit_bindgen::{FutureReader, FutureWriter};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Longer than any watchdog. Unset, the host's own limit of 600 s would end a slow call first.
const NO_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

pub struct WasiHttp;

#[async_trait(?Send)]
impl Transport for WasiHttp {
    async fn send(
        &self,
        request: transport::Request,
    ) -> Result<Box<dyn transport::Response>, SendError> {
        Ok(Box::new(send(request).await.map_err(classify)?))
    }
}

struct Reply {
    status: u16,
    headers: Fields,
    trailers: FutureReader<Result<Option<Fields>, ErrorCode>>,
    body: Source<u8>,
    /// Dropping it tells the host that the reply is no longer needed.
    _reading: FutureWriter<Result<(), ErrorCode>>,
}

#[async_trait(?Send)]
impl transport::Response for Reply {
    fn status(&self) -> u16 {
        self.status
    }

    fn header(&self, name: &str) -> Option<String> {
        String::from_utf8(self.headers.get(name).into_iter().next()?).ok()
    }

    async fn next(&mut self) -> Option<Vec<u8>> {
        self.body.next().await
    }

    async fn has_broken_off(self: Box<Self>) -> bool {
        self.trailers.await.is_err()
    }
}

async fn send(
    transport::Request {
        method,
        url,
        headers,
        body,
    }: transport::Request,
) -> Result<Reply, ErrorCode> {
    let length = ("content-length".to_owned(), body.len().to_string());
    let headers = headers
        .into_iter()
        .chain([length])
        .map(|(name, value)| (name, value.into_bytes()));
    let headers = Fields::from_list(&headers.collect::<Vec<_>>())
        .map_err(|_| ErrorCode::InternalError(None))?;
    let (mut writer, contents) = wit_stream::new();
    let (no_trailers, trailers) = wit_future::new(|| Ok(None));
    let (request, _sent) = Request::new(headers, Some(contents), trailers, Some(options()));
    address(&request, &method, &url).ok_or(ErrorCode::HttpRequestUriInvalid)?;

    // Polled together and in this order, head and body leave in one packet. The SDK's `send` writes
    // two, and the second waits 44 ms for an ACK because Spin leaves Nagle's algorithm on.
    let write = async move {
        writer.write_all(body).await;
        drop((writer, no_trailers));
    };
    let response = futures::join!(client::send(request), write).0?;

    let status = response.get_status_code();
    let headers = response.get_headers();
    let (reading, read) = wit_future::new(|| Ok(()));
    let (body, trailers) = Response::consume_body(response, read);
    Ok(Reply {
        status,
        headers,
        trailers,
        body: body.into(),
        _reading: reading,
    })
}

fn address(request: &Request, method: &http::Method, url: &str) -> Option<()> {
    let uri: http::Uri = url.parse().ok()?;
    let scheme = if uri.scheme_str() == Some("http") {
        Scheme::Http
    } else {
        Scheme::Https
    };
    let method = match *method {
        http::Method::GET => Method::Get,
        http::Method::POST => Method::Post,
        http::Method::DELETE => Method::Delete,
        _ => Method::Other(method.to_string()),
    };
    request.set_method(&method).ok()?;
    request.set_scheme(Some(&scheme)).ok()?;
    request
        .set_authority(Some(uri.authority()?.as_str()))
        .ok()?;
    request
        .set_path_with_query(Some(uri.path_and_query()?.as_str()))
        .ok()
}

fn options() -> RequestOptions {
    let nanoseconds = |duration: Duration| u64::try_from(duration.as_nanos()).ok();
    let options = RequestOptions::new();
    // A host may refuse any of these. The watchdog does not depend on them.
    _ = options.set_connect_timeout(nanoseconds(CONNECT_TIMEOUT));
    _ = options.set_first_byte_timeout(nanoseconds(NO_TIMEOUT));
    _ = options.set_between_bytes_timeout(nanoseconds(NO_TIMEOUT));
    options
}

fn classify(error: ErrorCode) -> SendError {
    use ErrorCode::*;
    match error {
        HttpRequestDenied | DestinationIpProhibited => SendError::Denied,
        ConnectionRefused => SendError::Refused,
        ConnectionTimeout => SendError::ConnectTimeout,
        DnsError(_) | DnsTimeout => SendError::Unresolved,
        TlsProtocolError | TlsCertificateError | TlsAlertReceived(_) => SendError::Tls,
        HttpProtocolError
        | ConnectionTerminated
        | HttpResponseIncomplete
        | ConnectionReadTimeout
        | HttpResponseTimeout => SendError::Dropped,
        _ => SendError::Unsent,
    }
}
