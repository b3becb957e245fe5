//! Giving chunks the vectors of the current model. The stamps are all the state there is, so any call may be the last.

use whorl_types::common::{Caller, Report};

use crate::Result;
use crate::bindings::whorl::store::library;
use crate::embed::{self, Embedder};
use crate::shelf::{EVERYTHING, Shelf};

/// Returns how many chunks were embedded, and how many are left.
pub async fn slice(caller: &Caller, shelf: &Shelf) -> Result<(u32, u64, Report)> {
    let (embedder, mut report) = (Embedder::required(caller, crate::settings().await?)?, Report::default());
    library::open(shelf.place()).await?;
    // The size of its vectors is part of a model's stamp, and only a call shows it.
    let (space, _) = embedder.query("size", &mut report).await?;
    let (stale, count) = library::stale(shelf.place(), space, embedder.round() as u32).await?;
    let (mut chunks, mut inputs) = (Vec::new(), Vec::new());
    for excerpt in library::excerpts(shelf.place(), EVERYTHING, stale).await? {
        chunks.push(excerpt.chunk);
        let passage = shelf.passage(excerpt).await?;
        inputs.push(embed::titled(&passage.attributes, &passage.text));
    }
    if !inputs.is_empty() {
        let (space, vectors) = embedder.passages(&inputs, &mut report).await?;
        library::embed(shelf.place(), space, chunks.into_iter().zip(vectors).collect()).await?;
    }
    Ok((inputs.len() as u32, count.saturating_sub(inputs.len() as u64), report))
}
