//! What a model's name says about it.

/// False for the families that answer 400 to a temperature: Claude from 4.7, and OpenAI's
/// reasoning models. A name that is not recognised is taken to accept one.
pub(crate) fn accepts_sampling(upstream: &str) -> bool {
    let name = upstream.rsplit('/').next().unwrap_or(upstream);
    let parts: Vec<&str> = name.split(['-', '.']).collect();
    // A date, as in `claude-sonnet-4-20250514`, is too large to parse.
    let number = |at: usize| parts.get(at).and_then(|part| part.parse::<u8>().ok()).unwrap_or(0);
    match parts.as_slice() {
        ["claude", "opus" | "sonnet" | "haiku" | "fable", ..] => (number(2), number(3)) < (4, 7),
        ["gpt", ..] => !(5..35).contains(&number(1)),
        ["o1" | "o3" | "o4", ..] => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn newer_families_refuse_a_temperature() {
        for name in ["claude-opus-4-7", "claude-haiku-5-5", "anthropic/claude-sonnet-5", "gpt-6.1-sol", "o3-mini"] {
            assert!(!accepts_sampling(name), "{name}");
        }
        for name in ["claude-haiku-4-5", "claude-sonnet-4-20250514", "gpt-4.1", "gpt-35-turbo", "gpt-oss", "smollm2"] {
            assert!(accepts_sampling(name), "{name}");
        }
    }
}
