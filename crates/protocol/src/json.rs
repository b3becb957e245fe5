//! Two ways through JSON: leniently, for what providers send, and strictly, for what must be
//! translated.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Refusal, Result, refuse};

/// Access that treats a missing or mistyped field as absent.
pub(crate) trait Json {
    fn at(&self, name: &str) -> &Value;
    fn list_mut(&mut self, name: &str) -> &mut [Value];
    fn set(&mut self, name: &str, value: impl Into<Value>);
    /// Leaves the other fields in their order.
    fn unset(&mut self, name: &str) -> Option<Value>;

    fn text(&self, name: &str) -> Option<&str> {
        self.at(name).as_str()
    }

    /// The `type` field.
    fn kind(&self) -> &str {
        self.text("type").unwrap_or_default()
    }

    fn list(&self, name: &str) -> &[Value] {
        self.at(name).as_array().map_or(&[], Vec::as_slice)
    }

    /// A count of tokens. No real one needs more than 32 bits, so sums of them cannot overflow.
    fn count(&self, name: &str) -> Option<u64> {
        self.at(name)
            .as_u64()
            .map(|count| count.min(u32::MAX.into()))
    }

    fn has(&self, name: &str) -> bool {
        !self.at(name).is_null()
    }
}

impl Json for Value {
    fn at(&self, name: &str) -> &Value {
        self.get(name).unwrap_or(&Value::Null)
    }

    fn list_mut(&mut self, name: &str) -> &mut [Value] {
        self.get_mut(name)
            .and_then(Value::as_array_mut)
            .map_or(&mut [], Vec::as_mut_slice)
    }

    fn set(&mut self, name: &str, value: impl Into<Value>) {
        if let Some(fields) = self.as_object_mut() {
            fields.insert(name.to_owned(), value.into());
        }
    }

    fn unset(&mut self, name: &str) -> Option<Value> {
        self.as_object_mut()?.shift_remove(name)
    }
}

/// An object without the fields that have no value.
pub(crate) fn compact(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

pub(crate) fn non_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

/// An object whose fields are taken one by one. Whatever is left has no translation, and is
/// refused.
#[must_use = "fields that are not checked by `finish` would be dropped in silence"]
pub(crate) struct Fields {
    pub path: String,
    fields: Map<String, Value>,
}

/// What APIs take as either a string or a list of objects.
pub(crate) enum Content {
    Text(String),
    Parts(Vec<Fields>),
}

impl Fields {
    pub fn new(path: String, value: Value) -> Result<Self> {
        match value {
            Value::Object(fields) => Ok(Self { path, fields }),
            _ => refuse!("`{path}` must be an object"),
        }
    }

    pub fn path_of(&self, name: &str) -> String {
        if self.path.is_empty() {
            name.to_owned()
        } else {
            format!("{}.{name}", self.path)
        }
    }

    /// `null` counts as absent.
    pub fn raw(&mut self, name: &str) -> Option<Value> {
        self.fields
            .shift_remove(name)
            .filter(|value| !value.is_null())
    }

    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let value = self.raw(name).map(serde_json::from_value).transpose();
        value.map_err(|error| {
            Refusal(format!(
                "`{}`: {:.200}",
                self.path_of(name),
                error.to_string()
            ))
        })
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| self.missing(name))
    }

    pub fn missing(&self, name: &str) -> Refusal {
        Refusal(format!("`{}` is missing", self.path_of(name)))
    }

    pub fn kind(&mut self) -> Result<String> {
        self.required("type")
    }

    /// An absent object has no fields.
    pub fn object(&mut self, name: &str) -> Result<Self> {
        Self::new(
            self.path_of(name),
            self.raw(name).unwrap_or_else(|| Map::new().into()),
        )
    }

    /// An absent list is empty.
    pub fn objects(&mut self, name: &str) -> Result<Vec<Self>> {
        let path = self.path_of(name);
        let items = match self.raw(name) {
            Some(Value::Array(items)) => items,
            None => Vec::new(),
            Some(_) => refuse!("`{path}` must be a list"),
        };
        items
            .into_iter()
            .enumerate()
            .map(|(at, item)| Self::new(format!("{path}[{at}]"), item))
            .collect()
    }

    pub fn is_text(&self, name: &str) -> bool {
        self.fields.get(name).is_some_and(Value::is_string)
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn content(&mut self, name: &str) -> Result<Content> {
        if self.is_text(name) {
            self.required(name).map(Content::Text)
        } else {
            self.objects(name).map(Content::Parts)
        }
    }

    /// Takes fields that an SDK echoes from an earlier reply, and that ask for nothing.
    pub fn echoed(&mut self, names: &[&str]) {
        self.fields
            .retain(|name, _| !names.contains(&name.as_str()));
    }

    /// Takes a field if it only states the default.
    pub fn default_only(&mut self, name: &str, default: impl Into<Value>) {
        let default = default.into();
        let is_default = |value: &Value| {
            *value == default || default.is_number() && value.as_f64() == default.as_f64()
        };
        if self.fields.get(name).is_some_and(is_default) {
            self.raw(name);
        }
    }

    /// Takes fields that cannot change what a model answers, and notes that they are left out.
    pub fn hints(&mut self, names: &[&str], left_out: &mut Vec<String>) {
        for name in names {
            if self.raw(name).is_some() && !left_out.iter().any(|noted| noted == name) {
                left_out.push((*name).to_owned());
            }
        }
    }

    /// The refusal of a whole object of this kind.
    pub fn untranslatable(&self, kind: &str) -> Refusal {
        Refusal(format!("`{}` ({kind:.60}) {NO_TRANSLATION}", self.path))
    }

    pub fn finish(self) -> Result<()> {
        match self.fields.iter().find(|(_, value)| !value.is_null()) {
            Some((name, _)) => refuse!("`{:.200}` {NO_TRANSLATION}", self.path_of(name)),
            None => Ok(()),
        }
    }

    /// What has not been taken, for an object that is carried as it is.
    pub fn rest(self) -> Value {
        compact(self.fields.into())
    }
}

pub(crate) const NO_TRANSLATION: &str = "has no equivalent in the API of this model's provider";
