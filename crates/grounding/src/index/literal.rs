//! Finds a flag, a path or the like in a text, and not as a part of a longer one.

/// A text as literals are looked for in it: with single spaces, and without Markdown's escapes.
pub fn plain(text: &str) -> String {
    let words = Vec::from_iter(text.split_whitespace());
    words.join(" ").replace("\\_", "_")
}

/// Whether `literal` stands whole in `text`. Both are [`plain`], and in the same case.
pub fn stands_in(literal: &str, text: &str) -> bool {
    let is_inside = |c: char| c.is_ascii_alphanumeric() || c == '_';
    // `-`, like `.`, joins only what has a letter or a digit on its far side.
    let goes_on = |signs: &mut dyn Iterator<Item = char>| match signs.next() {
        Some('-' | '.') => signs.next().is_some_and(is_inside),
        next => next.is_some_and(is_inside),
    };

    text.match_indices(literal).any(|(at, _)| {
        let before = text.get(..at).unwrap_or_default();
        let after = text.get(at + literal.len()..).unwrap_or_default();
        let is_longer_flag = literal.starts_with('-') && before.ends_with('-');
        // The last part of a dotted name may be spoken of alone.
        let is_joined = !literal.starts_with(['`', '$', '.'])
            && !before.ends_with('.')
            && goes_on(&mut before.chars().rev());
        !is_longer_flag && !is_joined && !goes_on(&mut after.chars())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_a_longer_literal_is_another_one() {
        let text = "Use `--listen-addr 8080` at /api/v1/users, or app.store.get at example.com.au.";
        for literal in ["--listen-addr", "8080", "/api/v1", "get", "example.com.au"] {
            assert!(stands_in(literal, text), "{literal}");
        }
        for literal in [
            "--listen",
            "-listen-addr",
            "addr",
            "80",
            "/v1/users",
            "example.com",
        ] {
            assert!(!stands_in(literal, text), "{literal}");
        }
    }
}
