//! The reader for each provider's API, and the writer for each client's.

use super::sides::{Read, Write};
use crate::prepare::{Api, Client};
use crate::{Dialect, chat, messages, neutral, responses, scoring};

pub(crate) fn reader(api: Api, seed: &str) -> Box<dyn Read> {
    match api {
        Api::Talk(Dialect::Chat) => Box::new(chat::read_reply::Reader::new(seed)),
        Api::Talk(Dialect::Responses) => Box::new(responses::read_reply::Reader::default()),
        Api::Talk(Dialect::Messages) => Box::new(messages::read_reply::Reader::default()),
        // For embeddings it only refuses a stream: the relay reads their bytes without building a
        // tree.
        Api::Scoring(_) | Api::Embeddings { .. } => Box::new(scoring::Reader),
        Api::CountTokens => Box::new(messages::read_reply::CountReader),
    }
}

pub(super) fn writer(client: &Client) -> Box<dyn Write> {
    match client.dialect {
        Some(Dialect::Chat) => Box::new(chat::write_reply::Writer {
            include_usage: client.include_usage,
        }),
        Some(Dialect::Responses) => {
            Box::new(responses::write_reply::Writer::new(client.echo.clone()))
        }
        Some(Dialect::Messages) => Box::new(messages::write_reply::Writer),
        None => Box::new(neutral::Writer),
    }
}
