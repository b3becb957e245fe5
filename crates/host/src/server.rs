//! Compiles the app and serves it over HTTP/1.1.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use wasmtime::component::Component;
use wasmtime::{Cache, CacheConfig, Config, Engine};
use wasmtime_wasi_http::handler::{ProxyHandler, Response};

use crate::App;
use crate::instance::Factory;

const BACKLOG: u32 = 4096;

/// Runs until the process is ended. Like Spin, it prints `Serving {url}` once it is ready.
pub async fn serve(mut app: App, address: SocketAddr) -> Result<()> {
    let listener = listen(address).with_context(|| format!("cannot listen on {address}"))?;
    let compiled = Component::new(&engine()?, std::mem::take(&mut app.wasm));
    let component = compiled.map_err(anyhow::Error::from).context("cannot compile the app")?;
    let handler = ProxyHandler::new(Factory::new(app, &component)?);
    // The handler makes an instance for each request that finds none free. Of a burst, that would be every request.
    let turns = Arc::new(Semaphore::new(Handle::current().metrics().num_workers()));
    println!("Serving http://{}", listener.local_addr()?);
    loop {
        let (stream, client) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                // Usually out of file descriptors, which passes as connections close.
                eprintln!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        _ = stream.set_nodelay(true);
        let (handler, turns) = (handler.clone(), Arc::clone(&turns));
        let service = service_fn(move |request| respond(handler.clone(), Arc::clone(&turns), request, client));
        tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    // On Windows this option would let a second server take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

fn engine() -> Result<Engine> {
    let mut config = Config::new();
    config.wasm_component_model_async(true);
    // Only a debugger reads these tables, which would be a good part of the resident memory.
    config.generate_address_map(false).native_unwind_info(cfg!(windows));
    // Without a cache directory the app is only compiled again on each start.
    config.cache(Cache::new(CacheConfig::new()).ok());
    Ok(Engine::new(&config)?)
}

async fn respond(
    handler: ProxyHandler<Factory>,
    turns: Arc<Semaphore>,
    mut request: http::Request<Incoming>,
    client: SocketAddr,
) -> Result<Response, Infallible> {
    if let Ok(address) = client.to_string().parse() {
        request.headers_mut().insert("spin-client-addr", address);
    }
    let request = request.map(|body| body.map_err(wasmtime_wasi_http::Error::Hyper).boxed_unsync());
    Ok(handler.handle(turns.acquire_owned().await.ok(), request).await.unwrap_or_else(|error| {
        eprintln!("a request failed: {error:?}");
        let mut response = Response::default();
        *response.status_mut() = http::StatusCode::INTERNAL_SERVER_ERROR;
        response
    }))
}
