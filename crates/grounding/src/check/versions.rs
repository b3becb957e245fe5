//! Version numbers, which are names and not amounts: 1.2.10 is not nearly 1.2.1.

use whorl_ports::TimeSlice;

use crate::clauses::{Clause, Quantity};
use crate::index::Index;

/// A number with points in it, without any `v` before it.
struct Dotted<'a> {
    digits: &'a str,
    /// With two parts and no `v`, it may as well be a decimal.
    is_version: bool,
    word_before: &'a str,
}

impl<'a> Dotted<'a> {
    fn all_in(text: &'a str) -> Vec<Self> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
        let mut word_before = "";
        let words = words.filter(|word| !word.is_empty());
        words
            .filter_map(|word| Self::read(word, std::mem::replace(&mut word_before, word)))
            .collect()
    }

    fn read(word: &'a str, word_before: &'a str) -> Option<Self> {
        let word = word.trim_end_matches('.');
        let unmarked = word.strip_prefix(['v', 'V']);
        let digits = unmarked.unwrap_or(word);
        let parts = Vec::from_iter(digits.split('.'));
        let is_number = |part: &&str| part.parse::<u64>().is_ok();
        if parts.len() < 2 || !parts.iter().all(is_number) {
            return None;
        }

        let is_date = matches!(parts.as_slice(), [year, _, _] | [_, _, year] if year.len() == 4);
        let is_in_thousands = parts.iter().skip(1).all(|it| it.len() == 3);
        Some(Self {
            digits,
            is_version: unmarked.is_some() || parts.len() > 2 && !is_date && !is_in_thousands,
            word_before,
        })
    }

    /// 1.70.0 is 1.70.
    fn shortest(&self) -> &'a str {
        let short = self.digits.strip_suffix(".0");
        short.filter(|it| it.contains('.')).unwrap_or(self.digits)
    }

    /// `None` for 3.00, which is no other version than 3.0.
    fn as_decimal(&self) -> Option<f64> {
        self.digits
            .parse::<f64>()
            .ok()
            .filter(|it| it.fract() != 0.0)
    }

    fn is_among(&self, others: &[Self]) -> bool {
        others.iter().any(|it| it.shortest() == self.shortest())
    }
}

/// Whether `claim` has a version that is nowhere in the evidence.
pub async fn is_any_missing(claim: &[Clause], index: &Index, slice: &mut TimeSlice) -> bool {
    let names = claim.iter().flat_map(|clause| &clause.names);
    for version in names
        .flat_map(|it| Dotted::all_in(it))
        .filter(|it| it.is_version)
    {
        let mut passages = index.passages.iter();
        let is_given = passages.any(|it| it.roots.contains(version.digits))
            || index.holds(version.shortest(), slice).await
            || index
                .holds(&format!("v{}", version.shortest()), slice)
                .await;
        if !is_given {
            return true;
        }
        slice.yield_if_spent().await;
    }
    false
}

/// Whether a claim has 3.1 where its `grounds` have 3.10, or the reverse.
///
/// Those are one amount but two versions, and only a unit shows that an amount is meant.
pub fn is_one_mistaken<'a>(
    text: &str,
    claim: &[Clause],
    grounds: impl Iterator<Item = &'a str> + Clone,
) -> bool {
    let has_no_unit = |value: f64| {
        let mut quantities = claim.iter().flat_map(|clause| &clause.quantities);
        quantities.any(|it| *it == Quantity::bare(value))
    };
    let dotted = Dotted::all_in(text);
    let mut decimals = dotted
        .iter()
        .filter(|it| it.as_decimal().is_some_and(has_no_unit));
    decimals.any(|own| {
        let given = Vec::from_iter(grounds.clone().flat_map(Dotted::all_in));
        !own.is_among(&given) && given.iter().any(|it| it.as_decimal() == own.as_decimal())
    })
}

/// Whether a claim has another version in the place of its `sentence`'s.
pub fn is_one_swapped(claim: &str, sentence: &str, above: &str) -> bool {
    let [own, given, above] = [claim, sentence, above].map(Dotted::all_in);
    let dropped = Vec::from_iter(given.iter().filter(|it| !it.is_among(&own)));
    let mut brought = own.iter().filter(|it| !it.is_among(&given));
    brought.any(|new| {
        // A claim may name the release that heads the sentence, if not in the other's very place.
        let is_from_elsewhere = !new.is_among(&above);
        dropped.iter().any(|old| {
            (new.is_version || old.is_version)
                && (is_from_elsewhere || new.word_before == old.word_before)
        })
    })
}
