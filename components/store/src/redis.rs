//! Commands and scripts for Redis, with the same typed values as a statement has.

use crate::Result;
use crate::bindings::spin::redis::redis::{RedisParameter, RedisResult};
pub use crate::host::redis::Redis;
use crate::sql::{Row, Value, params};

/// What every key starts with. `v1` is the version of the stored format.
pub const PREFIX: &str = "whorl/v1/";

impl Redis {
    /// The reply as one flat row. An absent value is sent as an empty string.
    pub async fn call(&self, command: &str, arguments: &[Value]) -> Result<Row> {
        self.check_rested()?;
        self.send(command, arguments).await
    }

    pub async fn script(&self, source: &str, keys: &[String], arguments: &[Value]) -> Result<Row> {
        self.check_rested()?;
        self.insist(source, keys, arguments).await
    }

    /// For a script that must be tried even if Redis has just failed.
    pub async fn insist(&self, source: &str, keys: &[String], arguments: &[Value]) -> Result<Row> {
        let keys: Vec<_> = keys.iter().map(|key| Value::Text(format!("{PREFIX}{key}"))).collect();
        self.send("EVAL", &[params![source, (keys.len() as u64)], keys.as_slice(), arguments].concat()).await
    }

    async fn send(&self, command: &str, arguments: &[Value]) -> Result<Row> {
        let argument = |value: &Value| match value {
            Value::Integer(number) => RedisParameter::Int64(*number),
            Value::Real(number) => RedisParameter::Binary(number.to_string().into_bytes()),
            Value::Text(text) => RedisParameter::Binary(text.clone().into_bytes()),
            Value::Blob(bytes) => RedisParameter::Binary(bytes.clone()),
            Value::Null => RedisParameter::Binary(Vec::new()),
        };
        let value = |result| match result {
            RedisResult::Nil => Value::Null,
            RedisResult::Status(text) => Value::Text(text),
            RedisResult::Int64(number) => Value::Integer(number),
            RedisResult::Binary(bytes) => Value::Blob(bytes),
        };
        let reply = self.execute(command, arguments.iter().map(argument).collect()).await?;
        Ok(Row::from(reply.into_iter().map(value).collect::<Vec<_>>()))
    }
}

impl Row {
    /// Redis sends text as bytes, and numbers too where Lua's floats would round them.
    pub fn parse<T: std::str::FromStr>(&mut self) -> Result<T> {
        let bytes: Vec<u8> = self.take()?;
        str::from_utf8(&bytes).ok().and_then(|text| text.parse().ok()).ok_or_else(crate::sql::unexpected)
    }
}
