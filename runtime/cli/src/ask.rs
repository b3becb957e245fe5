//! `whorl ask`.

use std::io::{BufReader, Write};

use anyhow::{Result, bail};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::{error_message, events};
use crate::namespace::{self, Namespace};
use crate::table::printable;

#[derive(clap::Args)]
pub struct Arguments {
    /// The question
    #[arg(required = true)]
    words: Vec<String>,
    /// By default the configuration's
    #[arg(long)]
    model: Option<String>,
    /// What checks the claims
    #[arg(long, value_parser = ["lexical", "nli", "judge"])]
    checker: Option<String>,
    /// What happens to claims that are not supported
    #[arg(long, value_parser = ["annotate", "strip", "refuse"])]
    policy: Option<String>,
    /// Several namespaces to search, joined by commas
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    namespaces: Vec<String>,
    /// Keep the turn in this conversation, and read the question against its earlier ones
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// The end user who asks
    #[arg(long)]
    user: Option<String>,
    #[command(flatten)]
    target: namespace::Arguments,
}

/// The fields of all events.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    evidence: Vec<Source>,
    text: String,
    status: Option<String>,
    claims: Vec<Claim>,
    withheld: u32,
    warnings: Vec<String>,
    trace_id: Option<String>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Source {
    marker: String,
    document_id: String,
    title: Option<String>,
    url: Option<String>,
    page: Option<u32>,
    headings: Vec<String>,
    start: u32,
    end: u32,
}

#[derive(Deserialize)]
struct Claim {
    text: String,
    verdict: String,
    evidence: Vec<String>,
}

pub fn run(
    Arguments {
        words,
        model,
        checker,
        policy,
        namespaces,
        conversation,
        user,
        target,
    }: &Arguments,
) -> Result<()> {
    let (client, stream) = (Namespace::new(target)?.client, !target.connection.json);
    let body = json!({
        "query": words.join(" "),
        "namespaces": target.and(namespaces),
        "model": model,
        "checker": checker,
        "policy": policy,
        "conversation": conversation,
        "user": user,
        "stream": stream,
    });
    let response = client.open(Method::POST, client.url(&["v1", "generate"])?, Some(&body))?;
    let (mut out, mut sources) = (std::io::stdout().lock(), Vec::new());
    if !stream || !response.status().is_success() {
        return Ok(writeln!(out, "{}", client.read(response)?.success()?)?);
    }
    let mut answer = String::new();
    for frame in events(BufReader::new(response)) {
        let mut event: Event = serde_json::from_str(&frame.data)?;
        sources.append(&mut event.evidence);
        answer.push_str(&event.text);
        write!(out, "{}", printable(&event.text))?;
        if event.status.is_some() {
            sources.retain(|source| is_cited(&source.marker, &answer, &event.claims));
            write!(out, "{}", printable(&verdicts(&event, &sources)))?;
        }
        out.flush()?;
        event
            .warnings
            .iter()
            .for_each(|warning| eprintln!("note: {}", printable(warning)));
        match (event.error, event.trace_id) {
            (Some(error), _) => bail!(
                "the answer broke off: {}",
                error_message(&json!({"error": error}))
            ),
            (None, Some(_)) => return Ok(()),
            (None, None) => {}
        }
    }
    bail!("the answer was cut off")
}

/// The other passages were only found, and would read as support that they do not give.
fn is_cited(marker: &str, answer: &str, claims: &[Claim]) -> bool {
    let written = answer.split(|it: char| !it.is_ascii_alphanumeric());
    let checked = claims.iter().flat_map(|claim| &claim.evidence);
    written
        .chain(checked.map(String::as_str))
        .any(|it| it == marker)
}

fn verdicts(event: &Event, sources: &[Source]) -> String {
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut lines = vec![format!(
        "\n\nStatus: {}",
        event
            .status
            .as_deref()
            .unwrap_or_default()
            .replace('_', " ")
    )];
    for Claim {
        text,
        verdict,
        evidence,
    } in &event.claims
    {
        lines.push(format!(
            "  {verdict:<13}{:<7}{}",
            evidence.join(","),
            one_line(text)
        ));
    }
    lines.extend((event.withheld > 0).then(|| format!("  {} withheld", event.withheld)));
    lines.extend((!sources.is_empty()).then(|| "\nSources:".into()));
    for Source {
        marker,
        document_id,
        title,
        url,
        page,
        headings,
        start,
        end,
    } in sources
    {
        let section = headings
            .last()
            .filter(|heading| Some(*heading) != title.as_ref())
            .cloned();
        let page = page.map(|page| format!("p. {page}"));
        let names: Vec<_> = [title, &section, &page, url]
            .into_iter()
            .flatten()
            .map(|name| format!("  {}", one_line(name)))
            .collect();
        lines.push(format!(
            "  {marker:<4}{} {start}-{end}{}",
            one_line(document_id),
            names.concat()
        ));
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_one_that_the_answer_or_a_verdict_names() {
        let claims = [Claim {
            text: "Refunds take 30 days.".into(),
            verdict: "supported".into(),
            evidence: vec!["S3".into()],
        }];
        let cited = |marker| is_cited(marker, "Refunds take 30 days. (S2, S10)", &claims);
        assert_eq!(
            ["S1", "S2", "S3", "S10"].map(cited),
            [false, true, true, true]
        );
    }
}
