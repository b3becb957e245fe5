//! What the host is given to run.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::routes::Routes;

/// The only store and database label that Whorl's manifest grants.
pub(crate) const LABEL: &str = "default";

/// An app, and all that it may reach.
pub struct App {
    /// The composed component.
    pub wasm: Vec<u8>,
    /// The component beside it that it may call.
    pub private: PrivateComponent,
    /// Which requests get an instance to themselves.
    pub routes: Routes,
    /// The variables that are set, by their names in the manifest.
    pub variables: HashMap<String, String>,
    /// Where outbound HTTP may go.
    pub allowed_origins: Vec<url::Origin>,
    /// The one folder that it can read, if any.
    pub mount: Option<Mount>,
    /// Holds the same two database files as Spin's state directory.
    pub state_dir: PathBuf,
}

/// A folder that the app can read, and not write.
pub struct Mount {
    /// Where it is.
    pub source: PathBuf,
    /// Where the app finds it.
    pub destination: &'static str,
}

/// A WASI 0.2 handler that has no route, and is granted nothing.
pub struct PrivateComponent {
    /// The app reaches it at `http://NAME.spin.internal`.
    pub name: &'static str,
    /// Is called when it is first needed.
    pub wasm: fn() -> anyhow::Result<Vec<u8>>,
}
