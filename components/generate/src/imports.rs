//! This component's imports, as the library takes them.

use std::sync::OnceLock;

use async_trait::async_trait;
use whorl_grounding::{Ports, Quotas, Retrieval, Screening};
use whorl_guest::WASI;
use whorl_guest_models::{BUILT_IN, MODELS};
use whorl_types::Error;
use whorl_types::common::{Caller, Counted, Report};
use whorl_types::documents::{Hit, Query};
use whorl_types::guardrails::Stage;
use whorl_types::settings::Settings;

use crate::bindings::whorl::memory::retrieval;
use crate::bindings::whorl::moderation::screening;
use crate::bindings::whorl::store::quotas;
use crate::bindings::whorl::vault::config;

/// Fails while the configuration is invalid.
pub async fn ports() -> Result<Ports, Error> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    let settings = whorl_guest::once(&SETTINGS, config::load()).await?;
    Ok(Ports {
        settings,
        system: WASI,
        models: MODELS,
        built_in: BUILT_IN,
        retrieval: &Imports,
        screening: &Imports,
        quotas: &Imports,
    })
}

struct Imports;

#[async_trait(?Send)]
impl Retrieval for Imports {
    async fn search(&self, caller: Caller, query: Query) -> Result<(Vec<Hit>, Report), Error> {
        retrieval::search(caller, query).await
    }
}

#[async_trait(?Send)]
impl Screening for Imports {
    async fn pass(
        &self,
        caller: Caller,
        stage: Stage,
        texts: Vec<String>,
    ) -> Result<(Vec<String>, Report), Error> {
        screening::pass(caller, stage, texts).await
    }
}

#[async_trait(?Send)]
impl Quotas for Imports {
    async fn take(&self, caller: &Caller) -> Result<(), Error> {
        quotas::take(caller.clone(), Counted::Answers).await
    }

    async fn give_back(&self, caller: &Caller) {
        _ = quotas::give_back(caller.clone(), Counted::Answers).await;
    }
}
