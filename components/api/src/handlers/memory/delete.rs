//! Deleting documents and namespaces.

use serde::Deserialize;
use serde_json::json;
use whorl_definitions::filter::Filter;
use whorl_types::common::Caller;
use whorl_types::documents::{Deleted, Deletion};

use super::submission::checked_id;
use crate::bindings::whorl::memory::collections;
use crate::error::{ApiError, Result};
use crate::reply::Reply;
use crate::request::Request;
use crate::{input, view};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    ids: Option<Vec<String>>,
    filter: Option<Filter>,
    source: Option<String>,
    keep: Option<Vec<String>>,
    dry_run: Option<bool>,
}

pub async fn one(caller: Caller, namespace: String, id: String) -> Result<Reply> {
    let deletion = Deletion {
        ids: Some(vec![checked_id(id.clone())?]),
        filter: Vec::new(),
        source: None,
        keep: Vec::new(),
        dry_run: false,
    };
    match collections::delete(caller, namespace.clone(), deletion)
        .await?
        .count
    {
        0 => Err(ApiError::not_found(format!(
            "namespace `{namespace}` has no document `{id}`"
        ))),
        _ => Ok(Reply::ok(&view::deleted(&id))),
    }
}

pub async fn many(caller: Caller, namespace: String, request: &Request) -> Result<Reply> {
    let Body {
        ids,
        filter,
        source,
        keep,
        dry_run,
    } = request.json()?;
    let filter = filter.unwrap_or_default().conditions()?;
    match &ids {
        Some(ids) => _ = input::within("the number of `ids`", ids.len(), 1..=1000)?,
        None if filter.is_empty() && source.is_none() => {
            return Err(ApiError::invalid(
                "give `ids`, a `source`, or a `filter` with a condition: \
                 to delete everything, delete the namespace",
            ));
        }
        None => {}
    }
    // A build that has made no page must not empty its site.
    if keep.as_ref().is_some_and(Vec::is_empty) {
        return Err(ApiError::invalid(
            "`keep` is empty: to keep nothing, leave it out",
        ));
    }

    let deletion = Deletion {
        ids: ids
            .map(|ids| ids.into_iter().map(checked_id).collect())
            .transpose()?,
        filter,
        source: source
            .map(|source| input::text("source", source, 2048))
            .transpose()?,
        keep: keep.unwrap_or_default(),
        dry_run: dry_run.unwrap_or(false),
    };
    Ok(Reply::ok(
        &match collections::delete(caller, namespace, deletion).await? {
            Deleted { count, ids: None } => json!({"deleted": count}),
            Deleted { count, ids } => json!({"deleted": count, "ids": ids}),
        },
    ))
}

pub async fn namespace(caller: Caller, namespace: String) -> Result<Reply> {
    collections::delete_namespace(caller, namespace.clone()).await?;
    Ok(Reply::ok(&view::deleted(&namespace)))
}
