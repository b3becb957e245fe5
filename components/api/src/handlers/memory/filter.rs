//! A filter on documents, as a request writes it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use whorl_types::documents::{Condition, Kind, Test};

use crate::error::{ApiError, Result};
use crate::input::{self, Strings};

const MOST_CONDITIONS: usize = 64;
const MOST_VALUES: usize = 256;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Filter {
    tags: Option<Strings>,
    any_tags: Option<Strings>,
    #[serde(rename = "type")]
    kinds: Option<Strings>,
    user: Option<Strings>,
    metadata: BTreeMap<String, Value>,
    importance: Option<Range<f64>>,
    created_at: Option<Range<Timestamp>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range<T> {
    gte: Option<T>,
    gt: Option<T>,
    lte: Option<T>,
    lt: Option<T>,
}

impl<T: Copy> Range<T> {
    fn test(&self, field: &str, number: fn(T) -> f64) -> Result<Test> {
        let lowest = self.gte.map(number).into_iter().chain(self.gt.map(|it| number(it).next_up())).reduce(f64::max);
        let highest = self.lte.map(number).into_iter().chain(self.lt.map(|it| number(it).next_down())).reduce(f64::min);
        lowest
            .or(highest)
            .ok_or_else(|| ApiError::invalid(format!("`filter.{field}` needs `gte`, `gt`, `lte` or `lt`")))?;
        Ok(Test::Within((lowest.unwrap_or(f64::MIN), highest.unwrap_or(f64::MAX))))
    }
}

fn one_of(field: &str, values: Vec<Value>) -> Result<Test> {
    input::within(&format!("the number of values in `filter.{field}`"), values.len(), 1..=MOST_VALUES)?;
    if values.iter().any(|value| value.is_array() || value.is_object()) {
        return Err(ApiError::invalid(format!("`filter.{field}` lists only strings, numbers, booleans and null")));
    }
    Ok(Test::OneOf(values.iter().map(Value::to_string).collect()))
}

impl Filter {
    pub fn conditions(self) -> Result<Vec<Condition>> {
        let values = |strings: Strings| Vec::<String>::from(strings).into_iter().map(Value::from).collect::<Vec<_>>();
        let (tags, kinds) = (self.tags.map(values).unwrap_or_default(), self.kinds.map(values));
        let in_field = |field: &str, error: ApiError| ApiError::invalid(format!("`filter.{field}`: {}", error.message));
        input::value::<Option<Vec<Kind>>>(json!(kinds)).map_err(|error| in_field("type", error))?;

        let lists = [("tags", self.any_tags.map(values)), ("type", kinds), ("user", self.user.map(values))];
        let lists = lists.into_iter().chain(tags.into_iter().map(|tag| ("tags", Some(vec![tag]))));
        let mut tests: Vec<_> =
            lists.filter_map(|(field, list)| Some((field.to_owned(), one_of(field, list?)))).collect();
        tests.extend(self.importance.map(|range| ("importance".into(), range.test("importance", |it| it))));
        tests.extend(
            self.created_at
                .map(|range| ("created_at".into(), range.test("created_at", |it| it.as_millisecond() as f64))),
        );
        for (path, wanted) in self.metadata {
            let field = format!("metadata.{path:.256}");
            let test = match wanted {
                Value::Object(_) => {
                    input::value::<Range<f64>>(wanted).map_err(|error| in_field(&field, error))?.test(&field, |it| it)
                }
                Value::Array(values) => one_of(&field, values),
                value => one_of(&field, vec![value]),
            };
            tests.push((format!("metadata.{path}"), test));
        }
        input::within("the number of conditions in `filter`", tests.len(), 0..=MOST_CONDITIONS)?;
        tests.into_iter().map(|(field, test)| Ok(Condition { field, test: test? })).collect()
    }
}

/// The conditions of a token's filter. A request's own are added to them, and so can only narrow a
/// search.
pub fn of_token(token: &whorl_tenancy::Token) -> Result<Vec<Condition>> {
    let Some(filter) = token.filter.clone() else { return Ok(Vec::new()) };
    let filter = input::value::<Filter>(filter);
    filter.map_err(|error| ApiError::invalid(format!("`filter`: {}", error.message)))?.conditions()
}
