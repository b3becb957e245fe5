//! Runs in the terminal.

use serde_json::{Value, json};
use whorl_evals::gate::Gate;
use whorl_evals::report::{Report, Summary};
use whorl_evals::score::Verdict;
use whorl_evals::statistics::Tally;
use whorl_types::Usd;

use crate::table::{self, printable};

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub fn dollars(cost: Option<u64>) -> String {
    cost.map_or("unpriced".into(), |cost| format!("${}", Usd(cost)))
}

fn tally(tally: Option<Tally>) -> Option<String> {
    tally.map(|Tally { passed, runs }| format!("{passed}/{runs}"))
}

/// One row for each case that has not always passed, or has changed since the baseline.
pub fn notable(report: &Report) -> Vec<Value> {
    let changes = report.gate.as_ref().map_or(&[][..], |gate| &gate.changes);
    let row = |id: &str, now: Option<Tally>, why: String| {
        let change = changes.iter().find(|change| change.id == id);
        let (kind, before) = (
            change.map(|it| it.kind),
            change.and_then(|it| tally(it.before)),
        );
        (change.is_some() || !why.is_empty())
            .then(|| json!({"case": id, "passed": tally(now), "before": before, "change": kind, "why": why}))
    };
    let cases = report.cases.iter().filter_map(|case| {
        let ungraded = case
            .reasons(Verdict::Ungraded)
            .into_iter()
            .map(|reason| format!("not graded: {reason}"));
        let why: Vec<_> = case
            .reasons(Verdict::Failed)
            .into_iter()
            .chain(ungraded)
            .collect();
        row(
            &case.id,
            Some(case.tally()),
            format!("{:.200}", why.join("; ").replace('\n', " ")),
        )
    });
    cases
        .chain(
            changes
                .iter()
                .filter(|it| it.now.is_none())
                .filter_map(|it| row(&it.id, None, String::new())),
        )
        .collect()
}

pub fn figures(report: &Report) -> Vec<String> {
    let Some(summary) = &report.summary else {
        return Vec::new();
    };
    let Summary {
        passed,
        failed,
        ungraded,
        tokens,
        median_latency_ms,
        p95_latency_ms,
        ..
    } = summary;
    let tested = [report.model.as_deref(), report.prompt.as_deref()]
        .into_iter()
        .flatten()
        .map(|it| format!(", {it}"));
    let mut lines = vec![
        format!(
            "Suite {}{}: {} passed",
            report.suite,
            tested.collect::<String>(),
            percent(summary.pass_rate)
        ),
        format!("{passed} passed, {failed} failed, {ungraded} not graded"),
        format!(
            "Cost {} for {tokens} tokens, and {} for grading",
            dollars(summary.usd),
            dollars(summary.grading_usd)
        ),
        format!("Latency: median {median_latency_ms} ms, p95 {p95_latency_ms} ms"),
    ];
    if report.repeat > 1 {
        let rates: Vec<_> = summary.rates.iter().copied().map(percent).collect();
        let [mean, min, max] = [summary.pass_rate, summary.min_rate, summary.max_rate].map(percent);
        lines.push(format!("Runs: {}", rates.join(", ")));
        lines.push(format!(
            "Mean {mean}, minimum {min}, maximum {max}, distinct results: {}",
            summary.distinct_results
        ));
    }
    lines.extend(summary.retrieval.map(|it| {
        format!(
            "Recall {:.3}, precision {:.3}, MRR {:.3}, nDCG {:.3}",
            it.recall, it.precision, it.mrr, it.ndcg
        )
    }));
    lines.extend(report.gate.as_ref().and_then(|gate| gate.change).map(|it| {
        format!(
            "Change: {:+.1} points (95% interval: {:+.1} to {:+.1})",
            100.0 * it.mean,
            100.0 * it.low,
            100.0 * it.high
        )
    }));
    lines.extend(
        report
            .warnings
            .iter()
            .map(|warning| format!("Warning: {warning}")),
    );
    lines
}

pub fn verdict(gate: &Gate) -> Vec<String> {
    gate.failures
        .iter()
        .map(|failure| format!("FAILED: {failure}"))
        .chain(gate.passed.then(|| "PASSED".into()))
        .collect()
}

pub fn run(report: &Report) {
    let rows = notable(report);
    if !rows.is_empty() {
        table::print(&rows);
        println!();
    }
    let lines = [
        figures(report),
        vec![format!("Run {}", report.id)],
        report.gate.iter().flat_map(verdict).collect(),
    ];
    println!("{}", printable(&lines.concat().join("\n")));
}

pub fn side_by_side(reports: &[Report]) {
    let title = |(number, report): (usize, &Report)| {
        format!(
            "{number}: {}",
            [report.model.as_deref(), report.prompt.as_deref()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ")
        )
    };
    let row = |name: &str, cell: &dyn Fn(&Report) -> Option<String>| -> Value {
        let cells = (1..)
            .zip(reports)
            .map(|numbered| (title(numbered), json!(cell(numbered.1))));
        [(String::new(), json!(name))]
            .into_iter()
            .chain(cells)
            .collect()
    };
    let figure =
        |name, cell: fn(&Summary) -> String| row(name, &|report| report.summary.as_ref().map(cell));
    let mut rows = vec![
        figure("pass rate", |it| percent(it.pass_rate)),
        figure("not graded", |it| it.ungraded.to_string()),
        figure("cost", |it| dollars(it.usd)),
        figure("tokens", |it| it.tokens.to_string()),
        figure("median latency", |it| {
            format!("{} ms", it.median_latency_ms)
        }),
        figure("p95 latency", |it| format!("{} ms", it.p95_latency_ms)),
    ];
    for (at, case) in reports
        .first()
        .into_iter()
        .flat_map(|first| first.cases.iter().enumerate())
    {
        let own = |report: &Report| Some(report.cases.get(at)?.tally());
        if reports
            .iter()
            .any(|report| own(report) != Some(case.tally()))
        {
            rows.push(row(&format!("case {}", case.id), &|report| {
                tally(own(report))
            }));
        }
    }
    table::print(&rows);
}

pub fn history(runs: &[Report]) {
    let row = |run: &Report| {
        let summary = run.summary.as_ref();
        let gate = match (&run.gate, &run.stopped) {
            (Some(_), _) if !run.promotes => "comparison",
            (Some(gate), _) if gate.passed => "passed",
            (Some(_), _) => "failed",
            (None, Some(_)) => "stopped",
            (None, None) => "unfinished",
        };
        // The bars are the trend, of which a comparison is no part.
        let rate = |it: &Summary| {
            if run.promotes {
                with_bar(it.pass_rate)
            } else {
                format!("{:>6}", percent(it.pass_rate))
            }
        };
        json!({
            "run": run.id,
            "began": format!("{:.16}", run.created_at),
            "suite": run.suite,
            "model": run.model,
            "prompt": run.prompt,
            "gate": gate,
            "cost": summary.map(|it| dollars(it.usd)),
            "grading": summary.map(|it| dollars(it.grading_usd)),
            "pass rate": summary.map(rate),
        })
    };
    table::print(&runs.iter().map(row).collect::<Vec<_>>());
}

fn with_bar(share: f64) -> String {
    format!(
        "{:>6} {}",
        percent(share),
        "█".repeat((share * 20.0).round() as usize)
    )
}
