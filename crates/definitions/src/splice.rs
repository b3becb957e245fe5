//! `${step.output}` and `${inputs.name}` in a workflow. `$${` stands for a literal `${`.

use serde_json::Value;

use crate::invalid::{Invalid, Result, require};
use crate::variables::as_text;

/// Outputs that are repeated from step to step would otherwise grow without end.
const LONGEST_TEXT: usize = 4 << 20;

/// Finds the value of a reference, given the parts between its dots.
pub type Lookup<'a> = dyn FnMut(&[&str]) -> Result<Value> + 'a;

/// What becomes of a string that is one reference and nothing else.
#[derive(Clone, Copy)]
pub(crate) enum LoneReference {
    /// It stays a string, like any other.
    Text,
    /// It becomes the value that it refers to, of whatever type.
    Value,
}

/// Replaces the references in every string of `value`. What is put in is never read again.
pub(crate) fn all(value: &mut Value, lone: LoneReference, lookup: &mut Lookup) -> Result<()> {
    match value {
        Value::String(template) => {
            *value = match (lone, only_reference(template)) {
                (LoneReference::Value, Some(path)) => look_up(path, lookup)?,
                _ => text(template, lookup)?.into(),
            };
            Ok(())
        }
        Value::Array(items) => items
            .iter_mut()
            .try_for_each(|item| all(item, lone, lookup)),
        Value::Object(fields) => fields.values_mut().try_for_each(|it| all(it, lone, lookup)),
        Value::Null | Value::Bool(_) | Value::Number(_) => Ok(()),
    }
}

fn only_reference(template: &str) -> Option<&str> {
    template
        .strip_prefix("${")?
        .strip_suffix('}')
        .filter(|path| !path.contains('}'))
}

fn look_up(path: &str, lookup: &mut Lookup) -> Result<Value> {
    lookup(&path.trim().split('.').collect::<Vec<_>>())
}

fn text(template: &str, lookup: &mut Lookup) -> Result<String> {
    let mut spliced = String::new();
    let mut rest = template;
    while let Some((literal, after)) = rest.split_once("${") {
        if let Some(literal) = literal.strip_suffix('$') {
            spliced.extend([literal, "${"]);
            rest = after;
            continue;
        }

        let unclosed = || Invalid("a `${` is never closed".into());
        let (path, after) = after.split_once('}').ok_or_else(unclosed)?;
        spliced.extend([literal, &as_text(&look_up(path, lookup)?)]);
        require!(
            spliced.len() <= LONGEST_TEXT,
            "a text is longer than {LONGEST_TEXT} bytes with its references"
        );
        rest = after;
    }
    Ok(spliced + rest)
}

/// Follows a path of field names and list indexes into a value.
pub fn descend<'a>(value: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, part| match value {
        Value::Array(items) => items.get(part.parse::<usize>().ok()?),
        other => other.get(part),
    })
}
