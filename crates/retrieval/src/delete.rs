//! Deleting documents and namespaces.
//!
//! Hiding is quick and cannot be undone, so all is hidden first. Purging then frees the disk, and
//! the store's maintenance finishes it if this request does not.

use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::documents::Condition;
use whorl_types::index::Selection;

use crate::collection::Collection;
use crate::memory::Memory;

impl Memory {
    /// Deletes every version of the documents that have one of these ids and meet the filter, and
    /// says how many documents those were.
    pub async fn delete(
        &self,
        caller: &Caller,
        namespace: &str,
        ids: Option<Vec<String>>,
        filter: &[Condition],
    ) -> Result<u32, Error> {
        let collection = Collection::writable(*self, caller, namespace)?;
        // What has expired is still on the disk, and goes too.
        let selection = Selection {
            ids,
            now: None,
            ..collection.visible(filter)
        };
        delete_selected(caller, &collection, selection).await
    }

    /// Deletes a namespace with all that it holds.
    ///
    /// If that includes documents that the caller may not see, it deletes the others and fails.
    pub async fn delete_namespace(&self, caller: &Caller, namespace: &str) -> Result<(), Error> {
        let refusal = |why| Error::Forbidden(format!("namespace `{namespace}` {why}"));
        let collection = Collection::writable(*self, caller, namespace)?;
        if caller.user.is_some() {
            return Err(refusal(
                "cannot be deleted by a call that names an end user",
            ));
        }

        self.authority.renew(caller.clone()).await?;
        if self
            .store
            .delete_namespace(&collection.id, collection.cleared.scopes.clone())
            .await?
        {
            return Ok(());
        }

        delete_selected(caller, &collection, collection.cleared.clone()).await?;
        Err(refusal(
            "still holds documents of scopes that this key lacks; the rest are deleted",
        ))
    }
}

/// Deletes each document of which one of these rows is still the latest version.
pub async fn delete_rows(
    caller: &Caller,
    collection: &Collection,
    rows: Vec<u64>,
) -> Result<u32, Error> {
    delete_selected(
        caller,
        collection,
        Selection {
            rows: Some(rows),
            ..Selection::ALL
        },
    )
    .await
}

async fn delete_selected(
    caller: &Caller,
    collection: &Collection,
    selection: Selection,
) -> Result<u32, Error> {
    let Memory {
        store, authority, ..
    } = collection.memory;
    let (mut deleted, mut next) = (0, Some(String::new()));
    while let Some(after) = next {
        authority.renew(caller.clone()).await?;
        let hidden = store
            .hide(&collection.id, selection.clone(), &after)
            .await?;
        deleted += hidden.documents;
        next = hidden.next;
    }

    store.purge(&collection.id).await?;
    Ok(deleted)
}
