//! The terms in which the allow-list is written. Several names in one string are separated by
//! spaces.

use super::inventory::{Medium, Work};

/// A position in a request, as the shapes that an object there may have.
pub type Place = [Shape];

/// One kind of object, with every key that it may have.
///
/// A key may be listed both as `plain` and as `nested`, where an API takes either a text or
/// objects.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The values of its `type`. Empty for an object that has no such key.
    pub types: &'static str,
    /// Whether an object without a `type` has this shape too.
    pub is_default: bool,
    /// Keys that hold texts, numbers, booleans or lists of those.
    pub plain: &'static str,
    /// More plain keys, which it shares with the other shapes of its place.
    pub common: &'static str,
    /// Keys that hold any JSON, which no provider takes as an instruction: a schema, a tool's
    /// arguments, labels.
    pub data: &'static str,
    /// Keys that hold objects, each with the shapes of those.
    pub nested: &'static [(&'static str, &'static Place)],
    /// Plain keys that may have only these values. A trailing `*` stands for any ending.
    pub values: &'static [(&'static str, &'static str)],
    /// Keys that hold a medium, inline or by URL.
    pub media: &'static [(&'static str, Medium)],
    /// Keys that hold a URL that the provider calls.
    pub urls: &'static str,
    /// The key without which the object's `id` would make the provider look up a stored one.
    pub substance: Option<&'static str>,
    pub is_tool: bool,
    /// What the provider does for it, besides running the model once.
    pub work: Option<Work>,
}

/// An object that has no `type`.
pub const fn object(plain: &'static str) -> Shape {
    typed("", plain)
}

pub const fn typed(types: &'static str, plain: &'static str) -> Shape {
    Shape {
        types,
        is_default: types.is_empty(),
        plain,
        common: "",
        data: "",
        nested: &[],
        values: &[],
        media: &[],
        urls: "",
        substance: None,
        is_tool: false,
        work: None,
    }
}

/// A tool's definition. The client runs it unless it is given some `work`.
pub const fn tool(types: &'static str, plain: &'static str) -> Shape {
    Shape {
        is_tool: true,
        ..typed(types, plain)
    }
}

impl Shape {
    pub const fn by_default(self) -> Self {
        Self {
            is_default: true,
            ..self
        }
    }

    pub const fn common(self, common: &'static str) -> Self {
        Self { common, ..self }
    }

    pub const fn data(self, data: &'static str) -> Self {
        Self { data, ..self }
    }

    pub const fn nested(self, nested: &'static [(&'static str, &'static Place)]) -> Self {
        Self { nested, ..self }
    }

    pub const fn values(self, values: &'static [(&'static str, &'static str)]) -> Self {
        Self { values, ..self }
    }

    pub const fn media(self, media: &'static [(&'static str, Medium)]) -> Self {
        Self { media, ..self }
    }

    pub const fn urls(self, urls: &'static str) -> Self {
        Self { urls, ..self }
    }

    pub const fn substance(self, key: &'static str) -> Self {
        Self {
            substance: Some(key),
            ..self
        }
    }

    pub const fn work(self, work: Work) -> Self {
        Self {
            work: Some(work),
            ..self
        }
    }

    pub fn is_plain(&self, key: &str) -> bool {
        holds(self.plain, key) || holds(self.common, key)
    }

    pub fn lists(&self, key: &str) -> bool {
        self.is_plain(key)
            || holds(self.data, key)
            || holds(self.urls, key)
            || entry(self.nested, key).is_some()
            || entry(self.values, key).is_some()
            || entry(self.media, key).is_some()
    }
}

pub fn holds(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

pub fn entry<T: Copy>(table: &[(&str, T)], key: &str) -> Option<T> {
    table
        .iter()
        .find(|(keys, _)| holds(keys, key))
        .map(|(_, value)| *value)
}
