//! The accuracy and speed of the claim checkers.
//!
//! | Argument | Does |
//! |---|---|
//! | none | measures the checkers that need no provider, through `POST /v1/verify` |
//! | `tei` | measures a large entailment model behind a provider |
//! | `fit` | finds the weights, and measures them by cross-validation |

mod data;
mod fit;
mod measure;

use whorl_e2e::benchmark_data;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Some(folder) = benchmark_data("verification") else {
        return;
    };
    let has = |word: &str| std::env::args().any(|argument| argument == word);
    if has("fit") {
        fit::run(&folder);
    } else if has("tei") {
        measure::at_a_provider(&folder).await;
    } else {
        measure::built_in(&folder).await;
    }
}
