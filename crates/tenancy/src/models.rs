//! The `models` of a tenant or a key.

use whorl_types::settings::Settings;
use whorl_types::{BUILT_IN_EMBEDDER, EXTRACTIVE, Error, Result};

const MOST: usize = 1000;

/// Refuses a name that means nothing. It looks only at those that `before` lacks, so that a model
/// which has left the configuration stands in the way of no other change.
pub fn check_models(names: &[String], before: &[String], operator: &Settings) -> Result<()> {
    if names.len() > MOST {
        return Err(Error::InvalidRequest(format!(
            "`models` may have up to {MOST} names"
        )));
    }
    let is_built_in = |name: &str| name == EXTRACTIVE || name == BUILT_IN_EMBEDDER;
    let mut added = names
        .iter()
        .filter(|name| !before.contains(name) && !is_built_in(name));
    added.try_for_each(|name| operator.model(&format!("{name:.256}")).map(drop))
}

/// The listed models that both lists have, by name or by an alias. Absent if neither limits them.
pub(crate) fn in_both(
    lists: [Option<&Vec<String>>; 2],
    operator: &Settings,
) -> Option<Vec<String>> {
    let listed = |names: &Vec<String>| {
        let models = names.iter().filter_map(|name| operator.model(name).ok());
        Vec::from_iter(models.map(|model| model.name.clone()))
    };
    lists
        .into_iter()
        .flatten()
        .map(listed)
        .reduce(|mut both, other| {
            both.retain(|name| other.contains(name));
            both
        })
}
