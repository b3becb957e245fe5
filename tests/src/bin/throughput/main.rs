//! A budgeted call's speed and cost, beside bare proxies and the gateways that are installed.
//!
//! All subjects run throughout, and take turns under load. So a slow spell of the machine falls on
//! each of them, and their ratios hold better than their figures.

mod peers;
mod report;
mod subject;
mod whorl;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use whorl_e2e::Client;
use whorl_e2e::instant::Upstream;

use crate::peers::Peer;
use crate::report::Measured;
use crate::subject::{Load, Subject};
use crate::whorl::Setup;

const WARM_UP: Duration = Duration::from_secs(3);

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench throughput")]
struct Arguments {
    /// The composed app, which xtask gives
    app: PathBuf,
    /// The bare proxy, which xtask gives
    proxy: PathBuf,
    /// Only the rows whose names hold one of these
    rows: Vec<String>,
    /// Only this load. May be repeated
    #[arg(long)]
    load: Vec<Load>,
    /// How often each subject is given each load
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// How long each of those runs is
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
}

impl Arguments {
    fn picks(&self, name: &str) -> bool {
        self.rows.is_empty() || self.rows.iter().any(|word| name.contains(word))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let arguments = Arguments::parse();
    whorl_e2e::enter_namespaces();
    println!(
        "composed Wasm: {:.2} MB",
        std::fs::metadata(&arguments.app).unwrap().len() as f64 / 1e6
    );

    let upstream = Upstream::start().await;
    let subjects = start_subjects(&arguments, &upstream).await;
    let loads = if arguments.load.is_empty() {
        Load::value_variants()
    } else {
        &arguments.load
    };
    for load in loads {
        let mut rows = Vec::new();
        for subject in &subjects {
            if subject.serves(*load).await {
                subject.run(*load, WARM_UP).await;
                rows.push(Measured {
                    subject,
                    runs: Vec::new(),
                });
            }
        }
        for _ in 0..arguments.rounds {
            for row in &mut rows {
                row.runs.push(
                    row.subject
                        .run(*load, Duration::from_secs(arguments.seconds))
                        .await,
                );
            }
        }
        report::print_throughput(*load, &rows);
    }

    let direct = Subject::new("no gateway", Client::new(&upstream.url, None));
    report::print_latencies(&direct, &subjects).await;
    for subject in &subjects {
        subject.assert_all_charged().await;
    }
}

async fn start_subjects(arguments: &Arguments, upstream: &Upstream) -> Vec<Subject> {
    let mut subjects = Vec::new();
    for runtime in whorl_e2e::runtimes() {
        for setup in Setup::on(runtime).filter(|setup| arguments.picks(&setup.name(runtime))) {
            subjects.push(
                setup
                    .start(runtime, upstream, &arguments.app, &arguments.proxy)
                    .await,
            );
        }
    }
    for peer in Peer::ALL
        .into_iter()
        .filter(|peer| arguments.picks(peer.name()))
    {
        if peer.is_installed() {
            subjects.push(peer.start(&upstream.url).await);
        } else {
            println!("{} is not installed", peer.name());
        }
    }
    subjects
}
