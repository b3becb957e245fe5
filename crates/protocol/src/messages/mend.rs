//! What other providers take, or write, and Anthropic refuses.

use serde_json::{Map, Value};

use super::write_request::input;
use crate::json::Json;
use crate::neutral::{Part, Request, Tool};
use crate::prepare::calls;

pub fn request(request: &mut Request, warnings: &mut Vec<String>) {
    let mut has_wrapped = false;
    for part in request.messages.iter_mut().flat_map(|it| &mut it.parts) {
        if let Part::ToolCall { arguments, .. } = part
            && input(arguments).is_none()
        {
            *arguments = calls::wrapped(arguments).to_string();
            has_wrapped = true;
        }
    }
    warnings.extend(has_wrapped.then(|| calls::BROKEN_ARGUMENTS.into()));

    let unions = request.tools.iter_mut().filter_map(as_one_object).count();
    if unions > 0 {
        warnings.push("a union at the root of a tool's schema became one object".into());
    }

    let reasons = request.effort.as_deref().is_some_and(|it| it != "none");
    if request
        .temperature
        .take_if(|it| reasons && *it != 1.0)
        .is_some()
    {
        warnings
            .push("`temperature` was left out, since Claude takes none while it reasons".into());
    }
}

/// A tool's schema must be an object with no union at its root. The new one has the properties of
/// all alternatives, and states those in its description. Nothing if there was no union.
fn as_one_object(tool: &mut Tool) -> Option<()> {
    let schema = tool.schema.as_mut().filter(|_| !tool.strict)?;
    if !schema.has("type") && schema.as_object().is_some_and(|it| !it.is_empty()) {
        schema.set("type", "object");
    }
    let (keyword, alternatives) = ["anyOf", "oneOf", "allOf"]
        .into_iter()
        .find_map(|keyword| Some((keyword, schema.unset(keyword)?)))?;

    let mut properties = schema
        .at("properties")
        .as_object()
        .cloned()
        .unwrap_or_default();
    let listed = alternatives.as_array().into_iter().flatten();
    let mut variants = Map::new();
    for (name, property) in listed
        .filter_map(|it| it.at("properties").as_object())
        .flatten()
    {
        let known = variants
            .entry(name)
            .or_insert_with(|| Value::Array(Vec::new()));
        if let Some(known) = known.as_array_mut().filter(|it| !it.contains(property)) {
            known.push(property.clone());
        }
    }
    for (name, known) in variants {
        properties
            .entry(name)
            .or_insert(match known.as_array().map(Vec::as_slice) {
                Some([only]) => only.clone(),
                _ => Value::from_iter([("anyOf", known)]),
            });
    }
    schema.set("properties", properties);

    let own = schema.text("description").unwrap_or_default();
    let described = format!("{own} ({keyword}: {alternatives})");
    schema.set("description", described.trim_start());
    Some(())
}
