//! What rules find, and why they stop a text.

use std::ops::Range;

use whorl_types::guardrails::Action;

/// Of one call. Without a bound, redactions that a later rule redacts again would grow without end.
pub(crate) const MOST_FINDINGS: usize = 200_000;

/// Something that a rule has found. It never holds the text.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The name of the rule's guardrail.
    pub guardrail: String,
    /// Such as `email` or `blocklist`.
    pub kind: String,
    /// What was done about it.
    pub action: Action,
    /// Where it stands. Whatever gives the finding says in which text, and in which unit.
    pub range: Range<usize>,
}

/// Why nothing more of a text may be passed on.
#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    /// A guardrail that blocks has found this.
    Blocked(Finding),
    /// The texts of the session hold more matches than a call may have.
    TooManyFindings,
}

impl Halt {
    /// [`Halt::TooManyFindings`] in words for a client.
    pub const TOO_MANY: &str = "the guardrails have found more than 200,000 matches in one call";
}
