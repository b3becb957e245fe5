//! Writes what has been chosen as Markdown, with a marker on each line that says something.

use super::quotable::{Part, Quotable};
use crate::blocks::{Kind, cells};
use crate::prompt::defuse;

/// Parts of one passage that belong together, such as two rows under one head.
struct Quotation<'a> {
    marker: u32,
    parts: Vec<&'a Part>,
}

/// In the order given, but for those that share a part, which become one.
pub fn write(chosen: &[&Quotable]) -> String {
    let mut quotations = Vec::<Quotation>::new();
    for Quotable {
        evidence, parts, ..
    } in chosen
    {
        let marker = evidence.marker;
        let shares_a_part = |it: &&mut Quotation| {
            it.marker == marker && parts.iter().any(|part| it.parts.contains(&part))
        };
        match quotations.iter_mut().find(shares_a_part) {
            Some(earlier) => {
                earlier.parts.extend(parts);
                // A head or a lead-in from an earlier chunk has the place of what follows it.
                let follows =
                    |part: &Part| matches!(part.kind, Kind::Row | Kind::Item | Kind::Code);
                earlier.parts.sort_by_key(|part| (part.at, follows(part)));
                earlier.parts.dedup();
            }
            None => quotations.push(Quotation {
                marker,
                parts: parts.iter().collect(),
            }),
        }
    }

    let (mut answer, mut before) = (String::new(), None);
    let mut said = Vec::new();
    for Quotation { marker, parts } in quotations {
        // Two documents may say the same.
        let texts = Vec::from_iter(parts.iter().map(|part| &part.text));
        if said.contains(&texts) {
            continue;
        }
        said.push(texts);

        // Markdown would show items as code that are indented under nothing.
        let indent_of = |part: &&Part| part.text.len() - part.text.trim_start().len();
        let items = parts.iter().filter(|part| part.kind == Kind::Item);
        let margin = items.map(indent_of).min().unwrap_or(0);

        for (index, part) in parts.iter().enumerate() {
            answer += match (before.replace(part.kind), part.kind) {
                (None, _) => "",
                (Some(Kind::Paragraph), Kind::Paragraph) => "\n",
                (Some(Kind::Item), Kind::Item) | (Some(Kind::Head | Kind::Row), Kind::Row)
                    if index > 0 =>
                {
                    "\n"
                }
                _ => "\n\n",
            };
            let cut = if part.kind == Kind::Item { margin } else { 0 };
            let text = defuse(part.text.get(cut..).unwrap_or_default());
            answer += &match part.kind {
                Kind::Head => format!("{text}\n|{}", "---|".repeat(cells(&text).len())),
                Kind::Code if index == 0 => format!("{text}\n[S{marker}]"),
                Kind::Code => text,
                _ => format!("{text} [S{marker}]"),
            };
        }
    }
    answer
}
