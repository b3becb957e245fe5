//! Makes instances of the app as requests need them, reuses them, and retires them.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::Sleep;
use wasmtime::component::GuestTaskId;
use wasmtime::{Engine, Store, StoreContextMut, UpdateDeadline};
use wasmtime_wasi_http::WasiHttpView;
use wasmtime_wasi_http::handler::{
    HandlerState, Instance, ProxyHandler, ProxyPre, Request, Response, ShouldAccept,
    WorkerExpiration, WorkerState, WorkerStatus,
};

use crate::instance::Host;
use crate::memory::MemoryMeter;
use crate::outbound::Outbound;
use crate::services::Services;

/// An instance retires after so many requests, since each leaves about 2 KB behind in it:
/// wit-bindgen 0.57 never frees the block in which an async export gets its arguments. A new
/// instance costs as much as five calls.
const MOST_REQUESTS: usize = 1000;
/// An instance retires once it has grown to this, since only its end gives memory back.
const RETIRING_SIZE: usize = 64 << 20;
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// What each instance of a pool may take on.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Requests that wait for the head of their reply. A stream that has begun does not count.
    pub requests_at_once: usize,
    /// In bytes. An instance that needs more traps, which fails all its requests.
    pub memory: usize,
}

/// Whether an instance may take further requests after a given one.
#[derive(Clone, Copy, PartialEq)]
pub enum Afterwards {
    Reuse,
    Retire,
}

/// All that a pool makes its instances from.
pub struct Factory {
    pub engine: Engine,
    pub app: Arc<ProxyPre<Host>>,
    pub services: Arc<Services>,
    pub outbound: Outbound,
    pub limits: Limits,
    /// Each instance subscribes to this for as long as it lives.
    pub instances: watch::Sender<()>,
}

/// Instances that run on the Tokio runtime from which they are given their requests.
pub struct Pool {
    handler: ProxyHandler<Factory>,
    /// The handler makes an instance for each request that finds none free. In a burst that would
    /// be every request, so only as many look for one at a time as there are threads.
    dispatching: Arc<Semaphore>,
}

impl Pool {
    pub fn new(factory: Factory, threads: usize) -> Self {
        Self {
            handler: ProxyHandler::new(factory),
            dispatching: Arc::new(Semaphore::new(threads)),
        }
    }

    /// Returns with the head of the reply.
    pub async fn handle(
        &self,
        request: Request,
        afterwards: Afterwards,
    ) -> wasmtime::Result<Response> {
        let _permit = Arc::clone(&self.dispatching).acquire_owned().await?;
        self.handler
            .handle(
                Dispatch {
                    afterwards,
                    _permit,
                },
                request,
            )
            .await
    }
}

impl HandlerState for Factory {
    type StoreData = Host;
    type WorkerExpiration = IdleTimer;
    type WorkerState = Lifetime;

    async fn instantiate(&self) -> wasmtime::Result<Instance<Host, IdleTimer, Lifetime>> {
        let memory = MemoryMeter::new(self.limits.memory);
        let host = Host::new(
            Arc::clone(&self.services),
            self.outbound.clone(),
            memory.clone(),
        );
        let state = Lifetime {
            requests_at_once: self.limits.requests_at_once,
            memory,
            is_retiring: AtomicBool::new(false),
            _alive: self.instances.subscribe(),
        };

        let mut store = Store::new(&self.engine, host);
        store.limiter(|host| &mut host.memory);
        yield_each_epoch(&mut store);

        let proxy = self.app.instantiate_async(&mut store).await?;
        let expiration = IdleTimer(Box::pin(tokio::time::sleep(IDLE_TIMEOUT)));
        Ok(Instance {
            store,
            proxy,
            view: Host::http,
            expiration,
            state,
        })
    }
}

/// At each new epoch, a guest that computes lets the thread's other tasks go first.
pub fn yield_each_epoch<T>(store: &mut Store<T>) {
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|_| {
        Ok(UpdateDeadline::YieldCustom(
            1,
            Box::pin(tokio::task::yield_now()),
        ))
    });
}

/// Goes with a request until an instance takes it.
pub struct Dispatch {
    afterwards: Afterwards,
    _permit: OwnedSemaphorePermit,
}

/// Ends an idle instance. One that still settles a call after its reply is left to finish.
pub struct IdleTimer(Pin<Box<Sleep>>);

impl WorkerExpiration for IdleTimer {
    fn poll(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        status: WorkerStatus,
        since: Instant,
    ) -> Poll<()> {
        if status != WorkerStatus::Idle {
            return Poll::Pending;
        }
        self.0.as_mut().reset((since + IDLE_TIMEOUT).into());
        self.0.as_mut().poll(context)
    }
}

/// Decides whether an instance takes another request.
pub struct Lifetime {
    requests_at_once: usize,
    memory: MemoryMeter,
    is_retiring: AtomicBool,
    _alive: watch::Receiver<()>,
}

impl WorkerState for Lifetime {
    type StoreData = Host;
    type RequestData = Dispatch;

    fn should_accept_request(&self, at_once: usize, served: usize) -> ShouldAccept {
        let is_worn =
            served >= MOST_REQUESTS || (served > 0 && self.memory.used() >= RETIRING_SIZE);
        if is_worn || self.is_retiring.load(Ordering::Relaxed) {
            ShouldAccept::Never
        } else if at_once >= self.requests_at_once {
            ShouldAccept::No
        } else {
            ShouldAccept::Yes
        }
    }

    /// Sets no timeout on the request: that would end the instance, and every unsettled call in it.
    fn on_request_start(
        &self,
        _: StoreContextMut<'_, Host>,
        dispatch: Dispatch,
        _: GuestTaskId,
    ) -> Pin<Box<dyn Future<Output = ()> + Send + Sync>> {
        if dispatch.afterwards == Afterwards::Retire {
            self.is_retiring.store(true, Ordering::Relaxed);
        }
        Box::pin(std::future::pending())
    }

    fn drop(&self, _: Store<Host>, result: wasmtime::Result<()>) {
        if let Err(error) = result {
            tracing::error!("worker failed: {error:?}");
        }
    }
}
