//! What a case expects, and the scorers that need no model. A case passes only if each of its scorers does.

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use whorl_definitions::{Invalid, Result, require};
use whorl_types::Usd;

use crate::report::{Score, Verdict};
use crate::retrieval::Metrics;
use crate::schema;
use crate::suite::Kind;

macro_rules! scorers {
    ($($(#[$meta:meta])* $name:ident: $type:ty),+ $(,)?) => {
        #[derive(Clone, Default, Deserialize, Serialize)]
        #[serde(deny_unknown_fields, default)]
        pub struct Expect {
            $($(#[$meta])* #[serde(deserialize_with = "stated", skip_serializing_if = "Option::is_none")]
              pub $name: Option<$type>),+
        }

        impl Expect {
            #[must_use]
            pub fn over(&self, usual: &Self) -> Self {
                Self { $($name: self.$name.clone().or_else(|| usual.$name.clone())),+ }
            }

            fn names(&self) -> impl Iterator<Item = &'static str> {
                [$(self.$name.as_ref().map(|_| stringify!($name))),+].into_iter().flatten()
            }
        }
    };
}

/// YAML reads `contains: #1` as null, which would otherwise drop the scorer.
fn stated<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(field: D) -> Result<Option<T>, D::Error> {
    let nothing = || serde::de::Error::custom("a scorer is given nothing to look for: put its text in quotes");
    Option::deserialize(field)?.ok_or_else(nothing).map(Some)
}

scorers! {
    equals: String,
    contains: String,
    contains_all: Vec<String>,
    not_contains: Texts,
    regex: String,
    json_schema: Value,
    tool_called: Texts,
    max_cost_usd: Usd,
    max_latency_ms: u32,
    min_supported: f64,
    similar_to: Similar,
    judge: Judge,
    min_recall: f64,
    min_precision: f64,
    min_mrr: f64,
    min_ndcg: f64,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a text or a list of texts: put a number in quotes")]
pub enum Texts {
    One(String),
    Several(Vec<String>),
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a text, or `text` and `min_score`")]
pub enum Similar {
    Plain(String),
    Full { text: String, min_score: Option<f64> },
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a rubric, or `rubric` and `min_score`")]
pub enum Judge {
    Plain(String),
    Full { rubric: String, min_score: Option<f64> },
}

/// What a target has done with one case.
#[derive(Default)]
pub struct Observed {
    pub text: String,
    pub tools_called: Vec<String>,
    /// Absent if a model has no price.
    pub cost: Option<u64>,
    pub latency_ms: u32,
    /// The share of supported claims.
    pub supported: f64,
    /// Why a claim has no verdict.
    pub checker_failure: Option<String>,
    pub metrics: Option<Metrics>,
    /// It rests on a sensitive or scoped document.
    pub is_private: bool,
}

impl Texts {
    fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }
}

impl Similar {
    pub fn parts(&self) -> (&str, f64) {
        match self {
            Self::Plain(text) | Self::Full { text, min_score: None } => (text, 0.8),
            Self::Full { text, min_score: Some(least) } => (text, *least),
        }
    }
}

impl Judge {
    pub fn parts(&self) -> (&str, f64) {
        match self {
            Self::Plain(rubric) | Self::Full { rubric, min_score: None } => (rubric, 0.7),
            Self::Full { rubric, min_score: Some(least) } => (rubric, *least),
        }
    }
}

impl Expect {
    pub(crate) fn check(&self, kind: Kind) -> Result<()> {
        require!(self.names().count() > 0 || kind == Kind::Retrieval, "`expect` names no scorer");
        for name in self.names() {
            let applies = match name {
                "max_cost_usd" | "max_latency_ms" => true,
                "min_recall" | "min_precision" | "min_mrr" | "min_ndcg" => kind == Kind::Retrieval,
                "min_supported" => kind == Kind::Generate,
                "tool_called" => matches!(kind, Kind::Agent | Kind::Workflow),
                _ => kind != Kind::Retrieval,
            };
            require!(applies, "`{name}` cannot score this kind of target");
        }
        let graded = [self.similar_to.as_ref().map(Similar::parts), self.judge.as_ref().map(Judge::parts)];
        let lists = [&self.not_contains, &self.tool_called].map(|texts| texts.as_ref().map(Texts::all));
        let lists = || lists.into_iter().chain([self.contains_all.as_deref()]).flatten();
        let texts = lists().flatten().chain(&self.contains).chain(&self.regex).map(String::as_str);
        let has_blank = texts.chain(graded.iter().flatten().map(|(text, _)| *text)).any(|text| text.trim().is_empty());
        require!(!has_blank && lists().all(|list| !list.is_empty()), "a scorer is given nothing to look for");
        // The wrapper from `response_format` is a common mistake, and deserves its own words.
        let is_bare = |it: &Value| it.is_object() && it.get("schema").or(it.get("json_schema")).is_none();
        require!(self.json_schema.iter().all(is_bare), "`json_schema` is the schema itself, with nothing around it");
        self.json_schema.iter().try_for_each(|it| schema::check(it).map_err(|why| why.within("`json_schema`")))?;
        let shares = [self.min_supported, self.min_recall, self.min_precision, self.min_mrr, self.min_ndcg];
        let mut shares = shares.into_iter().flatten().chain(graded.iter().flatten().map(|(_, least)| *least));
        require!(shares.all(|share| (0.0..=1.0).contains(&share)), "a least score must be from 0 to 1");
        self.regex
            .iter()
            .try_for_each(|it| Regex::new(it).map(drop).map_err(|error| Invalid(format!("`regex`: {error}"))))
    }

    /// All but `json_schema`, `similar_to` and `judge`.
    pub fn score(&self, seen: &Observed) -> Vec<Score> {
        let composed = |text: &str| text.nfc().collect::<String>();
        let text = composed(&seen.text);
        let holds = |part: &String| text.contains(&composed(part));
        let each = |scorer, wanted: &[String], is_met: &dyn Fn(&String) -> bool, problem: &str| {
            Score::unless(scorer, wanted.iter().find(|it| !is_met(it)).map(|it| format!("{problem} {it:?}")))
        };
        let at_least = |scorer, least: Option<f64>, score: f64| Some(Score::at_least(scorer, score, least?, None));
        let metrics = seen.metrics.unwrap_or_default();
        let has_bar = self.names().any(|name| name.starts_with("min_"));
        let scores = [
            self.equals.as_ref().map(|wanted| {
                Score::unless(
                    "equals",
                    (text.trim() != composed(wanted.trim())).then(|| format!("it is not {wanted:?}")),
                )
            }),
            self.contains.as_ref().map(|part| each("contains", std::slice::from_ref(part), &holds, "it lacks")),
            self.contains_all.as_ref().map(|parts| each("contains_all", parts, &holds, "it lacks")),
            self.not_contains.as_ref().map(|parts| each("not_contains", parts.all(), &|part| !holds(part), "it holds")),
            self.regex.as_ref().map(|pattern| {
                let is_match = |pattern: &String| Regex::new(&composed(pattern)).is_ok_and(|it| it.is_match(&text));
                each("regex", std::slice::from_ref(pattern), &is_match, "it does not match")
            }),
            self.tool_called.as_ref().map(|tools| {
                each(
                    "tool_called",
                    tools.all(),
                    &|tool| seen.tools_called.contains(&tool.replace('.', "_")),
                    "it never ran",
                )
            }),
            self.max_cost_usd.map(|most| match seen.cost {
                Some(cost) => Score::unless("max_cost_usd", (cost > most.0).then(|| format!("it cost ${}", Usd(cost)))),
                None => Score::ungraded("max_cost_usd", "the model has no price".into()),
            }),
            self.max_latency_ms.map(|most| {
                Score::unless(
                    "max_latency_ms",
                    (seen.latency_ms > most).then(|| format!("it took {} ms", seen.latency_ms)),
                )
            }),
            match self.min_supported.and(seen.checker_failure.clone()) {
                Some(why) => Some(Score::ungraded("min_supported", why)),
                None => at_least("min_supported", self.min_supported, seen.supported),
            },
            at_least("min_recall", self.min_recall, metrics.recall),
            at_least("min_precision", self.min_precision, metrics.precision),
            at_least("min_mrr", self.min_mrr, metrics.mrr),
            at_least("min_ndcg", self.min_ndcg, metrics.ndcg),
            seen.metrics.filter(|_| !has_bar).map(|metrics| {
                Score::unless("relevant", (metrics.recall == 0.0).then(|| "no relevant document was found".into()))
            }),
        ];
        scores.into_iter().flatten().collect()
    }
}

impl Score {
    pub fn unless(scorer: &str, problem: Option<String>) -> Self {
        let verdict = if problem.is_some() { Verdict::Failed } else { Verdict::Passed };
        Self { scorer: scorer.into(), verdict, score: None, reason: problem }
    }

    /// A cosine below 0 counts as 0, and one that rounding has put above 1 as 1.
    pub fn at_least(scorer: &str, score: f64, least: f64, remark: Option<&str>) -> Self {
        if !score.is_finite() {
            return Self::ungraded(scorer, "the score is not a number".into());
        }
        let (score, remark) = (score.clamp(0.0, 1.0), remark.map(|it| format!(": {it:.300}")).unwrap_or_default());
        let problem = (score < least).then(|| format!("{score:.2} is under {least}{remark}"));
        Self { score: Some(score), ..Self::unless(scorer, problem) }
    }

    pub fn ungraded(scorer: &str, why: String) -> Self {
        Self { scorer: scorer.into(), verdict: Verdict::Ungraded, score: None, reason: Some(why) }
    }
}
