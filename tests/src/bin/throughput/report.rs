//! Prints the benchmark's tables, in Markdown.

use std::time::Duration;

use clap::ValueEnum;
use whorl_e2e::percentile;

use crate::subject::{Load, Run, Subject};

/// The subjects that others are given as a ratio of, where they were measured.
const YARDSTICKS: [&str; 2] = ["TensorZero", "Portkey"];

/// A subject's runs under one load, one for each round.
pub struct Measured<'a> {
    pub subject: &'a Subject,
    pub runs: Vec<Run>,
}

pub fn print_throughput(load: Load, rows: &[Measured]) {
    let yardsticks = Vec::from_iter(
        rows.iter()
            .filter(|row| YARDSTICKS.contains(&row.subject.name.as_str())),
    );
    let mut head = vec![load.to_possible_value().unwrap().get_name().to_owned()];
    head.extend(["Calls a second", "CPU µs a call", "MiB"].map(String::from));
    head.extend(
        yardsticks
            .iter()
            .map(|yardstick| format!("Of {}", yardstick.subject.name)),
    );
    print_head(&head);

    for Measured { subject, runs } in rows {
        let mut cells = vec![
            subject.name.clone(),
            median_and_range(runs.iter().map(|run| run.calls_a_second), 0),
            median_and_range(runs.iter().map(|run| run.cpu_a_call.as_secs_f64() * 1e6), 0),
            format!(
                "{:.0}",
                runs.iter().map(|run| run.resident_mib).fold(0.0, f64::max)
            ),
        ];
        for yardstick in &yardsticks {
            let rounds = runs.iter().zip(&yardstick.runs);
            cells.push(median_and_range(
                rounds.map(|(own, other)| own.calls_a_second / other.calls_a_second),
                2,
            ));
        }
        print_row(&cells);
    }
}

/// On one connection, in milliseconds more than a call to `direct`.
pub async fn print_latencies(direct: &Subject, subjects: &[Subject]) {
    let baseline = latencies(direct).await;
    print_head(
        &[
            "Added ms",
            "Mean",
            "p50",
            "p99",
            "First token",
            "New instance",
            "Start",
        ]
        .map(String::from),
    );

    for subject in subjects {
        let mut cells = vec![subject.name.clone()];
        let added = latencies(subject).await.into_iter().zip(baseline);
        cells.extend(added.map(|(own, direct)| {
            milliseconds(own.zip(direct).map(|(own, it)| own.saturating_sub(it)))
        }));
        cells.push(milliseconds(subject.new_instance_time().await));
        cells.push(format!("{:.1} s", subject.start_time.as_secs_f64()));
        print_row(&cells);
    }
}

/// The mean, p50 and p99 of whole replies, and the median to the first token of a stream.
async fn latencies(subject: &Subject) -> [Option<Duration>; 4] {
    let ends = Vec::from_iter(
        subject
            .on_one_connection(Load::Small)
            .await
            .iter()
            .map(|timing| timing.end),
    );
    let mean = ends.iter().sum::<Duration>() / ends.len() as u32;

    let mut first_token = None;
    if subject.serves(Load::SmallStreamed).await {
        let streams = subject.on_one_connection(Load::SmallStreamed).await;
        first_token = Some(percentile(
            streams.iter().map(|timing| timing.first_token).collect(),
            50,
        ));
    }
    [
        Some(mean),
        Some(percentile(ends.clone(), 50)),
        Some(percentile(ends, 99)),
        first_token,
    ]
}

fn milliseconds(duration: Option<Duration>) -> String {
    duration
        .map(|duration| format!("{:.1}", duration.as_secs_f64() * 1e3))
        .unwrap_or_default()
}

fn median_and_range(values: impl Iterator<Item = f64>, decimals: usize) -> String {
    let values = Vec::from_iter(values);
    let [least, median, most] = [0, 50, 100].map(|percent| percentile(values.clone(), percent));
    format!("{median:.decimals$} ({least:.decimals$} to {most:.decimals$})")
}

fn print_head(names: &[String]) {
    println!();
    print_row(names);
    println!("|{}", "---|".repeat(names.len()));
}

fn print_row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}
