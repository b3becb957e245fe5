//! What a reader would copy letter for letter: flags, commands, paths, URLs and identifiers.
//!
//! One that is nearly right is wrong, so no likeness of words or meaning can stand in for it.

use whorl_ports::TimeSlice;
use whorl_text::is_stop_word;

use crate::index::Index;

/// The words after one of these may be a command, even if they are not set as code.
const RUNNING: [&str; 4] = ["run", "running", "execute", "executing"];

/// Whether `claim` has a literal that is nowhere in the evidence.
pub async fn is_any_missing(claim: &str, index: &Index, slice: &mut TimeSlice) -> bool {
    for literal in of(claim) {
        if !index.holds(&literal, slice).await {
            return true;
        }
    }

    for (program, subcommand) in possible_commands(claim) {
        let mut is_program = false;
        for opening in ["`", "$ "] {
            is_program |= index.holds(&format!("{opening}{program}"), slice).await;
        }
        let command = format!("{program} {subcommand}");
        if is_program && !index.holds(&command, slice).await {
            return true;
        }
    }
    false
}

/// The literals of a sentence.
pub fn of(sentence: &str) -> Vec<String> {
    let mut literals = Vec::new();
    for (at, part) in sentence.split('`').enumerate() {
        if at % 2 == 1 {
            literals.extend(in_code(part));
        } else {
            literals.extend(pieces(part).filter(|it| is_literal(it)).map(str::to_owned));
        }
    }
    literals
}

/// Each piece of code but its placeholders, and the words with which a command opens as one.
pub fn in_code(code: &str) -> impl Iterator<Item = String> {
    let is_plain = |word: &&str| word.bytes().all(|it| it.is_ascii_lowercase());
    let opening = Vec::from_iter(code.split_whitespace().take_while(is_plain).take(3));
    let command = (opening.len() > 1).then(|| opening.join(" "));

    let words = code
        .split_whitespace()
        .map(|word| match word.split_once('<') {
            Some((before, _placeholder)) if word.ends_with('>') => before,
            _ => word,
        });
    command
        .into_iter()
        .chain(words.flat_map(pieces).map(str::to_owned))
}

/// The words of a text, without the punctuation and the Markdown around them. A URL stays whole.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_between = |c: char| c.is_whitespace() || !c.is_ascii() && !c.is_alphanumeric();
    text.split(move |c| is_between(c) || whorl_text::is_unspaced(c) || "\"[](){}<>|,;*".contains(c))
        .flat_map(|word| word.split(|c| c == '=' && !word.contains("://")))
        .map(|word| word.strip_suffix("'s").unwrap_or(word))
        .map(|word| {
            word.trim_start_matches('\'')
                .trim_end_matches(['.', ':', '!', '?', '\'', '/'])
        })
        .filter(|word| word.contains(char::is_alphanumeric))
}

pub fn is_flag(word: &str) -> bool {
    let name = word.strip_prefix("--").or_else(|| word.strip_prefix('-'));
    name.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))
}

/// Whether a word of prose is spelled as only a machine needs it.
fn is_literal(word: &str) -> bool {
    let parts = |sign: char| word.split(sign).filter(|part| !part.is_empty());
    let is_name = |part: &str| part.len() > 1 && part.starts_with(|c: char| c.is_ascii_lowercase());
    let has_letters = word.contains(|c: char| c.is_ascii_alphabetic());

    // "And/or", "km/h" and "e.g." are prose.
    let is_path = has_letters
        && ["/", "./", "../", "~/"]
            .iter()
            .any(|it| word.starts_with(it))
        || parts('\\').count() > 1;
    let is_dotted = parts('.').count() > 1
        && word.contains(|c: char| c.is_ascii_alphabetic())
        && parts('.').next_back().is_some_and(is_name)
        && !word.starts_with(|c: char| c.is_ascii_digit() || c == '$');
    let is_dot_file = word.strip_prefix('.').is_some_and(is_name);
    let is_address = word.contains("://") || parts('@').count() > 1 || parts('.').count() > 3;
    let is_camel_case = word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.bytes().skip(2).any(|it| it.is_ascii_uppercase())
        && word.bytes().all(|it| it.is_ascii_alphanumeric());
    let is_identifier = parts('_').count() > 1 || word.contains("::") || is_camel_case;

    is_flag(word) || is_path || is_dotted || is_dot_file || is_address || is_identifier
}

/// Each two plain words after "run" or the like.
fn possible_commands(sentence: &str) -> Vec<(&str, &str)> {
    let words = Vec::from_iter(pieces(sentence));
    let is_plain =
        |word: &str| word.bytes().all(|it| it.is_ascii_lowercase()) && !is_stop_word(word);
    let commands = words.array_windows().filter(|[verb, program, subcommand]| {
        RUNNING.iter().any(|it| it.eq_ignore_ascii_case(verb))
            && is_plain(program)
            && is_plain(subcommand)
    });
    commands
        .map(|[_, program, subcommand]| (*program, *subcommand))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_found_with_backticks_and_without() {
        assert_eq!(
            of("Run `spin up --from=<file> <dir>` with -v, see [it](https://a.example/b?c=d)."),
            [
                "spin up",
                "spin",
                "up",
                "--from",
                "-v",
                "https://a.example/b?c=d"
            ]
        );
        assert_eq!(
            of("Set max_size or maxSize in **spin.toml**, .env or /etc/spin/, on 10.0.0.1."),
            [
                "max_size",
                "maxSize",
                "spin.toml",
                ".env",
                "/etc/spin",
                "10.0.0.1"
            ]
        );
    }

    #[test]
    fn prose_has_none() {
        let prose =
            "It's 5 km/h and/or -3.5 at 9 a.m., e.g. in the U.S. - an iPhone costs $5.50/day.";
        assert_eq!(of(prose), [""; 0]);
    }
}
