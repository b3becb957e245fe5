//! Whether a run may go live: by its pass rate, and against a baseline.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use whorl_definitions::{Result, require};

use crate::statistics::{Change, Tally, are_falls_beyond_chance, has_fallen, paired};

const FORMAT: u32 = 1;
/// A rate that was rounded in a file still meets itself.
const ROUNDING: f64 = 1e-9;

/// The tally of each case of a run, by id.
pub type Results = BTreeMap<String, Tally>;

/// The results that later runs are held to. It is a file in the user's repository, so it holds
/// nothing that differs between two equal runs.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    /// The version of the file's format.
    pub format: u32,
    /// The suite's name.
    pub suite: String,
    /// The least pass rate of a later run.
    pub min_pass_rate: f64,
    /// The [`Results`], as which they are written.
    #[serde(serialize_with = "write_results", deserialize_with = "read_results")]
    pub cases: Vec<(String, Tally)>,
}

fn write_results<S: Serializer>(
    cases: &[(String, Tally)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(cases.iter().map(|(id, tally)| (id, tally)))
}

fn read_results<'de, D: Deserializer<'de>>(field: D) -> Result<Vec<(String, Tally)>, D::Error> {
    Results::deserialize(field).map(Vec::from_iter)
}

/// The decision on a run.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Gate {
    /// Whether there is no failure.
    pub passed: bool,
    /// Each reason that it may not go live.
    pub failures: Vec<String>,
    /// The cases that differ from the baseline.
    pub changes: Vec<CaseChange>,
    /// How the pass rate differs from the baseline's, if either run was repeated.
    pub change: Option<Change>,
}

/// A case that differs from the baseline.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct CaseChange {
    /// The case's id.
    pub id: String,
    /// How it differs.
    pub kind: Shift,
    /// Its tally in the baseline, unless it is new.
    pub before: Option<Tally>,
    /// Its tally in this run, unless it has vanished.
    pub now: Option<Tally>,
}

/// How a case can differ from the baseline. The first two fail the gate.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shift {
    /// It always passed and now never does, and that is not by chance.
    Regressed,
    /// It is no longer in the suite.
    Vanished,
    /// It passes less often.
    Worse,
    /// It passes more often.
    Improved,
    /// It is not in the baseline.
    New,
}

impl Shift {
    fn between(before: Option<Tally>, now: Option<Tally>, do_falls_count: bool) -> Option<Self> {
        let Some(before) = before else {
            return Some(Self::New);
        };
        let Some(now) = now else {
            return Some(Self::Vanished);
        };
        if has_fallen(before, now) && do_falls_count {
            Some(Self::Regressed)
        } else if now.rate() < before.rate() {
            Some(Self::Worse)
        } else if now.rate() > before.rate() {
            Some(Self::Improved)
        } else {
            None
        }
    }
}

fn pass_rate(results: &Results) -> f64 {
    results.values().map(|tally| tally.rate()).sum::<f64>() / results.len().max(1) as f64
}

/// The tallies of each case that is in both runs.
fn pair_up(before: &Results, now: &Results) -> Vec<(Tally, Tally)> {
    let pairs = before
        .iter()
        .filter_map(|(id, tally)| Some((*tally, *now.get(id)?)));
    pairs.collect()
}

/// Whether a case that always passed and now never does has regressed. It has in a single run,
/// which cannot tell, and where no case shows any noise.
fn do_falls_count(pairs: &[(Tally, Tally)]) -> bool {
    let is_steady = |tally: &Tally| tally.passed == 0 || tally.passed == tally.runs;
    pairs.iter().all(|(_, now)| now.runs == 1)
        || pairs
            .iter()
            .all(|(before, now)| is_steady(before) && is_steady(now))
        || are_falls_beyond_chance(pairs)
}

impl Baseline {
    /// The baseline that accepts these results.
    ///
    /// Its minimum is the one that the suite has `stated`. Without one, it is the rate of a single
    /// run, and none for a repeated run, which the paired test holds. A lower one that was set by
    /// hand in the `earlier` baseline stays.
    pub fn new(suite: &str, stated: Option<f64>, cases: Results, earlier: Option<&Self>) -> Self {
        let is_repeated = cases.values().any(|tally| tally.runs > 1);
        let rounded_down = (pass_rate(&cases) * 1000.0 + ROUNDING).floor() / 1000.0;
        let usual = if is_repeated { 0.0 } else { rounded_down };
        let min_pass_rate = match (stated, earlier) {
            (Some(stated), _) => stated,
            (None, Some(earlier)) => earlier.min_pass_rate.min(usual),
            (None, None) => usual,
        };
        Self {
            format: FORMAT,
            suite: suite.to_owned(),
            min_pass_rate,
            cases: Vec::from_iter(cases),
        }
    }

    /// Refuses a baseline of a later format, or one that no run could have written.
    pub fn check(&self) -> Result<()> {
        let format = self.format;
        require!(
            format == FORMAT,
            "it has format {format}, and this Whorl knows only {FORMAT}"
        );
        require!(
            (0.0..=1.0).contains(&self.min_pass_rate),
            "`min_pass_rate` must be from 0 to 1"
        );
        require!(!self.cases.is_empty(), "it has no cases");
        for (id, Tally { passed, runs }) in &self.cases {
            require!(
                (1..=1000).contains(runs) && passed <= runs,
                "case `{id:.100}` has passed {passed} of {runs} runs"
            );
        }
        Ok(())
    }
}

impl Gate {
    /// Decides on the results of a run. Without a baseline or a minimum that the suite has
    /// `stated`, every case must pass.
    pub fn judge(
        suite: &str,
        stated: Option<f64>,
        now: &Results,
        ungraded: u32,
        baseline: Option<&Baseline>,
    ) -> Self {
        let mut gate = Self::default();
        if ungraded > 0 {
            gate.failures
                .push(format!("{ungraded} of the answers could not be graded"));
        }

        let minimums = stated
            .into_iter()
            .chain(baseline.map(|baseline| baseline.min_pass_rate));
        gate.require_rate(pass_rate(now), minimums.reduce(f64::max).unwrap_or(1.0));

        match baseline {
            Some(Baseline { suite: other, .. }) if other != suite => {
                gate.failures
                    .push(format!("the baseline is that of the suite `{other:.100}`"));
            }
            Some(baseline) => {
                let before = baseline.cases.iter().cloned().collect();
                let pairs = pair_up(&before, now);
                gate.compare_cases(&before, now, do_falls_count(&pairs));
                gate.compare_rates(&pairs);
            }
            None => {}
        }
        Self {
            passed: gate.failures.is_empty(),
            ..gate
        }
    }

    fn require_rate(&mut self, rate: f64, least: f64) {
        if rate + ROUNDING < least {
            let (rate, least) = (rate * 100.0, least * 100.0);
            self.failures.push(format!(
                "the pass rate is {rate:.1}%, under the minimum of {least:.1}%"
            ));
        } else if rate == 0.0 {
            self.failures.push("no case has passed".into());
        }
    }

    fn compare_cases(&mut self, before: &Results, now: &Results, do_falls_count: bool) {
        let new_ids = now.keys().filter(|id| !before.contains_key(*id));
        for id in before.keys().chain(new_ids) {
            let (before, now) = (before.get(id).copied(), now.get(id).copied());
            let Some(kind) = Shift::between(before, now, do_falls_count) else {
                continue;
            };
            self.failures.extend(match kind {
                Shift::Regressed => Some(format!("case `{id}` passed, and now fails")),
                Shift::Vanished => Some(format!(
                    "case `{id:.256}` is in the baseline, and not in the suite"
                )),
                Shift::Worse | Shift::Improved | Shift::New => None,
            });
            self.changes.push(CaseChange {
                id: id.clone(),
                kind,
                before,
                now,
            });
        }
    }

    /// Two single runs say nothing of noise, and are judged by their cases alone.
    fn compare_rates(&mut self, pairs: &[(Tally, Tally)]) {
        if pairs
            .iter()
            .any(|(before, now)| before.runs > 1 || now.runs > 1)
        {
            self.change = paired(pairs);
        }

        if let Some(Change { mean, low, high }) = self.change.filter(|change| change.high < 0.0) {
            let [drop, most, least] = [mean, low, high].map(|share| -100.0 * share);
            self.failures.push(format!(
                "the pass rate has dropped by {drop:.1} points \
                 (95% interval: {least:.1} to {most:.1})"
            ));
        }
    }
}
