//! Typed parameters and rows, for statements and for Redis commands alike.

use std::fmt::Write;

use whorl_types::{Error, Result};

/// A parameter, or a column of a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Also a boolean, as 0 or 1.
    Integer(i64),
    /// A floating-point number.
    Real(f64),
    /// UTF-8.
    Text(String),
    /// Bytes.
    Blob(Vec<u8>),
    /// An absent value.
    Null,
}

/// The columns of a row, taken from left to right.
pub struct Row(std::vec::IntoIter<Value>);

impl From<Vec<Value>> for Row {
    fn from(values: Vec<Value>) -> Self {
        Self(values.into_iter())
    }
}

impl Row {
    /// Reads one item after another until the row has ended.
    pub fn repeat<T>(mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        std::iter::from_fn(|| (!self.has_ended()).then(|| read(&mut self))).collect()
    }

    pub fn has_ended(&self) -> bool {
        self.0.len() == 0
    }

    /// Redis sends text as bytes, and numbers too where Lua's floats would round them.
    pub fn parse<T: std::str::FromStr>(&mut self) -> Result<T> {
        let bytes: Vec<u8> = self.take()?;
        str::from_utf8(&bytes)
            .ok()
            .and_then(|text| text.parse().ok())
            .ok_or_else(unexpected)
    }

    pub fn take<T: Column>(&mut self) -> Result<T> {
        self.0.next().and_then(T::from_value).ok_or_else(unexpected)
    }
}

/// The error for a row of the wrong shape.
pub fn unexpected() -> Error {
    Error::Storage("the database holds something that Whorl did not write".into())
}

/// A Rust type that a column can hold.
pub trait Column: Sized {
    fn from_value(value: Value) -> Option<Self>;
    fn into_value(self) -> Value;
}

macro_rules! columns {
    ($($type:ty: $case:ident, $from:expr, $into:expr;)*) => {$(
        impl Column for $type {
            fn from_value(value: Value) -> Option<Self> {
                if let Value::$case(inner) = value { $from(inner) } else { None }
            }

            fn into_value(self) -> Value {
                Value::$case($into(self))
            }
        }
    )*};
}

columns! {
    String: Text, Some, std::convert::identity;
    Vec<u8>: Blob, Some, std::convert::identity;
    i64: Integer, Some, std::convert::identity;
    u64: Integer, |n| u64::try_from(n).ok(), |n| i64::try_from(n).unwrap_or(i64::MAX);
    u32: Integer, |n| u32::try_from(n).ok(), i64::from;
    f64: Real, Some, std::convert::identity;
    bool: Integer, |n| Some(n != 0), i64::from;
}

impl<T: Column> Column for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }

    fn into_value(self) -> Value {
        self.map_or(Value::Null, T::into_value)
    }
}

/// A list as one parameter, for `json_each`.
pub fn json_array<T: Into<serde_json::Value>>(items: impl IntoIterator<Item = T>) -> String {
    serde_json::Value::from_iter(items).to_string()
}

/// `?{first}, ?{first + 1}, …`, for `count` parameters.
pub fn placeholders(first: usize, count: usize) -> String {
    let mut list = String::with_capacity(5 * count);
    for number in first..first + count {
        let separator = if number == first { "" } else { ", " };
        // Writing to a string cannot fail.
        _ = write!(list, "{separator}?{number}");
    }
    list
}

/// The parameters of a statement.
macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::row::Column::into_value($value.to_owned())),*] };
}
pub(crate) use params;
