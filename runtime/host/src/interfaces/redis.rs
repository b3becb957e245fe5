//! `spin:redis`.

use redis::aio::MultiplexedConnection as Connection;
use redis::{AsyncConnectionConfig, Client, Value};
use wasmtime::component::{Accessor, HasSelf, Resource};

use super::bindings::spin::redis::redis::{self as wit, Error, RedisParameter, RedisResult};
use crate::instance::Host;

impl wit::Host for Host {}

impl wit::HostConnection for Host {
    fn drop(&mut self, connection: Resource<Connection>) -> wasmtime::Result<()> {
        self.table.delete(connection)?;
        Ok(())
    }
}

impl<T> wit::HostConnectionWithStore<T> for HasSelf<Host> {
    async fn open(
        store: &Accessor<T, Self>,
        address: String,
    ) -> wasmtime::Result<Result<Resource<Connection>, Error>> {
        let is_allowed = store.with(|mut store| store.get().services.allows("redis_url", &address));
        let Some(client) = Client::open(address).ok().filter(|_| is_allowed) else {
            return Ok(Err(Error::InvalidAddress));
        };
        // As on Spin, the guest keeps the time.
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None);
        Ok(
            match client
                .get_multiplexed_async_connection_with_config(&config)
                .await
            {
                Ok(connection) => Ok(store.with(|mut store| store.get().table.push(connection))?),
                Err(error) => Err(Error::Other(error.to_string())),
            },
        )
    }

    async fn execute(
        store: &Accessor<T, Self>,
        connection: Resource<Connection>,
        name: String,
        arguments: Vec<RedisParameter>,
    ) -> wasmtime::Result<Result<Vec<RedisResult>, Error>> {
        let mut connection = store.with(|mut store| store.get().table.get(&connection).cloned())?;
        let mut command = redis::cmd(&name);
        for argument in arguments {
            match argument {
                RedisParameter::Int64(number) => command.arg(number),
                RedisParameter::Binary(bytes) => command.arg(bytes),
            };
        }
        Ok(command
            .query_async(&mut connection)
            .await
            .map(flatten)
            .map_err(|error| Error::Other(error.to_string())))
    }
}

fn flatten(value: Value) -> Vec<RedisResult> {
    vec![match value {
        Value::Array(items) => return items.into_iter().flat_map(flatten).collect(),
        Value::Int(number) => RedisResult::Int64(number),
        Value::BulkString(bytes) => RedisResult::Binary(bytes),
        Value::SimpleString(text) => RedisResult::Status(text),
        Value::Okay => RedisResult::Status("OK".into()),
        _ => RedisResult::Nil,
    }]
}
