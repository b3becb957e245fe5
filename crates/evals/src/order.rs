//! The request that begins a run.

use serde::{Deserialize, Serialize};
use whorl_definitions::{Invalid, Result, require};

use crate::gate::Baseline;
use crate::suite::{Place, Suite};

const MOST_ROUNDS: u32 = 100;
const MOST_ATTEMPTS: usize = 20_000;
const LONGEST_REVISION: usize = 256;
const SHOWN_PROBLEMS: usize = 10;

/// A suite, and how to run it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    /// What to run.
    pub suite: Suite,
    /// How often to run each case, by default once.
    pub repeat: Option<u32>,
    /// What the gate compares the results with.
    pub baseline: Option<Baseline>,
    /// The client's own name for the state of the suite.
    pub revision: Option<String>,
    /// Whether the result counts for the labels that require this suite. By default it does.
    pub promotes: Option<bool>,
}

pub(crate) fn promotes_by_default() -> bool {
    true
}

impl Order {
    pub(crate) fn rounds(&self) -> u32 {
        self.repeat.unwrap_or(1)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let revision = self.revision.as_deref().unwrap_or_default();
        require!(
            revision.len() <= LONGEST_REVISION,
            "`revision` is up to {LONGEST_REVISION} bytes"
        );

        let describe = |(place, Invalid(problem))| match place {
            Place::Field(field) => format!("`suite.{field}`: {problem}"),
            Place::Case(_) => problem,
        };
        let problems: Vec<_> = self
            .suite
            .problems()
            .into_iter()
            .take(SHOWN_PROBLEMS)
            .map(describe)
            .collect();
        require!(problems.is_empty(), "{}", problems.join("; "));

        require!(
            (1..=MOST_ROUNDS).contains(&self.rounds()),
            "`repeat` must be from 1 to {MOST_ROUNDS}"
        );
        require!(
            self.rounds() as usize * self.suite.cases.len() <= MOST_ATTEMPTS,
            "the cases times `repeat` are more than {MOST_ATTEMPTS}"
        );
        if let Some(baseline) = &self.baseline {
            baseline
                .check()
                .map_err(|invalid| invalid.within("`baseline`"))?;
        }
        Ok(())
    }
}
