//! Makes instances of the app, and retires them by Spin's rules.

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, OnceCell, OwnedSemaphorePermit, watch};
use tokio::time::Sleep;
use wasmtime::component::{Component, GuestTaskId, HasSelf, Linker, ResourceTable};
use wasmtime::{Store, StoreContextMut};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::handler::{
    HandlerState, Instance, ProxyPre, ShouldAccept, WorkerExpiration, WorkerState, WorkerStatus,
};
use wasmtime_wasi_http::p3::bindings::ServicePre;
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::keyvalue::Bucket;
use crate::outbound::Outbound;
use crate::{App, bindings, sqlite};

const MOST_REQUESTS: usize = 128;
const MOST_AT_ONCE: usize = 16;
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// What all instances share.
pub struct Shared {
    pub variables: HashMap<String, String>,
    pub database: PathBuf,
    /// Whose turn it is to write to `database`.
    pub writer: Arc<Mutex<()>>,
    _log_keeper: Option<std::sync::Mutex<rusqlite::Connection>>,
    pub bucket: Bucket,
    pub postgres: OnceCell<deadpool_postgres::Pool>,
}

impl Shared {
    /// Only the address in the operator's own variable is allowed.
    pub fn allows(&self, variable: &str, address: &str) -> bool {
        self.variables.get(variable).is_some_and(|allowed| allowed.trim() == address)
    }
}

/// The host's side of one instance.
pub struct Host {
    pub shared: Arc<Shared>,
    pub table: ResourceTable,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    outbound: Outbound,
    _alive: watch::Receiver<()>,
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for Host {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.outbound }
    }
}

pub struct Factory {
    service: ProxyPre<Host>,
    engine: wasmtime::Engine,
    shared: Arc<Shared>,
    outbound: Outbound,
    instances: watch::Sender<()>,
}

impl Factory {
    /// Each instance subscribes to `instances` for as long as it lives.
    pub fn new(app: App, component: &Component, instances: watch::Sender<()>) -> anyhow::Result<Self> {
        let mut linker = Linker::new(component.engine());
        // Rust's standard library imports WASI 0.2, and spin-sdk imports 0.3.
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        wasmtime_wasi::p3::add_to_linker(&mut linker)?;
        wasmtime_wasi_http::p3::add_to_linker(&mut linker)?;
        bindings::Platform::add_to_linker::<_, HasSelf<Host>>(&mut linker, |host| host)?;
        let database = app.state_dir.join("sqlite_db.db");
        let shared = Shared {
            variables: app.variables,
            _log_keeper: sqlite::keep_log(&database).map(Into::into),
            database,
            writer: Arc::default(),
            bucket: Bucket::open(&app.state_dir)?,
            postgres: OnceCell::new(),
        };
        Ok(Self {
            service: ProxyPre::P3(ServicePre::new(linker.instantiate_pre(component)?)?),
            engine: component.engine().clone(),
            shared: Arc::new(shared),
            outbound: Outbound::new(app.allowed_origins)?,
            instances,
        })
    }
}

impl HandlerState for Factory {
    type StoreData = Host;
    type WorkerExpiration = IdleTimer;
    type WorkerState = Reuse;

    async fn instantiate(&self) -> wasmtime::Result<Instance<Host, IdleTimer, Reuse>> {
        let host = Host {
            shared: Arc::clone(&self.shared),
            table: ResourceTable::new(),
            wasi: WasiCtx::builder().inherit_stdout().inherit_stderr().allow_tcp(false).allow_udp(false).build(),
            http: WasiHttpCtx::new(),
            outbound: self.outbound.clone(),
            _alive: self.instances.subscribe(),
        };
        let mut store = Store::new(&self.engine, host);
        let proxy = self.service.instantiate_async(&mut store).await?;
        let expiration = IdleTimer(Box::pin(tokio::time::sleep(IDLE_TIMEOUT)));
        Ok(Instance { store, proxy, view: Host::http, expiration, state: Reuse })
    }
}

/// Only an idle instance expires. One that still settles a call after its reply is left to finish.
pub struct IdleTimer(Pin<Box<Sleep>>);

impl WorkerExpiration for IdleTimer {
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>, status: WorkerStatus, since: Instant) -> Poll<()> {
        if status != WorkerStatus::Idle {
            return Poll::Pending;
        }
        self.0.as_mut().reset((since + IDLE_TIMEOUT).into());
        self.0.as_mut().poll(context)
    }
}

pub struct Reuse;

impl WorkerState for Reuse {
    type StoreData = Host;
    /// Given back when an instance takes the request.
    type RequestData = Option<OwnedSemaphorePermit>;

    fn should_accept_request(&self, at_once: usize, served: usize) -> ShouldAccept {
        match (served, at_once) {
            (MOST_REQUESTS.., _) => ShouldAccept::Never,
            (_, MOST_AT_ONCE..) => ShouldAccept::No,
            _ => ShouldAccept::Yes,
        }
    }

    /// No request timeout: it would end the instance, and every unsettled call in it.
    fn on_request_start(
        &self,
        _: StoreContextMut<'_, Host>,
        _: Self::RequestData,
        _: GuestTaskId,
    ) -> Pin<Box<dyn Future<Output = ()> + Send + Sync>> {
        Box::pin(std::future::pending())
    }

    fn drop(&self, _: Store<Host>, result: wasmtime::Result<()>) {
        if let Err(error) = result {
            eprintln!("worker failed: {error:?}");
        }
    }
}
