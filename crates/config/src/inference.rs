//! The table `[inference]`.

use std::num::NonZeroU32;

use serde::Deserialize;
use whorl_types::settings::BuiltIn;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Inference {
    calls_per_tenant: Option<NonZeroU32>,
    bulk_calls: Option<NonZeroU32>,
}

impl Inference {
    /// With no model, since only the running app knows which it has.
    pub fn resolve(&self) -> BuiltIn {
        BuiltIn {
            embeds: false,
            entails: false,
            calls_per_tenant: self.calls_per_tenant.map_or(1, NonZeroU32::get),
            bulk_calls: self.bulk_calls.map_or(2, NonZeroU32::get),
        }
    }
}
