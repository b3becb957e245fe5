//! Adding up the calls that one request makes.

use crate::Error;
use crate::calls::{CacheHit, Call, Head, Outcome, Protocol};
use crate::common::{CachePolicy, Report, Usage};
use crate::questions::Ending;

impl CachePolicy {
    /// No reply is served from a cache, or kept in one.
    pub const OFF: Self = Self {
        exact: false,
        semantic: false,
    };
}

impl Call {
    /// A call of Whorl's own. Its result depends on the model, so no other may stand in.
    pub fn own(protocol: Protocol, body: impl Into<Vec<u8>>) -> Self {
        Self {
            protocol,
            body: body.into(),
            headers: Vec::new(),
            may_fall_back: false,
            is_configured: false,
        }
    }

    /// To a model that the configuration has chosen for this job, whatever the caller may name.
    #[must_use]
    pub fn configured(self) -> Self {
        Self {
            is_configured: true,
            ..self
        }
    }
}

impl Outcome {
    /// Of a call that reached no model.
    pub fn without_model(rest: Result<String, Error>) -> Self {
        let head = Head {
            model: String::new(),
            cache_hit: None,
            warnings: Vec::new(),
        };
        Self {
            head,
            rest,
            events: 0,
            usage: Usage::NONE,
            spans: Vec::new(),
        }
    }
}

impl Ending {
    /// Of an answer whose task was dropped.
    pub fn abandoned() -> Self {
        Self {
            result: Err(Error::Abandoned),
            cache_hit: None,
            report: Report::default(),
        }
    }
}

impl Default for Report {
    fn default() -> Self {
        Self {
            usage: Usage::NONE,
            spans: Vec::new(),
            warnings: Vec::new(),
            sources: Vec::new(),
        }
    }
}

impl Report {
    /// Adds a warning, unless it is there already.
    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Adds the report of another piece of work.
    pub fn add(&mut self, other: Self) {
        self.usage = self.usage.plus(other.usage);
        self.spans.extend(other.spans);
        crate::sources::add(&mut self.sources, other.sources);
        other
            .warnings
            .into_iter()
            .for_each(|warning| self.warn(warning));
    }

    /// Notes what a call has cost, and gives its reply.
    pub fn charge(
        &mut self,
        Outcome {
            rest, usage, spans, ..
        }: Outcome,
    ) -> Result<String, Error> {
        self.add(Self {
            usage,
            spans,
            ..Self::default()
        });
        rest
    }
}

impl CacheHit {
    /// Its name in headers and traces.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Semantic => "semantic",
        }
    }
}
