//! The quality and speed of memory, through the HTTP API. Arguments choose among `quality`,
//! `built-in`, `scale`, `growth`, `files` and `bystander`.

mod bystander;
mod corpus;
mod files;
mod growth;
mod quality;
mod scale;

#[tokio::main]
async fn main() {
    let parts: Vec<String> = std::env::args().skip(1).collect();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|wanted| wanted == part);
    if is_wanted("quality") {
        quality::run().await;
    }
    if is_wanted("built-in") {
        quality::built_in().await;
    }
    if is_wanted("scale") {
        scale::run().await;
    }
    if is_wanted("growth") {
        growth::run().await;
    }
    if is_wanted("files") {
        files::run().await;
    }
    if is_wanted("bystander") {
        bystander::run().await;
    }
}
