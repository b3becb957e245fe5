//! `whorl tenant`.

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Map, Value, json};

use crate::audit;
use crate::client::{Client, Connection};
use crate::table;

#[derive(clap::Args)]
#[command(after_help = crate::client::ADMIN_HELP)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List all tenants
    List,
    /// Create a tenant, or change the settings that are named
    Set {
        tenant: String,
        #[command(flatten)]
        changes: Box<Changes>,
    },
    /// Delete a tenant with its keys, documents and traces
    Delete { tenant: String },
    /// Make a key, and show it once
    Key {
        tenant: String,
        #[arg(long)]
        name: Option<String>,
        #[arg(long)]
        project: Option<String>,
        /// A scope of documents that it may read, or `*` for all. It may be repeated
        #[arg(long = "scope")]
        scopes: Vec<String>,
        /// The only routes that it may call: generate, traces, query, models, usage or tokens
        /// [default: all]
        #[arg(long, value_name = "ROUTES", value_delimiter = ',')]
        allow: Option<Vec<String>>,
        /// The only models that it may name [default: all of its tenant's]
        #[arg(long, value_name = "NAMES", value_delimiter = ',')]
        models: Option<Vec<String>>,
        /// Print the key alone, for a script
        #[arg(long)]
        bare: bool,
    },
    /// List a tenant's keys
    Keys { tenant: String },
    /// Revoke a key by its id
    Revoke { tenant: String, id: String },
    /// List the reservations that are not settled
    Unsettled { tenant: String },
    /// Give a reservation whose process has died back to its caps
    Release { tenant: String, id: String },
    /// List what the admin has changed, the newest first
    Audit { tenant: Option<String> },
}

#[derive(clap::Args)]
struct Changes {
    /// Each limit takes a number, `none` for no limit, or `default` for the configuration's. One
    /// that is not named stays as it is
    #[arg(long, value_name = "N", value_parser = count)]
    daily_tokens: Option<Value>,
    #[arg(long, value_name = "N", value_parser = count)]
    monthly_tokens: Option<Value>,
    #[arg(long, value_name = "USD", value_parser = usd)]
    daily_usd: Option<Value>,
    #[arg(long, value_name = "USD", value_parser = usd)]
    monthly_usd: Option<Value>,
    #[arg(long, value_name = "N", value_parser = count)]
    daily_requests: Option<Value>,
    #[arg(long, value_name = "N", value_parser = count)]
    monthly_requests: Option<Value>,
    #[arg(long, value_name = "N", value_parser = count)]
    daily_answers: Option<Value>,
    #[arg(long, value_name = "N", value_parser = count)]
    monthly_answers: Option<Value>,
    #[arg(long, value_name = "N", value_parser = count, conflicts_with_all = ["project", "each_user"])]
    tokens_per_minute: Option<Value>,
    #[arg(long, value_name = "N", value_parser = count, conflicts_with_all = ["project", "each_user"])]
    requests_per_minute: Option<Value>,
    #[arg(long, value_name = "N", value_parser = count, conflicts_with_all = ["project", "each_user"])]
    concurrent_requests: Option<Value>,
    /// Set the caps of this project, not of the tenant
    #[arg(long, conflicts_with = "each_user")]
    project: Option<String>,
    /// Set the caps of each end user, not of the tenant
    #[arg(long)]
    each_user: bool,
    /// The only models that it may name, or `all`
    #[arg(long, value_name = "NAMES", value_parser = models, conflicts_with_all = ["project", "each_user"])]
    models: Option<Value>,
    /// The only sites whose pages may call for it, such as https://app.example.com, or `none`
    #[arg(long, value_name = "ORIGINS", value_parser = origins, conflicts_with_all = ["project", "each_user"])]
    origins: Option<Value>,
    /// A note of your own. An empty value removes it. It may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, conflicts_with_all = ["project", "each_user"])]
    metadata: Vec<(String, Value)>,
    /// An IANA name, or an offset such as +05:30
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
    #[arg(long, value_name = "BOOL")]
    disabled: Option<bool>,
    /// Whether its traces and gaps hold what was asked and answered
    #[arg(long, value_name = "BOOL")]
    keep_texts: Option<bool>,
    /// What happens to its answers that are not all supported: annotate, strip or refuse
    #[arg(long)]
    policy: Option<String>,
    /// Its text for no answer, under a language tag or `default`. It may be repeated
    #[arg(long, value_name = "LANGUAGE=TEXT", value_parser = pair)]
    not_found: Vec<(String, Value)>,
}

fn models(names: &str) -> Result<Value> {
    Ok(list_unless(names, "all"))
}

fn origins(sites: &str) -> Result<Value> {
    Ok(list_unless(sites, "none"))
}

/// The items between commas, or `null` for the word that removes the setting.
fn list_unless(text: &str, removal: &str) -> Value {
    if text == removal {
        return Value::Null;
    }
    let items = text.split(',').map(str::trim);
    items.filter(|item| !item.is_empty()).collect()
}

/// An empty text removes the key.
fn pair(pair: &str) -> Result<(String, Value)> {
    let (key, text) = pair.split_once('=').context("it needs an `=`")?;
    Ok((
        key.to_owned(),
        Some(text).filter(|it| !it.is_empty()).into(),
    ))
}

fn count(text: &str) -> Result<Value> {
    limit(text, || Ok(text.parse::<u64>()?.into()))
}

fn usd(text: &str) -> Result<Value> {
    limit(text, || Ok(json!(text.parse::<whorl_types::Usd>()?)))
}

fn limit(text: &str, number: impl FnOnce() -> Result<Value>) -> Result<Value> {
    match text {
        "none" => Ok(Value::Null),
        "default" => Ok(text.into()),
        _ => number(),
    }
}

impl Changes {
    fn into_patch(self) -> Value {
        let given = |fields: Vec<(&str, Option<Value>)>| {
            Map::from_iter(
                fields
                    .into_iter()
                    .filter_map(|(name, value)| Some((name.to_owned(), value?))),
            )
        };
        let caps = given(vec![
            ("daily_tokens", self.daily_tokens),
            ("monthly_tokens", self.monthly_tokens),
            ("daily_usd", self.daily_usd),
            ("monthly_usd", self.monthly_usd),
            ("daily_requests", self.daily_requests),
            ("monthly_requests", self.monthly_requests),
            ("daily_answers", self.daily_answers),
            ("monthly_answers", self.monthly_answers),
            ("tokens_per_minute", self.tokens_per_minute),
            ("requests_per_minute", self.requests_per_minute),
            ("concurrent_requests", self.concurrent_requests),
        ]);
        let caps = Some(caps)
            .filter(|caps| !caps.is_empty())
            .map(Value::Object);
        let level = match self.project {
            Some(project) => ("project_limits", caps.map(|caps| json!({project: caps}))),
            None => (
                if self.each_user {
                    "user_limits"
                } else {
                    "limits"
                },
                caps,
            ),
        };
        let unless_empty =
            |fields: Map<_, _>| (!fields.is_empty()).then_some(Value::Object(fields));
        let answers = given(vec![
            ("policy", self.policy.map(Value::from)),
            ("not_found", unless_empty(Map::from_iter(self.not_found))),
        ]);
        given(vec![
            level,
            ("answers", unless_empty(answers)),
            ("models", self.models),
            ("allowed_origins", self.origins),
            ("metadata", unless_empty(Map::from_iter(self.metadata))),
            ("time_zone", self.time_zone.map(Value::from)),
            ("traces", self.keep_texts.map(|text| json!({"text": text}))),
            ("disabled", self.disabled.map(Value::from)),
        ])
        .into()
    }
}

pub fn run(Arguments { action, connection }: Arguments) -> Result<()> {
    let client = Client::admin(&connection)?;
    let send = |method, path: &[&str], body: Option<Value>| {
        client.send(method, &[&TENANTS, path].concat(), body.as_ref())
    };
    let result = match action {
        Action::List => list(&client, &[])?,
        Action::Keys { tenant } => list(&client, &[&tenant, "keys"])?,
        Action::Unsettled { tenant } => list(&client, &[&tenant, "reservations"])?,
        Action::Audit { tenant } => {
            let mut url = client.url(&["v1", "admin", "audit"])?;
            url.query_pairs_mut()
                .extend_pairs(tenant.map(|it| ("tenant", it)));
            let entries = all_of(&client, &url)?;
            if !connection.json {
                audit::print(&entries);
                return Ok(());
            }
            entries
        }
        Action::Delete { tenant } => send(Method::DELETE, &[&tenant], None)?.success()?,
        Action::Revoke { tenant, id } => {
            send(Method::DELETE, &[&tenant, "keys", &id], None)?.success()?
        }
        Action::Release { tenant, id } => {
            send(Method::DELETE, &[&tenant, "reservations", &id], None)?.success()?
        }
        Action::Key {
            tenant,
            name,
            project,
            scopes,
            allow,
            models,
            bare,
        } => {
            let key = json!({"name": name, "project": project, "scopes": scopes, "allow": allow, "models": models});
            let made = send(Method::POST, &[&tenant, "keys"], Some(key))?.success()?;
            if let Some(secret) = made.get("key").and_then(Value::as_str).filter(|_| bare) {
                println!("{secret}");
                return Ok(());
            }
            made
        }
        Action::Set { tenant, changes } => {
            // In one write, so that a change that is refused leaves no tenant behind.
            let is_new = send(Method::GET, &[&tenant], None)?.status == 404;
            send(
                if is_new { Method::PUT } else { Method::PATCH },
                &[&tenant],
                Some(changes.into_patch()),
            )?
            .success()?
        }
    };
    match &result {
        _ if connection.json => println!("{result}"),
        Value::Array(rows) => table::print(rows),
        one => println!("{one:#}"),
    }
    Ok(())
}

const TENANTS: [&str; 3] = ["v1", "admin", "tenants"];

fn list(client: &Client, path: &[&str]) -> Result<Value> {
    all_of(client, &client.url(&[&TENANTS, path].concat())?)
}

fn all_of(client: &Client, url: &url::Url) -> Result<Value> {
    let mut all = Vec::new();
    client.each(url, |item| {
        all.push(item);
        Ok(())
    })?;
    Ok(all.into())
}
