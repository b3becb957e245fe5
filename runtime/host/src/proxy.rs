//! A reverse proxy in front of Spin, which neither drains nor ends a client that stalls.

use std::error::Error;

use anyhow::Result;
use http::uri::{Authority, PathAndQuery};
use http::{Request, Response, StatusCode, Uri};
use http_body_util::{Either, Empty};
use hyper::body::{Bytes, Incoming};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use tokio::time::sleep_until;

use crate::listener::{Drained, Listener, SETTLING_TIME};

/// Passes every request to `upstream`, a host and a port.
///
/// Returns once it has been asked to stop and has drained.
pub async fn proxy(listener: Listener, upstream: &str) -> Result<()> {
    let upstream: Authority = upstream.parse()?;
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    // Each client has a connection of its own to Spin, which closes when the client's does.
    let new_handler = || {
        let (client, upstream) = (
            Client::builder(TokioExecutor::new()).build(connector.clone()),
            upstream.clone(),
        );
        move |request| forward(client.clone(), upstream.clone(), request)
    };
    let Drained {
        last_break,
        mut signals,
        ..
    } = listener.serve(new_handler).await?;

    // What Spin does for a client that has gone cannot be seen from here.
    if let Some(last_break) = last_break {
        tokio::select! {
            () = sleep_until(last_break + SETTLING_TIME) => {}
            () = signals.next() => {}
        }
    }
    Ok(())
}

async fn forward(
    client: Client<HttpConnector, Incoming>,
    upstream: Authority,
    mut request: Request<Incoming>,
) -> Response<Either<Incoming, Empty<Bytes>>> {
    let path = request
        .uri()
        .path_and_query()
        .cloned()
        .unwrap_or(PathAndQuery::from_static("/"));
    let Ok(uri) = Uri::builder()
        .scheme("http")
        .authority(upstream)
        .path_and_query(path)
        .build()
    else {
        return empty(StatusCode::BAD_REQUEST);
    };
    *request.uri_mut() = uri;
    match client.request(request).await {
        Ok(response) => response.map(Either::Left),
        Err(error) if is_clients_fault(&error) => empty(StatusCode::BAD_REQUEST),
        Err(error) => {
            tracing::error!(
                "Spin did not answer a request: {:#}",
                anyhow::Error::from(error)
            );
            empty(StatusCode::BAD_GATEWAY)
        }
    }
}

/// Such as a body that ends too soon.
fn is_clients_fault(error: &impl Error) -> bool {
    error
        .source()
        .and_then(|cause| cause.downcast_ref())
        .is_some_and(hyper::Error::is_user)
}

fn empty(status: StatusCode) -> Response<Either<Incoming, Empty<Bytes>>> {
    let mut response = Response::new(Either::Right(Empty::new()));
    *response.status_mut() = status;
    response
}
