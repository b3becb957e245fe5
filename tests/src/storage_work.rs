//! What a request asks of other components and of the embedded stores, as the built-in host's log
//! tells it.

use crate::{App, Launch};

#[derive(Debug, Default)]
pub struct StorageWork {
    /// Calls from one component into another.
    pub crossings: usize,
    /// Every SQL statement, each on one line.
    pub statements: Vec<String>,
    /// Write transactions. While requests come one at a time, no two writes share one.
    pub commits: usize,
    /// The key of each increment.
    pub increments: Vec<String>,
}

impl Launch {
    /// Runs on the built-in host, with the log that [`App::storage_work`] reads.
    pub fn traced(mut self) -> Self {
        let filter = "whorl_host=trace,wasmtime::runtime::component::concurrent=trace";
        self.variables.push(("RUST_LOG".into(), filter.into()));
        self.runtime("builtin")
    }
}

impl App {
    /// All that the stores are asked while `action` runs. That includes the pragmas of a new
    /// instance, and whatever the app does in the background meanwhile.
    pub async fn storage_work(&self, action: impl Future) -> StorageWork {
        let lines_before = self.log().lines().count();
        action.await;

        let mut work = StorageWork::default();
        for line in self.log().lines().skip(lines_before) {
            match line.split_once(": ") {
                Some(("statement", sql)) => work.statements.push(sql.to_owned()),
                Some(("commit", _)) => work.commits += 1,
                Some(("increment", key)) => work.increments.push(key.to_owned()),
                // Wasmtime's words for a guest that enters another.
                _ if line.starts_with("pushed ") && line.contains(" as current thread; ") => {
                    work.crossings += 1
                }
                _ => {}
            }
        }
        work
    }
}
