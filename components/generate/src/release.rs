//! What of a draft its client sees, and when.

use std::collections::BTreeSet;
use std::ops::Range;

use whorl_types::answers::{Claim, Status, Verdict, Verification};
use whorl_types::settings::Policy;

use crate::claims::{self, Statement};
use crate::{check, markers};
use whorl_types::questions::Piece;

/// In place of an answer of which nothing may be shown.
pub const WITHHELD: &str = "The documents do not support an answer to this question.";

pub struct Release {
    policy: Policy,
    by_sentence: bool,
    draft: String,
    /// Up to here the draft has been handed out for checking, in bytes and in code points.
    checked: (usize, u32),
    /// Statements are read from here on. It is the start of a paragraph.
    anchor: usize,
    /// What has passed, with its right markers, and its length in code points.
    passed: (String, u32),
    held: Vec<Piece>,
    claims: Vec<Claim>,
    verdicts: Vec<Verdict>,
    has_dropped: bool,
}

impl Release {
    pub fn new(policy: Policy, by_sentence: bool) -> Self {
        let (draft, passed) = Default::default();
        Self {
            policy,
            by_sentence,
            draft,
            checked: (0, 0),
            anchor: 0,
            passed,
            held: Vec::new(),
            claims: Vec::new(),
            verdicts: Vec::new(),
            has_dropped: false,
        }
    }

    fn shows_draft(&self) -> bool {
        self.policy == Policy::Annotate && !self.by_sentence
    }

    /// Returns what may be shown unchecked.
    pub fn add(&mut self, parts: Vec<String>) -> Vec<Piece> {
        self.draft.extend(parts.iter().map(String::as_str));
        parts.into_iter().filter(|_| self.shows_draft()).map(|text| Piece { text, claim: None }).collect()
    }

    /// The statements to check now: those that no further text can change.
    pub fn due(&self, has_ended: bool) -> Vec<Statement> {
        if !has_ended && (self.shows_draft() || self.policy == Policy::Refuse) {
            return Vec::new();
        }
        let rest = self.draft.get(self.anchor..).unwrap_or_default();
        let mut found = claims::statements(if has_ended { rest } else { settled(rest) });
        found.pop_if(|_| !has_ended);
        let moved = |range: Range<usize>| range.start + self.anchor..range.end + self.anchor;
        let found =
            found.into_iter().map(|it| Statement { whole: moved(it.whole), sentence: moved(it.sentence), ..it });
        found.filter(|it| it.sentence.start >= self.checked.0).collect()
    }

    /// Takes one claim for each statement that asserts something. Returns what may be shown now.
    pub fn pass(&mut self, statements: Vec<Statement>, claims: Vec<Claim>) -> Vec<Piece> {
        let mut claims = claims.into_iter();
        for statement in statements {
            let claim = statement.assertion.as_ref().and_then(|_| claims.next());
            self.pass_one(&statement, claim);
        }
        if self.policy == Policy::Refuse { Vec::new() } else { std::mem::take(&mut self.held) }
    }

    fn pass_one(&mut self, Statement { whole, sentence, assertion, is_bare_answer }: &Statement, claim: Option<Claim>) {
        let at = |range: Range<usize>| self.draft.get(range).unwrap_or_default();
        let (lead, written, tail) =
            (at(self.checked.0..sentence.start), at(sentence.clone()), at(sentence.end..whole.end));
        let in_draft = self.checked.1 + length(lead);
        self.checked = (whole.end, in_draft + length(written) + length(tail));
        if tail.ends_with("\n\n") && !written.ends_with(':') {
            self.anchor = whole.end;
        }
        self.verdicts.extend(claim.as_ref().map(|claim| claim.verdict));

        let (lead, tail) = (markers::remove(lead), markers::remove(tail));
        if self.policy != Policy::Annotate
            && (*is_bare_answer || claim.as_ref().is_some_and(|claim| claim.verdict != Verdict::Supported))
        {
            self.has_dropped = true;
            // Else the next line would join the one before.
            let breaks = tail.trim_start_matches(' ');
            let breaks = if self.passed.0.is_empty() || self.passed.0.ends_with('\n') { "" } else { breaks };
            return self.show(breaks.to_owned(), None);
        }
        let is_code = assertion.as_ref().is_some_and(|it| it.is_code);
        let text = if is_code {
            written.to_owned()
        } else {
            cite(&markers::remove(written), claim.as_ref().filter(|_| !self.by_sentence))
        };
        let (shown, start) =
            if self.shows_draft() { (written, in_draft) } else { (text.as_str(), self.passed.1 + length(&lead)) };
        let claim = claim.map(|claim| Claim { text: shown.to_owned(), start, end: start + length(shown), ..claim });
        self.show(format!("{lead}{text}{tail}"), claim);
    }

    fn show(&mut self, text: String, claim: Option<Claim>) {
        self.passed.0 += &text;
        self.passed.1 += length(&text);
        self.claims.extend(claim.clone());
        if !self.shows_draft() && !text.is_empty() {
            self.held.push(Piece { text, claim });
        }
    }

    /// The last pieces, the verdicts, and the answer with its right markers.
    pub fn finish(mut self) -> (Vec<Piece>, Verification, String) {
        let status = if claims::says_not_found(&self.draft) { Status::NotFound } else { check::status(&self.verdicts) };
        if self.policy == Policy::Refuse && self.claims.len() < self.verdicts.len() {
            (self.held, self.claims, self.passed) = Default::default();
        }
        let withheld = (self.verdicts.len() - self.claims.len()) as u32;
        if self.has_dropped && self.claims.is_empty() && status != Status::NotFound {
            self.show(WITHHELD.into(), None);
        }
        (self.held, Verification { status, claims: self.claims, withheld }, self.passed.0)
    }
}

fn length(text: &str) -> u32 {
    text.chars().count() as u32
}

/// Without a last word that may yet become a marker or a list mark, or a last line that may be a table's or a fence.
fn settled(text: &str) -> &str {
    let line = text.rsplit('\n').next().unwrap_or_default();
    let open = line.rfind(['[', '(']).filter(|at| line.get(*at..).is_some_and(|rest| !rest.contains([']', ')'])));
    let unsure = if line.trim_start().starts_with(['|', '`']) {
        line
    } else {
        line.get(open.unwrap_or(line.len())..).unwrap_or_default()
    };
    text.strip_suffix(unsure).unwrap_or(text).trim_end_matches(|c: char| c.is_ascii() && !c.is_ascii_whitespace())
}

/// Puts the markers of what supports a sentence before its full stop.
fn cite(sentence: &str, claim: Option<&Claim>) -> String {
    let supporting =
        claim.filter(|claim| claim.verdict == Verdict::Supported).into_iter().flat_map(|claim| &claim.quotations);
    let markers: String =
        BTreeSet::from_iter(supporting.map(|it| it.marker)).iter().map(|marker| format!(" [S{marker}]")).collect();
    let (words, stop) = sentence.split_at(sentence.trim_end_matches(['.', '!', ':', '。', '！', '|', ' ']).len());
    format!("{words}{markers}{stop}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use whorl_types::answers::Quotation;
    use whorl_types::settings::Checker;

    use super::*;

    /// A claim is supported by passage 1 unless it holds the word "lie".
    fn shown(policy: Policy, chunks: Vec<String>) -> (Vec<Piece>, Verification) {
        let (mut release, mut pieces) = (Release::new(policy, false), Vec::new());
        for chunk in chunks.into_iter().map(Some).chain([None]) {
            let has_ended = chunk.is_none();
            pieces.extend(release.add(chunk.into_iter().collect()));
            let due = release.due(has_ended);
            let claims = due.iter().filter_map(|it| it.assertion.as_ref()).map(|it| Claim {
                text: String::new(),
                start: 0,
                end: 0,
                verdict: if it.text.contains("lie") { Verdict::Unsupported } else { Verdict::Supported },
                score: 1.0,
                quotations: vec![Quotation { marker: 1, start: 0, end: 0, text: String::new() }],
                checker: Checker::Lexical,
                failure: None,
            });
            let claims = claims.collect();
            pieces.extend(release.pass(due, claims));
        }
        let (rest, verification, _) = release.finish();
        ([pieces, rest].concat(), verification)
    }

    fn text(pieces: &[Piece]) -> String {
        pieces.iter().map(|piece| piece.text.as_str()).collect()
    }

    #[test]
    fn strip_drops_a_claim_with_its_list_mark_and_corrects_the_markers_of_the_rest() {
        let draft = "Hi! Tea is hot [S9]. A lie.\n- one more lie [S1]\n- Soup is cold. [S2]";
        assert_eq!(text(&shown(Policy::Strip, vec![draft.into()]).0), "Hi! Tea is hot [S1]. \n- Soup is cold [S1].");
        assert_eq!(text(&shown(Policy::Refuse, vec![draft.into()]).0), WITHHELD);
        assert_eq!(text(&shown(Policy::Strip, vec!["Yes, you can.".into()]).0), WITHHELD);
    }

    proptest! {
        #![proptest_config(whorl_testing::seeded(512))]

        #[test]
        fn every_way_of_cutting_a_draft_releases_the_same_and_no_unsupported_word(
            draft in r"(Tea is hot\. |A lie\. |Dr\. Lie paid 3\.5 |\[S2\] |\n\n|\n- soup |\n2\. lie |We take:\n|茶热。|\n\| a \| lie \|\n|\n\|---\|\n|\n```\nx\n```\n){1,10}",
            size in 1_usize..9,
        ) {
            let chunks = draft.chars().collect::<Vec<_>>().chunks(size).map(String::from_iter).collect();
            let ((pieces, verification), whole) = (shown(Policy::Strip, chunks), shown(Policy::Strip, vec![draft]));
            prop_assert_eq!((text(&pieces), &verification), (text(&whole.0), &whole.1));
            for claim in verification.claims {
                let spanned: String = text(&pieces).chars().take(claim.end as usize).skip(claim.start as usize).collect();
                prop_assert!(spanned == claim.text && !spanned.contains("lie"), "{spanned}");
            }
        }
    }
}
