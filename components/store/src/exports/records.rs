//! Records of any kind.

use whorl_keyspace::{Collection, Collections, Condition, Entry, Kind, Range};
use whorl_types::Result;
use whorl_types::common::Source;

use crate::bindings::exports::whorl::store::records::{self as wit, Drawer};
use crate::state::{Store, backends};

fn collection(Drawer { tenant, kind }: Drawer) -> Collection {
    let kind = match kind {
        wit::Kind::Claims => Kind::IdempotencyLocks,
        wit::Kind::Tenants => Kind::Tenants,
        wit::Kind::Keys => Kind::Keys,
        wit::Kind::Origins => Kind::Origins,
        wit::Kind::Readers => Kind::Readers,
        wit::Kind::Traces => Kind::Traces,
        wit::Kind::TraceTexts => Kind::TraceTexts,
        wit::Kind::Replays => Kind::Replays,
        wit::Kind::Leases => Kind::Leases,
        wit::Kind::Prompts => Kind::Prompts,
        wit::Kind::PromptVersions => Kind::PromptVersions,
        wit::Kind::Labels => Kind::Labels,
        wit::Kind::Trials => Kind::Trials,
        wit::Kind::Agents => Kind::Agents,
        wit::Kind::Workflows => Kind::Workflows,
        wit::Kind::Runs => Kind::Runs,
        wit::Kind::RunSteps => Kind::RunSteps,
        wit::Kind::Evals => Kind::Evals,
        wit::Kind::EvalParts => Kind::EvalParts,
        wit::Kind::EvalAnswers => Kind::EvalAnswers,
    };
    Collection { tenant, kind }
}

impl wit::Guest for Store {
    async fn get(drawer: Drawer, keys: Vec<String>) -> Result<Vec<Option<Vec<u8>>>> {
        backends().await?.get(&collection(drawer), &keys).await
    }

    async fn sources(drawer: Drawer, key: String) -> Result<Vec<Source>> {
        backends().await?.sources(&collection(drawer), &key).await
    }

    async fn put(drawer: Drawer, entry: Entry, condition: Condition) -> Result<bool> {
        backends().await?.put(&collection(drawer), entry, condition).await
    }

    async fn remove(drawer: Drawer, key: String) -> Result<bool> {
        backends().await?.remove(&collection(drawer), &key).await
    }

    async fn remove_under(drawer: Drawer, prefix: String) -> Result<()> {
        backends().await?.remove_under(&collection(drawer), &prefix).await
    }

    async fn scan(drawer: Drawer, range: Range) -> Result<Vec<(String, Vec<u8>)>> {
        backends().await?.scan(&collection(drawer), &range).await
    }
}
