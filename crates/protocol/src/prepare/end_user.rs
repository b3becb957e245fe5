//! The end user's name, as a provider may be told it.

use serde_json::Value;

use super::prepared::{Api, Prepared};
use crate::Dialect;
use crate::json::Json;

/// The longest names that OpenAI and Anthropic take.
const LONGEST: usize = 64;
const LONGEST_IN_MESSAGES: usize = 256;

const SHORTEST_PHONE_NUMBER: usize = 7;

impl Prepared {
    /// Puts a pseudonym in place of a name that is personal data, or that the provider would
    /// refuse. Without a pseudonym, such a name is left out. An opaque id stays.
    pub fn hide_user(&mut self, pseudonym: Option<&str>) {
        let hide = |holder: &mut Value, field, longest| {
            if holder
                .text(field)
                .is_none_or(|name| is_opaque(name, longest))
            {
                return;
            }
            match pseudonym {
                Some(pseudonym) => holder.set(field, pseudonym),
                None => _ = holder.unset(field),
            }
        };
        let longest = match self.api {
            Api::Talk(Dialect::Messages) | Api::CountTokens => LONGEST_IN_MESSAGES,
            _ => LONGEST,
        };

        // Apps often key the provider's prompt cache by their user.
        let names_user = |key| {
            ["user", "safety_identifier"]
                .iter()
                .any(|it| self.body.at(it) == key)
        };
        if names_user(self.body.at("prompt_cache_key")) {
            hide(&mut self.body, "prompt_cache_key", longest);
        }
        hide(&mut self.body, "user", longest);
        hide(&mut self.body, "safety_identifier", longest);
        if let Some(metadata) = self.body.get_mut("metadata") {
            hide(metadata, "user_id", longest);
        }
    }
}

/// False for an address, a telephone number, or a name with spaces or accents.
fn is_opaque(name: &str, longest: usize) -> bool {
    let digits = name.bytes().filter(u8::is_ascii_digit).count();
    let is_phone_number = (SHORTEST_PHONE_NUMBER..name.len()).contains(&digits)
        && name
            .bytes()
            .all(|b| b.is_ascii_digit() || b"+-.()/".contains(&b));
    name.len() <= longest
        && name.bytes().all(|b| b.is_ascii_graphic() && b != b'@')
        && !name.contains("%40")
        && !is_phone_number
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_id_that_says_nothing_of_a_person_is_opaque() {
        for id in [
            "u-17",
            "auth0|5f7c8ec7",
            "10293847",
            "7f9c2ba4-e88f-427d-a1c3-0123456789ab",
        ] {
            assert!(is_opaque(id, LONGEST), "{id}");
        }
        let long = "x".repeat(65);
        for name in [
            "a@b.example",
            "a%40b.example",
            "+4791234567",
            "555-010-9999",
            "A B",
            "Zoë",
            &long,
        ] {
            assert!(!is_opaque(name, LONGEST), "{name}");
        }
    }
}
