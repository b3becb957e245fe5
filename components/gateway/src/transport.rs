//! Outbound HTTP.

use std::time::Duration;

use spin_sdk::wasip3::http::client;
use spin_sdk::wasip3::http::types::{ErrorCode, Fields, Method, Request, RequestOptions, Response, Scheme};
use spin_sdk::wasip3::{wit_future, wit_stream};
use whorl_guest::streams::Source;
use wit_bindgen::FutureWriter;

use crate::retry;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Longer than any watchdog. Unset, the host's own limit of 600 s would end a slow call first.
const NO_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Reply {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub body: Source<u8>,
    /// Dropping it tells the host that the reply is no longer needed.
    _reading: FutureWriter<Result<(), ErrorCode>>,
}

pub async fn post(url: &str, headers: Vec<(String, String)>, body: Vec<u8>) -> Result<Reply, ErrorCode> {
    let length = ("content-length".to_owned(), body.len().to_string());
    let headers = headers.into_iter().chain([length]).map(|(name, value)| (name, value.into_bytes()));
    let headers = Fields::from_list(&headers.collect::<Vec<_>>()).map_err(|_| ErrorCode::InternalError(None))?;
    let (mut writer, contents) = wit_stream::new();
    let (no_trailers, trailers) = wit_future::new(|| Ok(None));
    let (request, _sent) = Request::new(headers, Some(contents), trailers, Some(options()));
    address(&request, url).ok_or(ErrorCode::HttpRequestUriInvalid)?;

    // Polled together and in this order, head and body leave in one packet. The SDK's `send` writes
    // two, and the second waits 44 ms for an ACK because Spin leaves Nagle's algorithm on.
    let write = async move {
        writer.write_all(body).await;
        drop((writer, no_trailers));
    };
    let response = futures::join!(client::send(request), write).0?;

    let status = response.get_status_code();
    let retry_after = (status >= 400).then(|| retry_after(&response)).flatten();
    let (reading, read) = wit_future::new(|| Ok(()));
    let (body, _trailers) = Response::consume_body(response, read);
    Ok(Reply { status, retry_after, body: body.into(), _reading: reading })
}

fn address(request: &Request, url: &str) -> Option<()> {
    let uri: http::Uri = url.parse().ok()?;
    let scheme = if uri.scheme_str() == Some("http") { Scheme::Http } else { Scheme::Https };
    request.set_method(&Method::Post).ok()?;
    request.set_scheme(Some(&scheme)).ok()?;
    request.set_authority(Some(uri.authority()?.as_str())).ok()?;
    request.set_path_with_query(Some(uri.path_and_query()?.as_str())).ok()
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

fn retry_after(response: &Response) -> Option<Duration> {
    let headers = response.get_headers();
    let header = |name| String::from_utf8(headers.get(name).into_iter().next()?).ok();
    retry::asked_wait(header("retry-after-ms").as_deref(), header("retry-after").as_deref(), whorl_guest::now())
}
