//! Names for tools that every provider takes: up to 64 letters, digits, `_` and `-`.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use crate::neutral::{Part, Request, ToolChoice};

const LONGEST: usize = 64;

fn is_allowed(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// Whether every provider takes this name.
pub fn is_portable(name: &str) -> bool {
    name.len() <= LONGEST && name.chars().all(is_allowed)
}

/// The nearest portable name, which other names may have too.
pub fn nearest(name: &str) -> String {
    format!("{:.LONGEST$}", name.replace(|it| !is_allowed(it), "_"))
}

/// A portable name that stands for this one alone.
pub fn distinct(name: &str) -> String {
    format!(
        "{:.55}_{:.8}",
        nearest(name),
        hex::encode(Sha256::digest(name))
    )
}

/// Renames the tools that a provider would refuse. Returns the client's name for each new one.
pub(crate) fn fit(request: &mut Request) -> BTreeMap<String, String> {
    let parts = request.messages.iter_mut().flat_map(|it| &mut it.parts);
    let called = parts.filter_map(|part| match part {
        Part::ToolCall { name, .. } => Some(name),
        _ => None,
    });
    let chosen = match &mut request.tool_choice {
        Some(ToolChoice::Named(name)) => Some(name),
        _ => None,
    };
    let offered = request.tools.iter_mut().map(|tool| &mut tool.name);

    let mut own_names = BTreeMap::new();
    for name in offered
        .chain(called)
        .chain(chosen)
        .filter(|it| !is_portable(it))
    {
        let sent = distinct(name);
        own_names.insert(sent.clone(), std::mem::replace(name, sent));
    }
    own_names
}
