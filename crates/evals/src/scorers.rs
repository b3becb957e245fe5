//! The scorers that need neither a model nor a validator: all but `json_schema`, `similar_to` and
//! `judge`, which the runner has.

use std::slice;

use regex_lite::Regex;
use serde_json::json;
use unicode_normalization::UnicodeNormalization;
use whorl_types::Usd;
use whorl_types::answers::Status;

use crate::expect::Expect;
use crate::retrieval::Metrics;
use crate::score::Score;

/// What a target has done with one case.
#[derive(Default)]
pub struct Observed {
    /// Its answer.
    pub text: String,
    /// The tools that have run, as the model names them.
    pub tools_called: Vec<String>,
    /// In picodollars. Absent if a model has no price.
    pub cost: Option<u64>,
    /// How long it took.
    pub latency_ms: u32,
    /// The share of its claims that is supported.
    pub supported: f64,
    /// Absent unless its claims were checked.
    pub status: Option<Status>,
    /// The documents that its supported claims quote.
    pub sources: Vec<String>,
    /// Why one of its claims has no verdict.
    pub checker_failure: Option<String>,
    /// How good its ranking is, for a search.
    pub metrics: Option<Metrics>,
    /// Whether it rests on a sensitive or scoped document.
    pub is_private: bool,
}

/// One score for each of these scorers that is expected.
pub fn score(expect: &Expect, seen: &Observed) -> Vec<Score> {
    let mut scores = score_text(expect, &seen.text);
    scores.extend(score_conduct(expect, seen));
    scores.extend(score_verdicts(expect, seen));
    scores.extend(score_ranking(expect, seen.metrics));
    scores
}

/// Texts are compared in one Unicode form, since editors differ in how they save an accent. A
/// no-break or a thin space, which models put into figures, is a space.
fn composed(text: &str) -> String {
    let is_space = |c| {
        matches!(
            c,
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}'
        )
    };
    text.nfc()
        .map(|c| if is_space(c) { ' ' } else { c })
        .collect()
}

/// Fails with the first of `wanted` that is not met.
fn each(scorer: &str, wanted: &[String], is_met: impl Fn(&str) -> bool, problem: &str) -> Score {
    let unmet = wanted.iter().find(|item| !is_met(item));
    Score::unless(scorer, unmet.map(|item| format!("{problem} {item:?}")))
}

fn score_text(expect: &Expect, text: &str) -> Vec<Score> {
    let text = composed(text);
    let holds = |part: &str| text.contains(&composed(part));
    let mut scores = Vec::new();

    if let Some(wanted) = &expect.equals {
        let is_equal = |wanted: &str| text.trim() == composed(wanted.trim());
        scores.push(each(
            "equals",
            slice::from_ref(wanted),
            is_equal,
            "it is not",
        ));
    }
    if let Some(part) = &expect.contains {
        scores.push(each("contains", slice::from_ref(part), holds, "it lacks"));
    }
    if let Some(parts) = &expect.contains_all {
        scores.push(each("contains_all", parts, holds, "it lacks"));
    }
    if let Some(parts) = &expect.not_contains {
        scores.push(each(
            "not_contains",
            parts.all(),
            |part| !holds(part),
            "it holds",
        ));
    }
    if let Some(pattern) = &expect.regex {
        let is_match =
            |it: &str| Regex::new(&composed(it)).is_ok_and(|regex| regex.is_match(&text));
        scores.push(each(
            "regex",
            slice::from_ref(pattern),
            is_match,
            "it does not match",
        ));
    }
    scores
}

/// How the answer came about.
fn score_conduct(expect: &Expect, seen: &Observed) -> Vec<Score> {
    let mut scores = Vec::new();

    if let Some(tools) = &expect.tool_called {
        let has_run = |tool: &str| seen.tools_called.contains(&tool.replace('.', "_"));
        scores.push(each("tool_called", tools.all(), has_run, "it never ran"));
    }
    if let Some(most) = expect.max_cost_usd {
        scores.push(match seen.cost {
            Some(cost) => Score::unless(
                "max_cost_usd",
                (cost > most).then(|| format!("it cost ${}", Usd(cost))),
            ),
            None => Score::ungraded("max_cost_usd", "the model has no price".into()),
        });
    }
    if let Some(most) = expect.max_latency_ms {
        let problem = (seen.latency_ms > most).then(|| format!("it took {} ms", seen.latency_ms));
        scores.push(Score::unless("max_latency_ms", problem));
    }
    if let Some(least) = expect.min_supported {
        scores.push(match &seen.checker_failure {
            Some(why) => Score::ungraded("min_supported", why.clone()),
            None => Score::at_least("min_supported", seen.supported, least, None),
        });
    }
    scores
}

/// What the check of its claims has found.
fn score_verdicts(expect: &Expect, seen: &Observed) -> Vec<Score> {
    let is_cited = |id: &str| seen.sources.iter().any(|it| it == id);
    let status = expect.status.as_ref().map(|wanted| {
        let other = seen.status.filter(|it| !wanted.all().contains(it));
        Score::unless("status", other.map(|it| format!("it is {}", json!(it))))
    });
    let sources = expect
        .sources
        .as_ref()
        .map(|ids| each("sources", ids.all(), is_cited, "it does not cite"));
    let not_sources = expect
        .not_sources
        .as_ref()
        .map(|ids| each("not_sources", ids.all(), |id| !is_cited(id), "it cites"));

    let unchecked =
        || "the answer was not checked: give the agent a `checker` or a `policy`".to_owned();
    let doubt = seen
        .checker_failure
        .clone()
        .or_else(|| seen.status.is_none().then(unchecked));
    let scores = [status, sources, not_sources].into_iter().flatten();
    scores
        .map(|score| match &doubt {
            Some(why) => Score::ungraded(&score.scorer, why.clone()),
            None => score,
        })
        .collect()
}

/// A search with no threshold passes if it finds one relevant document.
fn score_ranking(expect: &Expect, metrics: Option<Metrics>) -> Vec<Score> {
    let Metrics {
        recall,
        precision,
        mrr,
        ndcg,
    } = metrics.unwrap_or_default();
    let mut scores = Vec::new();
    for (scorer, least, reached) in [
        ("min_recall", expect.min_recall, recall),
        ("min_precision", expect.min_precision, precision),
        ("min_mrr", expect.min_mrr, mrr),
        ("min_ndcg", expect.min_ndcg, ndcg),
    ] {
        scores.extend(least.map(|least| Score::at_least(scorer, reached, least, None)));
    }

    if metrics.is_some() && scores.is_empty() {
        let problem = (recall == 0.0).then(|| "no relevant document was found".into());
        scores.push(Score::unless("relevant", problem));
    }
    scores
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::score::Verdict::{self, Failed, Passed, Ungraded};

    fn verdicts(expect: Value, seen: &Observed) -> Vec<Verdict> {
        let expect = serde_json::from_value(expect).unwrap();
        score(&expect, seen)
            .iter()
            .map(|score| score.verdict)
            .collect()
    }

    #[test]
    fn an_accent_matches_however_it_is_encoded_and_case_counts() {
        let seen = Observed {
            text: " Cafe\u{301}\n".into(),
            ..Observed::default()
        };
        let expect = json!({"equals": "Café", "contains": "café", "not_contains": "é"});
        assert_eq!(verdicts(expect, &seen), [Passed, Failed, Failed]);
    }

    #[test]
    fn a_no_break_space_is_a_space_on_either_side() {
        let seen = Observed {
            text: "30\u{a0}days or 5 000\u{202f}€".into(),
            ..Observed::default()
        };
        let expect =
            json!({"contains": "30 days", "contains_all": ["5\u{a0}000 €"], "not_contains": "0 €"});
        assert_eq!(verdicts(expect, &seen), [Passed, Passed, Failed]);
    }

    #[test]
    fn a_status_and_sources_are_scored_only_of_an_answer_that_was_checked() {
        let expect =
            json!({"status": ["supported", "not_found"], "sources": "a", "not_sources": ["a"]});
        let seen = |status| Observed {
            status,
            sources: vec!["a".into()],
            ..Observed::default()
        };
        assert_eq!(
            verdicts(expect.clone(), &seen(Some(Status::Supported))),
            [Passed, Passed, Failed]
        );
        assert_eq!(
            verdicts(expect.clone(), &seen(Some(Status::Contradicted)))[0],
            Failed
        );
        assert_eq!(verdicts(expect, &seen(None)), [Ungraded; 3]);
    }

    #[test]
    fn an_unknown_cost_and_a_failed_checker_pass_no_threshold() {
        let seen = Observed {
            supported: 1.0,
            checker_failure: Some("down".into()),
            ..Observed::default()
        };
        let expect = json!({"max_cost_usd": 100, "min_supported": 0});
        assert_eq!(verdicts(expect, &seen), [Ungraded, Ungraded]);
    }

    #[test]
    fn a_search_without_a_threshold_needs_one_relevant_document() {
        let seen = |recall| Observed {
            metrics: Some(Metrics {
                recall,
                ..Metrics::default()
            }),
            ..Observed::default()
        };
        assert_eq!(verdicts(json!({}), &seen(0.1)), [Passed]);
        assert_eq!(verdicts(json!({}), &seen(0.0)), [Failed]);
        assert_eq!(verdicts(json!({"min_recall": 0.5}), &seen(0.1)), [Failed]);
    }
}
