//! What a provider's error means, whichever vendor's envelope it comes in.

use serde_json::Value;
use whorl_types::common::Fault;

use crate::json::Json;

const BILLING_CODES: &[&str] = &["insufficient_quota", "billing_error", "enforced_spend_limit_reached"];

/// A failure in the provider's own words, which may hold its key. Scrub them before anyone sees them.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub fault: Fault,
    pub detail: String,
    /// Such as `context_length_exceeded`, which apps act on.
    pub code: Option<String>,
}

impl Failure {
    pub fn new(fault: Fault, detail: impl Into<String>) -> Self {
        Self { fault, detail: detail.into(), code: None }
    }

    /// A reply whose status is not a success.
    pub fn from_reply(status: u16, body: &[u8]) -> Self {
        match serde_json::from_slice(body) {
            Ok(json) => Self::from_json(Some(status), &json),
            Err(_) => Self::new(fault_of_status(status), String::from_utf8_lossy(body).trim()),
        }
    }

    /// An error that arrives under status 200.
    pub(crate) fn from_event(json: &Value) -> Self {
        Self::from_json(None, json)
    }

    fn from_json(status: Option<u16>, json: &Value) -> Self {
        let envelope = json.get(0).unwrap_or(json);
        let error = envelope.get("error").unwrap_or(envelope);
        let labels = [error.text("type"), error.text("code"), error.at("details").text("error_code")];
        let mut labels = labels.into_iter().flatten();
        let inner_status = ["code", "status_code"].iter().find_map(|name| u16::try_from(error.count(name)?).ok());
        let fault = if labels.clone().any(|label| BILLING_CODES.contains(&label)) {
            Fault::Billing
        } else {
            status
                .or(inner_status)
                .or_else(|| labels.find_map(status_of_label))
                .map_or(Fault::Unavailable, fault_of_status)
        };
        let message = error.text("message").or(error.text("detail")).or(error.as_str());
        let is_name = |code: &&str| code.len() <= 64 && code.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
        let code = error.text("code").filter(is_name).map(str::to_owned);
        Self { fault, detail: message.map_or_else(|| json.to_string(), str::to_owned), code }
    }

    pub(crate) fn unreadable(error: serde_json::Error) -> Self {
        Self::new(Fault::Malformed, format!("its reply cannot be read: {error}"))
    }
}

fn fault_of_status(status: u16) -> Fault {
    match status {
        300..=399 | 404 | 405 => Fault::Misrouted,
        401 | 403 => Fault::Unauthorized,
        402 => Fault::Billing,
        429 => Fault::RateLimited,
        408 | 409 | 500.. => Fault::Unavailable,
        _ => Fault::Rejected,
    }
}

fn status_of_label(label: &str) -> Option<u16> {
    match label {
        "invalid_request_error" | "invalid_prompt" | "context_length_exceeded" | "request_too_large" => Some(400),
        "authentication_error" | "permission_error" => Some(401),
        "rate_limit_error" | "rate_limit_exceeded" => Some(429),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_spent_account_is_told_from_a_rate_limit() {
        let fault =
            |kind: &str| Failure::from_reply(429, json!({"error": {"type": kind}}).to_string().as_bytes()).fault;
        assert_eq!(fault("insufficient_quota"), Fault::Billing);
        assert_eq!(fault("rate_limit_error"), Fault::RateLimited);
    }

    #[test]
    fn an_error_event_is_judged_by_its_type_or_number() {
        let fault = |error| Failure::from_event(&json!({"error": error})).fault;
        assert_eq!(fault(json!({"type": "overloaded_error"})), Fault::Unavailable);
        assert_eq!(fault(json!({"type": "invalid_request_error"})), Fault::Rejected);
        assert_eq!(fault(json!({"code": 429})), Fault::RateLimited);
    }

    #[test]
    fn the_message_is_found_in_each_envelope() {
        for body in
            [r#"{"error": {"message": "no"}}"#, r#"[{"error": {"message": "no"}}]"#, r#"{"error": "no"}"#, "no\n"]
        {
            assert_eq!(Failure::from_reply(500, body.as_bytes()).detail, "no", "{body}");
        }
    }
}
