//! What the word-overlap checker sees in a sentence.

use std::collections::BTreeSet;

use whorl_text::{is_negation, is_stop_word, stem, words};

#[derive(Clone, Debug, Default)]
pub struct Content {
    pub terms: BTreeSet<String>,
    pub numbers: BTreeSet<String>,
    pub negated: bool,
}

impl Content {
    pub fn of(text: &str) -> Self {
        let mut content = Self { numbers: numbers(text), ..Self::default() };
        for word in words(text) {
            if is_negation(&word) {
                content.negated = true;
            } else if !is_stop_word(&word) && !word.bytes().all(|b| b.is_ascii_digit()) {
                content.terms.insert(stem(&word));
            }
        }
        content
    }

    pub fn and(&self, other: &Self) -> Self {
        Self {
            terms: &self.terms | &other.terms,
            numbers: &self.numbers | &other.numbers,
            negated: self.negated || other.negated,
        }
    }
}

/// Each number whole and with its sign, without thousands separators or trailing zeros.
fn numbers(text: &str) -> BTreeSet<String> {
    let is_in_number = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',');
    let mut found = BTreeSet::new();
    for token in text.split_whitespace() {
        let is_negative = token
            .trim_start_matches('(')
            .strip_prefix(['-', '−'])
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let runs =
            token.split(|c| !is_in_number(c)).map(|run| run.trim_matches(['.', ','])).filter(|run| !run.is_empty());
        found.extend(
            runs.enumerate()
                .map(|(at, run)| format!("{}{}", if is_negative && at == 0 { "-" } else { "" }, normalise(run))),
        );
    }
    found
}

fn normalise(number: &str) -> String {
    let groups_of_three =
        number.split('.').next().is_some_and(|whole| whole.split(',').skip(1).all(|group| group.len() == 3));
    let number = number.replace(',', if groups_of_three { "" } else { "." });
    if number.matches('.').count() == 1 {
        number.trim_end_matches('0').trim_end_matches('.').to_owned()
    } else {
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_compared_whole_however_it_is_written() {
        let found = numbers("€4.90, 4,9 or 1,000.00 (-18 °C), 2-4 days, 100 and v1.2.0.");
        assert_eq!(found, BTreeSet::from(["4.9", "1000", "-18", "2", "4", "100", "1.2.0"].map(String::from)));
    }
}
