//! Reading, listing and deleting namespaces and documents.

use serde::Deserialize;
use serde_json::{Value, json};
use whorl_types::common::Caller;
use whorl_types::documents::{ListedNamespace, Listing, Namespace, Page, StoredDocument};

use super::filter::Filter;
use super::store::checked_id;
use crate::bindings::whorl::memory::collections;
use crate::error::{ApiError, Result};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::{input, view};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Which {
    version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    limit: Option<u32>,
    after: Option<String>,
    /// JSON.
    filter: Option<String>,
    text: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Deletion {
    ids: Option<Vec<String>>,
    filter: Option<Filter>,
}

pub async fn namespaces(caller: Caller, request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let show = |ListedNamespace {
                    namespace,
                    is_shared,
                }| {
        let Namespace {
            name,
            language,
            documents,
            bytes,
            ..
        } = namespace;
        json!({
            "id": name,
            "language": language,
            "documents": documents,
            "bytes": bytes,
            "shared": is_shared,
        })
    };
    let all = collections::namespaces(caller).await?.into_iter();
    Ok(paging.reply(
        all.filter(|listed| listed.namespace.name > paging.after)
            .map(show)
            .collect(),
    ))
}

pub async fn get(
    caller: Caller,
    namespace: String,
    id: String,
    request: &Request,
) -> Result<Reply> {
    let Which { version } = request.query()?;
    Ok(Reply::ok(&show(
        collections::get(caller, namespace, checked_id(id)?, version).await?,
    )))
}

pub async fn list(caller: Caller, namespace: String, request: &Request) -> Result<Reply> {
    let List {
        limit,
        after,
        filter,
        text,
    } = request.query()?;
    let Paging { limit, after } = Paging::new(limit, after)?;
    let filter = input::json::<Filter>(filter.unwrap_or_default().as_bytes());
    let filter = filter
        .map_err(|error| ApiError::invalid(format!("`filter`: {}", error.message)))?
        .conditions()?;
    let with_text = text.unwrap_or(false);
    let Page {
        documents: found,
        has_more,
    } = collections::browse(
        caller,
        namespace,
        Listing {
            filter,
            after: checked_id(after)?,
            limit,
            with_text,
        },
    )
    .await?;
    let next_cursor = found
        .last()
        .filter(|_| has_more)
        .map(|last| last.document.id.clone());
    let data: Vec<_> = found
        .into_iter()
        .map(|stored| view::without(show(stored), if with_text { &[] } else { &["text"] }))
        .collect();
    Ok(Reply::ok(
        &json!({"data": data, "next_cursor": next_cursor}),
    ))
}

pub async fn delete(caller: Caller, namespace: String, id: String) -> Result<Reply> {
    match collections::delete(
        caller,
        namespace.clone(),
        Some(vec![checked_id(id.clone())?]),
        Vec::new(),
    )
    .await?
    {
        0 => Err(ApiError::not_found(format!(
            "namespace `{namespace}` has no document `{id}`"
        ))),
        _ => Ok(Reply::ok(&view::deleted(&id))),
    }
}

pub async fn delete_many(caller: Caller, namespace: String, request: &Request) -> Result<Reply> {
    let Deletion { ids, filter } = request.json()?;
    let filter = filter.unwrap_or_default().conditions()?;
    match &ids {
        Some(ids) => _ = input::within("the number of `ids`", ids.len(), 1..=1000)?,
        None if filter.is_empty() => {
            return Err(ApiError::invalid(
                "give `ids`, or a `filter` with a condition: \
                 to delete everything, delete the namespace",
            ));
        }
        None => {}
    }
    let ids = ids
        .map(|ids| ids.into_iter().map(checked_id).collect())
        .transpose()?;
    Ok(Reply::ok(
        &json!({"deleted": collections::delete(caller, namespace, ids, filter).await?}),
    ))
}

pub async fn delete_namespace(caller: Caller, namespace: String) -> Result<Reply> {
    collections::delete_namespace(caller, namespace.clone()).await?;
    Ok(Reply::ok(&view::deleted(&namespace)))
}

fn show(
    StoredDocument {
        document,
        version,
        stored_at,
    }: StoredDocument,
) -> Value {
    let identity =
        json!({"id": document.id, "version": version, "stored_at": view::time(stored_at)});
    view::joined(
        view::joined(identity, view::attributes(&document.attributes)),
        json!({"text": document.text}),
    )
}
