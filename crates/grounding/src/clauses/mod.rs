//! What a sentence says, clause by clause. A negation or a number reaches only its own clause.

pub mod generic;
pub mod opposites;
mod quantity;
mod tokens;

use std::collections::BTreeSet;

pub use quantity::Quantity;
use tokens::{Token, tokens};
use whorl_text::{is_negation, is_stop_word, is_unspaced, stem};

const CONJUNCTIONS: &[&str] = &[
    "but", "while", "whereas", "although", "though", "unless", "because", "if", "但", "instead",
    "thus",
];

/// Words that a paraphrase adds or drops freely.
#[rustfmt::skip]
const LIGHT: &[&str] = &[
    "about", "according", "additionally", "also", "any", "based", "being", "between", "both",
    "during", "each", "either", "furthermore", "he", "her", "his", "however", "just", "may",
    "might", "moreover", "other", "own", "per", "she", "so", "some", "than", "therefore", "them",
    "those", "through", "thus", "typically", "up", "upon", "us", "usually", "very", "via",
    "within", "的", "了", "是", "在", "和",
];

/// Besides those that search knows.
#[rustfmt::skip]
const NEGATIONS: &[&str] = &[
    "lack", "lacks", "lacking", "fail", "fails", "failed", "unable", "nothing", "nobody", "avoid",
    "不", "没", "无", "未", "nicht", "kein", "keine", "pas",
];

/// How many terms after it a negation covers.
const REACH: usize = 3;

/// A part of a sentence, as the lexical checker reads it.
#[derive(Debug, Default)]
pub struct Clause {
    /// The stems of the words that carry meaning, in order.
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
    /// Makes it say the reverse, as the answer "No" does to a question.
    pub fn deny(&mut self) {
        self.is_negative = true;
        self.negated = self.terms.clone();
    }

    /// Whether a negation or a "without" covers a term.
    pub fn denies(&self, term: &String) -> bool {
        self.negated.contains(term) || self.excluded.contains(term)
    }

    /// Whether a term of its own says something. A name always does.
    pub fn tells_with(&self, term: &String) -> bool {
        !generic::has(root(term)) || self.names.contains(term)
    }

    pub fn has(&self, term: &String) -> bool {
        self.terms.contains(term)
    }
}

/// The clauses of a sentence that hold a term or a quantity.
pub fn clauses(sentence: &str) -> Vec<Clause> {
    let tokens = tokens(sentence);
    let mut reader = Reader::default();
    let mut rest = tokens.as_slice();
    while let [token, after @ ..] = rest {
        if let Some((quantities, after)) = quantity::read(rest) {
            reader.open.quantities.extend(quantities);
            rest = after;
        } else {
            reader.read(token, after);
            rest = after;
        }
    }

    reader.close();
    reader.done
}

#[derive(Default)]
struct Reader {
    done: Vec<Clause>,
    open: Clause,
    /// How many more terms the last negation covers.
    reach: usize,
    excludes_next_term: bool,
    /// The open clause is one that a comma ends, such as a condition.
    is_inserted: bool,
}

impl Reader {
    fn read(&mut self, token: &Token, after: &[Token]) {
        let word = token.word();
        let next = after.first().map_or("", Token::word);

        let opens_contrast = matches!((word, next), ("rather", "than") | ("instead", "of"));
        if opens_contrast || *token == Token::Sign(',') && next == "not" {
            // "Tea, not soup" denies the soup alone.
            self.close();
            self.is_inserted = true;
            self.open.is_negative = true;
            self.reach = REACH;
        } else if self.ends_at(token, next) {
            self.close();
            self.is_inserted = CONJUNCTIONS.contains(&word) && word != "but";
        } else if matches!(word, "non" | "without" | "except") {
            self.excludes_next_term = true;
        } else if negates(word, after) {
            // "No fee to cancel" denies the fee alone.
            let denies_a_noun = word == "no" && after.get(1).is_some_and(|it| it.word() == "to");
            self.open.is_negative = true;
            self.reach = if denies_a_noun { 1 } else { REACH };
        } else if matches!(word, "on" | "off") && self.is_about_switching() {
            let verb = if word == "on" { "enable" } else { "disable" };
            self.open.terms.push(opposites::term(stem(verb)));
        } else if matches!(word, "over" | "under") && quantity::read(after).is_some() {
            self.add_term(if word == "over" { "more" } else { "less" }, false);
        } else if let Token::Word { text, is_name } = token
            && is_meaningful(text)
        {
            self.add_term(text, *is_name);
            if text.starts_with(is_unspaced) && next.starts_with(is_unspaced) && is_meaningful(next)
            {
                self.open.terms.push(format!("{text}{next}"));
            }
        }
    }

    fn ends_at(&self, token: &Token, next: &str) -> bool {
        let is_comma = *token == Token::Sign(',');
        // A second figure belongs to another subject.
        let follows_a_figure = !self.open.quantities.is_empty() && !next.is_empty();
        CONJUNCTIONS.contains(&token.word())
            || *token == Token::Sign(';')
            || is_comma && (self.is_inserted || matches!(next, "and" | "so"))
            || (is_comma || token.word() == "and") && follows_a_figure
    }

    fn is_about_switching(&self) -> bool {
        self.open
            .terms
            .iter()
            .any(|term| matches!(term.as_str(), "turn" | "switch"))
    }

    fn add_term(&mut self, word: &str, is_name: bool) {
        let term = opposites::term(stem(word));
        if is_name {
            self.open.names.push(term.clone());
        }
        if self.reach > 0 {
            self.reach -= 1;
            self.open.negated.push(term.clone());
        }
        if std::mem::take(&mut self.excludes_next_term) {
            self.open.excluded.push(term.clone());
        }
        self.open.terms.push(term);
    }

    fn close(&mut self) {
        let mut clause = std::mem::take(&mut self.open);
        self.reach = 0;

        // In "cats are not", a negation that nothing follows covers what came last.
        if clause.is_negative && clause.negated.is_empty() {
            clause.negated.extend(clause.terms.last().cloned());
        }
        if !clause.terms.is_empty() || !clause.quantities.is_empty() {
            self.done.push(clause);
        }
    }
}

/// "Not only" denies nothing.
fn negates(word: &str, after: &[Token]) -> bool {
    let is_contracted = matches!(after, [Token::Sign('\'' | '’'), t, ..] if t.word() == "t");
    let is_negative = is_negation(word) && word != "t" || NEGATIONS.contains(&word);
    (is_negative || is_contracted) && after.first().is_none_or(|next| next.word() != "only")
}

fn is_meaningful(word: &str) -> bool {
    !is_stop_word(word) && word != "t" && !LIGHT.contains(&word)
}

/// The part of a term by which it is matched.
///
/// It joins what stemming leaves apart, such as "analysis" and "analyse", and the two sides of an
/// opposite. A figure in a name keeps it whole.
pub fn root(term: &str) -> &str {
    const LETTERS: usize = 5;

    let term = term.strip_prefix(['+', '-']).unwrap_or(term);
    let is_plain = term.bytes().all(|byte| byte.is_ascii_lowercase());
    term.get(..LETTERS).filter(|_| is_plain).unwrap_or(term)
}

pub fn roots(clauses: &[Clause]) -> BTreeSet<String> {
    let terms = clauses.iter().flat_map(|clause| &clause.terms);
    terms.map(|term| root(term).to_owned()).collect()
}

/// Whether `claim` holds a quantity that is nowhere in `evidence`.
pub fn lacks_a_figure<'a>(
    claim: &[Clause],
    evidence: impl IntoIterator<Item = &'a Clause> + Clone,
) -> bool {
    let is_given = |wanted: &Quantity| {
        let mut given = evidence
            .clone()
            .into_iter()
            .flat_map(|clause| &clause.quantities);
        given.any(|other| wanted.equals(other))
    };
    !claim
        .iter()
        .flat_map(|clause| &clause.quantities)
        .all(is_given)
}
