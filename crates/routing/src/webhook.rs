//! Tells the operator of caps that fill up, as Standard Webhooks has it.

use std::time::Duration;

use futures::future::join_all;
use whorl_ports::fields;
use whorl_types::Result;
use whorl_types::billing::Alert;
use whorl_types::common::{Caller, Cap};
use whorl_types::settings::{Level, Webhook};

use crate::ports::Gateway;
use crate::transport::{Method, Request};

/// Less than the wait before an alert falls due again.
const TIMEOUT: Duration = Duration::from_secs(10);
const AT_ONCE: u32 = 16;

/// A new alert is sent after the reply. One that cannot be raised now is raised by the next call.
pub(crate) async fn raise(gateway: Gateway, caller: &Caller, refused: Option<Cap>) {
    if gateway.settings.webhook.is_none() || caller.caps.is_empty() {
        return;
    }
    if gateway.alerts.raise(caller, refused).await == Ok(true) {
        gateway
            .system
            .spawn(Box::pin(async move { _ = deliver(gateway).await }));
    }
}

/// Tries a few alerts that are due, and says how many arrived.
pub async fn deliver(gateway: Gateway) -> Result<u32> {
    let Some(webhook) = &gateway.settings.webhook else {
        return Ok(0);
    };
    let due = gateway.alerts.take_due(AT_ONCE).await?;
    let sent = join_all(due.into_iter().map(|alert| send(gateway, webhook, alert))).await;
    sent.into_iter()
        .map(|has_arrived| has_arrived.map(u32::from))
        .sum()
}

async fn send(
    gateway: Gateway,
    webhook: &Webhook,
    Alert { id, body, receipt }: Alert,
) -> Result<bool> {
    let timestamp = (gateway.system.now() / 1000).to_string();
    let signature = gateway
        .credentials
        .sign_webhook(format!("{id}.{timestamp}.{body}"))
        .await
        .unwrap_or_default();
    let headers = [
        ("content-type", "application/json".to_owned()),
        ("webhook-id", id.clone()),
        ("webhook-timestamp", timestamp),
        ("webhook-signature", signature),
    ];
    let headers = headers.map(|(name, value)| (name.to_owned(), value)).into();
    let request = Request {
        method: Method::POST,
        url: webhook.url.clone(),
        headers,
        body: body.into(),
    };

    let problem = match gateway
        .system
        .within(TIMEOUT, gateway.transport.send(request))
        .await
    {
        Some(Ok(response)) if response.is_success() => {
            return gateway.alerts.confirm(receipt).await.map(|()| true);
        }
        Some(Ok(response)) => format!("it answered {}", response.status()),
        Some(Err(error)) => error.to_string(),
        None => "it did not answer in time".into(),
    };
    let details = fields![id = id, problem = problem];
    gateway
        .log
        .write(Level::Warn, "a webhook was not delivered", details)
        .await;
    Ok(false)
}
