//! Load and faults, on loopback. Each part stops by itself, and fails if anything is lost or a cap is passed.
//!
//! `cargo xtask bench load` runs all parts. Further words pick parts and runtimes.

mod books;
mod faults;
mod limits;
mod soak;
mod streams;

use futures::future::join_all;

const PARTS: [&str; 8] = ["streams", "providers", "readers", "limits", "crashes", "disk", "outages", "soak"];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    whorl_e2e::enter_namespaces();
    let (words, runtimes) = (Vec::from_iter(std::env::args().skip(1)), Vec::from_iter(whorl_e2e::runtimes()));
    let known = [PARTS.as_slice(), &runtimes].concat();
    assert!(words.iter().all(|word| known.contains(&word.as_str())), "the words to pick from are {known:?}");
    let runtimes = picked(&runtimes, &words);
    for part in picked(&PARTS, &words) {
        let reports = runtimes.iter().map(async |runtime| println!("{part}, {runtime}: {}", run(part, runtime).await));
        // These two mostly wait.
        if matches!(part, "readers" | "soak") {
            join_all(reports).await;
        } else {
            for report in reports {
                report.await;
            }
        }
    }
}

/// All of them, if none is named.
fn picked(all: &[&'static str], words: &[String]) -> Vec<&'static str> {
    let named: Vec<_> = all.iter().copied().filter(|name| words.iter().any(|word| word == name)).collect();
    if named.is_empty() { all.to_vec() } else { named }
}

async fn run(part: &str, runtime: &str) -> String {
    match part {
        "streams" => streams::held_open(runtime).await,
        "providers" => streams::from_bad_providers(runtime).await,
        "readers" => streams::never_read(runtime).await,
        "limits" => limits::refusals(runtime).await,
        "crashes" => faults::crashes(runtime).await,
        "disk" => faults::full_disk(runtime).await,
        "outages" => faults::outages(runtime).await,
        _ => soak::ten_minutes(runtime).await,
    }
}
