//! What a run is of, fixed before its first case: one version of a prompt, on one configuration.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use whorl_definitions::reference::Reference;
use whorl_definitions::{from_json, require};
use whorl_evals::gate::Baseline;
use whorl_evals::suite::{Case, Kind, Place, Suite};
use whorl_types::common::Caller;
use whorl_types::{EXTRACTIVE, Error};

use crate::Result;
use crate::bindings::whorl::agents::registry::{self, Rendered};
use crate::bindings::whorl::agents::trials;

const MOST_ROUNDS: usize = 100;
const MOST_ATTEMPTS: usize = 20_000;
const LONGEST_REVISION: usize = 256;
const SHOWN_PROBLEMS: usize = 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    suite: Suite,
    repeat: Option<usize>,
    baseline: Option<Baseline>,
    pub revision: Option<String>,
    promotes: Option<bool>,
}

#[derive(Deserialize, Serialize)]
pub struct Plan {
    pub suite: Suite,
    pub repeat: usize,
    pub baseline: Option<Baseline>,
    pub reference: Option<Reference>,
    /// Absent where the target has no one model.
    pub model: Option<String>,
    pub setup: String,
    /// Whether its result counts for the labels that require its suite.
    #[serde(default = "promotes_by_default")]
    pub promotes: bool,
    /// Of whoever began it. A run is a proof for a label only as far as that one could give it.
    pub key_id: Option<String>,
}

fn promotes_by_default() -> bool {
    true
}

impl Plan {
    pub async fn new(caller: &Caller, Order { suite, repeat, baseline, revision, promotes }: Order) -> Result<Self> {
        require!(
            revision.is_none_or(|it| it.len() <= LONGEST_REVISION),
            "`revision` is up to {LONGEST_REVISION} bytes"
        );
        let say = |(place, problem): (Place, whorl_definitions::Invalid)| match place {
            Place::Field(field) => format!("`suite.{field}`: {}", problem.0),
            Place::Case(_) => problem.0,
        };
        let problems: Vec<_> = suite.problems().into_iter().take(SHOWN_PROBLEMS).map(say).collect();
        require!(problems.is_empty(), "{}", problems.join("; "));
        let repeat = repeat.unwrap_or(1);
        require!((1..=MOST_ROUNDS).contains(&repeat), "`repeat` must be from 1 to {MOST_ROUNDS}");
        require!(repeat * suite.cases.len() <= MOST_ATTEMPTS, "the cases times `repeat` are more than {MOST_ATTEMPTS}");
        baseline.iter().try_for_each(|baseline| baseline.check().map_err(|invalid| invalid.within("`baseline`")))?;
        let (reference, model, setup, key_id) = (None, None, String::new(), caller.key_id.clone());
        let mut plan = Self {
            suite,
            repeat,
            baseline,
            reference,
            model,
            setup,
            key_id,
            promotes: promotes.unwrap_or_else(promotes_by_default),
        };
        plan.pin(caller).await?;
        plan.check_scorers().await?;
        Ok(Self { setup: trials::setup(plan.model.clone()).await?, ..plan })
    }

    async fn pin(&mut self, caller: &Caller) -> Result<()> {
        let (target, settings) = (self.suite.target.clone(), crate::settings().await?);
        let agent: Value = match target.agent {
            Some(name) => from_json(&registry::get(Some(caller.tenant.clone()), registry::Kind::Agent, name).await?)?,
            None => Value::Null,
        };
        let stored = |field| agent.get(field).cloned();
        let prompt = target.prompt.or(stored("prompt").filter(|_| target.instructions.is_none()));
        self.reference =
            prompt.map(Reference::read).transpose().map_err(|invalid| invalid.within("`target.prompt`"))?;
        let mut own_model = None;
        if let Some(reference) = &mut self.reference {
            require!(
                reference.experiment.is_none(),
                "a run measures one version: give `version` or `label`, and no `experiment`"
            );
            let defaults = stored("variables").and_then(|it| it.as_object().cloned()).unwrap_or_default();
            reference.variables.extend(defaults);
            let first = self.suite.cases.first().cloned().unwrap_or_default();
            let Rendered { label, model, .. } = render(caller, reference, &first).await?;
            (reference.version, reference.label) = (label.rsplit('@').next().and_then(|it| it.parse().ok()), None);
            own_model = model;
        }
        let named = target.model.or(stored("model").and_then(|it| Some(it.as_str()?.to_owned()))).or(own_model);
        self.model = match (target.kind, named.unwrap_or_else(|| settings.default_model.clone())) {
            (Kind::Workflow | Kind::Retrieval, _) => None,
            (Kind::Generate, name) if name == EXTRACTIVE => Some(name),
            (_, name) => Some(settings.model(&name)?.name.clone()),
        };
        Ok(())
    }

    async fn check_scorers(&self) -> Result<()> {
        let settings = crate::settings().await?;
        self.suite.judge_model.as_ref().map(|name| settings.model(name)).transpose()?;
        for expect in self.suite.cases.iter().map(|case| &case.expect).chain([&self.suite.expect]) {
            let can_embed = expect.similar_to.is_none() || settings.embedding_model.is_some();
            require!(can_embed, "`similar_to` needs an `embedding_model` in the configuration");
            if let Some(schema) = &expect.json_schema {
                trials::misfit(schema.to_string(), "null".into()).await?;
            }
        }
        Ok(())
    }

    pub async fn warnings(&self) -> Result<Vec<String>> {
        let settings = crate::settings().await?;
        let upstream = |name: &Option<String>| Some(&settings.model(name.as_ref()?).ok()?.upstream);
        let is_own_judge = upstream(&self.model).is_some_and(|model| Some(model) == upstream(&self.suite.judge_model));
        Ok(Vec::from_iter(
            is_own_judge.then(|| "the judge is the model under test, and may favour its own answers".into()),
        ))
    }

    /// As `name@version`.
    pub fn prompt(&self) -> Option<String> {
        self.reference.as_ref().map(|reference| format!("{}@{}", reference.name, reference.version.unwrap_or_default()))
    }
}

pub fn with_variables(reference: &Reference, case: &Case) -> Value {
    let mut reference = reference.clone();
    reference.variables.extend(case.variables.clone());
    json!(reference)
}

pub async fn render(caller: &Caller, reference: &Reference, case: &Case) -> Result<Rendered> {
    registry::render(Some(caller.tenant.clone()), with_variables(reference, case).to_string())
        .await
        .map_err(|it| in_case(it, case))
}

/// Says which case a mistake in the suite has shown itself in.
pub fn in_case(error: Error, case: &Case) -> Error {
    match error {
        Error::InvalidRequest(problem) if !problem.starts_with("case `") => {
            Error::InvalidRequest(format!("case `{}`: {problem}", case.id))
        }
        error => error,
    }
}
