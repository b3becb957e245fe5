//! What a parser says of a value, for readers who know no Rust.

/// serde names the type that it expected as Rust does.
const TYPES: [(&str, &str); 9] = [
    ("a nonzero u32", "a whole number from 1 to 4294967295"),
    ("u16", "a whole number from 0 to 65535"),
    ("u32", "a whole number from 0 to 4294967295"),
    ("u64", "a whole number from 0"),
    ("usize", "a whole number from 0"),
    ("i32", "a whole number"),
    ("i64", "a whole number"),
    ("f32", "a number"),
    ("f64", "a number"),
];

/// A parser's complaint, with the expected type in plain words.
pub fn in_plain_words(problem: &str) -> String {
    TYPES
        .iter()
        .fold(problem.to_owned(), |text, (name, words)| {
            text.replace(&format!("expected {name}"), &format!("expected {words}"))
        })
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU32;

    use super::*;

    #[test]
    fn a_number_out_of_range_is_told_without_the_name_of_a_type() {
        let zero = serde_json::from_value::<NonZeroU32>(0.into()).unwrap_err();
        assert_eq!(
            in_plain_words(&zero.to_string()),
            "invalid value: integer `0`, expected a whole number from 1 to 4294967295"
        );

        let text = serde_json::from_value::<f64>("high".into()).unwrap_err();
        assert!(in_plain_words(&text.to_string()).ends_with("expected a number"));
    }
}
