//! A run as JSON, JUnit or Markdown.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};
use whorl_evals::report::{CaseReport, Report};
use whorl_evals::score::Verdict;

use super::show;
use crate::table::field;

#[derive(Clone)]
pub struct Destination {
    path: PathBuf,
    render: fn(&Report) -> Result<String>,
}

pub fn destination(name: &str) -> Result<Destination> {
    let path = PathBuf::from(name);
    let render = match path
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase()
        .to_str()
    {
        Some("json") => |report: &Report| Ok(serde_json::to_string_pretty(report)? + "\n"),
        Some("xml") => junit,
        Some("md") => |report: &Report| Ok(markdown(report)),
        _ => bail!("its name must end in .json, .xml or .md"),
    };
    Ok(Destination { path, render })
}

impl Destination {
    pub fn write(&self, report: &Report) -> Result<()> {
        let (folder, text) = (
            self.path.parent().unwrap_or(&self.path),
            (self.render)(report)?,
        );
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&self.path, text));
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// A wrong answer is a failure, and one that could not be graded an error. The gate is a test of
/// its own.
fn junit(report: &Report) -> Result<String> {
    let test = |name: &str, kind, reasons: Vec<String>| {
        let mut status = if reasons.is_empty() {
            TestCaseStatus::success()
        } else {
            TestCaseStatus::non_success(kind)
        };
        status.set_message(reasons.join("; "));
        let mut test = TestCase::new(name, status);
        test.set_classname(&report.suite);
        test
    };
    let case = |case: &CaseReport| {
        let mut test = match case.reasons(Verdict::Ungraded) {
            none if none.is_empty() => test(
                &case.id,
                NonSuccessKind::Failure,
                case.reasons(Verdict::Failed),
            ),
            reasons => test(&case.id, NonSuccessKind::Error, reasons),
        };
        test.set_time(Duration::from_millis(
            case.attempts
                .iter()
                .map(|it| u64::from(it.latency_ms))
                .sum(),
        ));
        test.set_system_out(
            case.attempts
                .iter()
                .filter_map(|it| it.output.as_deref())
                .collect::<Vec<_>>()
                .join("\n\n"),
        );
        test
    };
    let mut suite = TestSuite::new(&report.suite);
    suite.add_test_cases(report.cases.iter().map(case));
    suite.add_test_cases(
        report
            .gate
            .iter()
            .map(|gate| test("(gate)", NonSuccessKind::Failure, gate.failures.clone())),
    );
    let costs = report
        .summary
        .iter()
        .flat_map(|it| [("cost", it.usd), ("grading_cost", it.grading_usd)]);
    suite.add_properties(costs.map(|(name, cost)| Property::new(name, show::dollars(cost))));
    let xml = quick_junit::Report::new("whorl eval")
        .add_test_suite(suite)
        .to_string()?;
    // XML allows these nowhere, and the library takes out only the control characters.
    Ok(xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

fn markdown(report: &Report) -> String {
    const COLUMNS: [&str; 5] = ["case", "passed", "before", "change", "why"];
    let escape = |c: char| {
        "\\`*_[]<>|&#~@!"
            .contains(c)
            .then_some('\\')
            .into_iter()
            .chain([if c.is_control() { ' ' } else { c }])
    };
    let plain = |text: &str| text.chars().flat_map(escape).collect::<String>();
    let mut lines = vec![format!("## {}\n", plain(&report.suite))];
    lines.extend(
        report
            .gate
            .iter()
            .flat_map(show::verdict)
            .chain(show::figures(report))
            .map(|line| format!("- {}", plain(&line))),
    );
    let rows = show::notable(report);
    if !rows.is_empty() {
        lines.push(format!(
            "\n| {} |\n|{}",
            COLUMNS.join(" | "),
            "---|".repeat(COLUMNS.len())
        ));
        lines.extend(rows.iter().map(|row| {
            format!(
                "| {} |",
                COLUMNS.map(|name| plain(&field(row, name))).join(" | ")
            )
        }));
    }
    lines.join("\n") + "\n"
}
