//! Parsing at the edge, with errors that name the field.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
pub use whorl_tenancy::Name;
use whorl_types::in_plain_words;

use crate::error::{ApiError, Result};

/// Its parser holds a hundred bytes for each byte of the densest text, before any value can be
/// counted.
const YAML_LIMIT: usize = 2 << 20;

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// An empty body reads as `{}`.
pub fn json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bytes = without_bom(bytes).trim_ascii_end();
    let bytes = if bytes.is_empty() { b"{}" } else { bytes };
    // serde would also read an array as a struct's fields in order.
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(ApiError::invalid(
            "the body must be a JSON object, in UTF-8",
        ));
    }
    let mut parser = serde_json::Deserializer::from_slice(bytes);
    let malformed = |error| ApiError::invalid(format!("the body is not valid JSON: {error}"));
    let value = serde_path_to_error::deserialize(&mut parser).map_err(|error| {
        if error.inner().is_data() {
            at_field(&error)
        } else {
            malformed(error.into_inner())
        }
    })?;
    parser.end().map_err(malformed)?;
    Ok(value)
}

/// The JSON object that says the same.
pub fn yaml(bytes: &[u8]) -> Result<serde_json::Value> {
    if bytes.len() > YAML_LIMIT {
        return Err(ApiError::new(
            413,
            "BODY_TOO_LARGE",
            "a body in YAML may have 2 MiB: send it as JSON",
        ));
    }
    Ok(whorl_definitions::yaml::to_json(without_bom(bytes))?)
}

/// Reads a part of a body that is already parsed.
pub fn value<T: DeserializeOwned>(value: serde_json::Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| at_field(&error))
}

pub fn query<T: DeserializeOwned>(query: &str) -> Result<T> {
    let parser = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(parser).map_err(|error| at_field(&error))
}

fn at_field(error: &serde_path_to_error::Error<impl std::fmt::Display>) -> ApiError {
    // The parser quotes the offending value, which may be a whole document.
    let problem = format!("{:.300}", in_plain_words(&error.inner().to_string()));
    match error.path().iter().len() {
        0 => ApiError::invalid(problem),
        _ => ApiError::invalid(format!("`{}`: {problem}", error.path())),
    }
}

pub fn within<T: PartialOrd + std::fmt::Display>(
    what: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(ApiError::invalid(format!(
        "{what} must be from {} to {}, not {value}",
        range.start(),
        range.end()
    )))
}

/// A text that is not blank, and has at most `longest` bytes.
pub fn text(field: &str, text: String, longest: usize) -> Result<String> {
    if text.trim().is_empty() {
        return Err(ApiError::invalid(format!("`{field}` is empty")));
    }
    within(
        &format!("the length of `{field}` in bytes"),
        text.len(),
        1..=longest,
    )?;
    Ok(text)
}

/// Tags or scopes.
pub fn labels(field: &str, labels: Option<Vec<String>>) -> Result<Vec<String>> {
    let labels = labels.unwrap_or_default();
    within(&format!("the number of `{field}`"), labels.len(), 0..=64)?;
    labels
        .into_iter()
        .map(|label| text(field, label, 256))
        .collect()
}
