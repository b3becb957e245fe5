//! What a tenant holds before a batch. It decides on each document before anything is paid for.

use std::collections::BTreeMap;

use whorl_types::Error;
use whorl_types::common::{Caller, Room};
use whorl_types::documents::{Attributes, Change, Document, Receipt, Restrictions};

use crate::bindings::whorl::store::library;
use crate::shelf::{EVERYTHING, Shelf};
use crate::{Result, stored};
use whorl_types::index::{Selection, Version};

pub struct Stock {
    /// Absent while there is no such namespace.
    pub language: Option<String>,
    /// The latest version of each id, with its attributes if the caller may replace it.
    known: BTreeMap<String, (Version, Result<Attributes>)>,
    /// The rows of the documents that have expired. They count as absent.
    pub expired: Vec<u64>,
    room: Room,
    bytes: u64,
    documents: u64,
}

impl Stock {
    pub async fn take(caller: &Caller, shelf: &Shelf, ids: Vec<String>, room: Room) -> Result<Self> {
        let all = library::namespaces(caller.tenant.clone()).await?;
        let mut stock = Self {
            language: all.iter().find(|it| it.name == shelf.name()).map(|it| it.language.clone()),
            known: BTreeMap::new(),
            expired: Vec::new(),
            room,
            bytes: if room.bytes.is_some() { library::used(caller.tenant.clone()).await? } else { 0 },
            documents: all.iter().map(|it| it.documents).sum(),
        };
        let selection = Selection { ids: Some(ids), ..EVERYTHING };
        let latest = match library::versions(shelf.place(), selection, String::new(), u32::MAX).await {
            Err(Error::NotFound(_)) => Vec::new(),
            found => found?,
        };
        let now = whorl_guest::now();
        for version in latest {
            match shelf.attributes(&version).await {
                Ok(attributes) if attributes.expires_at.is_some_and(|end| end <= now) => {
                    stock.bytes = stock.bytes.saturating_sub(version.bytes);
                    stock.documents = stock.documents.saturating_sub(1);
                    stock.expired.push(version.row);
                }
                attributes => {
                    let attributes = attributes.and_then(|it| cleared(caller, it));
                    stock.known.insert(version.id.clone(), (version, attributes));
                }
            }
        }
        Ok(stock)
    }

    /// The row of the version that a document of this id would replace.
    pub fn latest_row(&self, id: &str) -> Option<u64> {
        self.known.get(id).map(|(version, _)| version.row)
    }

    /// Gives a document the restrictions that it leaves out, as the version that it replaces has them.
    pub fn inherit(&self, document: &mut Document, left_out: Restrictions) -> Result<()> {
        let earlier = match self.known.get(&document.id) {
            Some((_, attributes)) => attributes.clone()?,
            None => Attributes::default(),
        };
        let own = &mut document.attributes;
        if left_out.contains(Restrictions::USER) {
            own.user = earlier.user;
        }
        if left_out.contains(Restrictions::SCOPES) {
            own.scopes = earlier.scopes;
        }
        if left_out.contains(Restrictions::SENSITIVE) {
            own.sensitive = earlier.sensitive;
        }
        if left_out.contains(Restrictions::EXPIRY) {
            own.expires_at = earlier.expires_at;
        }
        Ok(())
    }

    /// What storing it would do.
    pub fn admit(&mut self, document: &Document, digest: &[u8]) -> Result<Receipt> {
        let latest = self.known.get(&document.id).map(|(version, _)| version);
        if let Some(same) = latest.filter(|it| it.digest == digest) {
            return Ok(Receipt { version: same.number, change: Change::Unchanged });
        }
        if latest.is_some_and(|it| it.is_sealed != document.attributes.sensitive) {
            let problem = "it differs from its earlier versions in `sensitive`: delete it first";
            return Err(Error::InvalidRequest(problem.into()));
        }

        let bytes = self.bytes + (stored::head(&document.attributes).len() + document.text.len()) as u64;
        if let Some(most) = self.room.bytes.filter(|most| bytes > *most) {
            return Err(Error::full(most, "bytes"));
        }
        let is_new = latest.is_none();
        if let Some(most) = self.room.documents.filter(|most| is_new && self.documents >= *most) {
            return Err(Error::full(most, "documents"));
        }

        let number = latest.map_or(1, |it| it.number.saturating_add(1));
        self.bytes = bytes;
        self.documents += u64::from(is_new);
        Ok(receipt(number))
    }
}

/// Fails unless the caller can read a document with these attributes.
fn cleared(caller: &Caller, attributes: Attributes) -> Result<Attributes> {
    let is_another_users = caller.user.as_ref().zip(attributes.user.as_ref()).is_some_and(|(own, its)| own != its);
    let lacks_scope = |held: &Vec<String>| {
        !attributes.scopes.is_empty() && !attributes.scopes.iter().any(|scope| held.contains(scope))
    };
    if is_another_users || caller.clearance.scopes.as_ref().is_some_and(lacks_scope) {
        return Err(Error::Forbidden("its id is taken by a document of another scope or end user".into()));
    }
    Ok(attributes)
}

pub fn receipt(version: u32) -> Receipt {
    Receipt { version, change: if version == 1 { Change::Created } else { Change::Updated } }
}
