//! A reply's tool calls, under ids and names that its client can use.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::json::Json;

/// What a client's conversation already says of tool calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct KnownCalls {
    pub ids: BTreeSet<String>,
    /// The client's name for each tool that the provider knows by another.
    pub own_names: BTreeMap<String, String>,
}

impl KnownCalls {
    /// Some servers number their calls anew in every turn, and clients pair results by id. `seed`
    /// is unique to the reply. True if the id was changed.
    pub fn make_distinct(&mut self, id: &mut String, seed: &str) -> bool {
        let is_taken = self.ids.contains(id);
        if is_taken {
            *id = format!("call_{seed}_{}", self.ids.len());
        }
        self.ids.insert(id.clone());
        is_taken
    }

    pub fn restore_name(&self, name: &mut String) {
        if let Some(own) = self.own_names.get(name) {
            name.clone_from(own);
        }
    }

    /// For a Messages reply, or one of its events, that passes through. True if it was changed.
    pub fn make_distinct_in(&mut self, reply: &mut Value, seed: &str) -> bool {
        let blocks = match reply.get_mut("content_block") {
            Some(block) => std::slice::from_mut(block),
            None => reply.list_mut("content"),
        };
        let mut has_changed = false;
        for block in blocks.iter_mut().filter(|it| it.kind() == "tool_use") {
            if let Some(Value::String(id)) = block.get_mut("id") {
                has_changed |= self.make_distinct(id, seed);
            }
        }
        has_changed
    }
}
