//! The request of `POST /v1/generate`.

use serde::Deserialize;

use crate::bindings::whorl::generate::answering::Question;
use crate::error::{ApiError, Result};
use crate::guards::auth::Access;
use crate::handlers::memory::filter::Filter;
use crate::handlers::memory::query::{Search, StrategyName};
use crate::input::{self, Name, Strings};

/// OpenAI takes no more.
const MOST_STOPS: usize = 4;
const LONGEST_STOP: usize = 256;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    pub stream: Option<bool>,
    /// Read before the body gets here.
    #[serde(rename = "user")]
    _user: Option<String>,
    query: String,
    namespace: Option<Name>,
    namespaces: Option<Vec<Name>>,
    limit: Option<u32>,
    model: Option<String>,
    max_tokens: Option<u64>,
    temperature: Option<f64>,
    stop: Option<Strings>,
    filter: Option<Filter>,
    strategy: Option<StrategyName>,
    rerank: Option<bool>,
}

impl Body {
    pub fn question(self, access: &Access) -> Result<Question> {
        let namespaces = match (self.namespace, self.namespaces) {
            (Some(one), None) => vec![one],
            (None, Some(several)) => several,
            _ => return Err(ApiError::invalid("give either `namespace` or `namespaces`")),
        };
        let stop: Vec<String> = self.stop.map(Into::into).unwrap_or_default();
        input::within("the number of `stop` sequences", stop.len(), 0..=MOST_STOPS)?;
        for sequence in &stop {
            input::within("the length of a `stop` sequence in bytes", sequence.len(), 1..=LONGEST_STOP)?;
        }
        if self.max_tokens == Some(0) {
            return Err(ApiError::invalid("`max_tokens` must be at least 1"));
        }
        let search = Search {
            query: self.query,
            namespaces: Some(namespaces),
            limit: Some(input::within("`limit`", self.limit.unwrap_or(5), 1..=50)?),
            filter: self.filter,
            strategy: self.strategy,
            rerank: self.rerank,
            ..Search::default()
        };
        Ok(Question {
            search: search.into_query(access)?,
            model: self.model.map(|model| input::text("model", model, 256)).transpose()?,
            max_tokens: self.max_tokens.map(|most| u32::try_from(most).unwrap_or(u32::MAX)),
            temperature: self.temperature.map(|value| input::within("`temperature`", value, 0.0..=2.0)).transpose()?,
            stop,
        })
    }
}
