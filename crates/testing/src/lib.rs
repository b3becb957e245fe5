//! What the native tests of several crates share.

mod built_in;
mod caller;
mod hit;
mod hurried;
mod leases;
mod models;
pub mod pdf;
mod system;

pub use built_in::NoBuiltIn;
pub use caller::caller;
pub use hit::hit;
pub use hurried::Hurried;
pub use leases::MemoryLeases;
pub use models::{Script, ScriptedModels};
use proptest::test_runner::{Config, RngSeed};
pub use system::Simulated;

/// Settings for a property test that runs the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5eed),
        failure_persistence: None,
        ..Config::default()
    }
}
