//! Pass rates, and the paired comparison of two runs of the same cases.

use distrs::StudentsT;
use serde::{Deserialize, Serialize};

/// How often one case has passed.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Tally {
    /// The attempts that passed.
    pub passed: u32,
    /// All its attempts.
    pub runs: u32,
}

impl Tally {
    pub(crate) fn rate(self) -> f64 {
        f64::from(self.passed) / f64::from(self.runs)
    }
}

/// The change in a case's pass rate from one run to another.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Change {
    /// The mean over the cases.
    pub mean: f64,
    /// The lower end of its 95% confidence interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// Student's interval for each case's tallies before and now. Nothing for fewer than two cases.
pub(crate) fn paired(pairs: &[(Tally, Tally)]) -> Option<Change> {
    if pairs.len() < 2 {
        return None;
    }
    let count = pairs.len() as f64;
    let freedom = count - 1.0;

    let changes = || pairs.iter().map(|(before, now)| now.rate() - before.rate());
    let mean = changes().sum::<f64>() / count;
    let observed = changes().map(|change| (change - mean).powi(2)).sum::<f64>() / freedom;
    // A few cases that all drop alike by chance show no spread, though each is as noisy as ever.
    let by_chance = pairs
        .iter()
        .map(|(before, now)| binomial_variance(*before, *now))
        .sum::<f64>()
        / count;

    let margin = StudentsT::ppf(0.975, freedom) * (observed.max(by_chance) / count).sqrt();
    Some(Change {
        mean,
        low: mean - margin,
        high: mean + margin,
    })
}

/// The variance of the difference of two rates, if the case's chance to pass has not changed.
fn binomial_variance(before: Tally, now: Tally) -> f64 {
    let chance = Tally {
        passed: before.passed + now.passed,
        runs: before.runs + now.runs,
    }
    .rate();
    chance * (1.0 - chance) * (1.0 / f64::from(before.runs) + 1.0 / f64::from(now.runs))
}

/// Whether so many cases have gone from passing every run to failing every run that chance does not
/// explain it. This is an exact test, given each case's passes in both runs together.
///
/// A case can fall so only if its passes would just fill the earlier run, and then every way of
/// dealing them out is as likely. So the test grows stricter with the suite's noise, not its size.
pub(crate) fn are_falls_beyond_chance(pairs: &[(Tally, Tally)]) -> bool {
    /// The paired test takes the other half of 5%.
    const LEVEL: f64 = 0.025;
    /// For a lone fall, where no other case could have had one. Three runs can show no less.
    const LEVEL_OF_ONE: f64 = 0.05 + 1e-9;

    let could_fall = pairs
        .iter()
        .filter(|(before, now)| before.passed + now.passed == before.runs);
    let chances = Vec::from_iter(could_fall.map(|(before, now)| {
        let ways = (1..=now.runs).map(|run| f64::from(before.runs + run) / f64::from(run));
        1.0 / ways.product::<f64>()
    }));
    let falls = pairs
        .iter()
        .filter(|(before, now)| has_fallen(*before, *now))
        .count();

    // The chance of each number of falls below that.
    let mut fewer = vec![0.0; falls];
    if let Some(none) = fewer.first_mut() {
        *none = 1.0;
    }
    for chance in &chances {
        let mut one_less = 0.0;
        for share in &mut fewer {
            (*share, one_less) = (*share * (1.0 - chance) + one_less * chance, *share);
        }
    }
    1.0 - fewer.iter().sum::<f64>()
        <= if chances.len() == 1 {
            LEVEL_OF_ONE
        } else {
            LEVEL
        }
}

/// Whether a case always passed, and now never does.
pub(crate) fn has_fallen(before: Tally, now: Tally) -> bool {
    before.passed == before.runs && now.passed == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Five passes fall into the earlier of two runs of five in 1 of 252 ways.
    #[test]
    fn one_fall_is_beyond_chance_among_six_cases_that_could_have_fallen_and_not_among_seven() {
        let tally = |passed| Tally { passed, runs: 5 };
        let among = |count: usize| {
            let mut pairs = vec![(tally(2), tally(3)); count - 1];
            pairs.extend([
                (tally(5), tally(0)),
                (tally(5), tally(5)),
                (tally(1), tally(1)),
            ]);
            are_falls_beyond_chance(&pairs)
        };
        assert_eq!([1, 6, 7].map(among), [true, true, false]);
    }

    /// Cases that all go from passing to failing have the variance 0.5 by chance, and no other.
    #[test]
    fn the_margin_is_the_printed_tables_quantile_times_the_standard_error() {
        let pair = (Tally { passed: 1, runs: 1 }, Tally { passed: 0, runs: 1 });
        for (freedom, printed) in [
            (1, 12.706),
            (2, 4.303),
            (5, 2.571),
            (30, 2.042),
            (120, 1.980),
        ] {
            let Change { mean, high, .. } = paired(&vec![pair; freedom + 1]).unwrap();
            let standard_error = (0.5 / (freedom + 1) as f64).sqrt();
            assert!(
                ((high - mean) / standard_error - printed).abs() < 0.001,
                "{freedom}"
            );
        }
    }
}
