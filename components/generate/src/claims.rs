//! Splits an answer into statements, and reads the markers that the model put on each.

use std::ops::Range;

use whorl_text::{Piece, pieces, sentences};

/// A heading of up to this many words, its `#` included, only names a topic.
const LONGEST_TITLE: usize = 4;

pub struct Statement<'a> {
    /// The sentence in the answer, without the markers after it.
    pub piece: Piece<'a>,
    /// The same with the markers inside it blanked out.
    pub plain: String,
    pub cited: Vec<u32>,
}

pub fn statements(answer: &str) -> Vec<Statement<'_>> {
    let markers = markers(answer);
    let (mut blanked, mut done) = (String::with_capacity(answer.len()), 0);
    for (range, _) in &markers {
        blanked.extend([answer.get(done..range.start).unwrap_or_default(), &" ".repeat(range.len())]);
        done = range.end;
    }
    blanked.push_str(answer.get(done..).unwrap_or_default());

    let found = sentences(&blanked);
    // A marker belongs to the sentence that it is in or follows.
    let reaches = found.iter().skip(1).map(|next| next.bytes.start).chain([answer.len()]);
    let mut markers = markers.into_iter().peekable();
    let mut statements = Vec::new();
    for ((piece, plain), reach) in pieces(answer, found.iter().map(|it| it.bytes.clone())).zip(&found).zip(reaches) {
        let own = std::iter::from_fn(|| markers.next_if(|(range, _)| range.start < reach));
        let cited = own.flat_map(|(_, numbers)| numbers).collect();
        let plain = without_opener(plain.text);
        let is_title = plain.starts_with('#') && plain.split_whitespace().count() <= LONGEST_TITLE;
        if plain.contains(char::is_alphanumeric) && !is_title {
            statements.push(Statement { piece, plain: plain.to_owned(), cited });
        }
    }
    statements
}

/// An opening "Yes" or "No" answers the question, and says nothing that the evidence could hold.
fn without_opener(sentence: &str) -> &str {
    let (first, rest) = sentence.split_at(sentence.find([',', '.', '!']).unwrap_or(sentence.len()));
    let first = first.trim().to_lowercase();
    if matches!(first.as_str(), "yes" | "no" | "according to") { rest } else { sentence }
}

/// Each `[S1]`, `[S1, S2]` or copied header, and a model's own `(S1)`, `[1]` or `S1`, with the numbers in it.
fn markers(answer: &str) -> Vec<(Range<usize>, Vec<u32>)> {
    let number = |text: &str| text.trim().trim_start_matches('S').parse().ok();
    let read = |start: usize, rest: &str| {
        if rest.starts_with('S') {
            let word = answer
                .get(..start)?
                .ends_with("ccording to ")
                .then(|| rest.split(|c: char| !c.is_alphanumeric()).next())??;
            return Some((start..start + word.len(), vec![number(word)?]));
        }
        let rest = rest.strip_prefix('[').or_else(|| rest.strip_prefix('(').filter(|rest| rest.starts_with('S')))?;
        let inside = rest
            .get(..rest.find(['[', ']', '(', ')', '\n'])?)
            .filter(|it| matches!(rest.as_bytes().get(it.len()), Some(b']' | b')')))?;
        let list = inside.split_once(": source=").map_or(inside, |(marker, _)| marker);
        Some((start..start + inside.len() + 2, list.split([',', ';']).map(number).collect::<Option<_>>()?))
    };
    answer.match_indices(['[', '(', 'S']).filter_map(|(start, _)| read(start, answer.get(start..)?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_belongs_to_the_sentence_before_it_on_either_side_of_the_full_stop() {
        let found = statements("Café opens. [S1] It shuts [S2, S3]. See [Settings].");
        let summary: Vec<_> = found.into_iter().map(|it| (it.piece.text, it.piece.code_points, it.cited)).collect();
        assert_eq!(
            summary,
            [
                ("Café opens.", 0..11, vec![1]),
                ("It shuts [S2, S3].", 17..35, vec![2, 3]),
                ("See [Settings].", 36..51, vec![])
            ]
        );
    }
}
