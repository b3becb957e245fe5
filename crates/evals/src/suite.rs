//! A suite: a target, and the cases that are put to it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use whorl_definitions::json::Values;
use whorl_definitions::{Invalid, Result, check_name, require};

use crate::expect::Expect;
use crate::retrieval::Relevance;
use crate::target::{Target, TargetKind};

const MOST_CASES: usize = 5000;
const MOST_AT_ONCE: u32 = 16;
const LONGEST_ID: usize = 256;

/// A suite as its author writes it. `Cases` is a parameter because a file may name other files in
/// place of a list.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Suite<Cases = Vec<Case>> {
    /// What baselines and labels know it by.
    pub name: String,
    /// A note for people.
    pub description: Option<String>,
    /// What is tested.
    pub target: Target,
    /// The model that grades rubrics.
    pub judge_model: Option<String>,
    /// The least share of attempts that must pass.
    pub min_pass_rate: Option<f64>,
    /// How many cases run at once, by default one.
    pub concurrency: Option<u32>,
    /// Scorers for each case that does not have the same one itself.
    #[serde(default)]
    pub expect: Expect,
    /// What is put to the target.
    pub cases: Cases,
}

/// One request, and what its answer must be like.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// What reports and baselines know it by.
    pub id: String,
    /// The user's message, or the query.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// The messages before `input`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Message>,
    /// Values for the prompt, or the inputs of the workflow.
    #[serde(default, alias = "inputs", skip_serializing_if = "Values::is_empty")]
    pub variables: Values,
    /// The documents that a search should find.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relevant: Option<Relevance>,
    /// Its own scorers.
    #[serde(default)]
    pub expect: Expect,
}

/// An earlier message of a case's conversation.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Message {
    /// Who wrote it.
    pub role: Speaker,
    /// Its text.
    pub content: String,
}

/// Who wrote a message.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    /// The end user.
    User,
    /// The model.
    Assistant,
}

/// Where in a suite a problem is.
pub enum Place {
    /// In the field of this name.
    Field(&'static str),
    /// In the case with this index.
    Case(usize),
}

impl<Cases> Suite<Cases> {
    /// The suite with the cases that its own field has led to.
    pub fn with_cases(self, cases: Vec<Case>) -> Suite {
        let Self {
            name,
            description,
            target,
            judge_model,
            min_pass_rate,
            concurrency,
            expect,
            ..
        } = self;
        Suite {
            name,
            description,
            target,
            judge_model,
            min_pass_rate,
            concurrency,
            expect,
            cases,
        }
    }
}

impl Suite {
    /// The first problem of each field and of each case, so that an author can mend many at once.
    pub fn problems(&self) -> Vec<(Place, Invalid)> {
        let mut checks = vec![
            (Place::Field("name"), check_name("`name`", &self.name)),
            (Place::Field("target"), self.target.check()),
            (Place::Field("min_pass_rate"), self.check_pass_rate()),
            (Place::Field("concurrency"), self.check_concurrency()),
            (Place::Field("cases"), self.check_size()),
        ];

        let mut ids = BTreeSet::new();
        for (at, case) in self.cases.iter().enumerate() {
            let checked = if ids.insert(&case.id) {
                self.check_case(case)
            } else {
                Err(Invalid("an earlier case has the same `id`".into()))
            };
            let checked = checked.map_err(|it| it.within(&format!("case `{:.100}`", case.id)));
            checks.push((Place::Case(at), checked));
        }
        checks
            .into_iter()
            .filter_map(|(place, checked)| Some((place, checked.err()?)))
            .collect()
    }

    fn check_pass_rate(&self) -> Result<()> {
        let is_share = self
            .min_pass_rate
            .is_none_or(|rate| (0.0..=1.0).contains(&rate));
        require!(is_share, "`min_pass_rate` must be from 0 to 1");
        Ok(())
    }

    fn check_concurrency(&self) -> Result<()> {
        let is_few = self
            .concurrency
            .is_none_or(|count| (1..=MOST_AT_ONCE).contains(&count));
        require!(is_few, "`concurrency` must be from 1 to {MOST_AT_ONCE}");
        Ok(())
    }

    fn check_size(&self) -> Result<()> {
        require!(!self.cases.is_empty(), "the suite has no cases");
        require!(
            self.cases.len() <= MOST_CASES,
            "the suite has more than {MOST_CASES} cases"
        );
        Ok(())
    }

    fn check_case(&self, case: &Case) -> Result<()> {
        let Case {
            id,
            input,
            history,
            variables,
            relevant,
            ..
        } = case;
        let is_one_line = !id.trim().is_empty() && !id.contains(char::is_control);
        require!(
            is_one_line && id.len() <= LONGEST_ID,
            "`id` is one line of 1 to {LONGEST_ID} bytes"
        );

        // A template can make the whole request out of variables.
        let Target {
            kind,
            prompt,
            agent,
            ..
        } = &self.target;
        let may_have_template =
            *kind == TargetKind::Workflow || prompt.is_some() || agent.is_some();
        if !may_have_template {
            let has_input = input.as_ref().is_some_and(|text| !text.trim().is_empty());
            require!(has_input, "`input` is missing");
            require!(variables.is_empty(), "`variables` needs a `prompt`");
        }
        if matches!(kind, TargetKind::Workflow | TargetKind::Retrieval) {
            require!(history.is_empty(), "this target has no `history`");
        }
        if *kind == TargetKind::Retrieval {
            let is_labelled = relevant.as_ref().is_some_and(Relevance::names_a_document);
            require!(is_labelled, "`relevant` names no document");
        } else {
            require!(
                relevant.is_none(),
                "`relevant` is for the target `retrieval`"
            );
        }

        let expect = case.expect.over(&self.expect);
        require!(
            expect.judge.is_none() || self.judge_model.is_some(),
            "`judge` needs the suite's `judge_model`"
        );
        expect.check(*kind)
    }
}
