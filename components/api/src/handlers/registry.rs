//! `/v1/prompts`, `/v1/agents` and `/v1/workflows`.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use whorl_definitions::json::Json;
use whorl_definitions::registry::{
    Content, Definition, Kind, Listing, PromptSummary, Rendered, Version,
};
use whorl_types::common::Caller;

use crate::bindings::whorl::agents::{registry, resolving};
use crate::error::{ApiError, Result};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::routes::{Params, RegistryRoute};
use crate::{input, view};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rollback {
    /// The version that its sender believes the label to have.
    from: Option<u32>,
}

/// Without a caller, it is the operator who asks.
pub async fn serve(
    route: RegistryRoute,
    caller: Option<Caller>,
    request: &Request,
    params: &Params,
) -> Result<Reply> {
    let owner = caller.as_ref().map(|caller| caller.tenant.clone());
    let name = || params.name("name");
    let label = || params.name("label");

    let shown = match route {
        RegistryRoute::List(kind) => return list(owner, kind, request).await,
        RegistryRoute::Get(kind) => show_listing(registry::get(owner, kind, name()?).await?),
        RegistryRoute::Save(kind) => save(caller, kind, name()?, request.document()?).await?,
        RegistryRoute::Delete(kind) => {
            registry::remove(owner, kind, name()?).await?;
            view::deleted(&name()?)
        }

        RegistryRoute::ListVersions => return list_versions(owner, name()?, request).await,
        RegistryRoute::GetVersion => get_version(owner, name()?, version_number(params)?).await?,
        RegistryRoute::PutVersion => {
            let document = numbered(request.document()?, version_number(params)?)?;
            save(caller, Kind::Prompt, name()?, document).await?
        }

        RegistryRoute::SetLabel => {
            let change = input::value(request.document()?.into())?;
            json!(registry::set_label(caller, name()?, label()?, change).await?)
        }
        RegistryRoute::RollBack => {
            let Rollback { from } = request.json()?;
            json!(registry::roll_back(caller, name()?, label()?, from).await?)
        }
        RegistryRoute::DeleteLabel => {
            registry::remove_label(owner, name()?, label()?).await?;
            view::deleted(&label()?)
        }

        RegistryRoute::Render => render(owner, name()?, request.document()?).await?,
    };
    Ok(Reply::ok(&shown))
}

async fn list(owner: Option<String>, kind: Kind, request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let page = registry::browse(owner, kind, paging.after.clone(), paging.limit + 1).await?;
    Ok(paging.reply(page.into_iter().map(show_listing).collect()))
}

async fn save(
    caller: Option<Caller>,
    kind: Kind,
    name: String,
    document: Map<String, Value>,
) -> Result<Value> {
    let document = Value::Object(document);
    let as_written = Json::from(&document);
    let definition = match kind {
        Kind::Agent => Definition::Agent(input::value(document)?),
        Kind::Workflow => Definition::Workflow(input::value(document)?),
        Kind::Prompt => {
            return Ok(show_version(
                registry::add_version(caller, name, input::value(document)?).await?,
            ));
        }
    };
    Ok(show_listing(
        registry::save(caller, name, definition, as_written).await?,
    ))
}

async fn list_versions(owner: Option<String>, name: String, request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let after = paging.after_number()?.try_into().unwrap_or(u32::MAX);
    let page = registry::versions(owner, name, after, paging.limit + 1).await?;
    Ok(paging.reply(page.into_iter().map(show_version).collect()))
}

async fn get_version(owner: Option<String>, name: String, number: u32) -> Result<Value> {
    match registry::versions(owner, name, number - 1, 1).await?.pop() {
        Some(version) if version.number == number => Ok(show_version(version)),
        _ => Err(ApiError::not_found(format!(
            "this prompt has no version {number}"
        ))),
    }
}

fn version_number(params: &Params) -> Result<u32> {
    match params.text("version")?.parse() {
        Ok(number @ 1..) => Ok(number),
        _ => Err(ApiError::invalid(
            "the version in the path is a number from 1",
        )),
    }
}

/// A prompt with the version that its path gives it.
fn numbered(mut prompt: Map<String, Value>, number: u32) -> Result<Map<String, Value>> {
    match prompt.insert("version".into(), number.into()) {
        Some(own) if !own.is_null() && own != number => Err(ApiError::invalid(
            "`version` differs from the one in the path",
        )),
        _ => Ok(prompt),
    }
}

async fn render(
    owner: Option<String>,
    name: String,
    mut reference: Map<String, Value>,
) -> Result<Value> {
    reference.insert("name".into(), name.into());
    let reference =
        whorl_definitions::from_value(reference.into()).map_err(|it| it.within("`prompt`"))?;
    let Rendered {
        name,
        version,
        arm,
        role,
        text,
        model,
        temperature,
        max_tokens,
    } = resolving::render(owner, reference).await?;
    Ok(json!({
        "name": name,
        "version": version,
        "arm": arm,
        "role": role,
        "text": text,
        "model": model,
        "temperature": temperature,
        "max_tokens": max_tokens,
    }))
}

fn show_listing(
    Listing {
        name,
        is_inherited,
        content,
    }: Listing,
) -> Value {
    let shown = match content {
        Content::Prompt(PromptSummary { latest, labels }) => {
            let labels: Value = labels
                .into_iter()
                .map(|(name, it)| (name, json!(it)))
                .collect();
            json!({"latest": latest, "labels": labels})
        }
        Content::AsWritten(document) => without_nulls(document.value()),
    };
    view::joined(
        shown,
        json!({"id": name, "name": name, "inherited": is_inherited}),
    )
}

fn without_nulls(mut document: Value) -> Value {
    if let Some(fields) = document.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    document
}

fn show_version(
    Version {
        number,
        created_at,
        prompt,
    }: Version,
) -> Value {
    let own = json!({"id": number.to_string(), "created_at": view::time(created_at)});
    view::joined(json!(prompt), own)
}
