//! Compiles the app and serves it.

use std::sync::Arc;

use anyhow::{Context, Result};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, watch};
use tokio::time::sleep_until;
use wasmtime::component::Component;
use wasmtime::{Cache, CacheConfig, Config, Engine};
use wasmtime_wasi_http::handler::{ProxyHandler, Response};

use crate::App;
use crate::instance::Factory;
use crate::listener::{Drained, Listener, SETTLING_TIME};

/// Returns once it has been asked to stop and has drained.
pub async fn serve(mut app: App, listener: Listener) -> Result<()> {
    let compiled = Component::new(&engine()?, std::mem::take(&mut app.wasm));
    let component = compiled.map_err(anyhow::Error::from).context("cannot compile the app")?;
    let instances = watch::Sender::new(());
    let handler = ProxyHandler::new(Factory::new(app, &component, instances.clone())?);
    // The handler makes an instance for each request that finds none free. Of a burst, that would be every request.
    let turns = Arc::new(Semaphore::new(Handle::current().metrics().num_workers()));
    let new_handler = || {
        let (handler, turns) = (handler.clone(), Arc::clone(&turns));
        move |request| respond(handler.clone(), Arc::clone(&turns), request)
    };
    let Drained { deadline, mut signals, .. } = listener.serve(new_handler).await?;

    // An instance outlives its connections while it settles a call whose client has gone.
    tokio::select! {
        () = instances.closed() => {}
        () = sleep_until(deadline + SETTLING_TIME) => eprintln!("Stopped before every call was settled"),
        () = signals.next() => {}
    }
    Ok(())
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

async fn respond(handler: ProxyHandler<Factory>, turns: Arc<Semaphore>, request: http::Request<Incoming>) -> Response {
    let request = request.map(|body| body.map_err(wasmtime_wasi_http::Error::Hyper).boxed_unsync());
    handler.handle(turns.acquire_owned().await.ok(), request).await.unwrap_or_else(|error| {
        eprintln!("a request failed: {error:?}");
        let mut response = Response::default();
        *response.status_mut() = http::StatusCode::INTERNAL_SERVER_ERROR;
        response
    })
}
