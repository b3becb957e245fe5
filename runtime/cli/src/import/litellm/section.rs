//! LiteLLM's configuration, taken apart key by key, so that nothing is dropped in silence.

use serde_json::{Map, Value};

use crate::import::number;

/// A mapping. What is still in it when it is [left](Section::leave) was not carried.
#[derive(Clone, Default)]
pub struct Section {
    pub path: String,
    pub fields: Map<String, Value>,
}

/// What the operator is told. No entry repeats a key's value, which may be a credential.
#[derive(Default)]
pub struct Notes {
    /// The path of each setting that was not carried, and why.
    pub left_out: Vec<(String, String)>,
    /// What must be done before the new configuration works.
    pub to_do: Vec<String>,
}

impl Notes {
    pub fn leave_out(&mut self, path: impl Into<String>, why: impl Into<String>) {
        self.left_out.push((path.into(), why.into()));
    }

    pub fn ask(&mut self, step: impl Into<String>) {
        let step = step.into();
        if !self.to_do.contains(&step) {
            self.to_do.push(step);
        }
    }
}

/// Where Whorl has a setting's counterpart, by the setting's names.
#[rustfmt::skip]
const ADVICE: [(&str, &str); 13] = [
    ("max_budget budget_duration max_end_user_budget default_team_params default_internal_user_params provider_budget_config",
     "caps belong to tenants: set them with `whorl tenant set`"),
    ("rpm tpm max_parallel_requests global_max_parallel_requests",
     "rates belong to tenants and keys. A deployment is passed over when its provider answers 429"),
    ("num_retries max_retries retry_after retry_policy", "a call is retried twice"),
    ("cooldown_time allowed_fails allowed_fails_policy", "one `breaker` holds for all providers"),
    ("routing_strategy routing_strategy_args", "a pool goes by weight, and a conversation stays on one deployment"),
    ("context_window_fallbacks content_policy_fallbacks", "a call falls back only when its provider fails"),
    ("database_url store_model_in_db", "state is in SQLite, or in a database of Whorl's own at the variable `postgres_url`"),
    ("redis_host redis_port redis_password redis_url", "set the variable `redis_url`"),
    ("cache cache_params", "turn `cache` on for each tenant"),
    ("aws_access_key_id aws_secret_access_key aws_session_token aws_role_name aws_profile_name vertex_credentials azure_ad_token client_secret",
     "Whorl signs in with an API key alone"),
    ("temperature top_p top_k reasoning_effort thinking extra_body seed stop", "send it with the request, or keep it in a prompt"),
    ("access_groups team_id", "give a tenant or a key its `models`"),
    ("alerting alert_types alerting_threshold", "[webhook] tells of caps that fill up"),
];

impl Section {
    pub fn path_of(&self, key: &str) -> String {
        match self.path.as_str() {
            "" => key.to_owned(),
            path => format!("{path}.{key}"),
        }
    }

    /// Takes a value if `read` can use it. One that it cannot is left.
    pub fn take<T>(&mut self, key: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let value = read(self.fields.get(key)?)?;
        self.fields.shift_remove(key);
        Some(value)
    }

    /// YAML takes a name such as `4` for a number.
    pub fn text(&mut self, key: &str) -> Option<String> {
        self.take(key, |value| match value {
            Value::String(text) => Some(text.trim().to_owned()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        })
    }

    pub fn count(&mut self, key: &str) -> Option<i64> {
        self.take(key, number::count)
    }

    pub fn flag(&mut self, key: &str) -> Option<bool> {
        // LiteLLM reads YAML 1.1.
        self.take(key, |value| {
            match value.as_str().map(str::to_lowercase).as_deref() {
                Some("true" | "yes" | "on") => Some(true),
                Some("false" | "no" | "off") => Some(false),
                _ => value.as_bool(),
            }
        })
    }

    /// An absent one is empty.
    pub fn section(&mut self, key: &str) -> Self {
        Self {
            path: self.path_of(key),
            fields: self
                .take(key, |value| value.as_object().cloned())
                .unwrap_or_default(),
        }
    }

    /// The mappings of a list.
    pub fn sections(&mut self, key: &str) -> Vec<Self> {
        let mappings = |list: &Value| {
            list.as_array()?
                .iter()
                .map(|it| it.as_object().cloned())
                .collect()
        };
        let listed: Vec<_> = self.take(key, mappings).unwrap_or_default();
        let path = self.path_of(key);
        let section = |(at, fields)| Self {
            path: format!("{path}[{at}]"),
            fields,
        };
        listed.into_iter().enumerate().map(section).collect()
    }

    /// A list of texts, or one text.
    pub fn texts(&mut self, key: &str) -> Vec<String> {
        let texts = |value: &Value| {
            let listed = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            listed
                .iter()
                .map(|it| it.as_str().map(str::to_owned))
                .collect()
        };
        self.take(key, texts).unwrap_or_default()
    }

    pub fn keys(&self) -> Vec<String> {
        self.fields.keys().cloned().collect()
    }

    /// Names each setting that was not taken.
    pub fn leave(self, notes: &mut Notes) {
        let is_set =
            |value: &Value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty);
        for (key, _) in self.fields.iter().filter(|(_, value)| is_set(value)) {
            let advice = ADVICE
                .iter()
                .find(|(keys, _)| keys.split(' ').any(|it| it == key));
            let usual = match self.path.ends_with(".model_info") {
                true => "Whorl keeps no such description of a model, or cannot use this value",
                false => "Whorl has no such setting, or cannot use this value",
            };
            notes.leave_out(self.path_of(key), advice.map_or(usual, |it| it.1));
        }
    }
}
