//! Binds `whorl-orchestration` to the `agents` world.

mod bindings;
mod exports;
mod imports;

pub use exports::Agents;

#[cfg(target_arch = "wasm32")]
bindings::export!(Agents with_types_in bindings);
