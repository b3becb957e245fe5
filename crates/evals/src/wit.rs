//! The types of the WIT interface `whorl:types/evals`, bound as [`whorl_definitions::wit`] is.

pub use whorl_definitions::json::Texts;

pub use crate::expect::{Expect, Judge, Rubric, Similar, SimilarText, Statuses};
pub use crate::gate::{Baseline, CaseChange, Gate, Shift};
pub use crate::order::Order;
pub use crate::report::{Attempt, CaseReport, Report, Summary};
pub use crate::retrieval::{Metrics, Relevance};
pub use crate::score::{Score, Verdict};
pub use crate::statistics::{Change, Tally};
pub use crate::suite::{Case, Message, Speaker, Suite};
pub use crate::target::{Target, TargetKind};
