//! Keeps an answer readable when statements are dropped from it.
//!
//! A heading, a lead-in or the head of a table *introduces* what follows, and waits until something
//! of that is shown. Lists are numbered anew, and no line joins another.

use std::ops::Range;

use super::numbering::Numbering;
use crate::statements::{Role, refers_back, untied};
use crate::verdicts::Decision;

/// A statement's texts, without the model's markers.
pub struct Entry {
    pub role: Role,
    /// Its indent and list mark.
    pub lead: String,
    pub text: String,
    /// The white space after it.
    pub tail: String,
    /// Where it was written, in code points.
    pub in_draft: Range<u32>,
    /// Present if it is a claim.
    pub decision: Option<Decision>,
}

/// A line of the draft, which may hold several statements.
#[derive(Clone, Default)]
struct Line {
    /// Counted from 1.
    number: usize,
    paragraph: usize,
    /// Its indent and list mark.
    lead: String,
    /// The numbered list that it is an item of.
    list: Option<usize>,
}

/// What a statement is a part of.
#[derive(Clone, Copy, PartialEq)]
enum Block {
    Paragraph(usize),
    /// With its indent.
    List(usize),
    Code,
    Table,
}

/// What a waiting statement introduces.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Nothing: it is a greeting or the like, and waits only to keep its place.
    Nothing,
    /// All up to the next heading of this level or a higher one.
    Section(usize),
    /// The block that comes next, which is not known yet.
    Next,
    Block(Block),
    /// All that follows, since it leads into other introductions.
    Rest,
}

/// A statement since the last one that was shown.
struct Slot {
    /// How many line breaks stood before it.
    breaks: usize,
    line: Line,
    /// Absent once it has been dropped.
    waiting: Option<(Entry, Scope)>,
}

#[derive(Default)]
pub struct Layout {
    slots: Vec<Slot>,
    numbering: Numbering,
    /// That of the last statement, and the line breaks after that statement.
    line: Line,
    breaks: usize,
    /// The same of the last statement that was shown.
    shown: Option<(usize, usize)>,
    has_dropped: bool,
    has_just_dropped_code: bool,
}

impl Layout {
    /// Whether a statement was not safe to show.
    pub fn has_dropped(&self) -> bool {
        self.has_dropped
    }

    /// Takes the next statement, and gives what is to be shown now.
    pub fn add(&mut self, entry: Entry, is_safe: bool) -> Vec<Entry> {
        let breaks = std::mem::replace(&mut self.breaks, entry.tail.matches('\n').count());
        if breaks > 0 || self.line.number == 0 {
            self.line = Line {
                number: self.line.number + 1,
                paragraph: self.line.paragraph + usize::from(breaks > 1),
                lead: entry.lead.clone(),
                list: self
                    .numbering
                    .read(&format!("{}{}", entry.lead, entry.text)),
            };
        }
        self.close_scopes(entry.role);

        // "This starts it." would be read of whatever stands before the code that it was about.
        let is_orphan = self.has_just_dropped_code && refers_back(&entry.text);
        self.has_just_dropped_code = entry.role == Role::Code && !is_safe;
        let is_safe = is_safe && !is_orphan;

        let is_claim = entry.decision.is_some();
        let scope = match entry.role {
            Role::Heading(level) if !is_claim => Scope::Section(level),
            Role::LeadIn => Scope::Next,
            Role::TableHead => Scope::Block(Block::Table),
            _ => Scope::Nothing,
        };
        let is_unhindered = self.shown.is_some() && !self.slots.iter().any(Slot::introduces);
        let is_due = is_safe && scope == Scope::Nothing && (is_claim || is_unhindered);

        self.has_dropped |= !is_safe;
        self.slots.push(Slot {
            breaks,
            line: self.line.clone(),
            waiting: is_safe.then_some((entry, scope)),
        });
        if is_due { self.show() } else { Vec::new() }
    }

    /// What still waits and introduces nothing. A claim that nothing has followed stands alone.
    pub fn finish(mut self) -> Vec<Entry> {
        for slot in &mut self.slots {
            slot.waiting.take_if(|(entry, scope)| match scope {
                Scope::Nothing => false,
                Scope::Next => entry.decision.is_none(),
                Scope::Section(_) | Scope::Block(_) | Scope::Rest => true,
            });
        }
        self.show()
    }

    /// Drops each introduction that the statement on the current line is past.
    fn close_scopes(&mut self, role: Role) {
        let block = self.line.block(role);
        let opens_more =
            matches!(role, Role::Heading(_)) || role == Role::LeadIn && self.line.lead.is_empty();
        for Slot { line, waiting, .. } in &mut self.slots {
            waiting.take_if(|(_, scope)| match (*scope, block) {
                (Scope::Nothing | Scope::Rest, _) => false,
                (Scope::Section(level), _) => matches!(role, Role::Heading(next) if next <= level),
                // The next item of its own list.
                (Scope::Next, Block::List(indent))
                    if line.number != self.line.number
                        && line.is_item()
                        && indent <= line.indent() =>
                {
                    true
                }
                (Scope::Next, _) => {
                    *scope = if opens_more {
                        Scope::Rest
                    } else {
                        Scope::Block(block)
                    };
                    false
                }
                (Scope::Block(Block::List(first)), Block::List(indent)) => indent < first,
                (Scope::Block(Block::List(_)), Block::Code) => false,
                (Scope::Block(first), _) => first != block,
            });
        }
    }

    fn show(&mut self) -> Vec<Entry> {
        let mut shown = Vec::new();
        let (mut widest_gap, mut follows_dropped) = (0, false);
        for Slot {
            breaks,
            line,
            waiting,
        } in std::mem::take(&mut self.slots)
        {
            widest_gap = breaks.max(widest_gap);
            let Some((mut entry, _)) = waiting else {
                follows_dropped = true;
                continue;
            };

            if self.shown.is_none_or(|(number, _)| number != line.number) {
                entry.lead = line.lead;
                // A marker on a line of its own leaves that line empty.
                entry.lead.retain(|it| it != '\n');
                if let Some(list) = line.list
                    && !self.numbering.renumber(list, &mut entry.lead)
                {
                    self.numbering.renumber(list, &mut entry.text);
                }
            }
            if self.shown.is_none() {
                entry.lead = entry.lead.trim_start().to_owned();
            }
            if std::mem::take(&mut follows_dropped) {
                entry.text = untied(&entry.text);
            }
            let missing = self
                .shown
                .map_or(0, |(_, given)| widest_gap.min(2).saturating_sub(given));
            entry.lead.insert_str(0, &"\n".repeat(missing));

            if entry.tail.matches('\n').count() > 2 {
                entry.tail = "\n\n".into();
            }

            widest_gap = 0;
            self.shown = Some((line.number, entry.tail.matches('\n').count()));
            shown.push(entry);
        }
        shown
    }
}

impl Slot {
    fn introduces(&self) -> bool {
        matches!(self.waiting, Some((_, scope)) if scope != Scope::Nothing)
    }
}

impl Line {
    fn indent(&self) -> usize {
        self.lead.len() - self.lead.trim_start().len()
    }

    fn is_item(&self) -> bool {
        !self.lead.trim().is_empty()
    }

    fn block(&self, role: Role) -> Block {
        match role {
            Role::Code => Block::Code,
            Role::TableHead | Role::Row => Block::Table,
            _ if self.is_item() || self.list.is_some() || self.indent() > 1 => {
                Block::List(self.indent())
            }
            _ => Block::Paragraph(self.paragraph),
        }
    }
}
