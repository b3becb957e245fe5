//! Tools that are grouped in a namespace, which other APIs know only by one flat name.

use serde_json::Value;

use crate::json::Json;

pub fn flatten(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(
        || name.to_owned(),
        |namespace| format!("{namespace}__{name}"),
    )
}

/// The namespace and the name that a flat name stands for, among the client's tools.
pub fn resolve<'a>(tools: &'a [Value], flat: &'a str) -> (Option<&'a str>, &'a str) {
    let mut members = tools.iter().flat_map(|group| {
        group
            .list("tools")
            .iter()
            .filter_map(|tool| Some((group.text("name"), tool.text("name")?)))
    });
    members
        .find(|(namespace, name)| flatten(*namespace, name) == flat)
        .unwrap_or((None, flat))
}
