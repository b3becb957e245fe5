//! A namespace as one caller may use it.

use std::cell::OnceCell;

use whorl_seal::Seal;
use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::documents::Condition;

use crate::bindings::whorl::store::library;
use crate::{Result, data_key, facets};
use whorl_types::index::Selection;

pub const EVERYTHING: Selection =
    Selection { now: None, user: None, scopes: None, clauses: Vec::new(), ids: None, version: None };

/// No end user has this name, so a selection for it hides the documents of all.
const NO_USER: &str = "";

pub struct Shelf {
    place: library::Shelf,
    /// What the caller is cleared for, expired or not.
    pub cleared: Selection,
    seal: OnceCell<Seal>,
}

impl Shelf {
    pub fn readable(caller: &Caller, namespace: String) -> Self {
        let (tenant, user, scopes) = match caller.clearance.shared.iter().find(|(name, _)| *name == namespace) {
            // Scopes and end users are each tenant's own names.
            Some((_, owner)) => (owner, Some(NO_USER.into()), Some(Vec::new())),
            None => (&caller.tenant, caller.user.clone(), caller.clearance.scopes.as_deref().map(facets::of_scopes)),
        };
        let place = library::Shelf { tenant: tenant.clone(), namespace };
        Self { place, cleared: Selection { user, scopes, ..EVERYTHING }, seal: OnceCell::new() }
    }

    pub fn writable(caller: &Caller, namespace: String) -> Result<Self> {
        let shelf = Self::readable(caller, namespace);
        if shelf.place.tenant != caller.tenant {
            return Err(Error::Forbidden(format!(
                "namespace `{}` is shared with this tenant, and read-only",
                shelf.name()
            )));
        }
        Ok(shelf)
    }

    pub fn name(&self) -> &str {
        &self.place.namespace
    }

    pub fn place(&self) -> library::Shelf {
        self.place.clone()
    }

    pub fn visible(&self, filter: &[Condition]) -> Selection {
        Selection {
            now: Some(whorl_guest::now()),
            clauses: filter.iter().map(facets::clause).collect(),
            ..self.cleared.clone()
        }
    }

    /// What a search looks among. It finds an end user's documents only if its caller or its filter names that user.
    pub fn searchable(&self, filter: &[Condition]) -> Selection {
        let mut selection = self.visible(filter);
        if !filter.iter().any(|condition| condition.field == "user") {
            selection.user.get_or_insert(NO_USER.into());
        }
        selection
    }

    /// The owner's key, if it is needed.
    pub async fn seal_if(&self, is_sealed: bool) -> Result<Option<&Seal>> {
        if is_sealed && self.seal.get().is_none() {
            _ = self.seal.set(data_key::seal(&self.place.tenant).await?);
        }
        Ok(self.seal.get().filter(|_| is_sealed))
    }
}
