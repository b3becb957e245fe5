//! Binds the runner of `whorl-evals` to the `eval` world.

mod bindings;
mod exports;
mod imports;

pub use exports::Eval;

#[cfg(target_arch = "wasm32")]
bindings::export!(Eval with_types_in bindings);
