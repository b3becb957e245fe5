//! YAML as people write it, in bounded memory.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, NonFiniteFloatPolicy, Options, UserMessageFormatter};

use crate::invalid::{Invalid, Result};

/// Of all texts, with each alias counted as what it stands for.
const MOST_BYTES: usize = 16 << 20;
/// A parsed value takes about 64 bytes beside its text.
const MOST_VALUES: usize = MOST_BYTES / 64;
/// As deep as JSON may be, since that is what is stored.
const DEEPEST: usize = 127;

/// How Whorl reads YAML: within its limits, and by version 1.2, in which `no` and `007` are texts.
pub fn options() -> Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_total_scalar_bytes: MOST_BYTES,
            max_recorded_anchor_bytes: MOST_BYTES,
            max_nodes: MOST_VALUES,
            max_depth: DEEPEST,
            // A suite may well use one anchor in each of its cases. The limits above bound that.
            max_aliases: MOST_VALUES,
            max_merge_keys: MOST_VALUES,
            enforce_alias_anchor_ratio: false,
        },
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        null_as_string: true,
        // Else `contains: !important news` would look for `news`.
        reject_unsupported_tags: true,
        with_snippet: false,
    }
}

/// Reads a document straight into its type, so that `4.90` stays as it was typed where text is
/// wanted.
pub fn read<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    // What is wrong with the file as a whole comes before what is wrong with a field.
    mapping(text)?;
    only_document(text)
}

/// Reads a document as the JSON object that says the same.
pub fn to_json(text: &[u8]) -> Result<Value> {
    mapping(text).map_err(|invalid| invalid.within("it is not valid YAML"))
}

fn mapping(text: &[u8]) -> Result<Value> {
    match only_document(text) {
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err(with_pasted_cause(no_mapping(), text)),
        Err(invalid) => Err(with_pasted_cause(invalid, text)),
    }
}

/// Empty documents do not count, so a `---` before or after the real one changes nothing.
fn only_document<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    let documents = serde_saphyr::from_slice_multiple_with_options(text, options());
    let mut documents: Vec<T> = documents.map_err(|error| explain(&error))?;
    if documents.len() > 1 {
        return Err(Invalid(
            "it holds several documents, with `---` between them".into(),
        ));
    }
    documents.pop().ok_or_else(no_mapping)
}

fn no_mapping() -> Invalid {
    Invalid("it is empty, or holds no `key: value` lines".into())
}

fn explain(error: &Error) -> Invalid {
    Invalid(match error.budget_breach() {
        Some(BudgetBreach::Depth { .. }) => format!("it is nested over {DEEPEST} levels deep"),
        Some(
            BudgetBreach::ScalarBytes { .. }
            | BudgetBreach::Nodes { .. }
            | BudgetBreach::Events { .. }
            | BudgetBreach::RecordedAnchorBytes { .. }
            | BudgetBreach::RecordedAnchorEvents { .. },
        ) => "with any aliases written out, it takes over 16 MiB".into(),
        _ => error.render_with_formatter(&UserMessageFormatter),
    })
}

/// Names what pasting leaves in a file, which the parser's own words do not.
fn with_pasted_cause(Invalid(problem): Invalid, text: &[u8]) -> Invalid {
    for (number, line) in (1..).zip(String::from_utf8_lossy(text).lines()) {
        let cause = if line.starts_with("```") {
            "is a Markdown fence"
        } else if line.starts_with('\u{a0}') || line.contains(":\u{a0}") {
            "has a no-break space where a plain one is needed"
        } else {
            continue;
        };
        return Invalid(format!("{problem} (line {number} {cause})"));
    }
    Invalid(problem)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::prompt::Prompt;

    #[track_caller]
    fn assert_refused(text: &str, cause: &str) {
        let Invalid(problem) = to_json(text.as_bytes()).unwrap_err();
        assert!(problem.contains(cause), "{problem}");
    }

    #[test]
    fn aliases_and_merge_keys_are_followed() {
        let text = b"a: &a {x: 1, y: [true, ~, 0.5]}\nb: &b {<<: *a, x: -2}\nc: {<<: *b}";
        let merged = to_json(text).unwrap();
        assert_eq!(merged["c"], merged["b"]);
        assert_eq!(merged["b"], json!({"x": -2, "y": [true, null, 0.5]}));
    }

    #[test]
    fn one_anchor_may_serve_every_case_of_the_largest_suite() {
        let text = format!("a: &a {{x: 1}}\nb: [{}]", "{<<: *a}, ".repeat(5000));
        assert_eq!(
            to_json(text.as_bytes()).unwrap()["b"][4999],
            json!({"x": 1})
        );
    }

    #[test]
    fn only_what_yaml_1_2_takes_for_a_number_or_a_boolean_is_one() {
        let read =
            to_json(b"a: [no, on, y, 007, 1_000, 12:30, 2026-01-15, 0x10, 1e3, True]").unwrap();
        let texts = ["no", "on", "y", "007", "1_000", "12:30", "2026-01-15"].map(Value::from);
        let others = [json!(16), json!(1000.0), json!(true)];
        assert_eq!(read["a"], Value::from_iter(texts.into_iter().chain(others)));
    }

    #[test]
    fn a_number_stays_as_it_was_typed_where_text_is_wanted_even_through_a_merge_key() {
        let prompt: Prompt = read(b"<<: {template: 4.90}\ndescription: 007\nmodel: ~").unwrap();
        assert_eq!(prompt.template, "4.90");
        assert_eq!(
            (prompt.description.as_deref(), prompt.model),
            (Some("007"), None)
        );
    }

    #[test]
    fn a_marker_before_or_after_the_one_document_changes_nothing() {
        for text in [
            "---\na: 1\n",
            "a: 1\n---\n",
            "a: 1\n...\n",
            "---\n# Notes\n---\na: 1",
        ] {
            assert_eq!(to_json(text.as_bytes()), Ok(json!({"a": 1})), "{text}");
        }
        assert_refused("a: 1\n---\nb: 2", "several documents");
        assert_refused("# Notes", "is empty");
    }

    #[test]
    fn what_would_silently_lose_text_is_refused_with_its_line() {
        assert_refused("a: 1\nb: 2\na: 3", "line 3");
        assert_refused("a: 1\nb: !important news", "line 2");
    }

    #[test]
    fn what_pasting_has_left_is_named() {
        assert_refused("```yaml\na: 1\n```", "line 1 is a Markdown fence");
        assert_refused("a:\u{a0}1\nb: 2", "line 1 has a no-break space");
    }

    #[test]
    fn what_would_take_gigabytes_is_refused() {
        let long_text = format!(
            "a: &a {}\nb: [{}]",
            "x".repeat(100_000),
            "*a, ".repeat(50_000)
        );
        assert_refused(&long_text, "over 16 MiB");

        let doubling = (1..40).map(|at| format!("a{at}: &a{at} [*a{0}, *a{0}]\n", at - 1));
        assert_refused(
            &format!("a0: &a0 []\n{}", doubling.collect::<String>()),
            "over 16 MiB",
        );
    }

    #[test]
    fn it_may_be_nested_as_deep_as_json() {
        let check = || {
            let nested = |depth| format!("a: {}{}", "[".repeat(depth), "]".repeat(depth));
            let deepest = to_json(nested(126).as_bytes()).unwrap();
            assert_eq!(deepest.to_string().parse::<Value>().unwrap(), deepest);
            assert_refused(&nested(127), "127 levels");
            assert!(to_json(&[b'['; 1_000_000]).is_err());
        };
        // Unoptimised, the parser's frames outgrow a test's usual stack.
        let thread = std::thread::Builder::new()
            .stack_size(16 << 20)
            .spawn(check);
        thread.unwrap().join().unwrap();
    }
}
