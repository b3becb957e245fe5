//! Compiles the app, and gives each request to the pool for its weight.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::runtime::{self, Handle};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::sleep_until;
use wasmtime::component::Component;
use wasmtime::{Cache, CacheConfig, Config, Engine};
use wasmtime_wasi_http::handler::{ProxyPre, Request, Response};
use wasmtime_wasi_http::p3::bindings::ServicePre;

use crate::app::App;
use crate::chaining::Chained;
use crate::instance::Host;
use crate::listener::{Drained, Listener, SETTLING_TIME};
use crate::outbound::Outbound;
use crate::pool::{Afterwards, Factory, Limits, Pool};
use crate::routes::{Routes, Weight};
use crate::services::Services;
use crate::{interfaces, periodic};

const LIGHT: Limits = Limits {
    requests_at_once: 16,
    memory: 2 << 30,
};
const HEAVY: Limits = Limits {
    requests_at_once: 1,
    memory: 1 << 30,
};

/// A body of more bytes than this makes its request heavy, whatever its route.
const LARGE_BODY: u64 = 1 << 20;

/// How long a guest may compute before the other tasks of its thread get a turn.
const EPOCH: Duration = Duration::from_millis(20);

/// Serves the app on the current Tokio runtime, which must have worker threads.
///
/// Returns once it has been asked to stop and has drained.
pub async fn serve(app: App, listener: Listener) -> Result<()> {
    let App {
        wasm,
        private,
        routes,
        variables,
        allowed_origins,
        mount,
        state_dir,
    } = app;
    let engine = Arc::new(engine()?);
    let compiled = Arc::new(compile(&engine, wasm).context("cannot compile the app")?);
    periodic::spawn("epochs", EPOCH, &engine, Engine::increment_epoch)?;

    let services = Arc::new(Services::start(variables, mount, &state_dir)?);
    let outbound = Outbound::new(
        &allowed_origins,
        Chained::new(Engine::clone(&engine), private),
    )?;
    let instances = watch::Sender::new(());
    let threads = Handle::current().metrics().num_workers();
    let pool = |limits| {
        let factory = Factory {
            engine: Engine::clone(&engine),
            app: Arc::clone(&compiled),
            services: Arc::clone(&services),
            outbound: outbound.with_own_connections(),
            limits,
            instances: instances.clone(),
        };
        Pool::new(factory, threads)
    };

    // These threads end with the process: a guest that was cancelled would be logged as a crash.
    let heavy_threads = runtime::Builder::new_multi_thread()
        .thread_name("heavy")
        .enable_all()
        .build()?;
    let heavy_threads = ManuallyDrop::new(heavy_threads).handle().clone();
    let server = Arc::new(Server {
        routes,
        light: pool(LIGHT),
        heavy: Arc::new(pool(HEAVY)),
        heavy_threads,
    });
    let new_handler = || {
        let server = Arc::clone(&server);
        move |request| Arc::clone(&server).respond(request)
    };
    let Drained {
        deadline,
        mut signals,
        ..
    } = listener.serve(new_handler).await?;

    // An instance outlives its connections while it settles a call whose client has gone. One that
    // calls nobody is only computing, which the next start takes up again.
    tokio::select! {
        () = instances.closed() => {}
        () = outbound.quiet_for(SETTLING_TIME) => {}
        () = sleep_until(deadline + SETTLING_TIME) => {
            tracing::warn!("Stopped before every call was settled");
        }
        () = signals.next() => {}
    }
    services
        .counters
        .fold()
        .context("cannot bring the key-value file up to date, which the next start will do")
}

fn engine() -> Result<Engine> {
    let mut config = Config::new();
    config
        .wasm_component_model_async(true)
        .epoch_interruption(true);
    // Only a debugger reads these tables, which would be a good part of the resident memory.
    config
        .generate_address_map(false)
        .native_unwind_info(cfg!(windows));
    // Without a cache directory the app is only compiled again on each start.
    config.cache(Cache::new(CacheConfig::new()).ok());
    Ok(Engine::new(&config)?)
}

fn compile(engine: &Engine, wasm: Vec<u8>) -> Result<ProxyPre<Host>> {
    let component = Component::new(engine, wasm)?;
    let linked = interfaces::linker(engine)?.instantiate_pre(&component)?;
    Ok(ProxyPre::P3(ServicePre::new(linked)?))
}

struct Server {
    routes: Routes,
    light: Pool,
    heavy: Arc<Pool>,
    heavy_threads: Handle,
}

impl Server {
    async fn respond(self: Arc<Self>, request: http::Request<Incoming>) -> Response {
        let is_large = request.body().size_hint().lower() > LARGE_BODY;
        let request = request.map(|body| {
            body.map_err(wasmtime_wasi_http::Error::Hyper)
                .boxed_unsync()
        });

        let handled = match self.routes.weight(request.uri().path()) {
            // Its reply may be a stream, which the instance's next request would stall.
            _ if is_large => self.handle_heavy(request, Afterwards::Retire).await,
            Weight::Heavy => self.handle_heavy(request, Afterwards::Reuse).await,
            Weight::Light => self.light.handle(request, Afterwards::Reuse).await,
        };

        handled.unwrap_or_else(|error| {
            tracing::error!("a request failed: {error:?}");
            let mut response = Response::default();
            *response.status_mut() = http::StatusCode::INTERNAL_SERVER_ERROR;
            response
        })
    }

    async fn handle_heavy(
        &self,
        request: Request,
        afterwards: Afterwards,
    ) -> wasmtime::Result<Response> {
        // A set aborts its task when it is dropped, as this future is when the client leaves.
        let (mut task, pool) = (JoinSet::new(), Arc::clone(&self.heavy));
        task.spawn_on(
            async move { pool.handle(request, afterwards).await },
            &self.heavy_threads,
        );
        task.join_next()
            .await
            .ok_or_else(|| wasmtime::format_err!("the request's task is gone"))??
    }
}
