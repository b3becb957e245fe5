//! What a run is of, fixed before its first case: one version of a prompt, on one configuration.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use whorl_definitions::agent::Agent;
use whorl_definitions::reference::Reference;
use whorl_definitions::require;
use whorl_definitions::trial::Setup;
use whorl_types::common::Caller;
use whorl_types::settings::Settings;
use whorl_types::{EXTRACTIVE, Error, Result};

use crate::gate::Baseline;
use crate::order::{Order, promotes_by_default};
use crate::runner::ports::Ports;
use crate::suite::{Case, Suite};
use crate::target::TargetKind;

#[derive(Deserialize, Serialize)]
pub struct Plan {
    pub suite: Suite,
    pub repeat: u32,
    pub baseline: Option<Baseline>,
    /// The prompt under test, pinned to the version that it meant when the run began.
    reference: Option<Reference>,
    /// Absent where the target has no one model.
    pub model: Option<String>,
    /// The [`Setup`] that it began under, as JSON.
    setup: String,
    /// Whether its result counts for the labels that require its suite.
    #[serde(default = "promotes_by_default")]
    pub promotes: bool,
    /// Of whoever began it. A run is a proof for a label only as far as that one could give it.
    pub key_id: Option<String>,
}

impl Plan {
    pub async fn new(ports: &Ports, caller: &Caller, order: Order) -> Result<Self> {
        order.check()?;
        let (suite, target) = (&order.suite, &order.suite.target);
        let agent = match &target.agent {
            Some(name) => ports.agents.find_agent(&caller.tenant, name).await?,
            None => Agent::default(),
        };

        let (reference, prompts_model) = match prompt_under_test(suite, &agent) {
            Some(reference) => {
                let (pinned, model) = pin(ports, &caller.tenant, suite, reference).await?;
                (Some(pinned), model)
            }
            None => (None, None),
        };
        let tenants_model = caller.answers.as_ref().and_then(|it| it.model.as_ref());
        let named = target
            .model
            .as_ref()
            .or(agent.model.as_ref())
            .or(prompts_model.as_ref())
            .or(tenants_model.filter(|_| target.kind == TargetKind::Generate));
        let model = match (
            target.kind,
            named.unwrap_or(&ports.settings.default_model).as_str(),
        ) {
            (TargetKind::Workflow | TargetKind::Retrieval, _) => None,
            (TargetKind::Generate, EXTRACTIVE) => Some(EXTRACTIVE.to_owned()),
            (_, name) => Some(ports.settings.model_for(caller, name)?.name.clone()),
        };
        check_scorers(ports, caller, suite).await?;

        Ok(Self {
            repeat: order.rounds(),
            suite: order.suite,
            baseline: order.baseline,
            reference,
            setup: json!(Setup::of(ports.settings, model.as_deref())).to_string(),
            model,
            promotes: order.promotes.unwrap_or_else(promotes_by_default),
            key_id: caller.key_id.clone(),
        })
    }

    /// Fails unless the configuration still adds to the prompt what it did when the run began.
    pub fn unchanged_setup(&self, settings: &Settings) -> Result<Setup> {
        let now = Setup::of(settings, self.model.as_deref());
        if serde_json::from_str::<Setup>(&self.setup).is_ok_and(|then| then == now) {
            return Ok(now);
        }
        let why = "the model or the retrieval settings have changed since this run began";
        Err(Error::Conflict(why.into()))
    }

    pub fn warnings(&self, settings: &Settings) -> Vec<String> {
        let upstream = |name: &Option<String>| Some(&settings.model(name.as_ref()?).ok()?.upstream);
        match (upstream(&self.model), upstream(&self.suite.judge_model)) {
            (Some(tested), Some(judge)) if tested == judge => {
                vec!["the judge is the model under test, and may favour its own answers".into()]
            }
            _ => Vec::new(),
        }
    }

    /// The name and the version of the prompt under test.
    pub fn prompt(&self) -> Option<(&str, u32)> {
        let reference = self.reference.as_ref()?;
        Some((&reference.name, reference.version?))
    }

    /// The prompt under test, as traces and reports name it.
    pub fn prompt_tag(&self) -> Option<String> {
        self.prompt()
            .map(|(name, version)| format!("{name}@{version}"))
    }

    /// The prompt under test, with a case's variables.
    pub fn reference_for(&self, case: &Case) -> Option<Reference> {
        let mut reference = self.reference.clone()?;
        reference.variables.overlay(&case.variables);
        Some(reference)
    }
}

/// The target's own prompt, or else its stored agent's, with that agent's variables.
fn prompt_under_test(suite: &Suite, agent: &Agent) -> Option<Reference> {
    let written = match (&suite.target.prompt, &suite.target.instructions) {
        (Some(own), _) => own,
        (None, Some(_)) => return None,
        (None, None) => agent.prompt.as_ref()?,
    };
    let mut reference = written.clone().expand();
    if let Some(variables) = &agent.variables {
        reference.variables.overlay(variables);
    }
    Some(reference)
}

/// Renders the prompt for the first case, which tells its version and its model.
async fn pin(
    ports: &Ports,
    tenant: &str,
    suite: &Suite,
    reference: Reference,
) -> Result<(Reference, Option<String>)> {
    require!(
        reference.experiment.is_none(),
        "a run measures one version: give `version` or `label`, and no `experiment`"
    );
    let first = suite.cases.first().cloned().unwrap_or_default();
    let mut filled = reference.clone();
    filled.variables.overlay(&first.variables);

    let rendered = ports
        .agents
        .render(tenant, filled)
        .await
        .map_err(|error| in_case(error, &first))?;
    Ok((
        Reference {
            version: Some(rendered.version),
            label: None,
            ..reference
        },
        rendered.model,
    ))
}

/// Refuses what the configuration cannot grade, before anything is paid for.
async fn check_scorers(ports: &Ports, caller: &Caller, suite: &Suite) -> Result<()> {
    if let Some(judge) = &suite.judge_model {
        ports.settings.model_for(caller, judge)?;
    }
    for expect in suite
        .cases
        .iter()
        .map(|case| &case.expect)
        .chain([&suite.expect])
    {
        if expect.similar_to.is_some() {
            ports.settings.embedder_for("`similar_to`")?;
        }
        if let Some(schema) = &expect.json_schema {
            ports
                .agents
                .misfit(schema.clone(), Value::Null.into())
                .await?;
        }
    }
    Ok(())
}

/// Says which case a mistake in the suite has shown itself in.
pub fn in_case(error: Error, case: &Case) -> Error {
    match error {
        Error::InvalidRequest(why) => Error::InvalidRequest(format!("case `{}`: {why}", case.id)),
        other => other,
    }
}
