//! Reading, listing and deleting what is stored.

use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::documents::{Condition, Document, Namespace, StoredDocument};

use crate::Result;
use crate::bindings::exports::whorl::memory::collections::Listing;
use crate::bindings::whorl::store::authority;
use crate::bindings::whorl::store::library;
use crate::shelf::{EVERYTHING, Shelf};
use whorl_types::index::{Selection, Version};

/// A page with text ends once it holds this many bytes.
const PAGE_BYTES: u64 = 4 << 20;

/// So that no one statement holds the database for long.
const DELETED_AT_ONCE: u32 = 200;

/// How often a namespace is emptied again because documents were stored while it was being deleted.
const MOST_SWEEPS: usize = 64;

pub async fn namespaces(caller: &Caller) -> Result<Vec<(Namespace, bool)>> {
    let shared = &caller.clearance.shared;
    let own = library::namespaces(caller.tenant.clone()).await?.into_iter();
    let mut all: Vec<_> =
        own.filter(|own| !shared.iter().any(|(name, _)| *name == own.name)).map(|own| (own, false)).collect();
    for (name, _) in shared {
        match library::open(Shelf::readable(caller, name.clone()).place()).await {
            Err(Error::NotFound(_)) => {}
            found => all.push((found?, true)),
        }
    }
    all.sort_by(|a, b| a.0.name.cmp(&b.0.name));
    Ok(all)
}

/// An earlier version is shown only to a caller who may see both it and the latest.
pub async fn get(shelf: &Shelf, id: String, version: Option<u32>) -> Result<StoredDocument> {
    let ids = Some(vec![id.clone()]);
    let find = async |selection| {
        library::versions(shelf.place(), Selection { ids: ids.clone(), ..selection }, String::new(), 1).await
    };
    let mut found = find(shelf.visible(&[])).await?;
    if version.is_some() && !found.is_empty() {
        found = find(Selection { version, ..shelf.cleared.clone() }).await?;
    }
    read(shelf, &found, true).await?.pop().ok_or_else(|| {
        let version = version.map(|version| format!(" at version {version}")).unwrap_or_default();
        Error::NotFound(format!("namespace `{}` has no document `{id}`{version}", shelf.name()))
    })
}

pub async fn list(
    shelf: &Shelf,
    Listing { filter, after, limit, with_text }: &Listing,
) -> Result<(Vec<StoredDocument>, bool)> {
    let found = library::versions(shelf.place(), shelf.visible(filter), after.clone(), limit + 1).await?;
    let bytes_before = found.iter().scan(0, |sum, version| Some(std::mem::replace(sum, *sum + version.bytes)));
    let fitting = bytes_before.take_while(|bytes| !with_text || *bytes < PAGE_BYTES).take(*limit as usize).count();
    Ok((read(shelf, found.get(..fitting).unwrap_or_default(), *with_text).await?, fitting < found.len()))
}

/// Leaves out what has been deleted since.
pub async fn read(shelf: &Shelf, versions: &[Version], with_text: bool) -> Result<Vec<StoredDocument>> {
    let rows = versions.iter().map(|version| version.row).filter(|_| with_text).collect();
    let (mut texts, mut documents) = (library::texts(shelf.place(), rows).await?.into_iter(), Vec::new());
    for version in versions {
        let text = match texts.next() {
            Some(Some(stored)) => shelf.text(version, stored).await?,
            Some(None) => continue,
            None => String::new(),
        };
        let document = Document { id: version.id.clone(), text, attributes: shelf.attributes(version).await? };
        documents.push(StoredDocument { document, version: version.number, stored_at: version.stored_at });
    }
    Ok(documents)
}

pub async fn delete(caller: &Caller, shelf: &Shelf, ids: Option<Vec<String>>, filter: &[Condition]) -> Result<u32> {
    let (selection, mut deleted) = (Selection { ids, now: None, ..shelf.visible(filter) }, 0);
    loop {
        let found = library::versions(shelf.place(), selection.clone(), String::new(), DELETED_AT_ONCE).await?;
        if found.is_empty() {
            return Ok(deleted);
        }
        authority::renew(caller.clone()).await?;
        deleted += library::delete(shelf.place(), found.iter().map(|version| version.row).collect()).await?;
    }
}

pub async fn delete_namespace(caller: &Caller, shelf: &Shelf) -> Result<()> {
    let refusal = |why| Error::Forbidden(format!("namespace `{}` {why}", shelf.name()));
    if shelf.cleared.user.is_some() {
        return Err(refusal("cannot be deleted by a call that names an end user"));
    }
    library::open(shelf.place()).await?;
    let sweep = async || {
        delete(caller, shelf, None, &[]).await?;
        if library::close(shelf.place()).await? {
            return Ok(true);
        }
        if has_hidden_documents(shelf).await? {
            return Err(refusal("still holds documents of scopes that this key lacks; the rest are deleted"));
        }
        Ok(false)
    };
    for _ in 0..MOST_SWEEPS {
        match sweep().await {
            // Another request may have deleted it meanwhile.
            Ok(true) | Err(Error::NotFound(_)) => return Ok(()),
            Ok(false) => {}
            Err(error) => return Err(error),
        }
    }
    Err(Error::Busy(format!("other requests kept storing documents in namespace `{}`", shelf.name())))
}

/// Whether the first of the documents that are left is one that the caller cannot see.
async fn has_hidden_documents(shelf: &Shelf) -> Result<bool> {
    let first =
        async |selection| Ok::<_, Error>(library::versions(shelf.place(), selection, String::new(), 1).await?.pop());
    let Some(left) = first(EVERYTHING).await? else { return Ok(false) };
    // One version never changes, so only its deletion can come between these two reads.
    let that_version =
        |selection| Selection { ids: Some(vec![left.id.clone()]), version: Some(left.number), ..selection };
    Ok(first(that_version(shelf.cleared.clone())).await?.is_none()
        && first(that_version(EVERYTHING)).await?.is_some_and(|still| still.row == left.row))
}
