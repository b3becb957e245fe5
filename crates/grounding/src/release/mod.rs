//! What of a draft its client sees, and when.
//!
//! | Policy | The client sees |
//! |---|---|
//! | annotate | the draft as it is written, or each sentence once it is checked |
//! | strip | each sentence once it is checked, but for those that are not supported |
//! | refuse | the whole answer at its end, if every claim in it is supported |

mod layout;
mod numbering;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use layout::{Entry, Layout};
pub use reader::Progress;
use reader::Reader;
use whorl_text::{code_points, words};
use whorl_types::answers::{Claim, Status, Verdict, Verification};
use whorl_types::common::Policy;
use whorl_types::questions::Piece;

use crate::prompt::NOT_FOUND;
use crate::statements::{self, Role, Statement};
use crate::verdicts::{self, Decision};

/// In place of an answer of which nothing may be shown.
pub const WITHHELD: &str = "The documents do not support an answer to this question.";

/// How one answer is released.
pub struct Rules {
    /// What happens to a claim that is not supported.
    pub policy: Policy,
    /// Each sentence comes with its verdict, and without markers.
    pub by_sentence: bool,
    /// What a bare yes or no answers.
    pub question: String,
    /// The tenant's own text, for wherever Whorl would say that there is no answer.
    pub not_found: Option<String>,
}

/// One draft on its way to the client.
///
/// After any [`add`](Self::add), and once more at the end, its owner checks the statements that
/// are [`due`](Self::due) and hands them to [`pass`](Self::pass), until none are.
pub struct Release {
    rules: Rules,
    reader: Reader,
    /// How much of the draft has been shown unchecked.
    shown_bytes: usize,
    layout: Layout,
    passed: Passed,
    /// Of all claims, shown or not.
    verdicts: Vec<Verdict>,
    has_disclaimed: bool,
}

/// What the policy has let through.
#[derive(Default)]
struct Passed {
    /// With the markers that the verdicts give.
    text: String,
    code_points: u32,
    claims: Vec<Claim>,
    /// What the client has not been given yet.
    pieces: Vec<Piece>,
}

/// The end of an answer.
pub struct Released {
    /// What the client has not been given yet.
    pub pieces: Vec<Piece>,
    /// The verdicts.
    pub verification: Verification,
    /// All that was shown, with the markers that the verdicts give.
    pub cited: String,
}

impl Released {
    /// An answer of Whorl's own, which claims nothing.
    pub fn without_claims(text: String, status: Status) -> Self {
        Self {
            pieces: vec![Piece {
                text: text.clone(),
                claim: None,
            }],
            verification: Verification {
                status,
                claims: Vec::new(),
                withheld: 0,
            },
            cited: text,
        }
    }
}

impl Release {
    /// For a draft that is still empty.
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            reader: Reader::default(),
            shown_bytes: 0,
            layout: Layout::default(),
            passed: Passed::default(),
            verdicts: Vec::new(),
            has_disclaimed: false,
        }
    }

    fn shows_draft(&self) -> bool {
        self.rules.policy == Policy::Annotate && !self.rules.by_sentence
    }

    /// Whether the client waits for each sentence's verdict.
    pub fn waits_for_each_verdict(&self) -> bool {
        !self.shows_draft() && self.rules.policy != Policy::Refuse
    }

    /// Takes more of the draft, and gives what may be shown unchecked.
    pub fn add(&mut self, parts: Vec<String>) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for part in parts {
            self.reader.draft += &part;
            if !self.may_be_replaced() {
                pieces.extend(self.take_unshown());
            }
        }
        pieces
    }

    fn take_unshown(&mut self) -> Option<Piece> {
        let draft = &self.reader.draft;
        let text = draft
            .get(self.shown_bytes..)
            .filter(|it| self.shows_draft() && !it.is_empty())?;
        self.shown_bytes = draft.len();
        Some(Piece {
            text: text.to_owned(),
            claim: None,
        })
    }

    /// Whether the draft may yet be the frame's sentence for no answer, and the tenant has another.
    fn may_be_replaced(&self) -> bool {
        let opening = || words(self.reader.draft.split('[').next().unwrap_or_default()).join(" ");
        self.rules.not_found.is_some()
            && self.reader.draft.len() < 2 * NOT_FOUND.len()
            && words(NOT_FOUND).join(" ").starts_with(&opening())
    }

    /// The statements to check now: those that no further text can change.
    pub fn due(&self, progress: Progress) -> Vec<Statement> {
        if progress == Progress::Writing && self.may_be_replaced() {
            return Vec::new();
        }
        self.reader.due(&self.rules.question, progress)
    }

    /// Takes statements that were due, each with its decision if it is a claim, and gives what may
    /// be shown now.
    pub fn pass(&mut self, checked: Vec<(Statement, Option<Decision>)>) -> Vec<Piece> {
        for (statement, decision) in checked {
            self.pass_one(&statement, decision);
        }

        if self.rules.policy == Policy::Refuse || self.may_be_replaced() {
            return Vec::new();
        }
        std::mem::take(&mut self.passed.pieces)
    }

    fn pass_one(&mut self, statement: &Statement, decision: Option<Decision>) {
        let mut entry = self.reader.take(statement);
        if statement.role == Role::Reasoning {
            // Its start has only now turned out to be one.
            if !entry.text.starts_with(['<', '[', '◁']) {
                self.forget_reasoning();
            }
            return;
        }

        let verdict = decision.as_ref().map(|it| it.verdict);
        self.verdicts.extend(verdict);
        self.has_disclaimed |= statement.role == Role::Disclaimer;
        entry.decision = decision;

        if self.rules.policy == Policy::Annotate {
            return self.show(entry);
        }
        let is_safe = verdict.map_or(statement.role != Role::Fragment, |it| {
            it == Verdict::Supported
        });
        for entry in self.layout.add(entry, is_safe) {
            self.show(entry);
        }
    }

    /// Only what the client has been given stays.
    fn forget_reasoning(&mut self) {
        if !self.waits_for_each_verdict() || self.passed.text.is_empty() {
            self.passed = Passed::default();
            self.layout = Layout::default();
        }
        self.verdicts = self.passed.claims.iter().map(|it| it.verdict).collect();
        self.has_disclaimed = false;
    }

    fn show(&mut self, entry: Entry) {
        let Entry {
            role,
            lead,
            text: plain,
            tail,
            in_draft,
            decision,
        } = entry;
        let text = match &decision {
            Some(decision) if role != Role::Code && !self.rules.by_sentence => {
                cite(&plain, decision)
            }
            _ => plain.clone(),
        };

        // Code has no place for a marker, which takes a line of its own after it.
        let after = match &decision {
            Some(decision) if role == Role::Code && !self.rules.by_sentence => {
                let markers = cite("", decision);
                let indent = lead.trim_start_matches('\n');
                markers
                    .strip_prefix(' ')
                    .map(|it| format!("\n{indent}{it}"))
                    .unwrap_or_default()
            }
            _ => String::new(),
        };

        let start = self.passed.code_points + code_points(&lead);
        let place = if self.shows_draft() {
            in_draft
        } else {
            start..start + code_points(&text)
        };
        let claim = decision.map(|it| it.into_claim(plain, place));
        self.append(format!("{lead}{text}{after}{tail}"), claim);
    }

    fn append(&mut self, text: String, claim: Option<Claim>) {
        self.passed.text += &text;
        self.passed.code_points += code_points(&text);
        self.passed.claims.extend(claim.clone());
        if !self.shows_draft() && !text.is_empty() {
            self.passed.pieces.push(Piece { text, claim });
        }
    }

    /// Ends the answer, once every statement has been through [`pass`](Self::pass).
    pub fn finish(mut self) -> Released {
        let status = verdicts::status(&self.verdicts, self.has_disclaimed);
        let is_unsent = self.rules.policy != Policy::Annotate
            || self.may_be_replaced() && statements::says_not_found(&self.reader.draft);
        if status == Status::NotFound
            && let Some(text) = self.rules.not_found.take_if(|_| is_unsent)
        {
            return Released::without_claims(text, status);
        }

        let has_dropped = self.layout.has_dropped();
        for entry in std::mem::take(&mut self.layout).finish() {
            self.show(entry);
        }
        let is_refused = match self.rules.policy {
            Policy::Annotate => false,
            Policy::Strip => {
                has_dropped && self.passed.claims.is_empty() && status != Status::NotFound
            }
            Policy::Refuse => {
                self.verdicts.iter().any(|it| *it != Verdict::Supported)
                    || has_dropped && status == Status::Unsupported
            }
        };
        if is_refused {
            self.passed = Passed::default();
            let text = self.rules.not_found.take();
            self.append(text.unwrap_or_else(|| WITHHELD.into()), None);
        }

        let unshown = self.take_unshown();
        let Passed {
            text,
            claims,
            pieces,
            ..
        } = self.passed;
        let withheld = (self.verdicts.len() - claims.len()) as u32;
        Released {
            pieces: unshown.into_iter().chain(pieces).collect(),
            verification: Verification {
                status,
                claims,
                withheld,
            },
            cited: text,
        }
    }
}

/// Puts the markers of what supports a sentence before its full stop.
fn cite(sentence: &str, decision: &Decision) -> String {
    if decision.verdict != Verdict::Supported {
        return sentence.to_owned();
    }

    let numbers: BTreeSet<_> = decision.quotations.iter().map(|it| it.marker).collect();
    let markers: String = numbers
        .iter()
        .map(|number| format!(" [S{number}]"))
        .collect();
    let words = sentence.trim_end_matches(['.', '!', '?', ':', '。', '！', '|', ' ']);
    let (words, stop) = sentence.split_at(words.len());
    format!("{words}{markers}{stop}")
}
