//! What a sentence says, clause by clause. A negation or a number reaches no further than its clause.

use whorl_text::{is_negation, is_stop_word, is_unspaced, stem};

use super::opposites;
use super::quantity::{self, Quantity};
use super::tokens::{Token, tokens};

const CONJUNCTIONS: &[&str] = &["but", "while", "whereas", "although", "though", "unless", "because", "if", "但"];

/// Words that a paraphrase adds or drops freely.
#[rustfmt::skip]
const LIGHT: &[&str] = &[
    "about", "according", "additionally", "also", "any", "based", "being", "between", "both", "during", "each",
    "either", "furthermore", "he", "her", "his", "however", "just", "may", "might", "moreover", 
    "other", "own", "per", "she", "so", "some", "than", "therefore", "them", "those", "through", "thus", "typically",
    "up", "upon", "us", "usually", "very", "via", "within", "的", "了", "是", "在", "和",
];

/// Besides those that search knows.
const NEGATIONS: &[&str] = &[
    "lack", "lacks", "lacking", "fail", "fails", "failed", "unable", "nothing", "nobody", "不", "没", "无", "未",
    "nicht", "kein", "keine", "pas",
];

/// How many terms after it a negation covers.
const REACH: usize = 3;

#[derive(Debug, Default)]
pub struct Clause {
    /// In order.
    pub terms: Vec<String>,
    /// Those of the terms that are names.
    pub names: Vec<String>,
    /// Those that a negation covers.
    pub negated: Vec<String>,
    /// Those that stand after "without", "except" or "non".
    pub excluded: Vec<String>,
    pub is_negative: bool,
    pub quantities: Vec<Quantity>,
}

impl Clause {
    pub fn deny(&mut self) {
        (self.is_negative, self.negated) = (true, self.terms.clone());
    }

    /// In "cats are not", a negation that nothing follows covers what came last.
    fn closed(mut self) -> Self {
        if self.is_negative && self.negated.is_empty() {
            self.negated.extend(self.terms.last().cloned());
        }
        self
    }

    pub fn has(&self, term: &String) -> bool {
        self.terms.contains(term)
    }
}

pub fn clauses(sentence: &str) -> Vec<Clause> {
    let tokens = tokens(sentence);
    let (mut rest, mut done, mut open, mut reach) = (tokens.as_slice(), Vec::new(), Clause::default(), 0);
    let mut is_excluded = false;
    while let [token, after @ ..] = rest {
        if let Some((quantities, after)) = quantity::read(rest) {
            open.quantities.extend(quantities);
            rest = after;
            continue;
        }
        let (word, next) = (token.word(), after.first().map_or("", Token::word));
        let is_contracted = matches!(after, [Token::Sign('\'' | '’'), t, ..] if t.word() == "t");
        let joins_two_figures =
            (word == "and" || *token == Token::Sign(',')) && !open.quantities.is_empty() && !next.is_empty();
        if CONJUNCTIONS.contains(&word)
            || *token == Token::Sign(';')
            || *token == Token::Sign(',') && next == "and"
            || joins_two_figures
        {
            done.push(std::mem::take(&mut open).closed());
            reach = 0;
        } else if matches!(word, "non" | "without" | "except") {
            is_excluded = true;
        } else if (is_negation(word) && word != "t" || NEGATIONS.contains(&word) || is_contracted) && next != "only" {
            // "No fee to cancel" denies the fee alone.
            let denies_a_noun = word == "no" && after.get(1).is_some_and(|token| token.word() == "to");
            (open.is_negative, reach) = (true, if denies_a_noun { 1 } else { REACH });
        } else if matches!(word, "on" | "off")
            && open.terms.iter().any(|term| matches!(term.as_str(), "turn" | "switch"))
        {
            open.terms.push(opposites::term(stem(if word == "on" { "enable" } else { "disable" })));
        } else if let Token::Word { text, is_name } = token
            && is_meaningful(text)
        {
            let pair = (text.starts_with(is_unspaced) && next.starts_with(is_unspaced) && is_meaningful(next))
                .then(|| format!("{text}{next}"));
            let term = opposites::term(stem(text));
            open.names.extend(is_name.then(|| term.clone()));
            open.negated.extend((reach > 0).then(|| term.clone()));
            open.excluded.extend(std::mem::take(&mut is_excluded).then(|| term.clone()));
            open.terms.extend([term].into_iter().chain(pair));
            reach = reach.saturating_sub(1);
        }
        rest = after;
    }
    done.push(open.closed());
    done.retain(|clause| !clause.terms.is_empty() || !clause.quantities.is_empty());
    done
}

fn is_meaningful(word: &str) -> bool {
    !is_stop_word(word) && word != "t" && !LIGHT.contains(&word)
}
