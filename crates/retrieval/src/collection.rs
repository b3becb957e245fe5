//! Who may see what: a namespace as one caller may use it.

use std::cell::OnceCell;

use whorl_seal::Seal;
use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::documents::{Attributes, Condition, Document, Passage, StoredDocument};
use whorl_types::index::{Excerpt, NamespaceId, Selection, Version};

use crate::memory::Memory;
use crate::{content, facets};

/// No end user has this name, so a selection for it hides the documents of all.
const NO_USER: &str = "";

/// A namespace, with what one caller may see of it.
pub struct Collection {
    pub memory: Memory,
    pub id: NamespaceId,
    /// The documents that the caller is cleared for, expired or not.
    pub cleared: Selection,
    /// The owner's, once it has been needed.
    seal: OnceCell<Seal>,
}

impl Collection {
    /// The namespace that the caller knows by this name. A shared one hides its own.
    pub fn readable(memory: Memory, caller: &Caller, name: &str) -> Self {
        let share = caller
            .clearance
            .shared
            .iter()
            .find(|(shared, _)| shared == name);
        let (tenant, user, scopes) = match share {
            // Scopes and end users are each tenant's own names, so a reader has none of the
            // owner's.
            Some((_, owner)) => (owner, Some(NO_USER.into()), Some(Vec::new())),
            None => (
                &caller.tenant,
                caller.user.clone(),
                caller.clearance.scopes.as_deref().map(facets::of_scopes),
            ),
        };

        Self {
            memory,
            id: NamespaceId {
                tenant: tenant.clone(),
                name: name.to_owned(),
            },
            cleared: Selection {
                user,
                scopes,
                ..Selection::ALL
            },
            seal: OnceCell::new(),
        }
    }

    /// All of a namespace, for work that no caller sees.
    pub fn whole(memory: Memory, id: NamespaceId) -> Self {
        Self {
            memory,
            id,
            cleared: Selection::ALL,
            seal: OnceCell::new(),
        }
    }

    /// As [`Self::readable`], but fails for a namespace of another tenant.
    pub fn writable(memory: Memory, caller: &Caller, name: &str) -> Result<Self, Error> {
        let collection = Self::readable(memory, caller, name);
        if collection.id.tenant != caller.tenant {
            return Err(Error::Forbidden(format!(
                "namespace `{name}` is shared with this tenant, and read-only"
            )));
        }
        Ok(collection)
    }

    /// The documents that the caller may read now, and that meet a filter.
    pub fn visible(&self, filter: &[Condition]) -> Selection {
        Selection {
            now: Some(self.memory.system.now()),
            clauses: filter.iter().map(facets::clause).collect(),
            ..self.cleared.clone()
        }
    }

    /// The documents that a search looks among. Those of an end user are left out unless the caller
    /// or the filter names that user.
    pub fn searchable(&self, filter: &[Condition]) -> Selection {
        let mut selection = self.visible(filter);
        if !filter
            .iter()
            .any(|condition| matches!(condition, Condition::Users(_)))
        {
            selection.user.get_or_insert(NO_USER.into());
        }
        selection
    }

    /// The owner's seal, if it is needed.
    pub async fn seal_if(&self, is_sealed: bool) -> Result<Option<&Seal>, Error> {
        if !is_sealed {
            return Ok(None);
        }
        if self.seal.get().is_none() {
            _ = self.seal.set(self.memory.seal_of(&self.id.tenant).await?);
        }
        Ok(self.seal.get())
    }

    /// The attributes of a version.
    pub async fn attributes(&self, version: &Version) -> Result<Attributes, Error> {
        let head = content::open(version.head.clone(), self.seal_if(version.is_sealed).await?)?;
        let given = content::attributes(&head)?;
        Ok(Attributes {
            created_at: given.created_at.or(Some(version.stored_at)),
            ..given
        })
    }

    /// A version as a document with an empty text.
    pub async fn without_text(&self, version: &Version) -> Result<StoredDocument, Error> {
        let attributes = self.attributes(version).await?;
        Ok(StoredDocument {
            document: Document {
                id: version.id.clone(),
                text: String::new(),
                attributes,
            },
            version: version.number,
            stored_at: version.stored_at,
        })
    }

    /// Versions as whole documents, without those that have been deleted since.
    pub async fn with_texts(&self, versions: &[Version]) -> Result<Vec<StoredDocument>, Error> {
        let rows = versions.iter().map(|version| version.row).collect();
        let texts = self.memory.store.texts(&self.id, rows).await?;

        let mut documents = Vec::new();
        for (version, text) in versions.iter().zip(texts) {
            let Some(text) = text else { continue };
            let mut stored = self.without_text(version).await?;
            stored.document.text = content::open(text, self.seal_if(version.is_sealed).await?)?;
            documents.push(stored);
        }
        Ok(documents)
    }

    /// A stored chunk as a reader is shown it.
    pub async fn passage(&self, excerpt: Excerpt) -> Result<Passage, Error> {
        let Excerpt {
            start,
            end,
            text,
            version,
            ..
        } = excerpt;
        let (context, text) = content::open_excerpt(text, self.seal_if(version.is_sealed).await?)?;
        let mut attributes = self.attributes(&version).await?;
        attributes.url = attributes.url.map(|url| context.locate(url));
        Ok(Passage {
            tenant: self.id.tenant.clone(),
            namespace: self.id.name.clone(),
            document_id: version.id,
            version: version.number,
            stored_at: version.stored_at,
            attributes,
            start,
            end,
            text,
            page: context.page,
            headings: context.headings,
            table_head: context.table_head,
            lead_in: context.lead_in,
        })
    }
}

/// Whether a caller may read a document of its own tenant. The store decides the same from
/// [`Collection::cleared`].
pub fn is_cleared_for(caller: &Caller, attributes: &Attributes) -> bool {
    let user_fits = match (&caller.user, &attributes.user) {
        (Some(named), Some(owner)) => named == owner,
        (None, _) | (_, None) => true,
    };
    let scope_fits = match &caller.clearance.scopes {
        Some(held) if !attributes.scopes.is_empty() => {
            attributes.scopes.iter().any(|scope| held.contains(scope))
        }
        Some(_) | None => true,
    };
    user_fits && scope_fits
}
