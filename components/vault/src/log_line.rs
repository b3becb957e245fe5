//! The form of a log line.

use jiff::Timestamp;
use serde_json::{Map, Value};
use whorl_config::Secrets;
use whorl_types::common::Instant;
use whorl_types::settings::Level;

/// One line of JSON. Each part is scrubbed before it is escaped, so escaping hides no secret.
pub fn format(
    now: Instant,
    level: Level,
    message: &str,
    fields: &[(String, String)],
    secrets: &Secrets,
) -> String {
    let level = match level {
        Level::Error => "error",
        Level::Warn => "warn",
        Level::Info => "info",
        Level::Debug => "debug",
    };
    let mut line = Map::new();
    line.insert(
        "time".into(),
        Timestamp::from_millisecond(now)
            .unwrap_or_default()
            .to_string()
            .into(),
    );
    line.insert("level".into(), level.into());
    line.insert("message".into(), secrets.scrub(message).into());
    line.extend(
        fields
            .iter()
            .map(|(name, value)| (name.clone(), secrets.scrub(value).into())),
    );
    format!("{}\n", Value::Object(line))
}

#[cfg(test)]
mod tests {
    use whorl_config::Secret;

    use super::*;

    #[test]
    fn a_line_is_one_line_of_json_without_secrets() {
        let mut secrets = Secrets::default();
        secrets
            .add("openai_api_key", Secret::new("hunter2".into()))
            .unwrap();
        let fields = [("detail".to_owned(), "bad key hunter2\nforged".to_owned())];
        assert_eq!(
            format(1500, Level::Warn, "hunter2 failed", &fields, &secrets),
            "{\"time\":\"1970-01-01T00:00:01.5Z\",\"level\":\"warn\",\"message\":\"[REDACTED] failed\",\
             \"detail\":\"bad key [REDACTED]\\nforged\"}\n"
        );
    }
}
