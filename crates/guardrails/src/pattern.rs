//! A regular expression on a stream. A second one, made from the first, finds the tail that may yet
//! match.

use std::cell::OnceCell;

use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_syntax::hir::{Hir, HirKind, Look, Repetition};

use crate::block_break::BLOCK_BREAK;
use crate::cursor::{Match, Scan};

const LARGEST_PROGRAM: usize = 2 << 20;
/// Each search may read to the end of the text, which would be quadratic over many matches.
/// Past this many, one reads only `LOOK_AHEAD` bytes beyond the first place where a match ends.
const EXACT_MATCHES: usize = 100;
const LOOK_AHEAD: usize = 256;

pub struct Pattern {
    hir: Hir,
    whole: Regex,
    /// Absent if it is too large, and nothing is then released before the end.
    tail: OnceCell<Option<Regex>>,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let hir = regex_syntax::ParserBuilder::new()
            .nest_limit(32)
            .build()
            .parse(pattern)
            .map_err(|error| {
                format!(
                    "`pattern` is not valid: {}",
                    error
                        .to_string()
                        .rsplit("error: ")
                        .next()
                        .unwrap_or_default()
                )
            })?;
        if hir.properties().minimum_len() == Some(0) {
            return Err("`pattern` matches the empty text".into());
        }
        let whole = compile(&hir)
            .ok_or("`pattern` is too large: repeat less, or write `[a-z]` for `\\w`")?;
        Ok(Self {
            hir,
            whole,
            tail: OnceCell::new(),
        })
    }

    /// As [`Self::scan`], with each block as a text of its own, so that `^` and `$` match at its
    /// ends.
    pub fn scan_blocks(
        &self,
        text: &str,
        from: usize,
        has_ended: bool,
        earlier: usize,
        label: &str,
    ) -> Scan {
        let (mut all, mut start) = (
            Scan {
                matches: Vec::new(),
                decided: from,
            },
            0,
        );
        for block in text.split(BLOCK_BREAK) {
            let end = start + block.len();
            if end >= from {
                let (is_whole, earlier) =
                    (has_ended || end < text.len(), earlier + all.matches.len());
                let scan = self.scan(block, from.saturating_sub(start), is_whole, earlier, label);
                let placed = |found: Match| Match {
                    range: start + found.range.start..start + found.range.end,
                    ..found
                };
                all.matches.extend(scan.matches.into_iter().map(placed));
                all.decided = start + scan.decided;
            }
            start = end + BLOCK_BREAK.len_utf8();
        }
        all
    }

    /// `earlier` counts the matches before `from`.
    pub fn scan(
        &self,
        text: &str,
        from: usize,
        has_ended: bool,
        earlier: usize,
        label: &str,
    ) -> Scan {
        let undecided = |from| {
            if has_ended {
                text.len()
            } else {
                self.undecided(text, from)
            }
        };
        let (mut at, mut decided, mut matches) = (from, undecided(from), Vec::new());
        while let Some(found) = self
            .find(text, at, earlier + matches.len())
            .filter(|found| found.start() < decided)
        {
            at = found.end();
            decided = if at > decided { undecided(at) } else { decided };
            matches.push(Match {
                range: found.range(),
                label: label.to_owned(),
            });
        }
        Scan { matches, decided }
    }

    fn find(&self, text: &str, from: usize, earlier: usize) -> Option<regex_automata::Match> {
        let input = Input::new(text).range(from..);
        if earlier < EXACT_MATCHES {
            return self.whole.search(&input);
        }
        let mut end = self
            .whole
            .search_half(&input.clone().earliest(true))?
            .offset();
        loop {
            end = text.ceil_char_boundary(end + LOOK_AHEAD.max(end - from));
            let found = self.whole.search(&input.clone().range(from..end))?;
            if found.end() < end || end == text.len() {
                return Some(found);
            }
        }
    }

    fn undecided(&self, text: &str, from: usize) -> usize {
        let tail = self.tail.get_or_init(|| {
            compile(&Hir::concat(vec![
                beginnings(&self.hir),
                Hir::look(Look::End),
            ]))
        });
        tail.as_ref()
            .and_then(|tail| tail.search(&Input::new(text).range(from..)))
            .map_or(from, |found| found.start())
    }
}

fn compile(hir: &Hir) -> Option<Regex> {
    Regex::builder()
        .configure(Regex::config().nfa_size_limit(Some(LARGEST_PROGRAM)))
        .build_from_hir(hir)
        .ok()
}

/// Matches every beginning of what `hir` matches, the empty one too.
fn beginnings(hir: &Hir) -> Hir {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Hir::empty(),
        HirKind::Class(_) => repeat(hir.clone(), Some(1)),
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            of_sequence(
                &text
                    .chars()
                    .map(|c| Hir::literal(c.to_string().into_bytes()))
                    .collect::<Vec<_>>(),
            )
        }
        HirKind::Capture(capture) => beginnings(&capture.sub),
        HirKind::Alternation(choices) => Hir::alternation(choices.iter().map(beginnings).collect()),
        HirKind::Concat(parts) => of_sequence(parts),
        HirKind::Repetition(Repetition { sub, max, .. }) => Hir::concat(vec![
            repeat((**sub).clone(), max.map(|most| most.saturating_sub(1))),
            beginnings(sub),
        ]),
    }
}

/// By halves, so that a long sequence does not nest deeply.
fn of_sequence(parts: &[Hir]) -> Hir {
    match parts {
        [] => Hir::empty(),
        [one] if is_one_char(one) => repeat(one.clone(), Some(1)),
        [one] => beginnings(one),
        _ => {
            let (front, back) = parts.split_at(parts.len() / 2);
            let through_front =
                Hir::concat(front.iter().cloned().chain([of_sequence(back)]).collect());
            Hir::alternation(vec![of_sequence(front), through_front])
        }
    }
}

fn is_one_char(hir: &Hir) -> bool {
    matches!(hir.kind(), HirKind::Literal(literal) if String::from_utf8_lossy(&literal.0).chars().count() == 1)
}

fn repeat(hir: Hir, most: Option<u32>) -> Hir {
    Hir::repetition(Repetition {
        min: 0,
        max: most,
        greedy: true,
        sub: Box::new(hir),
    })
}
