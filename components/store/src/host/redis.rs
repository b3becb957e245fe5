//! Spin's Redis, dialled on first use and kept for the instance.

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;
use whorl_storage::{RedisDriver, RedisFailure, Value};

use crate::bindings::spin::redis::redis::{self, Connection, RedisParameter, RedisResult};

pub struct Redis {
    url: String,
    connection: RefCell<Option<Rc<Connection>>>,
}

impl Redis {
    pub fn at(url: String) -> Self {
        Self {
            url,
            connection: RefCell::default(),
        }
    }

    async fn connection(&self) -> Result<Rc<Connection>, RedisFailure> {
        if let Some(kept) = self.connection.borrow().clone() {
            return Ok(kept);
        }
        // The host's own words may hold the URL, and so the password.
        let opened = Rc::new(
            Connection::open(self.url.clone())
                .await
                .map_err(|_| RedisFailure::OutOfReach)?,
        );
        self.connection.replace(Some(Rc::clone(&opened)));
        Ok(opened)
    }
}

#[async_trait(?Send)]
impl RedisDriver for Redis {
    async fn execute(
        &self,
        command: &str,
        arguments: Vec<Vec<u8>>,
    ) -> Result<Vec<Value>, RedisFailure> {
        let arguments = arguments.into_iter().map(RedisParameter::Binary).collect();
        match self
            .connection()
            .await?
            .execute(command.into(), arguments)
            .await
        {
            Ok(reply) => Ok(reply.into_iter().map(value).collect()),
            Err(error) => {
                self.connection.take();
                Err(match error {
                    redis::Error::Other(reason) => RedisFailure::Failed(reason),
                    _ => RedisFailure::OutOfReach,
                })
            }
        }
    }
}

fn value(result: RedisResult) -> Value {
    match result {
        RedisResult::Nil => Value::Null,
        RedisResult::Status(text) => Value::Text(text),
        RedisResult::Int64(number) => Value::Integer(number),
        RedisResult::Binary(bytes) => Value::Blob(bytes),
    }
}
