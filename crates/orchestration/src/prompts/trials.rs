//! What eval runs have shown of a prompt's versions, and whether that still holds.

use serde::{Deserialize, Serialize};
use whorl_definitions::label::Requirement;
use whorl_definitions::registry::{Kind, Version};
use whorl_definitions::trial::{Setup, Trial};
use whorl_types::common::Caller;
use whorl_types::records::{Condition, Entry};
use whorl_types::{Error, Result};

use crate::catalog;
use crate::owner::Owner;
use crate::ports::{DefinitionKind, Ports};
use crate::prompts::versions;

/// What is stored of a trial.
#[derive(Clone, Deserialize, Serialize)]
pub struct Proof {
    pub run: String,
    has_passed: bool,
    setup: Setup,
}

fn key(name: &str, version: u32, suite: &str) -> String {
    format!("{name}@{version}/{suite}")
}

impl Proof {
    /// The names of the parts of the configuration that are no longer as they were in the run.
    pub fn drift(
        &self,
        ports: &Ports,
        version: &Version,
        requirement: &Requirement,
    ) -> Vec<String> {
        let model = requirement
            .model
            .as_deref()
            .or(version.prompt.model.as_deref());
        self.setup.drift(&Setup::of(ports.settings, model))
    }
}

/// Fails with a conflict unless the last run of the suite on this version has passed, and nothing
/// has drifted since.
pub async fn prove(
    ports: &Ports,
    owner: Owner<'_>,
    name: &str,
    version: &Version,
    requirement: &Requirement,
) -> Result<Proof> {
    let (number, suite) = (version.number, &requirement.suite);
    let found: Option<Proof> = catalog::read(
        ports,
        owner,
        DefinitionKind::Trials,
        &key(name, number, suite),
    )
    .await?;

    let problem = match found {
        None => "there is none".into(),
        Some(Proof {
            run,
            has_passed: false,
            ..
        }) => format!("the last one, {run}, has failed"),
        Some(proof) => {
            let parts = proof.drift(ports, version, requirement).join(", ");
            if parts.is_empty() {
                return Ok(proof);
            }
            format!(
                "the last one, {}, differs from what would go live in: {parts}",
                proof.run
            )
        }
    };
    Err(Error::Conflict(format!(
        "this label needs a passing run of the suite `{suite}` on `{name}@{number}`, and {problem}"
    )))
}

/// Replaces the last trial of that suite and version, if this one counts.
pub async fn note(ports: &Ports, caller: &Caller, trial: Trial) -> Result<()> {
    let Some(owner) = owner_of_tried(ports, caller, &trial).await? else {
        return Ok(());
    };
    // Else any tenant's key could clear a prompt that all tenants inherit.
    if owner == Owner::Operator && caller.key_id.is_some() {
        return Ok(());
    }

    let key = key(&trial.prompt, trial.version, &trial.suite);
    let proof = Proof {
        run: trial.run,
        has_passed: trial.has_passed,
        setup: trial.setup,
    };
    let entry = Entry::json(&key, &proof).past_limit_by(caller);
    ports
        .definitions
        .put(owner, DefinitionKind::Trials, entry, Condition::Always)
        .await?;
    Ok(())
}

/// Nothing if the prompt was deleted while the run went on, even if another has taken its name.
async fn owner_of_tried<'a>(
    ports: &Ports,
    caller: &'a Caller,
    trial: &Trial,
) -> Result<Option<Owner<'a>>> {
    let found = async {
        let owner = catalog::owner_of(
            ports,
            Owner::Tenant(&caller.tenant),
            Kind::Prompt,
            &trial.prompt,
        )
        .await?;
        Ok((
            owner,
            versions::get(ports, owner, &trial.prompt, trial.version).await?,
        ))
    };
    match found.await {
        Ok((owner, version)) if version.created_at <= trial.began_at => Ok(Some(owner)),
        Ok(_) | Err(Error::NotFound(_)) => Ok(None),
        Err(error) => Err(error),
    }
}
