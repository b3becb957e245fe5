//! A call that names a prompt of the registry. What the request sets itself wins over what the
//! prompt does.

use serde_json::{Map, Value, json};
use whorl_definitions::prompt::Role;
use whorl_definitions::reference::WrittenReference;
use whorl_definitions::registry::Rendered;
use whorl_protocol::prompted;
use whorl_types::Error;
use whorl_types::calls::Protocol;
use whorl_types::common::Caller;

use crate::bindings::whorl::agents::resolving;
use crate::error::{ApiError, Result};
use crate::request::Request;
use crate::routes::TenantRoute;

pub async fn apply(
    route: TenantRoute,
    caller: &mut Caller,
    reference: Value,
    request: &mut Request,
) -> Result<()> {
    let protocol = match route {
        TenantRoute::Proxy(protocol) | TenantRoute::Grounded(protocol) => Some(protocol),
        TenantRoute::Generate => None,
        _ => return Ok(()),
    };
    let reference: WrittenReference =
        whorl_definitions::from_value(reference).map_err(|it| it.within("`prompt`"))?;
    let prompt = resolving::render(Some(caller.tenant.clone()), reference.expand()).await?;
    caller.prompt = Some(prompt.tag());
    request.added_instructions += usize::from(prompt.role == Role::System);

    request.edit_body(|body| {
        body.shift_remove("prompt");
        fill_settings(body, protocol, &prompt);
        match protocol {
            Some(protocol) => {
                let is_from_user = prompt.role == Role::User;
                Ok(prompted::insert(protocol, body, prompt.text, is_from_user)
                    .map_err(Error::from)?)
            }
            None => insert_in_question(body, prompt),
        }
    })
}

/// Sets the model, the temperature and the output limit where the request has none.
fn fill_settings(body: &mut Map<String, Value>, protocol: Option<Protocol>, prompt: &Rendered) {
    let mut settings = vec![
        ("model", json!(prompt.model)),
        ("temperature", json!(prompt.temperature)),
    ];
    if let Some(field) = prompted::free_limit_field(protocol, body) {
        settings.push((field, json!(prompt.max_tokens)));
    }

    for (field, value) in settings {
        let is_unset = body.get(field).is_none_or(|own| own.is_null() || own == "");
        if is_unset && !value.is_null() {
            body.insert(field.into(), value);
        }
    }
}

/// For `/v1/generate`, which has no messages.
fn insert_in_question(body: &mut Map<String, Value>, prompt: Rendered) -> Result<()> {
    let field = match prompt.role {
        Role::User => "query",
        Role::System => "instructions",
    };
    match body.insert(field.into(), prompt.text.into()) {
        None | Some(Value::Null) => Ok(()),
        Some(_) => Err(ApiError::invalid(format!(
            "give either `{field}` or this `prompt`"
        ))),
    }
}
