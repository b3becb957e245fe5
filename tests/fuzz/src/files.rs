//! The configuration, and prompts, agents, workflows and suites.

use serde_json::Value;
use whorl_definitions::agent::Agent;
use whorl_definitions::json::Values;
use whorl_definitions::prompt::Prompt;
use whorl_definitions::reference::WrittenReference;
use whorl_definitions::workflow::Workflow;
use whorl_definitions::{from_value, yaml};
use whorl_evals::scorers::{self, Observed};
use whorl_evals::suite::Suite;
use whorl_types::Usd;

/// A configuration that is accepted has its default model, and an amount reads back as it is
/// written.
pub fn config(text: &str) {
    if let Ok(settings) =
        whorl_config::load(text, &whorl_config::Secrets::default().assuming_keys())
    {
        settings.model(&settings.default_model).unwrap();
    }
    for amount in text
        .split_whitespace()
        .filter_map(|word| word.parse::<Usd>().ok())
    {
        assert_eq!(amount.to_string().parse(), Ok(amount));
    }
}

/// What passes its check can be used, and passes it again after it has been stored.
pub fn definition(bytes: &[u8]) {
    let Ok(json) = yaml::to_json(bytes) else {
        return;
    };
    macro_rules! accepted {
        ($kind:ty, $check:ident) => {
            from_value::<$kind>(json.clone())
                .ok()
                .filter(|it| it.$check().is_ok())
                .inspect(|it| {
                    from_value::<$kind>(serde_json::to_value(it).unwrap())
                        .unwrap()
                        .$check()
                        .unwrap();
                })
        };
    }
    if let Some(prompt) = accepted!(Prompt, check) {
        _ = prompt.render(&Values::default());
    }
    if let Some(agent) = accepted!(Agent, check_definition) {
        assert_eq!(Agent::default().over(agent.clone()), agent);
    }
    if let Some(workflow) = accepted!(Workflow, check) {
        workflow
            .steps
            .iter()
            .for_each(|step| _ = workflow.needs_of(step).unwrap());
        _ = workflow.output(&mut |_| Ok(Value::Null));
    }
    if let Ok(reference) = from_value::<WrittenReference>(json.clone()) {
        _ = reference.expand().choose();
    }
    if let Some(suite) = from_value::<Suite>(json)
        .ok()
        .filter(|suite| suite.problems().is_empty())
    {
        let seen = Observed {
            text: String::from_utf8_lossy(bytes).into_owned(),
            ..Observed::default()
        };
        suite
            .cases
            .iter()
            .for_each(|case| _ = scorers::score(&case.expect.over(&suite.expect), &seen));
    }
}
