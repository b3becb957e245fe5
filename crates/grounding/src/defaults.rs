//! What a tenant has set for its own answers.

use whorl_text::{likeliest_language, primary_language};
use whorl_types::common::Caller;
use whorl_types::questions::Question;

/// The key of the text for every language that has none of its own.
const ANY_LANGUAGE: &str = "default";

/// Gives a question the tenant's setting wherever it has none.
pub fn apply(caller: &Caller, question: &mut Question) {
    let Some(own) = caller.answers.clone() else {
        return;
    };
    question.model = question.model.take().or(own.model);
    question.instructions = question.instructions.take().or(own.instructions);
    question.evidence_tokens = question.evidence_tokens.or(own.evidence_tokens);
    question.max_tokens = question.max_tokens.or(own.max_tokens);
}

/// The tenant's text for no answer, in the language that is `named` or else seems to be `asked` in.
pub fn not_found(caller: &Caller, named: Option<&str>, asked: &str) -> Option<String> {
    let texts = &caller.answers.as_ref()?.not_found;
    // Most tenants have no such text, and need no guess at the language.
    if texts.is_empty() {
        return None;
    }
    let known = Vec::from_iter(texts.iter().map(|(tag, _)| tag.as_str()));
    let language = named.or_else(|| likeliest_language(asked, &known));

    let tagged = |is_wanted: &dyn Fn(&str) -> bool| texts.iter().find(|(tag, _)| is_wanted(tag));
    let own = language.and_then(|wanted| {
        tagged(&|tag| tag.eq_ignore_ascii_case(wanted))
            .or_else(|| tagged(&|tag| primary_language(tag) == primary_language(wanted)))
    });
    // Whorl's own text is English too, so the tenant's English is always the better.
    let usual = || tagged(&|tag| tag == ANY_LANGUAGE).or_else(|| tagged(&|tag| tag == "en"));
    own.or_else(usual).map(|(_, text)| text.clone())
}
