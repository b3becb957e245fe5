//! A filter on documents, as a request or a suite writes it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use whorl_types::documents::{Bounds, Condition, MetadataCondition, Scalar, Test};

use crate::invalid::{Invalid, Result, require};
use crate::json::{Texts, from_value};

const MOST_CONDITIONS: usize = 64;
const MOST_VALUES: usize = 256;

/// Every field that is given must be met.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Filter {
    tags: Option<Texts>,
    any_tags: Option<Texts>,
    #[serde(rename = "type")]
    kinds: Option<Texts>,
    user: Option<Texts>,
    metadata: BTreeMap<String, Value>,
    importance: Option<Range<f64>>,
    created_at: Option<Range<Timestamp>>,
}

impl Filter {
    /// What a document must meet, all of it.
    pub fn conditions(self) -> Result<Vec<Condition>> {
        let mut conditions = Vec::new();
        if let Some(kinds) = self.kinds {
            let names = json!(some_values("type", Vec::<String>::from(kinds))?);
            let kinds = from_value(names).map_err(|error| in_field("type", &error))?;
            conditions.push(Condition::Kinds(kinds));
        }
        if let Some(tags) = self.any_tags {
            conditions.push(Condition::Tags(some_values("tags", tags.into())?));
        }
        if let Some(users) = self.user {
            conditions.push(Condition::Users(some_values("user", users.into())?));
        }
        for tag in self.tags.map(Vec::from).unwrap_or_default() {
            conditions.push(Condition::Tags(vec![tag]));
        }
        if let Some(range) = self.importance {
            conditions.push(Condition::Importance(range.bounds("importance", |it| it)?));
        }
        if let Some(range) = self.created_at {
            conditions.push(Condition::CreatedAt(
                range.bounds("created_at", |it| it.as_millisecond() as f64)?,
            ));
        }
        for (path, wanted) in self.metadata {
            let test = metadata_test(&format!("metadata.{path:.256}"), wanted)?;
            conditions.push(Condition::Metadata(MetadataCondition { path, test }));
        }

        within(
            "conditions in `filter`",
            conditions.len(),
            0,
            MOST_CONDITIONS,
        )?;
        Ok(conditions)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range<T> {
    gte: Option<T>,
    gt: Option<T>,
    lte: Option<T>,
    lt: Option<T>,
}

impl<T> Range<T> {
    fn bounds(self, field: &str, number: fn(T) -> f64) -> Result<Bounds> {
        let above = [self.gte.map(number), self.gt.map(|it| number(it).next_up())];
        let below = [
            self.lte.map(number),
            self.lt.map(|it| number(it).next_down()),
        ];
        if above.iter().chain(&below).all(Option::is_none) {
            return Err(Invalid(format!(
                "`filter.{field}` needs `gte`, `gt`, `lte` or `lt`"
            )));
        }
        Ok(Bounds {
            lowest: above.into_iter().flatten().fold(f64::MIN, f64::max),
            highest: below.into_iter().flatten().fold(f64::MAX, f64::min),
        })
    }
}

/// An object is a range, a list means any of its values, and anything else means itself.
fn metadata_test(field: &str, wanted: Value) -> Result<Test> {
    let values = match wanted {
        Value::Object(_) => {
            let range: Range<f64> = from_value(wanted).map_err(|error| in_field(field, &error))?;
            return range.bounds(field, |it| it).map(Test::Within);
        }
        Value::Array(values) => some_values(field, values)?,
        value => vec![value],
    };

    match values.into_iter().map(scalar).collect() {
        Some(scalars) => Ok(Test::OneOf(scalars)),
        None => Err(Invalid(format!(
            "`filter.{field}` lists only strings, numbers, booleans and null"
        ))),
    }
}

fn scalar(value: Value) -> Option<Scalar> {
    match value {
        Value::Null => Some(Scalar::Null),
        Value::Bool(value) => Some(Scalar::Boolean(value)),
        Value::Number(number) => {
            let whole = number
                .as_i64()
                .map(Scalar::Signed)
                .or(number.as_u64().map(Scalar::Unsigned));
            whole.or(number.as_f64().map(Scalar::Float))
        }
        Value::String(text) => Some(Scalar::Text(text)),
        Value::Array(_) | Value::Object(_) => None,
    }
}

/// Refuses a list that is empty, or too long.
fn some_values<T>(field: &str, values: Vec<T>) -> Result<Vec<T>> {
    within(
        &format!("values in `filter.{field}`"),
        values.len(),
        1,
        MOST_VALUES,
    )?;
    Ok(values)
}

fn in_field(field: &str, Invalid(problem): &Invalid) -> Invalid {
    Invalid(format!("`filter.{field}`: {problem}"))
}

fn within(what: &str, count: usize, least: usize, most: usize) -> Result<()> {
    require!(
        (least..=most).contains(&count),
        "the number of {what} must be from {least} to {most}, not {count}"
    );
    Ok(())
}

/// The conditions of a filter that is kept as JSON.
pub fn conditions(filter: Value) -> Result<Vec<Condition>> {
    from_value::<Filter>(filter)
        .map_err(|why| why.within("`filter`"))?
        .conditions()
}
