//! The interface `notes`, which is one fixed form of ingesting.

use whorl_types::common::{Caller, Report};
use whorl_types::documents::{Attributes, Document, Kind, Receipt, Restrictions};
use whorl_types::{Error, Result};

use crate::Memory;
use crate::bindings::exports::whorl::memory::collections::{self, Batch};
use crate::bindings::exports::whorl::memory::notes;

impl notes::Guest for Memory {
    async fn keep(caller: Caller, namespace: String, id: String, text: String) -> Result<(Result<Receipt>, Report)> {
        let attributes = Attributes { kind: Kind::Episodic, user: caller.user.clone(), ..Attributes::default() };
        let mut inherited = Restrictions::all();
        inherited.set(Restrictions::USER, caller.user.is_none());
        let documents = vec![(Document { id, text, attributes }, inherited)];
        let batch = Batch { documents, language: None, dry_run: false };
        let (mut receipts, report) = <Self as collections::Guest>::ingest(caller, namespace, batch).await?;
        Ok((receipts.pop().unwrap_or_else(|| Err(Error::Storage("the note was not stored".into()))), report))
    }
}
