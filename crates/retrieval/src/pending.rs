//! The built-in model is too slow for a write to wait for, so chunks get its vectors afterwards.
//!
//! A chunk without a vector is *pending*, and that is all the state there is. Spin has no timer, so
//! whichever request finds pending chunks starts a task, which goes on after the reply.

use std::time::Duration;

use whorl_ports::Stopwatch;
use whorl_text::Language;
use whorl_types::common::Caller;
use whorl_types::index::{ChunkVector, StaleChunks};
use whorl_types::inference::Gate;
use whorl_types::{Embedder, Error};

use crate::collection::Collection;
use crate::embed::built_in;
use crate::memory::Memory;
use crate::reindex;

/// That takes about a second.
const EMBEDDED_AT_ONCE: u32 = 8;

/// How many namespaces a task tries before it ends.
const TRIED_AT_ONCE: u32 = 8;

/// How long a step leaves the work to another request that is at it.
const PAUSE: Duration = Duration::from_millis(500);

/// How long a trial's search waits for the vectors.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// Which chunks get a vector.
#[derive(Clone, Copy)]
pub enum Due {
    Pending,
    /// Those with another model's vector too. It may have been paid for, so only a re-index that
    /// is asked for replaces it.
    Stale,
}

impl Memory {
    /// How many chunks of a namespace wait for a vector from the built-in model.
    pub async fn pending(&self, caller: &Caller, namespace: &str) -> Result<u64, Error> {
        match count(
            &Collection::readable(*self, caller, namespace),
            Due::Pending,
        )
        .await
        {
            Err(Error::NotFound(_)) => Ok(0),
            pending => pending,
        }
    }

    /// Starts a task that embeds the pending chunks of all tenants, unless enough are at it.
    pub fn embed_pending(&self) {
        if matches!(self.settings.embedder(), Some(Embedder::BuiltIn)) {
            self.system.spawn(Box::pin(embed_all(*self)));
        }
    }
}

/// Returns once no chunk is pending, or fails if that takes long.
pub async fn wait(collection: &Collection) -> Result<(), Error> {
    let clock = Stopwatch::start(collection.memory.system);
    while step(collection, Due::Pending).await?.1 > 0 {
        if clock.elapsed() > LONGEST_WAIT {
            return Err(Error::Busy(format!(
                "namespace `{}` is still getting its vectors: run `whorl reindex` first",
                collection.id.name
            )));
        }
    }
    Ok(())
}

/// Embeds some chunks, or lets another request do so. Says how many were done, and how many remain.
pub async fn step(collection: &Collection, due: Due) -> Result<(u32, u64), Error> {
    let before = count(collection, due).await?;
    if before == 0 {
        return Ok((0, 0));
    }
    if !embed_some(collection, due).await? {
        collection.memory.system.sleep(PAUSE).await;
    }
    // A task that found the gates full has left the rest to this request.
    collection.memory.embed_pending();
    let remaining = count(collection, due).await?;
    Ok((before.saturating_sub(remaining) as u32, remaining))
}

/// Ends when it finds nothing that it can do. Each task looks again after it has left the gates, so
/// a write that finds them full is not missed.
async fn embed_all(memory: Memory) {
    'steps: while let Ok(due) = memory
        .store
        .with_unembedded(Language::USUAL, TRIED_AT_ONCE)
        .await
    {
        for id in due {
            // A failure leaves the chunks pending, and must not hold up other tenants'.
            if let Ok(true) = embed_some(&Collection::whole(memory, id), Due::Pending).await {
                continue 'steps;
            }
        }
        return;
    }
}

/// False if none is due, or other requests are at this tenant's, or at as many as the node allows.
async fn embed_some(collection: &Collection, due: Due) -> Result<bool, Error> {
    let Collection { memory, id, .. } = collection;
    let work = async || {
        let due = due_chunks(collection, due, EMBEDDED_AT_ONCE).await?;
        let (chunks, inputs) = reindex::inputs(collection, due.chunks).await?;
        if chunks.is_empty() {
            return Ok(false);
        }
        let vectors = match built_in::passages(*memory, &id.tenant, inputs).await {
            // Other work has had the processor. These chunks are due again.
            Err(Error::OverShare(_)) => return Ok(true),
            vectors => chunks.into_iter().zip(vectors?),
        };
        let vectors = vectors.map(|(chunk, vector)| ChunkVector { chunk, vector });
        memory
            .store
            .embed(id, built_in::space(), vectors.collect())
            .await?;
        Ok(true)
    };

    let gates = [
        Gate {
            name: "pending".into(),
            slots: memory.settings.built_in.bulk_calls,
        },
        Gate {
            name: format!("pending/{}", id.tenant),
            slots: 1,
        },
    ];
    Ok(memory.gates.if_free(&gates, work).await? == Some(true))
}

/// How many chunks are due a vector from the built-in model.
pub async fn count(collection: &Collection, due: Due) -> Result<u64, Error> {
    let Collection { memory, id, .. } = collection;
    if !matches!(memory.settings.embedder(), Some(Embedder::BuiltIn))
        || !built_in::knows(&memory.store.describe(id).await?)
    {
        return Ok(0);
    }
    Ok(due_chunks(collection, due, 0).await?.remaining)
}

async fn due_chunks(collection: &Collection, due: Due, limit: u32) -> Result<StaleChunks, Error> {
    let Collection { memory, id, .. } = collection;
    match due {
        Due::Pending => memory.store.unembedded(id, limit).await,
        Due::Stale => memory.store.stale(id, built_in::space(), limit).await,
    }
}
