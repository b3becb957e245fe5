//! What a case expects of its answer.

use regex_lite::Regex;
use serde::{Deserialize, Deserializer, Serialize, de};
use whorl_definitions::json::{JsonSchema, Texts};
use whorl_definitions::{Invalid, Result, dollars, require};
use whorl_types::answers::Status;

use crate::schema;
use crate::target::TargetKind;

const NOTHING_TO_FIND: &str = "a scorer is given nothing to look for";

/// Lists the scorers once, for the struct and for the functions that visit each of its fields.
macro_rules! scorers {
    ($($(#[$attribute:meta])* $name:ident: $type:ty),+ $(,)?) => {
        /// The scorers of a case, which passes only if each of them does.
        #[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
        #[serde(deny_unknown_fields, default)]
        pub struct Expect {
            $(
                $(#[$attribute])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $name: Option<$type>,
            )+
        }

        impl Expect {
            /// These scorers, and each of `usual` that is not among them.
            #[must_use]
            pub fn over(&self, usual: &Self) -> Self {
                Self { $($name: self.$name.as_ref().or(usual.$name.as_ref()).cloned()),+ }
            }

            /// The names of the scorers that are set.
            fn names(&self) -> impl Iterator<Item = &'static str> {
                [$(self.$name.as_ref().map(|_| stringify!($name))),+].into_iter().flatten()
            }
        }
    };
}

scorers! {
    /// The answer is this text, but for white space at the ends.
    #[serde(deserialize_with = "stated")]
    equals: String,
    /// The answer holds this text.
    #[serde(deserialize_with = "stated")]
    contains: String,
    /// The answer holds each of these texts.
    #[serde(deserialize_with = "stated")]
    contains_all: Vec<String>,
    /// The answer holds none of these texts.
    #[serde(deserialize_with = "stated")]
    not_contains: Texts,
    /// The answer matches this pattern.
    #[serde(deserialize_with = "stated")]
    regex: String,
    /// The answer is JSON that fits this schema.
    #[serde(deserialize_with = "stated")]
    json_schema: JsonSchema,
    /// Each of these tools has run.
    #[serde(deserialize_with = "stated")]
    tool_called: Texts,
    /// The answer has cost no more than this, in picodollars.
    #[serde(deserialize_with = "stated_dollars", serialize_with = "dollars::serialize")]
    max_cost_usd: u64,
    /// The answer has taken no longer than this.
    #[serde(deserialize_with = "stated")]
    max_latency_ms: u32,
    /// This share of the answer's claims is supported.
    #[serde(deserialize_with = "stated")]
    min_supported: f64,
    /// The answer has this status, or one of these.
    #[serde(deserialize_with = "stated")]
    status: Statuses,
    /// The answer's supported claims quote each of these documents.
    #[serde(deserialize_with = "stated")]
    sources: Texts,
    /// They quote none of these documents.
    #[serde(deserialize_with = "stated")]
    not_sources: Texts,
    /// The answer means nearly the same as a text.
    #[serde(deserialize_with = "stated")]
    similar_to: Similar,
    /// A model finds that the answer meets a rubric.
    #[serde(deserialize_with = "stated")]
    judge: Judge,
    /// The search reaches this recall.
    #[serde(deserialize_with = "stated")]
    min_recall: f64,
    /// The search reaches this precision.
    #[serde(deserialize_with = "stated")]
    min_precision: f64,
    /// The search reaches this reciprocal rank.
    #[serde(deserialize_with = "stated")]
    min_mrr: f64,
    /// The search reaches this nDCG.
    #[serde(deserialize_with = "stated")]
    min_ndcg: f64,
}

/// Refuses null. YAML reads `contains: #1` so, which would otherwise drop the scorer.
fn stated<'de, D: Deserializer<'de>, T: Deserialize<'de>>(field: D) -> Result<Option<T>, D::Error> {
    not_null(Option::deserialize(field)?)
}

fn stated_dollars<'de, D: Deserializer<'de>>(field: D) -> Result<Option<u64>, D::Error> {
    not_null(dollars::deserialize(field)?)
}

fn not_null<T, E: de::Error>(value: Option<T>) -> Result<Option<T>, E> {
    match value {
        None => Err(E::custom(format!(
            "{NOTHING_TO_FIND}: put its text in quotes"
        ))),
        given => Ok(given),
    }
}

/// The scorer `status`, as it is written.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(
    untagged,
    expecting = "expected `supported`, `partly_supported`, `unsupported`, `contradicted`, \
                 `not_found` or `small_talk`, or a list of them"
)]
pub enum Statuses {
    /// The only one that passes.
    One(Status),
    /// Those that pass.
    Several(Vec<Status>),
}

impl Statuses {
    pub(crate) fn all(&self) -> &[Status] {
        match self {
            Self::One(status) => std::slice::from_ref(status),
            Self::Several(statuses) => statuses,
        }
    }
}

/// The scorer `similar_to`, as it is written.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a text, or `text` and `min_score`")]
pub enum Similar {
    /// The text alone.
    Plain(String),
    /// The text with its threshold.
    Full(SimilarText),
}

/// A text that an answer should be near to.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SimilarText {
    /// The text.
    pub text: String,
    /// The least cosine that passes.
    pub min_score: Option<f64>,
}

/// The scorer `judge`, as it is written.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a rubric, or `rubric` and `min_score`")]
pub enum Judge {
    /// The rubric alone.
    Plain(String),
    /// The rubric with its threshold.
    Full(Rubric),
}

/// What a judge grades an answer by.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    /// What a good answer is like.
    pub rubric: String,
    /// The least score that passes.
    pub min_score: Option<f64>,
}

impl Similar {
    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Plain(text) | Self::Full(SimilarText { text, .. }) => text,
        }
    }

    pub(crate) fn min_score(&self) -> f64 {
        match self {
            Self::Full(SimilarText {
                min_score: Some(least),
                ..
            }) => *least,
            _ => 0.8,
        }
    }
}

impl Judge {
    pub(crate) fn rubric(&self) -> &str {
        match self {
            Self::Plain(rubric) | Self::Full(Rubric { rubric, .. }) => rubric,
        }
    }

    pub(crate) fn min_score(&self) -> f64 {
        match self {
            Self::Full(Rubric {
                min_score: Some(least),
                ..
            }) => *least,
            _ => 0.7,
        }
    }
}

impl Expect {
    /// Refuses scorers that would pass any answer, or could not score this kind of target.
    pub(crate) fn check(&self, kind: TargetKind) -> Result<()> {
        // A search is also scored by whether it finds a relevant document.
        let has_scorer = self.names().count() > 0 || kind == TargetKind::Retrieval;
        require!(has_scorer, "`expect` names no scorer");
        for name in self.names() {
            require!(
                can_score(name, kind),
                "`{name}` cannot score this kind of target"
            );
        }

        self.check_texts()?;
        if let Some(schema) = &self.json_schema {
            check_schema(schema)?;
        }
        self.check_thresholds()?;
        if let Some(pattern) = &self.regex {
            Regex::new(pattern).map_err(|error| Invalid(format!("`regex`: {error}")))?;
        }
        Ok(())
    }

    fn check_texts(&self) -> Result<()> {
        let is_filled = |text: &str| !text.trim().is_empty();
        let texts = [
            self.contains.as_deref(),
            self.regex.as_deref(),
            self.similar_to.as_ref().map(Similar::text),
            self.judge.as_ref().map(Judge::rubric),
        ];
        require!(
            texts.into_iter().flatten().all(is_filled),
            "{NOTHING_TO_FIND}"
        );

        let lists = [
            self.contains_all.as_deref(),
            self.not_contains.as_ref().map(Texts::all),
            self.tool_called.as_ref().map(Texts::all),
            self.sources.as_ref().map(Texts::all),
            self.not_sources.as_ref().map(Texts::all),
        ];
        require!(
            self.status.as_ref().is_none_or(|it| !it.all().is_empty()),
            "{NOTHING_TO_FIND}"
        );
        for list in lists.into_iter().flatten() {
            require!(
                !list.is_empty() && list.iter().all(|it| is_filled(it)),
                "{NOTHING_TO_FIND}"
            );
        }
        Ok(())
    }

    fn check_thresholds(&self) -> Result<()> {
        let thresholds = [
            self.min_supported,
            self.min_recall,
            self.min_precision,
            self.min_mrr,
            self.min_ndcg,
            self.similar_to.as_ref().map(Similar::min_score),
            self.judge.as_ref().map(Judge::min_score),
        ];
        for least in thresholds.into_iter().flatten() {
            require!(
                (0.0..=1.0).contains(&least),
                "a least score must be from 0 to 1"
            );
        }
        Ok(())
    }
}

fn can_score(scorer: &str, kind: TargetKind) -> bool {
    match scorer {
        "max_cost_usd" | "max_latency_ms" => true,
        "min_recall" | "min_precision" | "min_mrr" | "min_ndcg" => kind == TargetKind::Retrieval,
        "min_supported" => kind == TargetKind::Generate,
        "status" | "sources" | "not_sources" => {
            matches!(kind, TargetKind::Generate | TargetKind::Agent)
        }
        "tool_called" => matches!(kind, TargetKind::Agent | TargetKind::Workflow),
        _ => kind != TargetKind::Retrieval,
    }
}

fn check_schema(schema: &JsonSchema) -> Result<()> {
    let schema = schema.value();
    // The wrapper from `response_format` is a common mistake, and deserves its own words.
    let is_wrapped = schema.get("schema").is_some() || schema.get("json_schema").is_some();
    require!(
        schema.is_object() && !is_wrapped,
        "`json_schema` is the schema itself, with nothing around it"
    );
    schema::check(&schema).map_err(|why| why.within("`json_schema`"))
}
