//! The tables `[tools.NAME]` and `[mcp.NAME]`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;
use serde_json::{Value, json};
use whorl_types::settings::{HttpTool, ToolServer};

use crate::endpoint::Address;
use crate::error::ConfigError;
use crate::names::SecretName;
use crate::secrets::Secrets;

const BUILT_IN: [&str; 2] = ["memory_search", "memory_store"];
const LARGEST_RESULT: u32 = 4 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tool {
    url: Address,
    allow_http: Option<bool>,
    method: Option<Method>,
    description: Option<String>,
    parameters: Option<Value>,
    secret: Option<SecretName>,
    header: Option<String>,
    timeout_seconds: Option<NonZeroU32>,
    max_result_bytes: Option<NonZeroU32>,
    tenants: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Method {
    #[serde(alias = "get")]
    Get,
    #[serde(alias = "post")]
    Post,
}

/// Which of the two tables an entry is in.
#[derive(Clone, Copy, PartialEq)]
enum Table {
    Http,
    Mcp,
}

pub(crate) fn resolve(
    http: &BTreeMap<String, Tool>,
    mcp: &BTreeMap<String, Tool>,
    secrets: &Secrets,
) -> Result<Vec<ToolServer>, ConfigError> {
    let mut servers: Vec<ToolServer> = Vec::new();
    for (table, heading, tools) in [(Table::Http, "tools", http), (Table::Mcp, "mcp", mcp)] {
        for (name, tool) in tools {
            let key = format!("{heading}.{name}");
            let url = tool.url.url(
                &format!("{key}.url"),
                tool.secret.is_some(),
                tool.allow_http,
            )?;
            if BUILT_IN.contains(&name.as_str()) || servers.iter().any(|it| it.name == *name) {
                return Err(ConfigError::at_key(&key, "another tool has this name"));
            }
            tool.check(name, table, secrets)
                .map_err(|why| ConfigError::at_key(&key, why))?;
            servers.push(tool.server(name, url, table));
        }
    }
    Ok(servers)
}

pub(crate) fn is_token(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    (1..=48).contains(&text.len()) && text.bytes().all(is_allowed)
}

impl Tool {
    fn check(&self, name: &str, table: Table, secrets: &Secrets) -> Result<(), String> {
        if !is_token(name) {
            return Err("a name is 1 to 48 ASCII letters, digits, `_` or `-`".into());
        }
        self.check_description(table)?;

        if self
            .header
            .as_ref()
            .is_some_and(|header| !is_token(header) || self.secret.is_none())
        {
            return Err("`header` names the header that carries `secret`".into());
        }
        if self
            .max_result_bytes
            .is_some_and(|bytes| bytes.get() > LARGEST_RESULT)
        {
            return Err(format!("`max_result_bytes` is at most {LARGEST_RESULT}"));
        }
        if let Some(SecretName(secret)) = &self.secret
            && secrets.get(secret).is_none()
        {
            return Err(format!(
                "the secret `{secret}` is not set: add it to the variable `secrets`"
            ));
        }
        Ok(())
    }

    fn check_description(&self, table: Table) -> Result<(), &'static str> {
        let is_described =
            self.method.is_some() || self.description.is_some() || self.parameters.is_some();
        let takes_object = |schema: &Value| schema.get("type").is_some_and(|it| it == "object");
        match table {
            Table::Mcp if is_described => Err("an MCP server describes its own tools: \
                 leave out `method`, `description` and `parameters`"),
            Table::Http if self.description.is_none() => {
                Err("`description` tells the model what the tool is for")
            }
            Table::Http if !self.parameters.as_ref().is_none_or(takes_object) => {
                Err("`parameters` is a JSON Schema whose `type` is `object`")
            }
            Table::Http | Table::Mcp => Ok(()),
        }
    }

    fn server(&self, name: &str, url: &str, table: Table) -> ToolServer {
        let no_parameters = json!({"type": "object", "properties": {}});
        let http = (table == Table::Http).then(|| HttpTool {
            is_get: self.method == Some(Method::Get),
            description: self.description.clone().unwrap_or_default(),
            parameters: self
                .parameters
                .as_ref()
                .unwrap_or(&no_parameters)
                .to_string(),
        });
        ToolServer {
            name: name.to_owned(),
            url: url.to_owned(),
            http,
            secret: self.secret.as_ref().map(|secret| secret.0.clone()),
            key_header: self
                .header
                .as_ref()
                .map(|header| header.to_ascii_lowercase()),
            timeout_ms: u64::from(self.timeout_seconds.map_or(20, NonZeroU32::get)) * 1000,
            max_result_bytes: self.max_result_bytes.map_or(32 << 10, NonZeroU32::get),
            tenants: self.tenants.clone(),
        }
    }
}
