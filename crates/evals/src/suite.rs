//! A suite: what is tested, and its cases.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use whorl_definitions::{Invalid, Result, check_name, require};
use whorl_types::documents::Strategy;
use whorl_types::settings::{Checker, Policy};

use crate::expect::Expect;
use crate::schema;

pub const MOST_CASES: usize = 5000;
const MOST_AT_ONCE: usize = 16;
const LONGEST_ID: usize = 256;

/// In a file, `cases` may also name other files.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Suite<Cases = Vec<Case>> {
    pub name: String,
    pub description: Option<String>,
    pub target: Target,
    pub judge_model: Option<String>,
    pub min_pass_rate: Option<f64>,
    pub concurrency: Option<usize>,
    /// For each case that does not have the same scorer itself.
    #[serde(default)]
    pub expect: Expect,
    pub cases: Cases,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub kind: Kind,
    pub model: Option<String>,
    #[serde(alias = "system")]
    pub instructions: Option<String>,
    pub prompt: Option<Value>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    pub response_format: Option<Value>,
    pub namespace: Option<String>,
    #[serde(alias = "limit")]
    pub k: Option<u32>,
    pub strategy: Option<Strategy>,
    pub rerank: Option<bool>,
    pub checker: Option<Checker>,
    pub policy: Option<Policy>,
    pub agent: Option<String>,
    pub tools: Option<Vec<Value>>,
    pub max_steps: Option<u32>,
    pub workflow: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Chat,
    Prompt,
    Generate,
    Agent,
    Workflow,
    Retrieval,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Turn>,
    /// Of the prompt, or the inputs of the workflow.
    #[serde(default, alias = "inputs", skip_serializing_if = "Map::is_empty")]
    pub variables: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relevant: Option<Labels>,
    #[serde(default)]
    pub expect: Expect,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub role: Speaker,
    pub content: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    User,
    Assistant,
}

/// How relevant each document is. It may be written as a list, in which each has the grade 1.
#[derive(Clone, Default, Serialize)]
pub struct Labels(pub BTreeMap<String, i32>);

impl<'de> Deserialize<'de> for Labels {
    fn deserialize<D: serde::Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        field.deserialize_any(Self::default())
    }
}

/// An untagged enum would read the id `007` as a number.
impl<'de> serde::de::Visitor<'de> for Labels {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of documents' ids, or a map from ids to grades")
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, ids: A) -> Result<Self, A::Error> {
        let ids = Vec::<String>::deserialize(serde::de::value::SeqAccessDeserializer::new(ids))?;
        Ok(Self(ids.into_iter().map(|id| (id, 1)).collect()))
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, grades: A) -> Result<Self, A::Error> {
        BTreeMap::deserialize(serde::de::value::MapAccessDeserializer::new(grades)).map(Self)
    }
}

/// Where in a suite a problem is.
pub enum Place {
    Field(&'static str),
    Case(usize),
}

impl<C> Suite<C> {
    pub fn with_cases(self, cases: Vec<Case>) -> Suite {
        let Self { name, description, target, judge_model, min_pass_rate, concurrency, expect, .. } = self;
        Suite { name, description, target, judge_model, min_pass_rate, concurrency, expect, cases }
    }
}

impl Suite {
    pub fn problems(&self) -> Vec<(Place, Invalid)> {
        let holds = |holds: bool, problem: String| holds.then_some(()).ok_or(Invalid(problem));
        let is_share = self.min_pass_rate.is_none_or(|rate| (0.0..=1.0).contains(&rate));
        let is_few = self.concurrency.is_none_or(|count| (1..=MOST_AT_ONCE).contains(&count));
        let fields = [
            ("name", check_name("`name`", &self.name)),
            ("target", self.target.check()),
            ("min_pass_rate", holds(is_share, "`min_pass_rate` must be from 0 to 1".into())),
            ("concurrency", holds(is_few, format!("`concurrency` must be from 1 to {MOST_AT_ONCE}"))),
            ("cases", holds(!self.cases.is_empty(), "the suite has no cases".into())),
            ("cases", holds(self.cases.len() <= MOST_CASES, format!("the suite has more than {MOST_CASES} cases"))),
        ];
        let mut seen = BTreeSet::new();
        let cases = self.cases.iter().enumerate().map(|(at, case)| {
            let checked = holds(seen.insert(&case.id), "an earlier case has the same `id`".into());
            (
                Place::Case(at),
                checked.and_then(|()| self.check(case)).map_err(|it| it.within(&format!("case `{:.100}`", case.id))),
            )
        });
        let all = fields.into_iter().map(|(field, checked)| (Place::Field(field), checked)).chain(cases);
        all.filter_map(|(place, checked)| Some((place, checked.err()?))).collect()
    }

    fn check(&self, case: &Case) -> Result<()> {
        let (kind, has_input) = (self.target.kind, case.input.as_ref().is_some_and(|text| !text.trim().is_empty()));
        let is_id = !case.id.trim().is_empty() && case.id.len() <= LONGEST_ID && !case.id.contains(char::is_control);
        require!(is_id, "`id` is one line of 1 to {LONGEST_ID} bytes");
        let may_have_prompt = self.target.prompt.is_some() || self.target.agent.is_some();
        require!(has_input || kind == Kind::Workflow || may_have_prompt, "`input` is missing");
        require!(
            case.variables.is_empty() || kind == Kind::Workflow || may_have_prompt,
            "`variables` needs a `prompt`"
        );
        require!(
            case.history.is_empty() || !matches!(kind, Kind::Workflow | Kind::Retrieval),
            "this target has no `history`"
        );
        let is_labelled = case.relevant.as_ref().is_some_and(|labels| labels.0.values().any(|grade| *grade > 0));
        require!(is_labelled || kind != Kind::Retrieval, "`relevant` names no document");
        require!(case.relevant.is_none() || kind == Kind::Retrieval, "`relevant` is for the target `retrieval`");
        let expect = case.expect.over(&self.expect);
        require!(expect.judge.is_none() || self.judge_model.is_some(), "`judge` needs the suite's `judge_model`");
        expect.check(kind)
    }
}

impl Target {
    fn check(&self) -> Result<()> {
        const WRITING: &str = "model instructions prompt temperature max_tokens";
        let (own, needed): (_, &[&str]) = match self.kind {
            Kind::Chat => ([WRITING, "response_format"], &[]),
            Kind::Prompt => ([WRITING, "response_format"], &["prompt"]),
            Kind::Generate => ([WRITING, "namespace k strategy rerank checker policy"], &["namespace"]),
            Kind::Agent => ([WRITING, "response_format namespace agent tools max_steps"], &[]),
            Kind::Workflow => (["workflow", ""], &["workflow"]),
            Kind::Retrieval => (["namespace k strategy rerank", ""], &["namespace"]),
        };
        let json = serde_json::to_value(self).unwrap_or_default();
        for (field, value) in json.as_object().into_iter().flatten().filter(|(field, _)| *field != "kind") {
            let is_own = own.iter().any(|fields| fields.split(' ').any(|it| it == field));
            require!(is_own || value.is_null(), "this `kind` of target takes no `{field}`");
            require!(!needed.contains(&field.as_str()) || !value.is_null(), "this `kind` of target needs `{field}`");
        }
        require!(self.instructions.is_none() || self.prompt.is_none(), "give either `instructions` or `prompt`");
        require!(self.k.is_none_or(|k| (1..=200).contains(&k)), "`k` must be from 1 to 200");
        if let Some(wanted) = self.response_format.as_ref().and_then(|it| it.pointer("/json_schema/schema")) {
            schema::check(wanted).map_err(|why| why.within("`response_format`"))?;
        }
        for tool in self.tools.iter().flatten() {
            let parameters = tool.get("function").unwrap_or(tool).get("parameters");
            parameters.into_iter().try_for_each(schema::check).map_err(|why| why.within("`tools`"))?;
        }
        whorl_definitions::check_sampling(self.temperature, self.max_tokens)?;
        self.namespace.iter().try_for_each(|name| check_name("`namespace`", name))
    }
}
