use super::*;

fn results(runs: u32, passes: &[(&str, u32)]) -> Results {
    passes
        .iter()
        .map(|(id, passed)| {
            (
                (*id).to_owned(),
                Tally {
                    passed: *passed,
                    runs,
                },
            )
        })
        .collect()
}

fn judge(before: Results, now: &Results) -> Gate {
    Gate::judge(
        "s",
        None,
        now,
        0,
        Some(&Baseline::new("s", None, before, None)),
    )
}

#[test]
fn a_regressed_case_fails_though_the_rate_holds_and_better_or_new_ones_are_notes() {
    let before = results(1, &[("a", 1), ("b", 0)]);
    assert_eq!(
        judge(before.clone(), &results(1, &[("a", 0), ("b", 1)])).failures,
        ["case `a` passed, and now fails"]
    );
    assert!(
        judge(before.clone(), &results(1, &[("a", 1)])).failures[0]
            .contains("`b` is in the baseline")
    );
    let better = judge(before, &results(1, &[("a", 1), ("b", 1), ("c", 1)]));
    assert!(better.passed);
    assert_eq!(
        better.changes.iter().map(|it| it.kind).collect::<Vec<_>>(),
        [Shift::Improved, Shift::New]
    );
}

#[test]
fn a_run_meets_the_baseline_that_is_made_of_it_unless_nothing_has_passed() {
    for count in 1..40 {
        for passed in 0..=count {
            let run: Results = (0..count)
                .map(|at| {
                    (
                        at.to_string(),
                        Tally {
                            passed: (at < passed).into(),
                            runs: 1,
                        },
                    )
                })
                .collect();
            assert_eq!(
                judge(run.clone(), &run).passed,
                passed > 0,
                "{passed} of {count}"
            );
        }
    }
}

#[test]
fn a_case_that_always_passed_and_never_does_fails_among_noisy_ones() {
    let before = results(5, &[("a", 5), ("b", 2), ("c", 3)]);
    assert!(judge(before.clone(), &results(5, &[("a", 1), ("b", 1), ("c", 4)])).passed);
    assert!(!judge(before, &results(5, &[("a", 0), ("b", 5), ("c", 5)])).passed);
}

#[test]
fn a_case_that_fails_fails_the_gate_in_a_single_run_and_among_steady_cases() {
    let noisy = results(5, &[("a", 5), ("b", 2), ("c", 3)]);
    let single = results(1, &[("a", 0), ("b", 1), ("c", 1)]);
    assert_eq!(
        judge(noisy, &single).failures,
        ["case `a` passed, and now fails"]
    );

    let now = results(2, &[("a", 0), ("b", 2), ("c", 2)]);
    assert!(!judge(results(2, &[("a", 2), ("b", 2), ("c", 0)]), &now).passed);
}

/// How often the gate fails, over seeded pairs of runs. A third of the cases always pass, and the
/// rest do with a chance from 0.3 to 1. `drop` lowers every chance.
fn failure_rate(cases: usize, runs: u32, drop: f64) -> f64 {
    const TRIALS: u32 = 2000;
    let mut random = fastrand::Rng::with_seed(7);
    let mut trial = || {
        let chances: Vec<_> = (0..cases)
            .map(|at| {
                if at % 3 == 0 {
                    1.0
                } else {
                    0.3 + 0.7 * random.f64()
                }
            })
            .collect();
        let mut run = |drop: f64| -> Results {
            let mut tally = |chance: f64| Tally {
                passed: (0..runs).filter(|_| random.f64() < chance).count() as u32,
                runs,
            };
            chances
                .iter()
                .enumerate()
                .map(|(at, chance)| (at.to_string(), tally(chance - drop)))
                .collect()
        };
        !judge(run(0.0), &run(drop)).passed
    };
    (0..TRIALS).filter(|_| trial()).count() as f64 / f64::from(TRIALS)
}

/// With `--nocapture` it prints the table in the manual.
#[test]
fn noise_alone_fails_at_most_one_run_in_twenty() {
    for (cases, runs) in [
        (5, 3),
        (20, 2),
        (20, 3),
        (20, 5),
        (50, 3),
        (50, 5),
        (50, 10),
        (200, 3),
        (200, 5),
        (200, 10),
    ] {
        let (unchanged, dropped) = (
            failure_rate(cases, runs, 0.0),
            failure_rate(cases, runs, 0.1),
        );
        println!(
            "| {cases} | {runs} | {:.1}% | {:.0}% |",
            100.0 * unchanged,
            100.0 * dropped
        );
        assert!(unchanged < 0.05 && dropped > unchanged);
    }
}
