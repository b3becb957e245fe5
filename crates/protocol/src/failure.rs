//! What a provider's error means, whichever vendor's envelope it comes in.

use serde_json::Value;
use whorl_types::common::Fault;

use crate::json::Json;

const BILLING_CODES: &[&str] = &[
    "insufficient_quota",
    "billing_error",
    "enforced_spend_limit_reached",
];

/// Who has caused a failure, as far as the failure itself shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// Any request would have failed.
    Provider,
    /// It could be either: a server may crash on one input, or take too long over one answer.
    Unclear,
    /// The provider did what the request asked, and that was too much.
    Request,
}

/// A failure in the provider's own words, which may hold its key. Scrub them before anyone sees
/// them.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The kind of failure.
    pub fault: Fault,
    /// The provider's words, or Whorl's. They are not yet scrubbed of secrets.
    pub detail: String,
    /// Such as `context_length_exceeded`, which apps act on.
    pub code: Option<String>,
    /// Who has caused it.
    pub blame: Blame,
}

impl Failure {
    /// A failure for which the provider gave no code.
    pub fn new(fault: Fault, detail: impl Into<String>) -> Self {
        Self {
            fault,
            detail: detail.into(),
            code: None,
            blame: Blame::Unclear,
        }
    }

    /// The same failure, with its cause known.
    pub fn blaming(self, blame: Blame) -> Self {
        Self { blame, ..self }
    }

    /// Asking again would get the same reply, and be paid again.
    pub fn too_large(detail: impl Into<String>) -> Self {
        Self::new(Fault::InvalidOutput, detail).blaming(Blame::Request)
    }

    /// A reply whose status is not a success.
    pub fn from_reply(status: u16, body: &[u8]) -> Self {
        match serde_json::from_slice(body) {
            Ok(json) => Self::from_json(Some(status), &json),
            Err(_) => Self::new(
                fault_of_status(status),
                String::from_utf8_lossy(body).trim(),
            )
            .blaming(blame_of_status(status)),
        }
    }

    /// An error that arrives under status 200.
    pub(crate) fn from_event(json: &Value) -> Self {
        Self::from_json(None, json)
    }

    fn from_json(status: Option<u16>, json: &Value) -> Self {
        let envelope = json.get(0).unwrap_or(json);
        let error = envelope.get("error").unwrap_or(envelope);
        let labels = [
            error.text("type"),
            error.text("code"),
            error.at("details").text("error_code"),
        ];
        let mut labels = labels.into_iter().flatten();
        let inner_status = ["code", "status_code"]
            .iter()
            .find_map(|name| u16::try_from(error.count(name)?).ok());
        let is_billing = labels.clone().any(|label| BILLING_CODES.contains(&label));
        let status = status
            .or(inner_status)
            .or_else(|| labels.find_map(status_of_label));
        let fault = if is_billing {
            Fault::Billing
        } else {
            status.map_or(Fault::Unavailable, fault_of_status)
        };
        let blame = status.map_or(Blame::Unclear, blame_of_status);
        let message = error
            .text("message")
            .or(error.text("detail"))
            .or(error.as_str());
        let is_name = |code: &&str| {
            code.len() <= 64 && code.bytes().all(|b| b.is_ascii_lowercase() || b == b'_')
        };
        let code = error.text("code").filter(is_name).map(str::to_owned);
        Self {
            fault,
            detail: message.map_or_else(|| json.to_string(), str::to_owned),
            code,
            blame,
        }
    }

    pub(crate) fn unreadable(error: serde_json::Error) -> Self {
        Self::new(
            Fault::Malformed,
            format!("its reply cannot be read: {error}"),
        )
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

/// 503 and 529 say that the server takes no requests now. A proxy gives 502 or 504 for one request
/// too.
fn blame_of_status(status: u16) -> Blame {
    if matches!(status, 503 | 529) {
        Blame::Provider
    } else {
        Blame::Unclear
    }
}

fn status_of_label(label: &str) -> Option<u16> {
    match label {
        "invalid_request_error"
        | "invalid_prompt"
        | "context_length_exceeded"
        | "request_too_large" => Some(400),
        "content_filter"
        | "content_policy_violation"
        | "tool_use_failed"
        | "json_validate_failed" => Some(400),
        // Responses has a dozen codes for an image that it cannot fetch or read.
        _ if label.contains("image") => Some(400),
        "overloaded_error" | "server_is_overloaded" => Some(529),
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
        let fault = |kind: &str| {
            Failure::from_reply(429, json!({"error": {"type": kind}}).to_string().as_bytes()).fault
        };
        assert_eq!(fault("insufficient_quota"), Fault::Billing);
        assert_eq!(fault("rate_limit_error"), Fault::RateLimited);
    }

    #[test]
    fn an_error_event_is_judged_by_its_type_or_number() {
        let fault = |error| Failure::from_event(&json!({"error": error})).fault;
        assert_eq!(
            fault(json!({"type": "overloaded_error"})),
            Fault::Unavailable
        );
        assert_eq!(
            fault(json!({"type": "invalid_request_error"})),
            Fault::Rejected
        );
        assert_eq!(fault(json!({"code": 429})), Fault::RateLimited);
    }

    #[test]
    fn the_message_is_found_in_each_envelope() {
        for body in [
            r#"{"error": {"message": "no"}}"#,
            r#"[{"error": {"message": "no"}}]"#,
            r#"{"error": "no"}"#,
            "no\n",
        ] {
            assert_eq!(
                Failure::from_reply(500, body.as_bytes()).detail,
                "no",
                "{body}"
            );
        }
    }
}
