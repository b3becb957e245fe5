//! Fits the weights of `whorl_grounding::check`, on RAGTruth and SciFact's `train`.
//!
//! Each source is judged by weights and a line of support that were found without it.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use whorl_encoders::Entailer;
use whorl_grounding::check::{Examined, Reading, SIGNALS, Weights, examine};
use whorl_grounding::index::Index;
use whorl_grounding::statements::{self, Assertion};
use whorl_ports::TimeSlice;
use whorl_testing::Simulated;
use whorl_types::answers::Verdict;
use whorl_types::inference::{Entailment, PremiseAndClaim};

use crate::data::{self, Confusion};

const FOLDS: usize = 8;

/// The line of support is drawn so that this share of RAGTruth's true sentences is kept.
const KEPT: f64 = 0.855;

/// What SciFact counts beside RAGTruth. It holds the conflicts that RAGTruth lacks.
const SCIFACT_SHARE: f64 = 0.5;

struct Example {
    is_ragtruth: bool,
    fold: usize,
    is_true: bool,
    seen: Seen,
}

enum Seen {
    /// Whether it is kept, whatever the weights.
    Fixed(bool),
    Read(Reading, Option<Entailment>),
}

pub fn run(folder: &Path) {
    let system = Simulated::new(0);
    let examples = system.run(read(folder, &mut TimeSlice::start(system)));
    println!(
        "| Checker | Set | {} |\n|---|---|---|---|---|",
        Confusion::COLUMNS
    );

    let mut fitted = Vec::new();
    for has_model in [true, false] {
        let mut confusions = [Confusion::default(), Confusion::default()];
        let mut scored = Vec::new();
        for fold in 0..FOLDS {
            let (held_out, rest): (Vec<_>, Vec<_>) =
                examples.iter().partition(|it| it.fold == fold);
            let checker = Fitted::on(&rest, has_model);
            for example in held_out {
                let (score, is_kept) = checker.judge(example);
                confusions[usize::from(example.is_ragtruth)].add(example.is_true, is_kept);
                scored.extend(
                    score
                        .filter(|_| example.is_ragtruth)
                        .zip(Some(example.is_true)),
                );
            }
        }

        let name = if has_model {
            "with the model"
        } else {
            "`lexical`"
        };
        println!("| {name} | RAGTruth | {} |", confusions[1].cells());
        println!("| {name} | SciFact `train` | {} |", confusions[0].cells());
        println!(
            "  Mean score and true claims: {}",
            data::reliability(&scored)
        );
        fitted.push(Fitted::on(&Vec::from_iter(&examples), has_model));
    }
    println!("\nBY_WORDS: {:.3?}", fitted[0].by_words);
    println!("BLENDED: {:.3?}", fitted[0].blended.unwrap());
}

async fn read(folder: &Path, slice: &mut TimeSlice) -> Vec<Example> {
    let entailer = Entailer::open(&whorl_e2e::pulled_models()).unwrap();
    let (mut examples, mut sources) = (Vec::new(), Vec::new());
    for case in [
        data::answers(folder),
        data::claims(folder, "scifact", "train"),
    ]
    .concat()
    {
        if !sources.contains(&case["evidence"]) {
            sources.push(case["evidence"].clone());
        }
        let fold = sources
            .iter()
            .position(|it| *it == case["evidence"])
            .unwrap()
            % FOLDS;
        let index = Index::of_texts(
            serde_json::from_value(case["evidence"].clone()).unwrap(),
            slice,
        )
        .await;

        for (assertion, is_true) in assertions(&case) {
            let seen = match assertion {
                Some(assertion) => see(&assertion, &index, &entailer, slice).await,
                None => Seen::Fixed(true),
            };
            examples.push(Example {
                is_ragtruth: case["answer"].is_string(),
                fold,
                is_true,
                seen,
            });
        }
    }
    examples
}

/// Each statement of a case, and whether it is true.
fn assertions(case: &Value) -> Vec<(Option<Assertion>, bool)> {
    let Some(answer) = case["answer"].as_str() else {
        let claim = Assertion::of(case["claim"].as_str().unwrap());
        return vec![(Some(claim), case["label"] == "supported")];
    };
    let label = |statement: statements::Statement| {
        let piece = whorl_text::pieces(answer, [statement.sentence])
            .next()
            .unwrap();
        (statement.assertion, data::is_true(case, &piece.code_points))
    };
    statements::parse(answer, "").map(label).collect()
}

async fn see(
    assertion: &Assertion,
    index: &Index,
    entailer: &Entailer,
    slice: &mut TimeSlice,
) -> Seen {
    match examine(assertion, &BTreeSet::new(), index, slice).await {
        Examined::Aside => Seen::Fixed(true),
        Examined::Settled(decision) => Seen::Fixed(decision.verdict == Verdict::Supported),
        Examined::Read(reading) if reading.is_open() => {
            let pair = PremiseAndClaim {
                premise: reading.premise.clone(),
                claim: reading.claim.clone(),
            };
            Seen::Read(
                reading,
                entailer.entail(&[pair], slice).await.unwrap().pop(),
            )
        }
        Examined::Read(reading) => Seen::Read(reading, None),
    }
}

struct Fitted {
    by_words: Weights,
    /// For the claims that the model is asked about, if there is one.
    blended: Option<Weights>,
}

impl Fitted {
    fn on(examples: &[&Example], has_model: bool) -> Self {
        let mut fitted = Self {
            by_words: regress(examples, false),
            blended: None,
        };
        fitted.by_words.supported_from = fitted.line(examples);
        if has_model {
            fitted.blended = Some(regress(examples, true));
            let supported_from = fitted.line(examples);
            fitted.blended = fitted.blended.map(|it| Weights {
                supported_from,
                ..it
            });
        }
        fitted
    }

    /// Its score, if it has one, and whether it is kept.
    fn judge(&self, example: &Example) -> (Option<f64>, bool) {
        let (reading, opinion, weights) = match (&example.seen, self.blended) {
            (Seen::Fixed(is_kept), _) => return (None, *is_kept),
            (Seen::Read(reading, Some(opinion)), Some(blended)) => {
                (reading, Some(*opinion), blended)
            }
            (Seen::Read(reading, _), _) => (reading, None, self.by_words),
        };
        let score = reading.probability(opinion, weights);
        (
            Some(score),
            !reading.is_barred(opinion) && score >= weights.supported_from,
        )
    }

    /// The highest line at which enough true sentences are kept.
    fn line(&self, examples: &[&Example]) -> f64 {
        let truths = Vec::from_iter(examples.iter().filter(|it| it.is_ragtruth && it.is_true));
        let keeps_enough = |supported_from: &f64| {
            let at_line = |weights| Weights {
                supported_from: *supported_from,
                ..weights
            };
            let tried = Self {
                by_words: if self.blended.is_some() {
                    self.by_words
                } else {
                    at_line(self.by_words)
                },
                blended: self.blended.map(at_line),
            };
            truths.iter().filter(|it| tried.judge(it).1).count() as f64
                >= KEPT * truths.len() as f64
        };
        (1..200)
            .rev()
            .map(|step| f64::from(step) / 200.0)
            .find(keeps_enough)
            .unwrap()
    }
}

/// Logistic regression, by gradient descent, over the claims that no objection bars.
///
/// The true and the false of each set count alike. The constant is then moved to the odds of
/// RAGTruth, so that a score is a probability among the claims of real answers.
fn regress(examples: &[&Example], has_model: bool) -> Weights {
    let rows = Vec::from_iter(examples.iter().filter_map(|example| {
        let Seen::Read(reading, opinion) = &example.seen else {
            return None;
        };
        let opinion = opinion.filter(|_| has_model);
        let counts = opinion.is_some() == has_model && !reading.is_barred(opinion);
        counts.then(|| {
            (
                reading.signals(opinion),
                example.is_ragtruth,
                example.is_true,
            )
        })
    }));
    let count = |is_ragtruth, is_true| {
        rows.iter()
            .filter(|it| (it.1, it.2) == (is_ragtruth, is_true))
            .count() as f64
    };
    let shares = [(false, SCIFACT_SHARE), (true, 1.0)]
        .map(|(set, share)| [false, true].map(|label| share / count(set, label)));

    let mut weights = [0.0; SIGNALS];
    for _ in 0..20_000 {
        let mut gradient = [0.0; SIGNALS];
        for (signals, is_ragtruth, is_true) in &rows {
            let odds: f64 = signals.iter().zip(weights).map(|(a, b)| a * b).sum();
            let error = f64::from(*is_true) - 1.0 / (1.0 + (-odds).exp());
            let share = shares[usize::from(*is_ragtruth)][usize::from(*is_true)];
            gradient
                .iter_mut()
                .zip(signals)
                .for_each(|(sum, signal)| *sum += share * error * signal);
        }
        weights
            .iter_mut()
            .zip(gradient)
            .for_each(|(weight, slope)| *weight += 0.1 * slope);
    }

    weights[0] += (count(true, true) / count(true, false)).ln();
    Weights {
        of_signals: weights,
        supported_from: 0.5,
    }
}
