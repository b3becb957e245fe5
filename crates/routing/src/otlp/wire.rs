//! The messages of OTLP's trace service that Whorl sends, as protobuf and as JSON.

use prost::{Message, Oneof};
use serde::{Serialize, Serializer};

/// Values of `SpanKind`.
pub const INTERNAL: i32 = 1;
pub const SERVER: i32 = 2;
pub const CLIENT: i32 = 3;

const STATUS_ERROR: i32 = 2;

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Export {
    #[prost(message, repeated, tag = "1")]
    resource_spans: Vec<ResourceSpans>,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct ResourceSpans {
    #[prost(message, required, tag = "1")]
    resource: Resource,
    #[prost(message, repeated, tag = "2")]
    scope_spans: Vec<ScopeSpans>,
}

#[derive(Message, Serialize)]
struct Resource {
    #[prost(message, repeated, tag = "1")]
    attributes: Vec<Attribute>,
}

#[derive(Message, Serialize)]
struct ScopeSpans {
    #[prost(message, required, tag = "1")]
    scope: Scope,
    #[prost(message, repeated, tag = "2")]
    spans: Vec<Span>,
}

#[derive(Message, Serialize)]
struct Scope {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    version: String,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    #[prost(bytes = "vec", tag = "1")]
    #[serde(serialize_with = "as_hex")]
    pub trace_id: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    #[serde(serialize_with = "as_hex")]
    pub span_id: Vec<u8>,
    #[prost(bytes = "vec", tag = "4")]
    #[serde(serialize_with = "as_hex", skip_serializing_if = "Vec::is_empty")]
    pub parent_span_id: Vec<u8>,
    #[prost(string, tag = "5")]
    pub name: String,
    #[prost(int32, tag = "6")]
    pub kind: i32,
    #[prost(fixed64, tag = "7")]
    #[serde(serialize_with = "as_text")]
    pub start_time_unix_nano: u64,
    #[prost(fixed64, tag = "8")]
    #[serde(serialize_with = "as_text")]
    pub end_time_unix_nano: u64,
    #[prost(message, repeated, tag = "9")]
    pub attributes: Vec<Attribute>,
    #[prost(message, optional, tag = "15")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
}

#[derive(Message, Serialize)]
pub struct Status {
    #[prost(int32, tag = "3")]
    code: i32,
}

#[derive(Message, Serialize)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, required, tag = "2")]
    value: AnyValue,
}

#[derive(Message, Serialize)]
#[serde(transparent)]
struct AnyValue {
    #[prost(oneof = "Value", tags = "1, 3, 4, 5")]
    value: Option<Value>,
}

#[derive(Oneof, Serialize)]
pub enum Value {
    #[prost(string, tag = "1")]
    #[serde(rename = "stringValue")]
    Text(String),
    #[prost(int64, tag = "3")]
    #[serde(rename = "intValue", serialize_with = "as_text")]
    Integer(i64),
    #[prost(double, tag = "4")]
    #[serde(rename = "doubleValue")]
    Real(f64),
    #[prost(message, tag = "5")]
    #[serde(rename = "arrayValue")]
    List(List),
}

#[derive(Message, Serialize)]
pub struct List {
    #[prost(message, repeated, tag = "1")]
    values: Vec<AnyValue>,
}

impl Export {
    pub fn new(service: &str, spans: Vec<Span>) -> Self {
        let scope = Scope {
            name: "whorl".into(),
            version: env!("CARGO_PKG_VERSION").into(),
        };
        let attributes = vec![Attribute::new("service.name", Value::text(service))];
        Self {
            resource_spans: vec![ResourceSpans {
                resource: Resource { attributes },
                scope_spans: vec![ScopeSpans { scope, spans }],
            }],
        }
    }
}

impl Span {
    pub fn set(&mut self, key: &str, value: Value) {
        self.attributes.push(Attribute::new(key, value));
    }

    pub fn fail(&mut self, kind: &str) {
        self.set("error.type", Value::text(kind));
        self.status = Some(Status { code: STATUS_ERROR });
    }
}

impl Attribute {
    fn new(key: &str, value: Value) -> Self {
        Self {
            key: key.to_owned(),
            value: AnyValue { value: Some(value) },
        }
    }
}

impl Value {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn list_of(self) -> Self {
        let values = vec![AnyValue { value: Some(self) }];
        Self::List(List { values })
    }
}

/// OTLP has ids in hex, where protobuf's own JSON would have base64.
fn as_hex<S: Serializer>(id: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&hex::encode(id))
}

fn as_text<S: Serializer>(number: &impl std::fmt::Display, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(number)
}
