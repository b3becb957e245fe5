//! The host's side of one instance of the app.

use std::sync::Arc;

use wasmtime::component::ResourceTable;
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::app::Mount;
use crate::memory::MemoryMeter;
use crate::outbound::Outbound;
use crate::services::Services;

/// The data of an instance's Wasmtime store.
pub struct Host {
    pub services: Arc<Services>,
    pub table: ResourceTable,
    pub memory: MemoryMeter,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    outbound: Outbound,
}

impl Host {
    /// The instance gets no sockets, and no files but those of the mount.
    pub fn new(services: Arc<Services>, outbound: Outbound, memory: MemoryMeter) -> Self {
        let mut wasi = WasiCtx::builder();
        wasi.inherit_stdout()
            .inherit_stderr()
            .allow_tcp(false)
            .allow_udp(false);
        if let Some(Mount {
            source,
            destination,
        }) = &services.mount
        {
            // To the app, a folder that has gone is one without its files.
            _ = wasi.preopened_dir(source, destination, FsPerms::ReadOnly);
        }
        let wasi = wasi.build();
        Self {
            services,
            table: ResourceTable::new(),
            memory,
            wasi,
            http: WasiHttpCtx::new(),
            outbound,
        }
    }
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.table,
        }
    }
}

impl WasiHttpView for Host {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView {
            ctx: &mut self.http,
            table: &mut self.table,
            hooks: &mut self.outbound,
        }
    }
}
