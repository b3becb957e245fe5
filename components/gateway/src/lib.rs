//! Binds `whorl-routing` to the store, the vault and the host's HTTP client.

mod exports;
mod imports;
mod reader;
mod transport;

mod bindings {
    whorl_types::bindings!("whorl:gateway/gateway", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/inference@0.1.0": inference,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/calls@0.1.0": calls,
        "whorl:types/billing@0.1.0": billing,
        "whorl:types/routing@0.1.0": routing,
        "whorl:types/telemetry@0.1.0": telemetry,
        "whorl:types/answers@0.1.0": answers,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/questions@0.1.0": questions,
    });
}

pub use exports::Component;

#[cfg(target_arch = "wasm32")]
bindings::export!(Component with_types_in bindings);
