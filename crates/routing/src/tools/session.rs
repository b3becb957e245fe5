//! Connecting to a server, calling its tools, and leaving it.

use std::time::Duration;

use whorl_types::Error;
use whorl_types::common::Caller;
use whorl_types::routing::{Connection, Offer};

use super::link::Link;
use super::{http, mcp};
use crate::ports::Gateway;
use crate::transport::Method;

/// Lists a server's tools.
pub async fn connect(
    gateway: Gateway,
    caller: &Caller,
    server: String,
) -> Result<(Connection, Vec<Offer>), Error> {
    let mut connection = Connection {
        server: server.clone(),
        headers: Vec::new(),
    };
    let link = Link::new(gateway, caller, &server).await?;
    if let Some(tool) = &link.server.http {
        let offer = Offer {
            name: server,
            description: Some(tool.description.clone()),
            parameters: tool.parameters.clone(),
        };
        return Ok((connection, vec![offer]));
    }
    let mut client = mcp::Client {
        link: &link,
        headers: &mut connection.headers,
    };
    let listed = link.in_time(client.open()).await;
    match listed {
        Ok(offers) => Ok((connection, offers)),
        Err(why) => Err(Error::ToolsUnavailable(format!(
            "the tools of the MCP server `{server}` cannot be listed: {:.300}",
            gateway.credentials.scrub(why).await
        ))),
    }
}

/// Calls a tool once. Its result or its failure is bounded, and holds no secret. The connection is
/// made anew if the server has forgotten it.
pub async fn call(
    gateway: Gateway,
    caller: &Caller,
    connection: &mut Connection,
    tool: &Offer,
    arguments: &str,
) -> Result<String, String> {
    let link = Link::new(gateway, caller, &connection.server)
        .await
        .map_err(|error| error.to_string())?;
    let arguments = serde_json::from_str(arguments).map_err(|error| error.to_string())?;
    let mut client = mcp::Client {
        link: &link,
        headers: &mut connection.headers,
    };
    let result = match &link.server.http {
        Some(http) => link.in_time(http::call(&link, http, arguments)).await,
        None => link.in_time(client.call(tool, arguments)).await,
    };
    match result {
        Ok(text) => Ok(link.bounded(text).await),
        Err(text) => Err(link.bounded(text).await),
    }
}

/// Lets the server forget the connection.
pub async fn disconnect(gateway: Gateway, caller: &Caller, connection: Connection) {
    let has_session = connection
        .headers
        .iter()
        .any(|(name, _)| name == mcp::SESSION);
    if let (true, Ok(link)) = (
        has_session,
        Link::new(gateway, caller, &connection.server).await,
    ) {
        let link = link.with_headers(connection.headers);
        // A server forgets an idle session by itself.
        gateway
            .system
            .within(
                Duration::from_secs(2),
                link.send(Method::DELETE, "", String::new()),
            )
            .await;
    }
}
