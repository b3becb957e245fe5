//! What can be quoted of a passage, each with all that it makes no sense without.

use whorl_text::{after_list_mark, sentences};
use whorl_types::answers::Evidence;

use super::wording::{announces, is_contents_line, is_label};
use crate::blocks::{self, Block, Kind, cells};
use crate::statements::{is_fence, leads_in, refers_back};

/// An item of a list with bullets brings the others along only if they have no more bytes than
/// this.
const LONGEST_WHOLE_LIST: usize = 500;

/// A longer list is never quoted whole.
const MOST_PARTS: usize = 30;

/// Items of at most this many bytes on average are no statements by themselves.
const SHORT_ITEM: usize = 40;

/// How much of a block of code says what it is about.
const CODE_GIST: usize = 160;

/// One line of an answer, or a block of code.
#[derive(Clone, PartialEq)]
pub struct Part {
    /// Where it begins in its passage.
    pub at: usize,
    pub kind: Kind,
    pub text: String,
}

pub struct Quotable<'a> {
    pub evidence: &'a Evidence,
    /// What it says itself.
    pub text: String,
    /// The question, lead-in or sentence that it goes on from.
    pub lead: String,
    /// What is quoted if it is chosen.
    pub parts: Vec<Part>,
}

pub fn of(evidence: &Evidence) -> Vec<Quotable<'_>> {
    let passage = &evidence.hit.passage;
    let mut reader = Reader {
        evidence,
        source: &passage.text,
        found: Vec::new(),
        announcement: None,
    };
    let blocks = match passage.lead_in {
        Some(_) => blocks::split_within_list(&passage.text),
        None => blocks::split(&passage.text),
    };

    let is_in_table = |block: &Block| matches!(block.kind, Kind::Head | Kind::Row);
    let is_in_list = |block: &Block| matches!(block.kind, Kind::Item | Kind::Code);
    let (mut labels, mut is_after_paragraph) = (Vec::new(), false);
    for run in blocks.chunk_by(|a, b| {
        (is_in_list(a) && is_in_list(b)) || (is_in_table(a) && b.kind == Kind::Row)
    }) {
        let Some(first) = run.first() else { continue };
        if first.kind == Kind::Paragraph
            && is_label(reader.written(first))
            && labels.len() < MOST_PARTS
        {
            labels.push(reader.part(first));
            is_after_paragraph = false;
            continue;
        }

        let known = reader.found.len();
        match first.kind {
            Kind::Heading => reader.announcement = None,
            Kind::Paragraph => reader.paragraph(first),
            Kind::Item | Kind::Code => reader.list(run, is_after_paragraph),
            Kind::Head | Kind::Row => reader.table(run, is_after_paragraph),
        }
        reader.label(std::mem::take(&mut labels), known);
        is_after_paragraph = first.kind == Kind::Paragraph && reader.found.len() > known;
    }
    reader.label(labels, reader.found.len());

    // A lead-in that the passage's end has parted from what follows says nothing.
    let is_whole = |it: &Quotable| it.parts.last().is_some_and(|last| !leads_in(&last.text));
    reader.found.retain(is_whole);
    reader.found
}

struct Reader<'a> {
    evidence: &'a Evidence,
    source: &'a str,
    found: Vec<Quotable<'a>>,
    /// What has just announced a subject. It matches a query well, and what follows is the answer.
    announcement: Option<String>,
}

impl<'a> Reader<'a> {
    fn written(&self, block: &Block) -> &'a str {
        self.source.get(block.bytes.clone()).unwrap_or_default()
    }

    fn add(&mut self, lead: String, text: String, parts: Vec<Part>) {
        self.found.push(Quotable {
            evidence: self.evidence,
            text,
            lead,
            parts,
        });
    }

    /// Puts labels before what has been found from this place on. If that is nothing, they are all
    /// that there is to say.
    fn label(&mut self, labels: Vec<Part>, first: usize) {
        let text = Vec::from_iter(labels.iter().map(|it| it.text.as_str())).join(" ");
        match self.found.get_mut(first..) {
            _ if labels.is_empty() => {}
            None | Some([]) => self.add(String::new(), text, labels),
            Some(following) => {
                for quotable in following {
                    quotable.lead = format!("{text} {}", quotable.lead).trim_end().to_owned();
                    quotable.parts.splice(..0, labels.iter().cloned());
                }
            }
        }
    }

    fn paragraph(&mut self, block: &Block) {
        let mut before = None::<Part>;
        // The marks of a block quote would end up within its sentences.
        let lines = self
            .written(block)
            .lines()
            .map(|line| line.strip_prefix("> ").unwrap_or(line));
        let lines = lines.filter(|line| !is_contents_line(line));
        for sentence in sentences(&Vec::from_iter(lines).join("\n")) {
            let text = unwrapped(sentence.text);
            let own = Part {
                at: block.bytes.start + sentence.bytes.start,
                kind: Kind::Paragraph,
                text: text.clone(),
            };
            if announces(&text) {
                (self.announcement, before) = (Some(text), None);
                continue;
            }

            match before.replace(own.clone()) {
                // A bare "Yes." needs its reason.
                Some(short) if short.text.is_ascii() && !short.text.contains(' ') => {
                    let lead = self.found.pop().map(|it| it.lead).unwrap_or_default();
                    self.add(lead, format!("{} {text}", short.text), vec![short, own]);
                }
                Some(before) if refers_back(&text) => {
                    self.add(before.text.clone(), text, vec![before, own]);
                }
                _ => {
                    let lead = self.announcement.take().unwrap_or_default();
                    self.add(lead, text, vec![own]);
                }
            }
        }
    }

    /// The sentence just read, if it leads into these blocks. From now on it is quoted with them.
    fn lead_into(&mut self, following: &[Part], is_after_paragraph: bool) -> Option<Part> {
        let is_code = following.first()?.kind == Kind::Code;
        let last = self
            .found
            .last_mut()
            .filter(|_| is_after_paragraph && self.announcement.is_none())?;
        let lead_in = last
            .parts
            .last()
            .filter(|it| is_code || leads_in(&it.text))?
            .clone();
        last.parts.extend_from_slice(following);
        Some(lead_in)
    }

    /// That of a list which has begun in an earlier chunk, for the passage's first item.
    fn earlier_lead_in(&self, item: &Part) -> Option<Part> {
        let text = self.evidence.hit.passage.lead_in.clone()?;
        (item.at == 0 && leads_in(&text)).then_some(Part {
            at: 0,
            kind: Kind::Paragraph,
            text,
        })
    }

    /// Items, blocks of code, or both.
    fn list(&mut self, run: &[Block], is_after_paragraph: bool) {
        let members = Vec::from_iter(run.iter().map(|block| self.part(block)));
        let lead_in = self
            .lead_into(&members, is_after_paragraph)
            .or_else(|| self.earlier_lead_in(members.first()?));
        let lead = self
            .announcement
            .take()
            .or(lead_in.clone().map(|it| it.text))
            .unwrap_or_default();

        let bytes: usize = members.iter().map(|it| it.text.len()).sum();
        let is_numbered = members
            .iter()
            .any(|it| it.text.starts_with(|c: char| c.is_ascii_digit()));
        let are_short = bytes <= SHORT_ITEM * members.len();
        let is_whole = members.len() <= MOST_PARTS
            && (is_numbered || are_short || (!lead.is_empty() && bytes <= LONGEST_WHOLE_LIST));

        let with_their_code = members.chunk_by(|_, next| next.kind == Kind::Code);
        for own in with_their_code.flat_map(|own| own.chunks(MOST_PARTS)) {
            let quoted = if is_whole { &members } else { own };
            let parts = Vec::from_iter(lead_in.iter().chain(quoted).cloned());
            for member in own.iter().filter(|it| !is_contents_line(&it.text)) {
                let text = match member.kind {
                    Kind::Code => {
                        let lines = member.text.lines().filter(|line| !is_fence(line));
                        unwrapped(&Vec::from_iter(lines).join(" "))
                            .chars()
                            .take(CODE_GIST)
                            .collect()
                    }
                    _ => after_list_mark(member.text.trim_start())
                        .unwrap_or_default()
                        .to_owned(),
                };
                self.add(lead.clone(), text, parts.clone());
            }
        }
    }

    fn table(&mut self, run: &[Block], is_after_paragraph: bool) {
        let mut all = Vec::from_iter(run.iter().map(|block| self.part(block)));
        if let (
            Some(Part {
                at,
                kind: Kind::Row,
                ..
            }),
            Some(head),
        ) = (all.first(), &self.evidence.hit.passage.table_head)
        {
            all.insert(
                0,
                Part {
                    at: *at,
                    kind: Kind::Head,
                    text: head.clone(),
                },
            );
        }
        self.lead_into(&all, is_after_paragraph);
        self.announcement = None;

        let head = all.first().filter(|it| it.kind == Kind::Head);
        let names = head.map(|head| cells(&head.text)).unwrap_or_default();
        for row in all
            .iter()
            .filter(|it| it.kind == Kind::Row && !is_contents_line(&it.text))
        {
            let named = cells(&row.text)
                .into_iter()
                .enumerate()
                .map(|(column, cell)| match names.get(column) {
                    Some(name) if !name.is_empty() && !cell.is_empty() => format!("{name}: {cell}"),
                    _ => cell.to_owned(),
                });
            let parts = head.into_iter().chain([row]).cloned().collect();
            self.add(String::new(), Vec::from_iter(named).join(", "), parts);
        }
    }

    fn part(&self, block: &Block) -> Part {
        let written = self.written(block).trim_end();
        let text = match block.kind {
            Kind::Code if written.lines().skip(1).last().is_some_and(is_fence) => {
                written.to_owned()
            }
            Kind::Code => format!("{written}\n```"),
            Kind::Item if after_list_mark(written.trim_start()).is_none() => {
                format!("- {}", unwrapped(written))
            }
            Kind::Item => {
                let indent = written.len() - written.trim_start().len();
                " ".repeat(indent) + &unwrapped(written)
            }
            _ => unwrapped(written),
        };
        Part {
            at: block.bytes.start,
            kind: block.kind,
            text,
        }
    }
}

fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
