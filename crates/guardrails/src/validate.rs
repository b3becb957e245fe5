//! What can be wrong with a guardrail, short of compiling its pattern.

use whorl_types::guardrails::{Action, Check, Guardrail, Pii, PiiCheck, Stage};

/// The most guardrails in the operator's or a tenant's list, and again in a request's.
pub const MOST_GUARDRAILS: usize = 16;

const MOST_TERMS: usize = 10_000;
const LONGEST_TERM: usize = 256;
const LONGEST_PATTERN: usize = 4096;

/// Fails with what is wrong with a guardrail, in words for whoever wrote it.
pub fn validate(guardrail: &Guardrail) -> Result<(), String> {
    let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    let name = guardrail.name();
    if !(1..=32).contains(&name.len()) || !name.bytes().all(is_name_byte) {
        return Err("`name` is 1 to 32 ASCII letters, digits, `_` or `-`".into());
    }
    if guardrail.stages.as_ref().is_some_and(Vec::is_empty) {
        return Err("`stages` is empty".into());
    }

    validate_action(guardrail)?;
    validate_check(&guardrail.check)
}

fn validate_action(guardrail: &Guardrail) -> Result<(), String> {
    match (guardrail.action(), &guardrail.check) {
        (Action::Mask | Action::Redact, check) if check.judges_whole_texts() => Err(format!(
            "the `action` of `{}` is `block` or `flag`",
            check.kind()
        )),
        (Action::Mask, Check::Blocklist(_)) => {
            Err("the `action` of `blocklist` is `block`, `redact` or `flag`".into())
        }
        (Action::Mask, _) if guardrail.runs_at(Stage::Output) => {
            Err("`mask` hides the input, and is undone in the output: leave out `stages`".into())
        }
        _ => Ok(()),
    }
}

fn validate_check(check: &Check) -> Result<(), String> {
    match check {
        Check::Blocklist(check) => {
            let has_long_term = check.terms.iter().any(|term| term.len() > LONGEST_TERM);
            if has_long_term || !(1..=MOST_TERMS).contains(&check.terms.len()) {
                return Err(format!(
                    "`terms` lists 1 to {MOST_TERMS} terms of up to {LONGEST_TERM} bytes"
                ));
            }
        }
        Check::Regex(check) => {
            if check.pattern.len() > LONGEST_PATTERN {
                return Err(format!("`pattern` is longer than {LONGEST_PATTERN} bytes"));
            }
        }
        Check::Pii(check) => validate_pii(check)?,
        Check::Moderation(check) => {
            if check.model.is_some() == check.chat_model.is_some() {
                return Err(
                    "give either `model`, for a moderation endpoint, or `chat_model`".into(),
                );
            }
        }
        Check::Injection(check) => {
            if let Some(threshold) = check.threshold
                && (check.classifier_model.is_none() || !(0.0..=1.0).contains(&threshold))
            {
                return Err("`threshold` is from 0 to 1, and needs a `classifier_model`".into());
            }
        }
    }
    Ok(())
}

fn validate_pii(check: &PiiCheck) -> Result<(), String> {
    let PiiCheck {
        types,
        allow,
        ner_model,
        language,
    } = check;
    if types.as_ref().is_some_and(Vec::is_empty) {
        return Err("`types` is empty".into());
    }

    let is_unfit = |value: &String| value.trim().is_empty() || value.len() > LONGEST_TERM;
    if allow.len() > MOST_TERMS || allow.iter().any(is_unfit) {
        return Err(format!(
            "`allow` lists up to {MOST_TERMS} values of 1 to {LONGEST_TERM} bytes"
        ));
    }
    if allow.iter().any(|value| value.contains('*')) {
        let advice = "write `@example.com` for every address at a domain";
        return Err(format!("`allow` takes no wildcards: {advice}"));
    }

    let names_entities = types.iter().flatten().copied().any(Pii::needs_ner);
    match ner_model {
        None if language.is_some() || names_entities => {
            Err("`language`, and the types `person` and `location`, need a `ner_model`".into())
        }
        Some(_) if types.is_some() && !names_entities => {
            Err("`ner_model` finds `person` and `location`, and `types` has neither".into())
        }
        _ => Ok(()),
    }
}
