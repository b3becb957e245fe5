//! What of a draft its client sees, and when.
//!
//! | Policy | The client sees |
//! |---|---|
//! | annotate | the draft as it is written, or each sentence once it is checked |
//! | strip | each sentence once it is checked, but for those that are not supported |
//! | refuse | the whole answer at its end, if every claim in it is supported |

use std::collections::BTreeSet;
use std::ops::Range;

use whorl_text::code_points;
use whorl_types::answers::{Claim, Status, Verdict, Verification};
use whorl_types::questions::Piece;
use whorl_types::settings::Policy;

use crate::markers;
use crate::statements::{self, Content, Statement};
use crate::verdicts::{self, Decision};

/// In place of an answer of which nothing may be shown.
pub const WITHHELD: &str = "The documents do not support an answer to this question.";

/// One draft on its way to the client.
///
/// After each [`add`](Self::add), and once more at the end, its owner checks the statements that
/// are [`due`](Self::due) and hands them to [`pass`](Self::pass).
pub struct Release {
    policy: Policy,
    by_sentence: bool,
    draft: String,
    /// How much of the draft has been through `pass`.
    checked_bytes: usize,
    checked_code_points: u32,
    /// Statements are read from here on. It is the start of a paragraph.
    anchor: usize,
    passed: Passed,
    /// Of all claims, shown or not.
    verdicts: Vec<Verdict>,
    has_dropped: bool,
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

impl Release {
    /// With `by_sentence`, each sentence comes with its verdict and without markers.
    pub fn new(policy: Policy, by_sentence: bool) -> Self {
        Self {
            policy,
            by_sentence,
            draft: String::new(),
            checked_bytes: 0,
            checked_code_points: 0,
            anchor: 0,
            passed: Passed::default(),
            verdicts: Vec::new(),
            has_dropped: false,
        }
    }

    fn shows_draft(&self) -> bool {
        self.policy == Policy::Annotate && !self.by_sentence
    }

    /// Takes more of the draft, and gives what may be shown unchecked.
    pub fn add(&mut self, parts: Vec<String>) -> Vec<Piece> {
        self.draft.extend(parts.iter().map(String::as_str));
        if !self.shows_draft() {
            return Vec::new();
        }
        parts
            .into_iter()
            .map(|text| Piece { text, claim: None })
            .collect()
    }

    /// The statements to check now: those that no further text can change.
    pub fn due(&self, has_ended: bool) -> impl Iterator<Item = Statement> {
        let rest = self.draft.get(self.anchor..).unwrap_or_default();
        let is_checked_at_the_end = self.shows_draft() || self.policy == Policy::Refuse;
        let (readable, sure) = match (has_ended, is_checked_at_the_end) {
            (true, _) => (rest.len(), rest.len()),
            (false, true) => (0, 0),
            (false, false) => {
                // Only the next letter tells whether a full stop has ended its sentence.
                let text = settled(rest);
                (
                    text.len(),
                    markers::blank(text).rfind(char::is_alphabetic).unwrap_or(0),
                )
            }
        };

        self.statements_in(self.anchor..self.anchor + readable)
            .take_while(move |it| it.whole.end <= self.anchor + sure)
            .flat_map(|it| self.unchecked_part(it))
    }

    fn statements_in(&self, part: Range<usize>) -> impl Iterator<Item = Statement> {
        let text = self.draft.get(part.clone()).unwrap_or_default();
        let in_draft = move |range: Range<usize>| part.start + range.start..part.start + range.end;
        statements::parse(text).map(move |it| Statement {
            whole: in_draft(it.whole),
            sentence: in_draft(it.sentence),
            ..it
        })
    }

    /// Should more text have joined a checked statement to the next, the rest is read on its own.
    /// Else it would be shown unchecked.
    fn unchecked_part(&self, statement: Statement) -> Vec<Statement> {
        if statement.sentence.start >= self.checked_bytes {
            vec![statement]
        } else if statement.sentence.end > self.checked_bytes {
            self.statements_in(self.checked_bytes..statement.whole.end)
                .collect()
        } else {
            Vec::new()
        }
    }

    /// Takes one decision for each statement with an assertion, and gives what may be shown now.
    pub fn pass(&mut self, statements: Vec<Statement>, decisions: Vec<Decision>) -> Vec<Piece> {
        let mut decisions = decisions.into_iter();
        for statement in statements {
            let decision = statement.assertion().and_then(|_| decisions.next());
            self.pass_one(&statement, decision);
        }

        match self.policy {
            Policy::Annotate | Policy::Strip => std::mem::take(&mut self.passed.pieces),
            Policy::Refuse => Vec::new(),
        }
    }

    fn pass_one(&mut self, statement: &Statement, decision: Option<Decision>) {
        let Statement {
            whole,
            sentence,
            content,
        } = statement;
        let part = |range: Range<usize>| self.draft.get(range).unwrap_or_default().to_owned();
        let lead = part(self.checked_bytes..sentence.start);
        let written = part(sentence.clone());
        let tail = part(sentence.end..whole.end);

        let start_in_draft = self.checked_code_points + code_points(&lead);
        self.checked_code_points = start_in_draft + code_points(&written) + code_points(&tail);
        self.checked_bytes = whole.end;
        // A list after a colon is read together with the line that leads into it.
        if tail.ends_with("\n\n") && !written.ends_with(':') {
            self.anchor = whole.end;
        }

        let verdict = decision.as_ref().map(|it| it.verdict);
        self.verdicts.extend(verdict);
        let (lead, tail) = (markers::remove(&lead), markers::remove(&tail));

        let is_safe = match content {
            Content::Assertion(_) => verdict == Some(Verdict::Supported),
            Content::BareAnswer => false,
            Content::Nothing => true,
        };
        if !is_safe && self.policy != Policy::Annotate {
            return self.drop_statement(&tail);
        }

        let text = match (content, &decision) {
            (Content::Assertion(assertion), _) if assertion.is_code => written.clone(),
            (_, Some(decision)) if !self.by_sentence => cite(&markers::remove(&written), decision),
            _ => markers::remove(&written),
        };
        let claim = decision.map(|decision| {
            if self.shows_draft() {
                decision.into_claim(&written, start_in_draft)
            } else {
                decision.into_claim(&text, self.passed.code_points + code_points(&lead))
            }
        });
        self.show(format!("{lead}{text}{tail}"), claim);
    }

    /// Keeps only the line breaks after a statement, lest the next line join the one before.
    fn drop_statement(&mut self, tail: &str) {
        self.has_dropped = true;
        if !self.passed.text.is_empty() && !self.passed.text.ends_with('\n') {
            self.show(tail.trim_start_matches(' ').to_owned(), None);
        }
    }

    fn show(&mut self, text: String, claim: Option<Claim>) {
        self.passed.text += &text;
        self.passed.code_points += code_points(&text);
        self.passed.claims.extend(claim.clone());
        if !self.shows_draft() && !text.is_empty() {
            self.passed.pieces.push(Piece { text, claim });
        }
    }

    /// Ends the answer, once every statement has been through [`pass`](Self::pass).
    pub fn finish(mut self) -> Released {
        let status = if statements::says_not_found(&self.draft) {
            Status::NotFound
        } else {
            verdicts::status(&self.verdicts)
        };

        if self.policy == Policy::Refuse && self.passed.claims.len() < self.verdicts.len() {
            self.passed = Passed::default();
        }
        if self.has_dropped && self.passed.claims.is_empty() && status != Status::NotFound {
            self.show(WITHHELD.into(), None);
        }

        let Passed {
            text,
            claims,
            pieces,
            ..
        } = self.passed;
        let withheld = (self.verdicts.len() - claims.len()) as u32;
        Released {
            pieces,
            verification: Verification {
                status,
                claims,
                withheld,
            },
            cited: text,
        }
    }
}

/// A draft without the end whose meaning more text may change.
///
/// That is a last line that may be a table's or a fence, and a last word that may become a marker
/// or a list mark.
fn settled(text: &str) -> &str {
    let line = text.rsplit('\n').next().unwrap_or_default();
    let unsure = if line.trim_start().starts_with(['|', '`']) {
        line
    } else {
        let from_bracket = line.rfind(['[', '(']).and_then(|at| line.get(at..));
        from_bracket
            .filter(|rest| !rest.contains([']', ')']))
            .unwrap_or_default()
    };

    let sure = text.strip_suffix(unsure).unwrap_or(text);
    sure.trim_end_matches(|c: char| c.is_ascii() && !c.is_ascii_whitespace())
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
    let words = sentence.trim_end_matches(['.', '!', ':', '。', '！', '|', ' ']);
    let (words, stop) = sentence.split_at(words.len());
    format!("{words}{markers}{stop}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use whorl_types::answers::Quotation;
    use whorl_types::settings::Checker;

    use super::*;
    use crate::statements::Assertion;

    /// An assertion is supported by passage 1 unless it holds the word "lie".
    fn decide(assertion: &Assertion) -> Decision {
        let is_false = assertion.text.contains("lie");
        Decision {
            verdict: if is_false {
                Verdict::Unsupported
            } else {
                Verdict::Supported
            },
            score: 1.0,
            quotations: vec![Quotation {
                marker: 1,
                start: 0,
                end: 0,
                text: String::new(),
            }],
            checker: Checker::Lexical,
            failure: None,
        }
    }

    fn shown(policy: Policy, chunks: Vec<String>) -> (String, Verification) {
        let mut release = Release::new(policy, false);
        let mut pieces = Vec::new();
        for chunk in chunks.into_iter().map(Some).chain([None]) {
            let has_ended = chunk.is_none();
            pieces.extend(release.add(chunk.into_iter().collect()));
            let due: Vec<_> = release.due(has_ended).collect();
            let decisions = due
                .iter()
                .filter_map(Statement::assertion)
                .map(decide)
                .collect();
            pieces.extend(release.pass(due, decisions));
        }

        let end = release.finish();
        (
            pieces
                .into_iter()
                .chain(end.pieces)
                .map(|piece| piece.text)
                .collect(),
            end.verification,
        )
    }

    #[test]
    fn strip_drops_a_claim_with_its_list_mark_and_corrects_the_markers_of_the_rest() {
        let draft = "Hi! Tea is hot [S9]. A lie.\n- one more lie [S1]\n- Soup is cold. [S2]";
        assert_eq!(
            shown(Policy::Strip, vec![draft.into()]).0,
            "Hi! Tea is hot [S1]. \n- Soup is cold [S1]."
        );
        assert_eq!(shown(Policy::Refuse, vec![draft.into()]).0, WITHHELD);
        assert_eq!(
            shown(Policy::Strip, vec!["Yes, you can.".into()]).0,
            WITHHELD
        );
    }

    #[test]
    fn a_sentence_that_goes_on_after_a_full_stop_is_checked_whole() {
        let draft = "Tea is hot. It took 2 min. 30 seconds is a lie. Soup is cold.";
        let words = draft.split_inclusive(' ').map(str::to_owned).collect();
        assert_eq!(
            shown(Policy::Strip, words).0,
            "Tea is hot [S1]. Soup is cold [S1]."
        );
    }

    const DRAFT: &str = concat!(
        r"(Tea is hot\. |A lie\. |Dr\. Lie paid 3\.5 |\[S2\] |\n\n|\n- soup |\n2\. lie |We take:\n",
        r"|茶热。|\n\| a \| lie \|\n|\n\|---\|\n|\n```\nx\n```\n){1,10}",
    );

    proptest! {
        #![proptest_config(whorl_testing::seeded(512))]

        #[test]
        fn every_way_of_cutting_a_draft_releases_the_same_and_no_unsupported_word(
            draft in DRAFT,
            size in 1_usize..9,
        ) {
            let characters: Vec<_> = draft.chars().collect();
            let cut = shown(Policy::Strip, characters.chunks(size).map(String::from_iter).collect());
            prop_assert_eq!(&cut, &shown(Policy::Strip, vec![draft]));

            let (text, verification) = cut;
            for claim in verification.claims {
                let (start, end) = (claim.start as usize, claim.end as usize);
                let spanned: String = text.chars().take(end).skip(start).collect();
                prop_assert!(spanned == claim.text && !spanned.contains("lie"), "{spanned}");
            }
        }
    }
}
