//! Load and faults, on loopback. Each part stops by itself, and fails if anything is lost, a cap is
//! passed or a bystander is held up.
//!
//! `cargo xtask bench load` runs all parts. Further words pick parts and runtimes.

mod books;
mod bystander;
mod faults;
mod limits;
mod soak;
mod streams;

use std::process::ExitCode;

use futures::future::join_all;

const PARTS: [&str; 9] = [
    "streams",
    "providers",
    "readers",
    "limits",
    "bystander",
    "crashes",
    "disk",
    "outages",
    "soak",
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    whorl_e2e::enter_namespaces();
    let (words, runtimes) = (
        Vec::from_iter(std::env::args().skip(1)),
        Vec::from_iter(whorl_e2e::runtimes()),
    );
    let known = [PARTS.as_slice(), &runtimes].concat();
    assert!(
        words.iter().all(|word| known.contains(&word.as_str())),
        "the words to pick from are {known:?}"
    );

    let (runtimes, mut passes) = (picked(&runtimes, &words), Vec::new());
    for part in picked(&PARTS, &words) {
        let trials = runtimes.iter().map(|runtime| run(part, runtime));
        // These two mostly wait.
        if matches!(part, "readers" | "soak") {
            passes.extend(join_all(trials).await);
        } else {
            for trial in trials {
                passes.push(trial.await);
            }
        }
    }
    if passes.contains(&false) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}

/// All of them, if none is named.
fn picked(all: &[&'static str], words: &[String]) -> Vec<&'static str> {
    let named: Vec<_> = all
        .iter()
        .copied()
        .filter(|name| words.iter().any(|word| word == name))
        .collect();
    if named.is_empty() {
        all.to_vec()
    } else {
        named
    }
}

/// Prints the part's report, and returns whether it met its target. A wrong result panics.
async fn run(part: &str, runtime: &str) -> bool {
    let report = match part {
        "streams" => Ok(streams::held_open(runtime).await),
        "providers" => Ok(streams::from_bad_providers(runtime).await),
        "readers" => Ok(streams::never_read(runtime).await),
        "limits" => Ok(limits::refusals(runtime).await),
        "bystander" => bystander::beside_heavy_work(runtime).await,
        "crashes" => Ok(faults::crashes(runtime).await),
        "disk" => Ok(faults::full_disk(runtime).await),
        "outages" => Ok(faults::outages(runtime).await),
        _ => Ok(soak::ten_minutes(runtime).await),
    };
    let (Ok(text) | Err(text)) = &report;
    println!("{part}, {runtime}: {text}");
    report.is_ok()
}
