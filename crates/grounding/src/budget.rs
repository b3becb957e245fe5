//! Sharing a model's context between the question, the evidence, the history and the answer.

use whorl_types::Error;
use whorl_types::questions::Question;
use whorl_types::settings::Model;

use crate::prompt;

/// A high estimate of the tokens in a text: 2.5 bytes a token, which few models need.
pub fn tokens(text: &str) -> u32 {
    (text.len() as u32).saturating_mul(2).div_ceil(5)
}

/// The most tokens of an answer, if it is `asked` for or the model's context is known.
pub fn output(model: &Model, asked: Option<u32>) -> Option<u32> {
    let Some(context) = model.context_tokens else {
        return asked;
    };
    Some(asked.unwrap_or(context / 4).min(model.max_output_tokens))
}

/// The tokens that the evidence may take, of the `wanted`.
///
/// Where the model's context is known, it drops the oldest messages
/// until the evidence has what it wants or half of the room.
pub fn fit(model: &Model, question: &mut Question, wanted: u32) -> Result<u32, Error> {
    let Some(context) = model.context_tokens else {
        return Ok(wanted);
    };

    let output = output(model, question.max_tokens).unwrap_or_default();
    let asked = question.parts.iter().chain(&question.instructions);
    let frame = tokens(prompt::SYSTEM) + asked.map(|text| tokens(text)).sum::<u32>();
    let room = context.checked_sub(output.saturating_add(frame)).ok_or_else(|| {
        Error::InvalidRequest(format!(
            "the question and `max_tokens` leave no room for evidence in the {context} tokens of \
             model `{}`",
            model.name
        ))
    })?;

    let room_for_history = room - wanted.min(room / 2);
    let mut history: u32 = question.history.iter().map(|it| tokens(&it.text)).sum();
    while history > room_for_history {
        history -= tokens(&question.history.remove(0).text);
    }
    Ok(wanted.min(room - history))
}
