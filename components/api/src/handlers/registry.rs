//! `/v1/prompts`, `/v1/agents` and `/v1/workflows`.

use serde_json::{Value, json};
use whorl_types::common::Caller;

use crate::bindings::whorl::agents::registry::{self, Kind};
use crate::error::{ApiError, Result};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::routes::{Params, RegistryRoute};
use crate::view;

/// Without a caller, it is the operator who asks.
pub async fn serve(route: RegistryRoute, caller: Option<Caller>, request: &Request, params: &Params) -> Result<Reply> {
    let owner = caller.as_ref().map(|caller| caller.tenant.clone());
    let (name, label) = (|| params.name("name"), || params.name("label"));
    let body = |own: Value| request.document().map(|fields| view::joined(fields.into(), own).to_string());
    let version = || {
        let number = params.text("version")?.parse::<u32>().ok().filter(|number| *number > 0);
        number.ok_or_else(|| ApiError::invalid("the version in the path is a number from 1"))
    };
    Ok(Reply::json_text(match route {
        RegistryRoute::List(kind) => {
            let paging = Paging::of(request)?;
            return Ok(
                paging.reply_with(registry::browse(owner, kind, paging.after.clone(), paging.range().limit).await?)
            );
        }
        RegistryRoute::ListVersions => {
            let paging = Paging::of(request)?;
            let after = paging.after_number()?.try_into().unwrap_or(u32::MAX);
            return Ok(paging.reply_with(registry::versions(owner, name()?, after, paging.range().limit).await?));
        }
        RegistryRoute::Get(kind) => registry::get(owner, kind, name()?).await?,
        RegistryRoute::Save(kind) => registry::save(caller, kind, name()?, body(Value::Null)?).await?,
        RegistryRoute::Delete(kind) => {
            registry::remove(owner, kind, name()?).await?;
            view::deleted(&name()?).to_string()
        }
        RegistryRoute::GetVersion => {
            let number = version()?;
            let is_it = |json: &String| {
                serde_json::from_str(json).is_ok_and(|it: Value| it.get("version") == Some(&json!(number)))
            };
            let found = registry::versions(owner, name()?, number - 1, 1).await?.pop().filter(is_it);
            found.ok_or_else(|| ApiError::not_found(format!("this prompt has no version {number}")))?
        }
        RegistryRoute::PutVersion => {
            let number = json!(version()?);
            if request.document()?.get("version").is_some_and(|own| !own.is_null() && *own != number) {
                return Err(ApiError::invalid("`version` differs from the one in the path"));
            }
            registry::save(caller, Kind::Prompt, name()?, body(json!({"version": number}))?).await?
        }
        RegistryRoute::SetLabel => registry::set_label(caller, name()?, label()?, body(Value::Null)?).await?,
        RegistryRoute::RollBack => registry::roll_back(caller, name()?, label()?).await?,
        RegistryRoute::DeleteLabel => {
            registry::remove_label(owner, name()?, label()?).await?;
            view::deleted(&label()?).to_string()
        }
        RegistryRoute::Render => {
            let rendered = registry::render(owner, body(json!({"name": name()?}))?).await?;
            let shown = json!({
                "role": if rendered.is_from_user { "user" } else { "system" },
                "text": rendered.text,
                "model": rendered.model,
                "temperature": rendered.temperature,
                "max_tokens": rendered.max_tokens,
            });
            view::joined(view::prompt(&rendered.label), shown).to_string()
        }
    }))
}
