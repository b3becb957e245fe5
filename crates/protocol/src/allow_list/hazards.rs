//! What is known of some names that are not on the list.
//!
//! Nothing here decides what is refused. It gives a refusal its reason, and says how to reserve for
//! a name that the operator allows.

use super::inventory::Work;
use super::shape::entry;

#[derive(Clone, Copy)]
pub struct Hazard {
    pub reason: &'static str,
    pub work: Option<Work>,
}

pub const STORED: Hazard = Hazard {
    reason: "what a provider stores is shared by all tenants, so send the content itself",
    work: Some(Work::Tokens),
};

const KEPT: Hazard = Hazard {
    reason: "the provider would keep the request in the operator's account",
    work: None,
};

const ANOTHER_MODEL: Hazard = Hazard {
    reason: "it could choose a model outside the operator's list",
    work: Some(Work::Fee),
};

const ROUTING: Hazard = Hazard {
    reason: "it could choose a provider or a key outside the operator's list",
    work: None,
};

const ENTITLEMENT: Hazard = Hazard {
    reason: "it would use the operator's network or entitlements",
    work: None,
};

const UNRESERVED: &str = "it could make the provider do more than Whorl has reserved";

const HAZARDS: &[(&str, Hazard)] = &[
    (
        "previous_response_id conversation prompt cached_content thread resumption item_reference file_id file_ids \
         vector_store_ids container_id skill_id audio id",
        STORED,
    ),
    (
        "container",
        Hazard {
            work: Some(Work::Fee),
            ..STORED
        },
    ),
    (
        "previous_message_id comparison_response_id",
        Hazard {
            work: None,
            ..STORED
        },
    ),
    ("store background background_options", KEPT),
    ("model models fallbacks preset", ANOTHER_MODEL),
    ("route provider lora api_base base_url api_key", ROUTING),
    (
        "tunnel_id access_programs billing_policy storage_routing fallback_credit_token",
        ENTITLEMENT,
    ),
    (
        "best_of n_predict n_cmpl num_predict max_new_tokens use_beam_search chat_template \
         compaction mode experimental",
        Hazard {
            reason: UNRESERVED,
            work: Some(Work::Tokens),
        },
    ),
    (
        "search_parameters",
        Hazard {
            reason: UNRESERVED,
            work: Some(Work::Search),
        },
    ),
    (
        "plugins data_sources",
        Hazard {
            reason: UNRESERVED,
            work: Some(Work::Fee),
        },
    ),
];

/// By a key or a `type`, wherever it stands.
pub fn of(name: &str) -> Option<Hazard> {
    entry(HAZARDS, name)
}
