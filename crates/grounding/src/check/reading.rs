//! From what is known of a claim to its probability and its verdict.
//!
//! The probability is a logistic function of a few signals. `cargo xtask bench verification fit`
//! finds the weights on public data, and prints them for this file.

use whorl_types::answers::Verdict;
use whorl_types::inference::Entailment;

use super::ruling::Ruling;
use crate::index::Excerpt;

/// What each of a claim's [signals](Reading::signals) counts, in log odds.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    /// In the order of the signals.
    pub of_signals: [f64; SIGNALS],
    /// The least probability of a claim that is supported. It is above a half, since most claims of
    /// a real answer are true, and a false one that passes costs more.
    pub supported_from: f64,
}

/// How many signals there are.
pub const SIGNALS: usize = 5;

const BY_WORDS: Weights = Weights {
    of_signals: [-1.095, 4.275, 1.288, 0.0, 0.0],
    supported_from: 0.865,
};

const BLENDED: Weights = Weights {
    of_signals: [0.641, 2.654, 0.435, 0.278, -0.880],
    supported_from: 0.87,
};

/// In log odds: how far below the line of support a doubt puts a claim at least, and anything
/// graver.
const DOUBT_PENALTY: f64 = 1.0;
const PENALTY: f64 = 2.0;

/// From this phrasing, a claim whose words are all held is a copy.
const COPIED: f64 = 0.6;

/// A supported claim quotes this many of its sentences.
const MOST_QUOTED: usize = 2;

/// What the words tell of one claim.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The share of its telling terms that the nearest sentences and their headings hold.
    pub coverage: f64,
    /// How far it puts them in the same order, from 0 to 1.
    pub phrasing: f64,
    /// The gravest thing that speaks against it.
    pub objection: Option<Objection>,
    /// What a model is asked about: the claim, with its lead-ins where they decide.
    pub claim: String,
    /// The nearest sentences, as one text for an entailment model.
    pub premise: String,
    /// Where they stand, the best first.
    pub excerpts: Vec<Excerpt>,
}

/// What can speak against a claim, from the least grave.
#[derive(Clone, Debug, PartialEq)]
pub enum Objection {
    /// A sentence differs from it, and may be about something else. It is worth asking a model.
    Hint,
    /// It seems to have changed something that matters. Only a model's word outweighs that.
    Doubt,
    /// It has a figure or a literal that the evidence lacks, which nothing outweighs.
    Invention,
    /// This sentence says otherwise of the same thing.
    Contradiction(Excerpt),
}

impl Reading {
    /// Whether it says what the evidence says, nearly word for word.
    pub fn is_copy(&self) -> bool {
        self.objection.is_none() && self.coverage == 1.0 && self.phrasing >= COPIED
    }

    /// Whether the built-in model's opinion could change its verdict.
    pub fn is_open(&self) -> bool {
        let is_ruled_out = matches!(
            self.objection,
            Some(Objection::Invention | Objection::Contradiction(_))
        );
        !(is_ruled_out || self.is_copy() || self.premise.is_empty())
    }

    /// Whether something keeps it from being supported, whatever its signals.
    pub fn is_barred(&self, by_model: Option<Entailment>) -> bool {
        match self.objection {
            None | Some(Objection::Hint) => self.excerpts.is_empty(),
            Some(Objection::Doubt) => by_model.is_none_or(|it| it.entailed < 0.5),
            Some(Objection::Invention | Objection::Contradiction(_)) => true,
        }
    }

    /// A constant, coverage, phrasing, and the model's log odds of entailment and probability of
    /// contradiction.
    pub fn signals(&self, by_model: Option<Entailment>) -> [f64; SIGNALS] {
        let (entailed, contradicted) = by_model.map_or((0.5, 0.0), |it| {
            (it.entailed.into(), it.contradicted.into())
        });
        [
            1.0,
            self.coverage,
            self.phrasing,
            log_odds(entailed),
            contradicted,
        ]
    }

    /// The probability that it is supported.
    pub fn probability(&self, by_model: Option<Entailment>, weights: Weights) -> f64 {
        let signals = self.signals(by_model).into_iter().zip(weights.of_signals);
        let mut odds: f64 = signals.map(|(signal, weight)| signal * weight).sum();
        if self.is_barred(by_model) {
            let is_doubt = self.objection == Some(Objection::Doubt);
            let penalty = if is_doubt { DOUBT_PENALTY } else { PENALTY };
            odds = odds.min(log_odds(weights.supported_from) - penalty);
        }
        1.0 / (1.0 + (-odds).exp())
    }

    /// By its words alone. It needs a coverage of `threshold` besides.
    pub(super) fn rule_by_words(&self, threshold: f64) -> Ruling {
        let score = self.probability(None, BY_WORDS);
        self.rule(
            score,
            score >= BY_WORDS.supported_from && self.coverage >= threshold,
        )
    }

    /// With the built-in model's opinion.
    pub(super) fn rule_blended(&self, by_model: Entailment) -> Ruling {
        let score = self.probability(Some(by_model), BLENDED);
        self.rule(score, score >= BLENDED.supported_from)
    }

    fn rule(&self, score: f64, is_supported: bool) -> Ruling {
        let (verdict, excerpts) = match &self.objection {
            Some(Objection::Contradiction(sentence)) => {
                (Verdict::Contradicted, vec![sentence.clone()])
            }
            _ if is_supported => (
                Verdict::Supported,
                self.excerpts.iter().take(MOST_QUOTED).cloned().collect(),
            ),
            _ => (Verdict::Unsupported, Vec::new()),
        };
        Ruling {
            verdict,
            score,
            excerpts,
        }
    }
}

fn log_odds(probability: f64) -> f64 {
    let bounded = probability.clamp(1e-4, 1.0 - 1e-4);
    (bounded / (1.0 - bounded)).ln()
}
