//! The stores that one test runs its app on.

use crate::server::{Kind, Server};
use crate::{App, Launch, installed};

const RECORDS: &str = "whorl/v1/records/values";

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    Embedded,
    /// Embedded, with the budgets in SQLite.
    Sqlite,
    Redis,
    Postgres,
    Both,
}

/// Makes a module of tests for each `async fn(Stores)`, one on each backend.
#[macro_export]
macro_rules! on_backends {
    ($backends:tt: $($test:ident),+ $(,)?) => {$( $crate::on_backends!(@one $test $backends); )+};
    (@one $test:ident [$($backend:ident),+]) => {
        mod $test {$( $crate::on_backends!(@backend $test $backend); )+}
    };
    (@backend $test:ident Embedded) => { $crate::on_backends!(@test $test Embedded); };
    (@backend $test:ident Sqlite) => { $crate::on_backends!(@test $test Sqlite); };
    (@backend $test:ident $backend:ident) => {
        $crate::on_backends!(@test $test $backend
            #[cfg_attr(missing = "servers", ignore = "needs Redis and Postgres")]);
    };
    (@test $test:ident $backend:ident $(#[$attribute:meta])?) => {
        #[tokio::test]
        $(#[$attribute])?
        #[expect(non_snake_case, reason = "named after its backend")]
        async fn $backend() {
            super::$test($crate::Stores::start($crate::Backend::$backend).await).await;
        }
    };
}

pub struct Stores {
    /// Lines of configuration.
    stated: &'static str,
    pub redis: Option<Server>,
    pub postgres: Option<Server>,
}

impl Stores {
    pub const EMBEDDED: Self = Self {
        stated: "",
        redis: None,
        postgres: None,
    };

    pub async fn start(backend: Backend) -> Self {
        let stated = match backend {
            Backend::Sqlite => "budgets_in = \"sqlite\"\n",
            Backend::Postgres => "without_redis = \"one_node\"\n",
            _ => "",
        };
        let mut stores = Self {
            stated,
            ..Self::EMBEDDED
        };
        if matches!(backend, Backend::Redis | Backend::Both) {
            stores.redis = Some(Server::start(Kind::Redis, installed("target/servers/bin")).await);
        }
        if matches!(backend, Backend::Postgres | Backend::Both) {
            stores.postgres =
                Some(Server::start(Kind::Postgres, installed("target/servers/bin")).await);
        }
        stores
    }

    pub fn has_budgets_in_sqlite(&self) -> bool {
        self.stated.contains("budgets_in")
    }

    pub fn servers(&mut self) -> impl Iterator<Item = &mut Server> {
        self.redis.iter_mut().chain(&mut self.postgres)
    }

    pub fn launch(&self, config: &str) -> Launch {
        let redis = self.redis.iter().map(|redis| ("redis_url", redis.url()));
        let urls = redis.chain(
            self.postgres
                .iter()
                .map(|postgres| ("postgres_url", postgres.url())),
        );
        urls.fold(
            Launch::new(&format!("{}{config}", self.stated)),
            |launch, (name, url)| launch.variable(name, &url),
        )
    }

    pub async fn app(&self, config: &str) -> App {
        self.launch(config).start().await
    }

    /// Replaces part of a stored record, behind the app's back.
    pub fn edit_record(&self, app: &App, path: &str, old: &str, new: &str) {
        match (&self.postgres, &self.redis) {
            (Some(postgres), _) => drop(postgres.query(&format!(
                "UPDATE records SET value = convert_to(replace(convert_from(value, 'UTF8'), '{old}', '{new}'), 'UTF8')
                 WHERE path = '{path}'"
            ))),
            (None, Some(redis)) => {
                let value = redis.command(&["HGET", RECORDS, path]).replace(old, new);
                redis.command(&["HSET", RECORDS, path, &value]);
            }
            (None, None) => {
                let update = "UPDATE records SET value = CAST(replace(value, ?1, ?2) AS BLOB) WHERE path = ?3";
                app.database().execute(update, [old, new, path]).unwrap();
            }
        }
    }

    /// All that the servers hold, as text.
    pub fn dump(&self) -> String {
        let redis = self
            .redis
            .iter()
            .map(|redis| redis.command(&["HGETALL", RECORDS]));
        redis
            .chain(
                self.postgres
                    .iter()
                    .map(|postgres| postgres.query("SELECT encode(value, 'escape') FROM records")),
            )
            .collect()
    }
}
