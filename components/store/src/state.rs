//! What an instance keeps between requests.

use std::cell::OnceCell;

use whorl_guest::WASI;
use whorl_storage::{Backends, Drivers};
use whorl_telemetry::Recorder;
use whorl_tenancy::Authenticator;
use whorl_types::Result;
use whorl_types::common::Caller;
use whorl_types::settings::Settings;

use crate::bindings::whorl::vault::{config, storage};
use crate::host::{EMBEDDED, Postgres, Redis};

/// The stores, and the libraries over them. It is also the type that exports every interface.
pub struct Store {
    pub(crate) settings: &'static Settings,
    pub(crate) backends: &'static Backends,
    pub(crate) authenticator: Authenticator,
    pub(crate) metrics: Recorder,
}

impl Store {
    /// Fails while the configuration is invalid.
    pub(crate) async fn get() -> Result<&'static Self> {
        thread_local!(static OPEN: OnceCell<&'static Store> = const { OnceCell::new() });
        if let Some(store) = OPEN.with(|open| open.get().copied()) {
            return Ok(store);
        }
        let store = Self::open().await?;
        Ok(OPEN.with(|open| *open.get_or_init(|| leak(store))))
    }

    async fn open() -> Result<Self> {
        let (settings, locations) = (leak(config::load().await?), storage::locate().await?);
        let drivers = Drivers {
            embedded: EMBEDDED,
            redis: locations.redis_url.map(|url| leak(Redis::at(url)) as _),
            postgres: locations
                .postgres_url
                .map(|url| leak(Postgres::at(url)) as _),
            is_one_node: settings.is_one_node,
            has_budgets_in_sqlite: settings.has_budgets_in_sqlite,
        };
        let backends = leak(Backends::new(drivers, WASI)?);
        let authenticator = Authenticator::new(backends.records(), backends, settings, WASI);
        Ok(Self {
            settings,
            backends,
            authenticator,
            metrics: Recorder::default(),
        })
    }

    /// The caller under its tenant's present settings.
    pub(crate) async fn renew(&self, caller: Caller) -> Result<Caller> {
        whorl_tenancy::renew(self.backends.records(), caller, self.settings, WASI.now()).await
    }

    /// Charges the calls whose process has died.
    pub(crate) async fn settle_overdue(&self) -> Result<()> {
        for (reservation, usage) in self.backends.ledger().settle_overdue().await? {
            self.metrics.count_call(&reservation.origin, &usage);
        }
        Ok(())
    }
}

/// The stores alone.
pub async fn backends() -> Result<&'static Backends> {
    Ok(Store::get().await?.backends)
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
