//! Spin's Redis, dialled on first use and kept for the instance.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use whorl_types::Error;

use crate::Result;
use crate::bindings::spin::redis::redis::{self, Connection, RedisParameter, RedisResult};
use whorl_guest::within;

const PATIENCE: Duration = Duration::from_secs(1);

/// After a failure, so that one request does not wait for each of its commands in turn.
const REST_MS: i64 = 1000;

pub struct Redis {
    url: String,
    connection: Mutex<Option<Arc<Connection>>>,
    rests_until: AtomicI64,
}

impl Redis {
    pub fn at(url: String) -> Self {
        Self { url, connection: Mutex::new(None), rests_until: AtomicI64::new(0) }
    }

    /// Fails for a moment after a command has.
    pub fn check_rested(&self) -> Result<()> {
        if whorl_guest::now() < self.rests_until.load(Ordering::Relaxed) { Err(out_of_reach()) } else { Ok(()) }
    }

    /// A connection that is only slow is kept, so that an undo queues behind the command that it undoes.
    pub async fn execute(&self, command: &str, arguments: Vec<RedisParameter>) -> Result<Vec<RedisResult>> {
        let send = async {
            let kept = self.kept().clone();
            let connection = match kept {
                Some(connection) => connection,
                // The host's own words may hold the URL, and so the password.
                None => Arc::new(Connection::open(self.url.clone()).await.map_err(|_| out_of_reach())?),
            };
            *self.kept() = Some(Arc::clone(&connection));
            connection.execute(command.into(), arguments).await.map_err(|error| {
                *self.kept() = None;
                if let redis::Error::Other(message) = error {
                    Error::Storage(format!("Redis: {message}"))
                } else {
                    out_of_reach()
                }
            })
        };
        let result = within(PATIENCE, send).await.unwrap_or_else(|| Err(out_of_reach()));
        // A connection that was closed is dialled again at once.
        let rests_until =
            if result.as_ref().is_err_and(|error| *error == out_of_reach()) { whorl_guest::now() + REST_MS } else { 0 };
        self.rests_until.store(rests_until, Ordering::Relaxed);
        result
    }

    fn kept(&self) -> std::sync::MutexGuard<'_, Option<Arc<Connection>>> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn out_of_reach() -> Error {
    Error::Storage("Redis cannot be reached within 1 s, refuses the login, or is not allowed by the host".into())
}
